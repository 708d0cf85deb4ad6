//! Looking at a running game: forks, causes, traces and the inspector.

use desk_all_examples::{flags, grenade};
use desk_game::prelude::*;
use desk_game::{Cause, Options};
use serde_json::Value;

use crate::runtime::frames::Rig;
use crate::runtime::window::{game, outcome, without_gpu};

fn grenade_rig() -> Rig {
    Rig::new(grenade::game(flags(""), &mut Options::default()).unwrap(), "")
}

fn grenade_game() -> World {
    grenade_rig().session.world().fork()
}

#[test]
fn a_fork_foresees_the_true_path_and_leaves_the_world_alone() {
    let mut world = grenade_game();
    let aim = dvec2(9.0, 6.0);
    world.advance_to(Time::from_secs(1)).unwrap();
    let before = world.digest();
    let path = grenade::foresee(&world, aim);
    assert_eq!((world.digest(), path.len()), (before, 44));
    world.door().broadcast(world.now(), Press::new(Button::MouseLeft, aim));
    world.advance_to(Time::from_millis(2760)).unwrap();
    let (_, thrown) = world.all::<grenade::Grenade>().next().unwrap();
    assert_eq!(thrown.body.position(&world), path[43]);
}

/// The calls that led to `cause`, or `None` if they do not reach back to the outside.
fn whole_chain(world: &World, cause: Cause) -> Option<String> {
    let chain = world.why(cause);
    let calls: Vec<_> = chain.steps.iter().map(|step| format!("{} {}", step.kind, step.name())).collect();
    chain.is_whole.then(|| calls.join(", "))
}

#[test]
fn why_leads_from_a_blast_and_from_a_contact_back_to_the_click() {
    let mut world = grenade_game();
    world.keep_causes(100_000);
    world.door().broadcast(Time::from_secs(1), Press::new(Button::MouseLeft, dvec2(9.0, 6.0)));
    world.door().broadcast(Time::from_secs(1), Press::new(Button::Key('m'), dvec2(14.0, 3.0)));
    world.advance_to(Time::from_millis(2800)).unwrap();

    let fireball = world.ids("fireball").next().unwrap();
    let [fading] = world.pending(Some(fireball), 9)[..] else { panic!("a fireball has one timer") };
    assert_eq!(fading.time, Some(Time::from_millis(3660)));
    assert_eq!(world.past(Some(fireball)).count(), 1);
    let chain = whole_chain(&world, fading.cause).unwrap();
    assert_eq!(chain, "fireball spawned, grenade fuse, grenade spawned, player press");

    let fall = world.past(None).find(|step| step.kind == "block" && step.name() == "despawned").unwrap();
    let chain = whole_chain(&world, fall.cause).unwrap();
    assert!(chain.starts_with("block contact, missile sample, "), "{chain}");
    assert!(chain.ends_with("missile spawned, player press"), "{chain}");

    world.keep_causes(40);
    assert_eq!(whole_chain(&world, fading.cause), None);
    assert!(world.past(None).count() <= 40);
}

#[test]
fn a_restore_keeps_the_causes_of_its_own_past_and_no_others() {
    let mut world = grenade_game();
    world.keep_causes(100_000);
    let throw = |world: &mut World, millis| {
        world.door().broadcast(Time::from_millis(millis), Press::new(Button::MouseLeft, dvec2(9.0, 6.0)));
        world.advance_to(Time::from_millis(millis + 10)).unwrap();
    };
    let presses = |world: &World| -> Vec<_> {
        world.past(None).filter(|step| step.name() == "press").map(|step| step.time).collect()
    };
    throw(&mut world, 100);
    let early = world.snapshot();
    throw(&mut world, 300);
    let late = world.snapshot();
    world.restore(&early).unwrap();
    assert_eq!(presses(&world), [Time::from_millis(100)]);
    throw(&mut world, 200);
    world.restore(&late).unwrap();
    assert!(!presses(&world).contains(&Time::from_millis(200)));
}

#[test]
fn a_trace_has_a_track_for_each_worker_and_an_arrow_from_each_cause() {
    let folder = tempfile::tempdir().unwrap();
    let flags = "--headless --json --threads 2 --size 128 --debris 30000 --seconds 0.6 --trace trace.json";
    let (report, _) =
        outcome(without_gpu(&mut game("shockwave", flags)).current_dir(&folder).output().unwrap());
    let trace: Value =
        serde_json::from_slice(&std::fs::read(folder.path().join("trace.json")).unwrap()).unwrap();
    let events = trace["traceEvents"].as_array().unwrap();
    let of_phase = |phase: &'static str| events.iter().filter(move |event| event["ph"] == phase);

    let samples = of_phase("X").filter(|slice| slice["name"].as_str().unwrap().ends_with("sample"));
    let sample_calls = samples.map(|slice| slice["args"]["calls"].as_u64().unwrap()).sum();
    assert_eq!(Some(sample_calls), report["samples"].as_u64());

    let tracks: Vec<_> = of_phase("M").map(|track| &track["tid"]).collect();
    assert!(of_phase("X").filter(|slice| slice["pid"] == 1).all(|slice| tracks.contains(&&slice["tid"])));
    assert!(of_phase("X").any(|slice| slice["pid"] == 2 && slice["name"] == "spark"));

    assert!(of_phase("s").count() > 30_000);
    for (from, to) in of_phase("s").zip(of_phase("f")) {
        assert!(from["id"] == to["id"] && from["ts"].as_f64() <= to["ts"].as_f64());
    }
}

#[test]
#[cfg(feature = "window")]
fn the_inspector_opens_on_f1_scrubs_takes_its_own_clicks_and_keeps_nothing_when_closed() {
    use desk_game::Signal;

    let mut rig = grenade_rig();
    let mut wall = Duration::ZERO;
    let mut click = |rig: &mut Rig, button, at: DVec2| {
        for signal in [Signal::Pointer(at), Signal::Press(button), Signal::Release(button)] {
            wall += Duration::from_millis(500);
            rig.signal(signal).run_until(wall);
        }
        rig.session.world().now()
    };
    let thrown = |rig: &Rig| rig.session.world().single::<grenade::Player>().unwrap().thrown;

    click(&mut rig, Button::Function(1), DVec2::ZERO);
    assert!(rig.session.world().history().is_some());
    let present = click(&mut rig, Button::MouseLeft, dvec2(500.0, 300.0));
    assert_eq!(thrown(&rig), 1);
    let past = click(&mut rig, Button::MouseLeft, dvec2(930.0, 39.0));
    assert!(past < Time::from_secs(2) && thrown(&rig) == 0, "{past}");
    let later = click(&mut rig, Button::MouseLeft, dvec2(1260.0, 39.0));
    assert!(later > present && thrown(&rig) == 1, "{later}");
    click(&mut rig, Button::Function(1), DVec2::ZERO);
    assert!(rig.session.world().history().is_none());
    assert!(rig.session.world().past(None).next().is_none());
}
