//! A kind with a look-ahead against the same kind without the declaration: promises, failures, limits and
//! despawns. `random_games` compares windows with the plain kernel.

use std::time::Duration;

use desk_core::{
    Chance, Context, Error, Fault, Gone, Group, Id, Ids, Kind, Object, Rate, Time, WindowCut, World,
    WorldBuilder,
};
use desk_tests::workloads::messages::{phold, phold_ahead};
use serde::{Deserialize, Serialize};

use crate::support::puppet::ms;

const LINK: Duration = Duration::from_millis(10);
const TEAM: Group = Group::named("team");
const THREAD_COUNTS: [usize; 4] = [1, 2, 7, 32];

/// What a node does on its tenth hop, besides passing it on.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Quirk {
    None,
    SendsEarly,
    Spawns,
    Joins,
    DespawnsOther,
    ChangesPace,
    Counts,
    Panics,
    /// Sends itself messages with no delay for ever.
    Spins,
    /// Sends three more hops, on this hop and all later ones.
    Multiplies,
    /// Sends itself two messages a nanosecond later for each that it gets.
    Explodes,
    Despawns,
    /// Has a pace of its own from the start, and is sampled.
    IsSlow,
}

/// Passes hops to other nodes, and thinks after each. `AHEAD` says whether it declares its look-ahead.
#[derive(Clone, Serialize, Deserialize)]
struct Node<const AHEAD: bool> {
    quirk: Quirk,
    hops: u32,
}

#[derive(Clone, Serialize, Deserialize)]
struct Hop(Ids);
#[derive(Clone, Serialize, Deserialize)]
struct Think;
#[derive(Clone, Serialize, Deserialize)]
struct Echo;

impl<const AHEAD: bool> Object for Node<AHEAD> {
    fn define(kind: &mut Kind<Self>) {
        kind.named("node").parallel();
        if AHEAD {
            kind.lookahead(LINK);
        }
        kind.on("hop", Self::hop);
        kind.on("think", |node, Think, cx| cx.emit(format!("thought {}", node.hops)));
        kind.on("echo", |node, Echo, cx| {
            if node.quirk == Quirk::Spins {
                cx.after(Duration::ZERO, Echo);
            } else {
                cx.send_after(cx.id(), Duration::from_nanos(1), Echo);
                cx.send_after(cx.id(), Duration::from_nanos(1), Echo);
            }
        });
        kind.on_sample(|_, dt, cx| cx.emit(format!("sampled {dt:?}")));
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        if self.quirk == Quirk::IsSlow {
            cx.set_pace(cx.id(), 0.3);
            cx.sample_at(Rate::hz(700));
        }
    }

    fn despawned(&mut self, cx: &mut Context<Self>) {
        cx.emit("despawned".to_owned());
    }
}

impl<const AHEAD: bool> Node<AHEAD> {
    fn pass_on(crowd: Ids, cx: &mut Context<Self>) {
        cx.send_after(cx.random(crowd), LINK + cx.random(ms(0)..ms(20)), Hop(crowd));
    }

    fn hop(&mut self, Hop(crowd): Hop, cx: &mut Context<Self>) {
        self.hops += 1;
        // A sum of floats and a level both depend on the order in which they are recorded.
        cx.record("draw", cx.random(0.0..1.0));
        cx.set_level("hops", f64::from(self.hops));
        Self::pass_on(crowd, cx);
        if cx.random(Chance(0.5)) {
            cx.after(cx.random(ms(0)..ms(3)), Think);
        }
        let other = crowd.iter().find(|&id| id != cx.id()).unwrap();
        match self.quirk {
            Quirk::Multiplies if self.hops >= 10 => (0..3).for_each(|_| Self::pass_on(crowd, cx)),
            _ if self.hops != 10 => {}
            Quirk::SendsEarly => cx.send_after(other, ms(9), Think),
            Quirk::Spawns => _ = cx.spawn(self.clone()),
            Quirk::Joins => cx.join(TEAM),
            Quirk::DespawnsOther => cx.despawn_other(other),
            Quirk::ChangesPace => cx.set_pace(cx.id(), 2.0),
            Quirk::Counts => _ = cx.population::<Self>(),
            Quirk::Panics => cx.fail("on purpose"),
            Quirk::Spins | Quirk::Explodes => cx.send(cx.id(), Echo),
            Quirk::Despawns => cx.despawn(),
            _ => {}
        }
    }
}

/// An ordinary object that watches nodes, and reports how many are left when one goes.
#[derive(Clone, Serialize, Deserialize)]
struct Keeper<const AHEAD: bool>;

impl<const AHEAD: bool> Object for Keeper<AHEAD> {
    fn define(kind: &mut Kind<Self>) {
        kind.named("keeper");
        kind.on("watch", |_, node: Id, cx| cx.watch(node));
        kind.on("gone", |_, Gone, cx| cx.emit(format!("{} left", cx.population::<Node<AHEAD>>())));
    }
}

