//! Journals, seeking, forks, causes and the determinism check.

use std::collections::HashMap;

use desk_examples::{flags, grenade, shockwave};
use desk_game::prelude::*;
use desk_game::{Fault, Journal, Options, Random, Signal, WorldBuilder};
use desk_tests::random_game::{Scene, play, with_actors};
use serde_json::Value;

use crate::runtime::frames::Rig;
use crate::runtime::window::{game, outcome, without_gpu};

#[test]
fn a_random_game_replays_on_other_threads_and_seeks_to_every_time_that_it_passed() {
    let folder = tempfile::tempdir().unwrap();
    for seed in 0..80 {
        let (path, mut random, mut passed) = (folder.path().join("journal"), Random::new(seed), Vec::new());
        let (_, mut world) = play(&Scene::random(seed), World::builder().threads(1), |world, end| {
            if world.history().is_none() {
                let start = world.save()?;
                world.record(&start, &path)?;
                world.keep_history(1 << 26);
            }
            let middle = world.now() + (end - world.now()) / 2;
            if world.now() < middle && middle < end {
                world.advance_to(middle)?;
                passed.push((middle, world.digest()));
            }
            world.advance_to(end)
        })
        .unwrap();
        world.stop_recording().unwrap();
        let (journal, builder) = (
            Journal::read(&path).unwrap(),
            with_actors(World::builder().threads(7).parallel_threshold(Duration::ZERO)),
        );
        let mut replay = builder.replay(&journal).unwrap();
        if replay.now() < journal.end() {
            replay.door().broadcast(Time::ZERO, 1_u64);
        }
        replay.advance_to(journal.end()).unwrap();
        assert_eq!(replay.digest(), world.digest(), "seed {seed}");
        world.check_determinism().unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        passed.push((world.now(), world.digest()));
        for (time, digest) in (0..6).map(|_| passed[random.draw(0..passed.len())]) {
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

impl<const FAULT: usize> Object for Clockwork<FAULT> {
    fn define(kind: &mut Kind<Self>) {
        kind.named("clockwork").on("add", |it, amount: u64, _| it.total += 1000 / amount);
        kind.on("tick", |it, (): (), _| {
            (it.ticks, it.unsaved) = (it.ticks + 1, it.unsaved + 1);
            it.total += match FAULT {
                _ if it.ticks != 7000 => 1,
                WALL_CLOCK => std::time::UNIX_EPOCH.elapsed().unwrap().as_nanos() as u64,
                HASH_ORDER => (0..64)
                    .map(|key| (key, ()))
                    .collect::<HashMap<u64, _>>()
                    .keys()
                    .fold(0, |all, key| (31 * all + key) % 1_000_003),
                UNSAVED => it.unsaved,
                PATCHED => 2,
                _ => 1,
            };
        });
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        cx.every(Duration::from_millis(1), ());
    }
}

fn clockwork<const FAULT: usize>() -> (WorldBuilder, World) {
    let builder = World::builder().kind::<Clockwork<FAULT>>();
    let mut world = builder.clone().build().unwrap();
    world.spawn(Clockwork::<FAULT>::default()).unwrap();
    (builder, world)
}

fn run(world: &mut World, seconds: u64) -> Result<(), desk_game::WorldError> {
    (0..50 * seconds).try_for_each(|_| world.advance_by(Duration::from_millis(20)))
}

#[test]
fn the_check_names_the_first_event_that_a_clock_a_hash_map_or_an_unsaved_field_changes() {
    let check = |(_, mut world): (WorldBuilder, World)| {
        world.keep_history(1 << 20);
        run(&mut world, 9).and_then(|()| world.check_determinism()).map_err(|error| error.to_string())
    };
    assert_eq!(check(clockwork::<SOUND>()), Ok(()));
    for (outcome, rerun) in [
        (check(clockwork::<WALL_CLOCK>()), "threads"),
        (check(clockwork::<HASH_ORDER>()), "threads"),
        (check(clockwork::<UNSAVED>()), "loads"),
    ] {
        let error = outcome.unwrap_err();
        assert!(error.starts_with("clockwork#0 at 7 s, handling `tick`") && error.contains(rerun), "{error}");
    }
}

#[test]
fn a_changed_game_is_told_when_it_diverged_and_a_cut_journal_leads_up_to_its_panic() {
    let (folder, (builder, mut world)) = (tempfile::tempdir().unwrap(), clockwork::<SOUND>());
    let (path, start) = (folder.path().join("journal"), world.save().unwrap());
    world.record(&start, &path).unwrap();
    world.door().broadcast(Time::from_millis(9500), 0_u64);
    let panic = run(&mut world, 10).unwrap_err();
    let bytes = std::fs::read(&path).unwrap();
    let replay = |builder: WorldBuilder, bytes: &[u8]| {
        let journal = Journal::from_bytes(bytes).unwrap();
        assert!(!journal.is_whole());
        builder.replay(&journal).unwrap().advance_to(journal.end())
    };
    assert!(matches!(panic.fault(), Fault::Panicked { .. }));
    // The last entry is written after the panic, so a kill would have lost it.
    assert_eq!(replay(builder.clone(), &bytes[..bytes.len() - 5]), Err(panic));
    assert_eq!(replay(builder, &bytes[..bytes.len() - 400]), Ok(()));
    let error = replay(clockwork::<PATCHED>().0, &bytes).unwrap_err();
    assert!(
        matches!(error.fault(), Fault::Diverged { matched, .. } if *matched == Time::from_secs(6))
            && error.time() == Time::from_secs(7),
        "{error}"
    );
}

#[test]
fn history_keeps_to_its_budget_and_going_on_from_the_past_rewrites_the_journal() {
    let (folder, (builder, mut world)) = (tempfile::tempdir().unwrap(), clockwork::<SOUND>());
    let (path, start) = (folder.path().join("journal"), world.save().unwrap());
    world.record(&start, &path).unwrap();
    world.keep_history(8000);
    world.door().broadcast(Time::from_secs(50), 1_u64);
    run(&mut world, 60).unwrap();
    let (times, bytes) = world.history().unwrap();
    assert!(times == (Time::ZERO..=Time::from_secs(60)) && (4000..=8000).contains(&bytes));
    assert!(matches!(world.seek(Time::from_secs(61)).unwrap_err().fault(), Fault::OutOfHistory { .. }));
    world.seek(Time::from_secs(40)).unwrap();
    run(&mut world, 15).and_then(|()| world.stop_recording()).unwrap();
    assert_eq!(world.all::<Clockwork<SOUND>>().next().unwrap().1.total, 55_000);
    let journal = Journal::read(&path).unwrap();
    let mut replay = builder.replay(&journal).unwrap();
    replay.advance_to(journal.end()).unwrap();
    assert_eq!(replay.digest(), world.digest());
    assert!(matches!(replay.restore(&world.snapshot()).unwrap_err().fault(), Fault::ForeignSnapshot));
}

fn grenade_game() -> World {
    let rig = Rig::new(grenade::game(flags(""), &mut Options::default()).unwrap(), "");
    rig.session.world().fork()
}

#[test]
fn a_fork_foresees_the_true_path_and_leaves_the_world_alone() {
    let (mut world, aim) = (grenade_game(), dvec2(9.0, 6.0));
    world.advance_to(Time::from_secs(1)).unwrap();
    let (before, path) = (world.digest(), grenade::foresee(&world, aim));
    assert_eq!((world.digest(), path.len()), (before, 44));
    world.door().broadcast(world.now(), Press::new(Button::MouseLeft, aim));
    world.advance_to(Time::from_millis(2760)).unwrap();
    assert_eq!(world.all::<grenade::Grenade>().next().unwrap().1.body.position(&world), path[43]);
}

#[test]
fn why_leads_from_a_blast_and_from_a_contact_back_to_the_click() {
    let mut world = grenade_game();
    world.keep_causes(100_000);
    world.door().broadcast(Time::from_secs(1), Press::new(Button::MouseLeft, dvec2(9.0, 6.0)));
    world.door().broadcast(Time::from_secs(1), Press::new(Button::Key('m'), dvec2(14.0, 3.0)));
    world.advance_to(Time::from_millis(2800)).unwrap();
    let chain = |world: &World, cause| {
        let chain = world.why(cause);
        (
            chain
                .steps
                .iter()
                .map(|step| format!("{} {}", step.kind, step.name()))
                .collect::<Vec<_>>()
                .join(", "),
            chain.is_whole,
        )
    };
    let fireball = world.ids("fireball").next().unwrap();
    let (pending, lived) = (world.pending(Some(fireball), 9), world.past(Some(fireball)).count());
    assert_eq!((pending.len(), pending[0].time, lived), (1, Some(Time::from_millis(3660)), 1));
    assert_eq!(
        chain(&world, pending[0].cause),
        ("fireball spawned, grenade fuse, grenade spawned, player press".to_owned(), true)
    );
    let fall = world.past(None).find(|step| (step.kind, step.name()) == ("block", "despawned")).unwrap();
    let (steps, is_whole) = chain(&world, fall.cause);
    assert!(
        is_whole
            && steps.starts_with("block contact, missile sample, ")
            && steps.ends_with("missile spawned, player press"),
        "{steps}"
    );
    world.keep_causes(40);
    assert!(!chain(&world, pending[0].cause).1 && world.past(None).count() <= 40);
}

#[test]
fn an_adaptive_run_with_a_wave_and_clicks_replays_at_another_pace() {
    let (folder, game) = (tempfile::tempdir().unwrap(), || {
        shockwave::game(flags("--size 256 --debris 300"), &mut Options::default()).unwrap()
    });
    let path = folder.path().join("journal").display().to_string();
    let mut rig = Rig::costing(game(), &format!("--seconds 3 --record {path}"), |part, units| {
        Duration::from_nanos(if part == "wave" { 40 } else { 40_000 })
            * units as u32
            * u32::from(part != "draw")
    });
    rig.run_until(Duration::from_millis(103))
        .signal(Signal::Pointer(dvec2(700.0, 400.0)))
        .signal(Signal::Press(Button::MouseLeft));
    let recorded = rig.finish();
    assert!(
        recorded.get::<f64>("debris_hz").unwrap() < 120.0
            && recorded.get::<u32>("people_felled").unwrap() > 0,
        "{recorded}"
    );
    for pace in ["--headless --threads 7 --seed 9", "--refresh 31"] {
        assert_eq!(
            Rig::new(game(), &format!("{pace} --replay {path}")).finish().get::<String>("digest"),
            recorded.get("digest")
        );
    }
}

#[test]
fn every_game_saves_loads_replays_and_passes_the_check_from_its_command_line() {
    let folder = tempfile::tempdir().unwrap();
    for (name, own) in [
        ("grenade", "--start-days 30"),
        ("shockwave", "--size 128 --debris 90"),
        ("billiards", "pile --discs 60"),
        ("billiards", "gas --discs 60"),
    ] {
        let run = |flags: &str| {
            outcome(
                without_gpu(&mut game(name, &format!("{flags} --headless --json")))
                    .current_dir(&folder)
                    .output()
                    .unwrap(),
            )
            .0
        };
        let whole = run(&format!("{own} --seed 4 --seconds 2.5 --record journal --check-determinism"));
        run(&format!("{own} --seed 4 --seconds 0.613 --save save"));
        for other in [run("--load save --seconds 2.5"), run("--replay journal")] {
            assert!(
                ["digest", "sim_seconds", "events", "samples"].iter().all(|key| other[key] == whole[key]),
                "{other} against {whole}"
            );
        }
    }
}

#[test]
fn a_trace_has_a_track_for_each_worker_and_an_arrow_from_each_cause() {
    let folder = tempfile::tempdir().unwrap();
    let mut command = game(
        "shockwave",
        "--headless --json --threads 2 --size 128 --debris 30000 --seconds 0.6 --trace trace.json",
    );
    let (report, _) = outcome(without_gpu(&mut command).current_dir(&folder).output().unwrap());
    let trace: Value =
        serde_json::from_slice(&std::fs::read(folder.path().join("trace.json")).unwrap()).unwrap();
    let of = |phase: &'static str| {
        trace["traceEvents"].as_array().unwrap().iter().filter(move |event| event["ph"] == phase)
    };
    let sampled = of("X")
        .filter(|slice| slice["name"].as_str().unwrap().ends_with("sample"))
        .map(|slice| slice["args"]["calls"].as_u64().unwrap());
    assert_eq!(Some(sampled.sum()), report["samples"].as_u64());
    let tracks: Vec<_> = of("M").map(|track| &track["tid"]).collect();
    assert!(of("X").filter(|slice| slice["pid"] == 1).all(|slice| tracks.contains(&&slice["tid"])));
    assert!(of("X").any(|slice| slice["pid"] == 2 && slice["name"] == "spark"));
    assert!(
        of("s").count() > 30_000
            && of("s")
                .zip(of("f"))
                .all(|(from, to)| from["id"] == to["id"] && from["ts"].as_f64() <= to["ts"].as_f64())
    );
}

#[test]
#[cfg(feature = "window")]
fn the_inspector_opens_on_f1_scrubs_takes_its_own_clicks_and_keeps_nothing_when_closed() {
    let (mut rig, mut wall) =
        (Rig::new(grenade::game(flags(""), &mut Options::default()).unwrap(), ""), Duration::ZERO);
    let mut click = |rig: &mut Rig, button, at: DVec2| {
        for signal in [Signal::Pointer(at), Signal::Press(button), Signal::Release(button)] {
            wall += Duration::from_millis(500);
            rig.signal(signal).run_until(wall);
        }
        let world = rig.session.world();
        (world.now(), world.all::<grenade::Player>().next().unwrap().1.thrown, world.history().is_some())
    };
    assert!(click(&mut rig, Button::Function(1), DVec2::ZERO).2);
    let (present, thrown, _) = click(&mut rig, Button::MouseLeft, dvec2(500.0, 300.0));
    let (past, thrown_then, _) = click(&mut rig, Button::MouseLeft, dvec2(930.0, 39.0));
    assert!(past < Time::from_secs(2) && (thrown, thrown_then) == (1, 0), "{past}");
    let (later, thrown, _) = click(&mut rig, Button::MouseLeft, dvec2(1260.0, 39.0));
    assert!(later > present && thrown == 1, "{later}");
    assert!(
        !click(&mut rig, Button::Function(1), DVec2::ZERO).2
            && rig.session.world().past(None).next().is_none()
    );
}

#[test]
fn the_check_names_the_call_in_an_object_too_large_to_hash_after_each() {
    #[derive(Clone, Serialize, Deserialize)]
    struct Ledger(Vec<u64>);

    impl Object for Ledger {
        fn define(kind: &mut Kind<Self>) {
            static CALLS: std::sync::atomic::AtomicU64 = std::sync::atomic::AtomicU64::new(0);
            kind.rate(Rate::hz(1000)).on_sample(|ledger, _, cx| {
                if cx.now() == Time::from_millis(777) {
                    ledger.0[4000] = CALLS.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
                }
            });
        }
    }

    let mut world = Game::new("").spawn(Ledger(vec![0; 5000])).into_world(Options::default()).unwrap();
    world.keep_history(1 << 20);
    run(&mut world, 9).unwrap();
    let error = world.check_determinism().unwrap_err().to_string();
    assert!(error.starts_with("Ledger#0 at 0.777 s"), "{error}");
}
