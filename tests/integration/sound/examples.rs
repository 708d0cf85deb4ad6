//! The examples' sounds.

use desk_all_examples::{billiards, duel, flags, ghosts, grenade, shockwave, towers};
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
        #[cfg(feature = "levels")]
        ("platformer", sound_of(desk_all_examples::platformer::game, "", 1.0)),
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

/// The wave is the oracle: the boom has to begin between the first stir at the player's cell and the first peak.
#[test]
fn the_boom_is_heard_when_the_wave_reaches_the_player_even_around_a_building() {
    let folder = tempfile::tempdir().unwrap();
    let csv = folder.path().join("pressure.csv");
    let map = folder.path().join("wall.map");
    let row = |y| {
        format!(
            "{}{}{}\n",
            ".".repeat(80),
            if (36..92).contains(&y) { "@@@@" } else { "...." },
            ".".repeat(44)
        )
    };
    std::fs::write(
        &map,
        format!("type octile\nheight 128\nwidth 128\nmap\n{}", String::from_iter((0..128).map(row))),
    )
    .unwrap();

    // In a straight line, the last source is 87 ms from the player. Around the wall, it is 190 ms.
    for (source, seconds) in [("54,64", 0.12), ("24,44", 0.22), ("94,64", 0.3)] {
        let own = format!("--debris 0 --frequency 20 --source {source} --probe 64,64");
        let own = format!("{own} --map {} --csv {}", map.display(), csv.display());
        let heard = sounding(&sound_of(shockwave::game, &own, seconds))[0] as f64 / 48_000.0;

        let table = std::fs::read_to_string(&csv).unwrap();
        let cells =
            |row: &str| row.split(',').map(|cell| cell.parse::<f64>().unwrap().abs()).collect::<Vec<_>>();
        let rows: Vec<_> = table.lines().skip(1).map(cells).collect();
        let peak = rows.iter().max_by(|a, b| a[2].total_cmp(&b[2])).unwrap();
        let stir = rows.iter().find(|row| row[2] > 0.05 * peak[2]).unwrap();
        assert!((stir[1]..peak[1]).contains(&heard), "from {source}: {stir:?}, {peak:?}, heard at {heard}");
        assert!(peak[1] - stir[1] < 0.05);
    }
}
