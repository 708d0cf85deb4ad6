//! Journals, seeking and the determinism check.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};

use desk_all_examples::{flags, shockwave};
use desk_game::prelude::*;
use desk_game::{Fault, Journal, Options, Random, Signal, WorldBuilder, WorldError};
use desk_tests::random_game::{Scene, play, with_actors};

use super::Tape;
use crate::runtime::frames::Rig;
use crate::runtime::window::{game, outcome, without_gpu};

#[test]
fn a_random_game_replays_on_other_threads_and_seeks_to_every_time_that_it_passed() {
    for seed in 0..80 {
        let mut tape = None;
        let mut passed = Vec::new();
        let advance = |world: &mut World, end: Time| {
            if tape.is_none() {
                tape = Some(Tape::start(world));
                world.keep_history(1 << 26);
            }
            let middle = world.now() + (end - world.now()) / 2;
            if world.now() < middle && middle < end {
                world.advance_to(middle)?;
                passed.push((middle, world.digest()));
            }
            world.advance_to(end)
        };
        let (_, mut world) = play(&Scene::random(seed), World::builder().threads(1), advance).unwrap();
        let journal = tape.unwrap().stop(&mut world);

        let builder = with_actors(World::builder().threads(7).parallel_threshold(Duration::ZERO));
        let mut replay = builder.replay(&journal).unwrap();
        // The door is shut.
        replay.door().broadcast(Time::ZERO, 1_u64);
        replay.advance_to(journal.end()).unwrap();
        assert_eq!(replay.digest(), world.digest(), "seed {seed}");
        world.check_determinism().unwrap_or_else(|error| panic!("seed {seed}: {error}"));

        passed.push((world.now(), world.digest()));
        let mut random = Random::new(seed);
        for _ in 0..6 {
            let (time, digest) = passed[random.draw(0..passed.len())];
            world.seek(time).unwrap();
            assert_eq!((world.digest(), world.take_effects().count()), (digest, 0), "seed {seed}");
        }
    }
}

/// Ticks every millisecond, and has one fault of its own.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Clockwork<const FAULT: usize> {
    total: u64,
    ticks: u64,
    #[serde(skip)]
    unsaved: u64,
}

const SOUND: usize = 0;
const WALL_CLOCK: usize = 1;
const HASH_ORDER: usize = 2;
const UNSAVED: usize = 3;
const PATCHED: usize = 4;

fn hash_order() -> u64 {
    let map: HashMap<u64, ()> = (0..64).map(|key| (key, ())).collect();
    map.keys().fold(0, |all, key| (31 * all + key) % 1_000_003)
}

impl<const FAULT: usize> Object for Clockwork<FAULT> {
    fn define(kind: &mut Kind<Self>) {
        kind.named("clockwork").on("add", |clockwork, amount: u64, _| clockwork.total += 1000 / amount);
        kind.on("tick", |clockwork, (): (), _| {
            clockwork.ticks += 1;
            clockwork.unsaved += 1;
            clockwork.total += match FAULT {
                _ if clockwork.ticks != 7000 => 1,
                WALL_CLOCK => std::time::UNIX_EPOCH.elapsed().unwrap().as_nanos() as u64,
                HASH_ORDER => hash_order(),
                UNSAVED => clockwork.unsaved,
                PATCHED => 2,
                _ => 1,
            };
        });
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        cx.every(Duration::from_millis(1), ());
    }
}

fn builder<const FAULT: usize>() -> WorldBuilder {
    World::builder().kind::<Clockwork<FAULT>>()
}

fn clockwork<const FAULT: usize>() -> World {
    let mut world = builder::<FAULT>().build().unwrap();
    world.spawn(Clockwork::<FAULT>::default()).unwrap();
    world
}

/// Advances in frames of 20 ms.
fn run(world: &mut World, seconds: u64) -> Result<(), WorldError> {
    (0..50 * seconds).try_for_each(|_| world.advance_by(Duration::from_millis(20)))
}

fn check_for_9_s(mut world: World) -> Result<(), String> {
    world.keep_history(1 << 20);
    run(&mut world, 9).unwrap();
    world.check_determinism().map_err(|error| error.to_string())
}

