//! The examples' sounds.

use desk_examples::{billiards, duel, flags, ghosts, grenade, shockwave, towers};
use desk_game::prelude::*;
use desk_game::{Result, clap};

use super::band::*;

fn sound_of<F: clap::Args>(game: fn(F, &mut Options) -> Result<Game>, own: &str, seconds: f64) -> Frames {
    let mut options = options(&format!("--headless --strict --seconds {seconds}"));
    let game = game(flags(own), &mut options).unwrap();
    render_with(game, options)
}

#[test]
fn every_game_can_be_heard() {
    for (name, frames) in [
        ("grenade", sound_of(grenade::game, "", 2.5)),
        ("billiards", sound_of(billiards::game, "drop", 1.0)),
        ("ghosts", sound_of(ghosts::game, "--ghosts 1", 0.5)),
        ("towers", sound_of(towers::game, "--enemies 20", 2.0)),
        ("duel", sound_of(duel::game, "", 0.6)),
    ] {
        let peak = frames.as_flattened().iter().fold(0.0, |peak, sample| sample.abs().max(peak));
        assert!(peak > 0.04, "{name} peaks at {peak}");
    }
}

#[test]
fn a_dropped_ball_is_heard_when_it_lands() {
    let first = sounding(&sound_of(billiards::game, "drop", 0.5))[0];
    // The clip's first sample is zero.
    assert_eq!(first, frame(1000.0 * (2.0_f64 / 9.81).sqrt()) + 1);
}

#[test]
fn the_boom_is_heard_when_the_wave_reaches_the_player() {
    let folder = tempfile::tempdir().unwrap();
    let csv = folder.path().join("pressure.csv");
    let onset = |distance: i32| {
        let own = format!(
            "--size 128 --map empty --debris 0 --frequency 20 --source {},64 --probe 64,64 --csv {}",
            64 - distance,
            csv.display()
        );
        let heard = sounding(&sound_of(shockwave::game, &own, 0.35))[0] as f64 / 48_000.0;

        // The first substep at which the player's cell is past the example's threshold.
        let table = std::fs::read_to_string(&csv).unwrap();
        let mut rows = table
            .lines()
            .skip(1)
            .map(|row| row.split(',').map(|cell| cell.parse().unwrap()).collect::<Vec<f64>>());
        let arrived = rows.find(|row| row[2].abs() > 0.002).unwrap()[1];
        assert!(
            (arrived - 0.00165..arrived + 0.0001).contains(&heard),
            "it arrived at {arrived}, and is heard at {heard}"
        );
        heard
    };
    let delay = onset(50) - onset(10);
    assert!((delay - 40.0 / 343.0).abs() < 0.006, "{delay}");
}