fn kinds<const AHEAD: bool>(builder: WorldBuilder) -> WorldBuilder {
    builder.kind::<Node<AHEAD>>().kind::<Keeper<AHEAD>>()
}

/// A builder that uses threads and windows wherever it may.
fn eager(threads: usize) -> WorldBuilder {
    World::builder().threads(threads).parallel_threshold(Duration::ZERO)
}

/// A world of 100 nodes, every third of which has `quirk`.
fn network<const AHEAD: bool>(builder: WorldBuilder, quirk: Quirk) -> World {
    let mut world = kinds::<AHEAD>(builder).build().unwrap();
    let node = |index| Node::<AHEAD> { quirk: if index % 3 == 1 { quirk } else { Quirk::None }, hops: 0 };
    let crowd = world.spawn_all((0..100).map(node)).unwrap();
    world.door().broadcast(Time::from_millis(1), Hop(crowd));
    world
}

/// All that can be seen of a run to half a second: its result and its effects.
fn run(world: &mut World) -> (Result<(), Error>, Vec<String>) {
    let result = world.advance_to(Time::from_millis(500));
    let describe = |effect: desk_core::Effect| format!("{effect:?}: {}", effect.get::<String>().unwrap());
    (result, world.take_effects().map(describe).collect())
}

#[test]
fn a_broken_promise_names_the_object_the_delay_and_the_fix_at_every_thread_count() {
    let cases = [
        (
            Quirk::SendsEarly,
            "it sent node#0 a message with a delay of 9ms, but its kind promised a look-ahead of 10ms; \
             send with at least that delay, or lower `kind.lookahead(..)`",
        ),
        (Quirk::Spawns, "cannot spawn an object; send a message"),
        (Quirk::Joins, "cannot join a group; do that in `spawned`"),
        (Quirk::DespawnsOther, "cannot despawn another object; send that object a message"),
        (Quirk::ChangesPace, "cannot change a pace"),
        (Quirk::Counts, "add `kind.reads::<Node<true>>()`, or add `kind.never_despawns()`"),
    ];
    // A node that fails on purpose on the same hop shows which object comes first, and when.
    let first = run(&mut network::<false>(eager(1), Quirk::Panics)).0.unwrap_err();
    let culprit = format!("node{} at {}, handling `hop`: ", first.object().unwrap(), first.time());
    for (quirk, cause) in cases {
        let mut without_windows = network::<true>(eager(1), quirk);
        without_windows.keep_causes(1);
        let worlds = THREAD_COUNTS.map(|threads| network::<true>(eager(threads), quirk));
        for mut world in worlds.into_iter().chain([without_windows]) {
            let text = run(&mut world).0.unwrap_err().to_string();
            assert!(text.starts_with(&culprit) && text.contains(cause), "{quirk:?}: {text}");
        }
    }
}

#[test]
fn the_first_error_and_the_effects_before_it_are_those_of_the_undeclared_program() {
    for quirk in [Quirk::Panics, Quirk::Spins] {
        let limited = |threads| eager(threads).max_microsteps(50);
        let expected = run(&mut network::<false>(limited(1), quirk));
        assert!(expected.0.is_err() && expected.1.len() > 50);
        for threads in THREAD_COUNTS {
            let mut world = network::<true>(limited(threads), quirk);
            world.advance_to(Time::from_millis(1)).unwrap();
            let start = world.snapshot();
            assert_eq!(run(&mut world), expected, "{quirk:?}, {threads} threads");
            assert_eq!(world.now(), world.failure().unwrap().time());
            assert!(world.stats().windows.calls > 100);

            // A snapshot brings the world back, and nothing of the failed window is left over.
            world.restore(&start).unwrap();
            assert_eq!(run(&mut world), expected, "{quirk:?}, {threads} threads, again");
        }
    }
}

#[test]
fn too_many_pending_events_fail_at_the_same_call_as_in_the_undeclared_program() {
    let limited = |threads| eager(threads).max_pending(900);
    let expected = run(&mut network::<false>(limited(1), Quirk::Multiplies)).0.unwrap_err();
    assert!(matches!(expected.fault(), Fault::LimitReached { .. }));
    for threads in THREAD_COUNTS {
        assert_eq!(run(&mut network::<true>(limited(threads), Quirk::Multiplies)).0, Err(expected.clone()));
    }
}

#[test]
fn a_window_that_grows_without_end_is_stopped() {
    let mut world = network::<true>(eager(2).max_pending(10_000), Quirk::Explodes);
    let error = run(&mut world).0.unwrap_err();
    assert!(matches!(error.fault(), Fault::LimitReached { .. }), "{error}");
}