#[test]
fn the_check_names_the_first_event_that_a_clock_a_hash_map_or_an_unsaved_field_changes() {
    assert_eq!(check_for_9_s(clockwork::<SOUND>()), Ok(()));
    for (world, rerun) in [
        (clockwork::<WALL_CLOCK>(), "threads"),
        (clockwork::<HASH_ORDER>(), "threads"),
        (clockwork::<UNSAVED>(), "loads"),
    ] {
        let error = check_for_9_s(world).unwrap_err();
        assert!(error.starts_with("clockwork#0 at 7 s, handling `tick`") && error.contains(rerun), "{error}");
    }
}

#[test]
fn the_check_names_the_call_in_an_object_too_large_to_hash_after_each() {
    #[derive(Clone, Serialize, Deserialize)]
    struct Ledger {
        lines: Vec<u64>,
    }

    impl Object for Ledger {
        fn define(kind: &mut Kind<Self>) {
            static CALLS: AtomicU64 = AtomicU64::new(0);
            kind.rate(Rate::hz(1000)).on_sample(|ledger, _, cx| {
                if cx.now() == Time::from_millis(777) {
                    ledger.lines[4000] = CALLS.fetch_add(1, Ordering::Relaxed);
                }
            });
        }
    }

    let world = Game::new("").spawn(Ledger { lines: vec![0; 5000] }).into_world(Options::default()).unwrap();
    let error = check_for_9_s(world).unwrap_err();
    assert!(error.starts_with("Ledger#0 at 0.777 s"), "{error}");
}

#[test]
fn a_hash_set_that_nothing_iterates_replays() {
    #[derive(Clone, Default, Serialize, Deserialize)]
    struct Explorer {
        seen: std::collections::HashSet<u64>,
    }

    impl Object for Explorer {
        fn define(kind: &mut Kind<Self>) {
            kind.rate(Rate::hz(10)).on_sample(|explorer, _, cx| _ = explorer.seen.insert(cx.random(0..50)));
        }
    }

    let builder = World::builder().kind::<Explorer>();
    let mut world = builder.clone().build().unwrap();
    let tape = Tape::start(&mut world);
    world.spawn(Explorer::default()).unwrap();
    run(&mut world, 5).unwrap();
    let journal = tape.stop(&mut world);
    let mut replay = builder.replay(&journal).unwrap();
    replay.advance_to(journal.end()).unwrap();
    assert_eq!(replay.digest(), world.digest());
}

#[test]
fn a_changed_game_is_told_when_it_diverged_and_a_cut_journal_leads_up_to_its_panic() {
    let mut world = clockwork::<SOUND>();
    let tape = Tape::start(&mut world);
    world.door().broadcast(Time::from_millis(9500), 0_u64);
    let panic = run(&mut world, 10).unwrap_err();
    assert!(matches!(panic.fault(), Fault::Panicked { .. }));

    let bytes = tape.bytes();
    let replay = |builder: WorldBuilder, lost_bytes: usize| {
        let journal = Journal::from_bytes(&bytes[..bytes.len() - lost_bytes]).unwrap();
        assert!(!journal.is_whole());
        builder.replay(&journal).unwrap().advance_to(journal.end())
    };
    // The last entry is written after the panic, so a kill would have lost it.
    assert_eq!(replay(builder::<SOUND>(), 5), Err(panic));
    assert_eq!(replay(builder::<SOUND>(), 400), Ok(()));
    let error = replay(builder::<PATCHED>(), 0).unwrap_err();
    assert!(
        matches!(error.fault(), Fault::Diverged { matched, .. } if *matched == Time::from_secs(6)),
        "{error}"
    );
    assert_eq!(error.time(), Time::from_secs(7));
}

#[test]
fn a_restore_after_a_panic_takes_the_panic_out_of_the_journal_and_the_history() {
    let mut world = clockwork::<SOUND>();
    let tape = Tape::start(&mut world);
    world.keep_history(1 << 20);
    run(&mut world, 1).unwrap();
    let snapshot = world.snapshot();
    world.door().broadcast(Time::from_millis(1500), 0_u64);
    run(&mut world, 1).unwrap_err();
    world.restore(&snapshot).unwrap();
    run(&mut world, 1).and_then(|()| world.check_determinism()).unwrap();
    let journal = tape.stop(&mut world);
    let mut replay = builder::<SOUND>().replay(&journal).unwrap();
    replay.advance_to(journal.end()).unwrap();
    assert_eq!(replay.digest(), world.digest());
}

