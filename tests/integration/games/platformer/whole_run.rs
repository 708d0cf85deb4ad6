//! The script's run through both levels. The oracle is the same run with no flags.

use desk_all_examples::platformer::{Enemy, Hero, Stage};
use desk_game::Signal;
use desk_game::prelude::*;

use super::built_in;
use crate::games::process::Example;
use crate::input::table::{Table, assert_replays, options};

fn scripted_world() -> World {
    built_in().into_world(options("--headless --strict")).unwrap()
}

#[test]
fn the_script_finishes_both_levels_and_the_hero_is_never_sampled() {
    let mut world = scripted_world();
    world.advance_to(Time::from_secs(60)).unwrap();
    let stage = world.single::<Stage>().unwrap();
    assert_eq!((stage.number, stage.has_won_game, stage.score.deaths), (1, true, 0));
    assert!(stage.score.coins >= 40, "{:?}", stage.score);

    let handled = |events: &[(&str, u64)], name| events.iter().find(|event| event.0 == name).unwrap().1;
    let hero = world.stats_of::<Hero>().unwrap();
    assert_eq!(hero.samples, 0);
    assert!(handled(&hero.events, "landed") > 20);
    assert!(handled(&world.stats_of::<Enemy>().unwrap().events, "vanish") > 0, "it stomps on something");
}

#[test]
fn threads_replays_and_loads_in_either_level_end_alike() {
    let example = Example::new("platformer", "");
    let plain = example.run("--threads 1 --record run.journal");
    assert_eq!((&plain["finished"], &plain["deaths"]), (&true.into(), &0.into()));
    for flags in ["--threads 4", "--replay run.journal", "--check-determinism"] {
        assert_eq!(example.digest(flags), plain["digest"], "{flags}");
    }
    for (seconds, level) in [(9.3, 1), (31.7, 2)] {
        let halfway = example.run(&format!("--seconds {seconds} --save half.save"));
        assert_eq!((&halfway["level"], &halfway["finished"]), (&level.into(), &false.into()));
        assert_eq!(example.digest("--load half.save"), plain["digest"]);
    }
}

#[test]
fn a_seek_back_into_the_first_level_finds_it_as_it_was_and_plays_on_alike() {
    let mut world = scripted_world();
    world.keep_history(16 << 20);
    let mut digests = Vec::new();
    for time in [4_321, 17_000, 35_000].map(Time::from_millis) {
        world.advance_to(time).unwrap();
        digests.push((time, world.digest()));
    }
    for index in [0, 2, 1] {
        let (time, digest) = digests[index];
        world.seek(time).unwrap();
        assert_eq!(world.digest(), digest, "{time}");
    }
    let (end, digest) = digests[2];
    world.advance_to(end).unwrap();
    assert_eq!(world.digest(), digest);
}

#[test]
fn a_players_run_with_a_retry_a_save_and_a_load_replays() {
    let folder = tempfile::tempdir().unwrap();
    let journal = folder.path().join("run.journal");
    let game = || built_in().saves(desk_game::Saves::at(folder.path()));
    let mut table = Table::new(game(), &format!("--record {}", journal.display()));
    table.signal(Signal::Resized(320, 200, 1.0));
    let choose = |table: &mut Table, row| {
        table.tap(Button::Escape);
        for _ in 0..row {
            table.tap(Button::Down);
        }
        table.tap(Button::Enter).one::<Stage>().score.coins
    };
    table.press(Button::Right).wait(1100).release(Button::Right).tap(Button::Space);
    assert_eq!(choose(&mut table, 2), 3, "saved");
    table.tap(Button::Escape);
    assert_eq!(choose(&mut table, 1), 0, "tried again");
    assert_eq!(choose(&mut table, 3), 3, "loaded");
    let (report, _) = table.quit();
    assert_replays(game, &journal, &report);
}

#[cfg(feature = "sound")]
#[test]
fn a_replay_sounds_the_same_and_all_is_silent_once_the_fanfare_has_ended() {
    let example = Example::new("platformer", "");
    example.run("--record run.journal --audio run.wav");
    example.run("--replay run.journal --audio replay.wav");
    let [run, replay] =
        ["run.wav", "replay.wav"].map(|name| crate::sound::band::read_wav(&example.path(name)));
    assert!(run == replay);

    let loudness = |second: &[[f32; 2]]| second.as_flattened().iter().fold(0.0, |peak, x| x.abs().max(peak));
    let peaks: Vec<f32> = run.chunks(48_000).map(loudness).collect();
    assert_eq!(peaks.len(), 60);
    assert!(peaks[..40].iter().all(|peak| (0.02..1.0).contains(peak)), "{peaks:?}");
    assert_eq!(peaks[59], 0.0, "no tune or bee of an earlier scene goes on");
}