#[test]
fn despawns_paces_watchers_and_measures_give_the_results_of_the_undeclared_program() {
    fn watched<const AHEAD: bool>(threads: usize, quirk: Quirk) -> World {
        let mut world = network::<AHEAD>(eager(threads), quirk);
        let keeper = world.spawn(Keeper::<AHEAD>).unwrap();
        for (node, _) in world.all::<Node<AHEAD>>().take(8) {
            world.door().send(keeper, Time::ZERO, node);
        }
        world
    }
    for (quirk, sign) in [(Quirk::Despawns, "left"), (Quirk::IsSlow, "sampled")] {
        let mut undeclared = watched::<false>(1, quirk);
        let expected = run(&mut undeclared);
        assert!(expected.0.is_ok() && expected.1.iter().any(|line| line.contains(sign)));
        for threads in THREAD_COUNTS {
            let mut world = watched::<true>(threads, quirk);
            assert_eq!(run(&mut world), expected, "{quirk:?}, {threads} threads");
            assert_eq!(world.digest(), undeclared.digest());
            assert_eq!(world.rounds(), undeclared.rounds());
            assert_eq!(world.means(), undeclared.means());
            let windows = world.stats().windows;
            assert!(windows.calls > 500, "{windows:?}");
            assert!(windows.cuts.iter().any(|&(cut, _)| cut == WindowCut::Linked("node")), "{windows:?}");
        }
    }
}

/// Such windows follow each other directly, and several threads deal their events.
#[test]
fn windows_of_thousands_of_events_give_the_results_of_the_undeclared_program() {
    const OBJECTS: usize = 60_000;
    let states = |mut world: World| {
        let states = [450, 700].map(|millis| {
            world.advance_to(Time::from_millis(millis)).unwrap();
            (world.digest(), world.rounds(), world.next_deadline())
        });
        (states, world.stats().windows.calls)
    };
    let (expected, _) = states(phold(OBJECTS, 1).unwrap());
    for threads in [2, 7] {
        let (actual, calls_in_windows) = states(phold_ahead(OBJECTS, threads).unwrap());
        assert_eq!(actual, expected, "{threads} threads");
        assert!(calls_in_windows > 4000);
    }
}

#[test]
fn causes_are_those_of_the_undeclared_program() {
    fn chains<const AHEAD: bool>() -> (Vec<String>, World) {
        let mut world = network::<AHEAD>(eager(2), Quirk::None);
        world.keep_causes(100_000);
        world.advance_to(Time::from_millis(100)).unwrap();
        let causes: Vec<_> = world.take_effects().map(|effect| effect.cause()).collect();
        (causes.into_iter().map(|cause| world.why(cause).to_string()).collect(), world)
    }
    let (declared, world) = chains::<true>();
    assert!(declared.len() > 100);
    assert_eq!(declared, chains::<false>().0);
    assert_eq!(world.stats().windows.cuts[0].0, WindowCut::Causes);
}

#[test]
fn the_statistics_show_what_to_declare_and_what_ends_the_windows() {
    let mut undeclared = network::<false>(eager(2), Quirk::SendsEarly);
    assert!(run(&mut undeclared).0.is_ok());
    let stats = undeclared.stats();
    assert_eq!(stats.kind("node").unwrap().shortest_delay, Some(ms(9)), "timers do not count");
    assert_eq!(stats.kind("node").unwrap().lookahead, None);
    assert_eq!(stats.kind("keeper").unwrap().shortest_delay, None);
    assert_eq!(stats.windows.count, 0);

    let mut declared = network::<true>(eager(2), Quirk::None);
    assert!(run(&mut declared).0.is_ok());
    let stats = declared.stats();
    assert_eq!(stats.kind("node").unwrap().lookahead, Some(LINK));
    assert_eq!(stats.windows.cuts[0].0.to_string(), "the look-ahead of node");
    assert_eq!(stats.windows.parallel, stats.windows.count);
    assert_eq!(stats.windows.calls, stats.events - 100, "only the input's round is outside the windows");
}

#[test]
fn a_world_that_is_too_small_to_gain_soon_stops_trying_windows() {
    let mut world = network::<true>(World::builder().threads(1), Quirk::None);
    world.advance_to(Time::from_secs(20)).unwrap();
    let stats = world.stats();
    assert!(stats.events > 100_000 && stats.windows.count < 20, "{:?}", stats.windows);
    assert!(stats.windows.cuts.iter().any(|&(cut, _)| cut == WindowCut::TooLittleWork));
}

#[derive(Clone, Serialize, Deserialize)]
struct Flawed<const SPAWNS: bool>;

impl<const SPAWNS: bool> Object for Flawed<SPAWNS> {
    fn define(kind: &mut Kind<Self>) {
        if SPAWNS {
            kind.lookahead(LINK).spawns::<Self>();
        } else {
            kind.lookahead(Duration::ZERO);
        }
    }
}

#[test]
fn a_look_ahead_that_cannot_hold_is_refused_when_the_world_is_built() {
    let spawning = World::builder().kind::<Flawed<true>>().build().unwrap_err().to_string();
    assert!(spawning.contains("has a look-ahead, so it cannot spawn"), "{spawning}");
    let zero = World::builder().kind::<Flawed<false>>().build().unwrap_err().to_string();
    assert!(zero.contains("has a look-ahead of zero"), "{zero}");
}