#[test]
fn history_keeps_to_its_budget_and_going_on_from_the_past_rewrites_the_journal() {
    let mut world = clockwork::<SOUND>();
    let tape = Tape::start(&mut world);
    world.keep_history(8000);
    world.door().broadcast(Time::from_secs(50), 1_u64);
    run(&mut world, 60).unwrap();
    let (times, bytes) = world.history().unwrap();
    assert_eq!(times, Time::ZERO..=Time::from_secs(60));
    assert!((4000..=8000).contains(&bytes));
    assert!(matches!(world.seek(Time::from_secs(61)).unwrap_err().fault(), Fault::OutOfHistory { .. }));

    world.seek(Time::from_secs(40)).unwrap();
    run(&mut world, 15).unwrap();
    assert_eq!(world.single::<Clockwork<SOUND>>().unwrap().total, 55_000);
    let journal = tape.stop(&mut world);
    let mut replay = builder::<SOUND>().replay(&journal).unwrap();
    replay.advance_to(journal.end()).unwrap();
    assert_eq!(replay.digest(), world.digest());
    assert!(matches!(replay.restore(&world.snapshot()).unwrap_err().fault(), Fault::ForeignSnapshot));
}

#[test]
fn a_history_of_very_many_inputs_is_dropped_without_recursion() {
    let mut world = clockwork::<SOUND>();
    world.keep_history(1 << 30);
    for _ in 0..40_000 {
        world.door().broadcast(Time::ZERO, 1000_u64);
    }
    world.advance_to(Time::ZERO).unwrap();
    // The snapshot is the last to hold the chain of entries.
    let snapshot = world.snapshot();
    world.keep_history(0);
    world.restore(&snapshot).unwrap();
    drop(snapshot);
    assert_eq!(world.single::<Clockwork<SOUND>>().unwrap().total, 40_000);
}

#[test]
fn an_adaptive_run_with_a_wave_and_clicks_replays_at_another_pace() {
    let game = || shockwave::game(flags("--size 256 --debris 300"), &mut Options::default()).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("journal").display().to_string();
    let cost = |part: &str, units: f64| {
        let nanos_per_unit = match part {
            "draw" => 0,
            "wave" => 40,
            _ => 40_000,
        };
        Duration::from_nanos(nanos_per_unit) * units as u32
    };
    let mut rig = Rig::costing(game(), &format!("--seconds 3 --record {path}"), cost);
    rig.run_until(Duration::from_millis(103));
    rig.signal(Signal::Pointer(dvec2(700.0, 400.0))).signal(Signal::Press(Button::MouseLeft));
    let recorded = rig.finish();
    assert!(recorded.get::<f64>("debris_hz").unwrap() < 120.0, "{recorded}");
    assert!(recorded.get::<u32>("people_felled").unwrap() > 0, "{recorded}");
    for pace in ["--headless --threads 7 --seed 9", "--refresh 31"] {
        let replayed = Rig::new(game(), &format!("{pace} --replay {path}")).finish();
        assert_eq!(replayed.get::<String>("digest"), recorded.get("digest"));
    }
}

#[test]
fn every_game_saves_loads_replays_and_passes_the_check_from_its_command_line() {
    let folder = tempfile::tempdir().unwrap();
    for (name, own_flags) in [
        ("grenade", "--start-days 30"),
        ("shockwave", "--size 128 --debris 90"),
        ("billiards", "pile --discs 60"),
        ("billiards", "gas --discs 60"),
    ] {
        let run = |flags: &str| {
            let mut command = game(name, &format!("{flags} --headless --json"));
            let (report, _) = outcome(without_gpu(&mut command).current_dir(&folder).output().unwrap());
            report
        };
        let whole = run(&format!("{own_flags} --seed 4 --seconds 2.5 --record journal --check-determinism"));
        run(&format!("{own_flags} --seed 4 --seconds 0.613 --save save"));
        for other in [run("--load save --seconds 2.5"), run("--replay journal")] {
            for key in ["digest", "sim_seconds", "events", "samples"] {
                assert_eq!(other[key], whole[key], "{key} of {name}");
            }
        }
    }
}
