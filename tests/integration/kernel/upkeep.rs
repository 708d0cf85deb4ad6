//! Memory, allocation and queue upkeep, by counting. A one-thread world allocates on its caller's
//! thread alone, which is what is counted.

use std::time::Duration;

use allocation_counter::measure;
use desk_core::{Exponential, Ids, Kind, Object, Time, World};
use desk_tests::workloads::messages::{cancelling_phold, phold, wide_phold};
use desk_tests::workloads::sampling::{RATES, sampled};
use serde::{Deserialize, Serialize};

use crate::support::puppet::{A, Stage, deed, ms};

/// The bytes that a world holds once it has run for a while.
fn footprint(make: impl Fn() -> World) -> i64 {
    let mut kept = None;
    measure(|| kept.insert(make()).advance_by(Duration::from_secs(3)).unwrap()).bytes_current
}

#[test]
fn an_object_with_one_pending_event_costs_at_most_128_bytes() {
    // A power of two, so that the unused, untouched ends of vectors are not counted.
    const OBJECTS: usize = 1 << 19;
    let with_message = footprint(|| phold(OBJECTS, 1).unwrap()) / OBJECTS as i64 - (64 + 8);
    let with_timer = footprint(|| sampled(OBJECTS, 0, &[]).unwrap()) / OBJECTS as i64 - 8;
    println!("bytes beyond the game's own: {with_message} with a message, {with_timer} with a timer");
    assert!(with_message <= 128 && with_timer <= 128);
}

/// PHOLD with a look-ahead and no state of its own.
#[derive(Clone, Serialize, Deserialize)]
struct Relay;

impl Object for Relay {
    fn define(kind: &mut Kind<Self>) {
        kind.lookahead(ms(100)).on("ping", |_, crowd: Ids, cx| {
            cx.send_after(cx.random(crowd), ms(100) + cx.random(Exponential(ms(900))), crowd);
        });
    }
}

#[test]
fn windows_keep_an_object_with_one_pending_event_within_128_bytes() {
    const OBJECTS: usize = 1 << 18;
    let bytes = footprint(|| {
        let builder = World::builder().threads(1).parallel_threshold(Duration::ZERO);
        let mut world = builder.kind::<Relay>().build().unwrap();
        let crowd = world.spawn_all(vec![Relay; OBJECTS]).unwrap();
        world.door().broadcast(Time::ZERO, crowd);
        world.advance_by(ms(200)).unwrap();
        assert!(world.stats().windows.calls > 10_000);
        world
    });
    let per_object = bytes / OBJECTS as i64;
    println!("bytes for each object in windows: {per_object}");
    assert!(per_object <= 128);
}

#[test]
fn a_steady_game_does_not_allocate_for_its_events() {
    let worlds = [
        phold(5000, 1),
        phold(5000, 2),
        wide_phold(5000),
        cancelling_phold(5000),
        sampled(20_000, 500, &RATES),
    ];
    for (index, world) in worlds.into_iter().enumerate() {
        let mut world = world.unwrap();
        world.advance_by(Duration::from_secs(70)).unwrap();
        let before = world.stats();
        let frames = measure(|| (0..3000).for_each(|_| world.advance_by(ms(16)).unwrap()));
        let handled = world.stats().events + world.stats().samples - before.events - before.samples;
        // The pool of chunks may still meet a new peak.
        assert!(handled > 200_000 && frames.count_total < 100, "world {index}: {frames:?} for {handled}");
    }
}

#[test]
fn a_million_pending_events_are_moved_a_little_at_a_time() {
    for mut world in [phold(1_000_000, 1).unwrap(), sampled(1_000_000, 0, &[]).unwrap()] {
        let mut worst = 0;
        for _ in 0..9 * 60 {
            let moves_before = world.stats().queue_moves;
            world.advance_by(Duration::from_secs(1) / 60).unwrap();
            worst = worst.max(world.stats().queue_moves - moves_before);
        }
        let events = world.stats().events;
        println!("at most {worst} moves in a frame, for {events} events in all");
        // A move takes about 10 ns.
        assert!(events > 100_000 && worst < 100_000);
    }
}

#[test]
fn a_timer_cancelled_and_set_again_a_million_times_leaves_nothing_behind() {
    let mut stage = Stage::with(World::builder().threads(1));
    stage.at(1, stage.a[0], |_: &mut A, cx| {
        let again = deed(|me: &mut A, cx| {
            cx.cancel(me.timer);
            me.timer = cx.after(Duration::from_secs(9000), 'x');
            cx.rearm(me.timer, Duration::from_secs(3000 + cx.random(0..3000)));
        });
        cx.every(ms(1), again);
    });
    let mut most = 0;
    let used = measure(|| {
        for second in 1..=1000 {
            stage.world.advance_to(Time::from_secs(second)).unwrap();
            most = most.max(stage.world.stats().queue_entries);
        }
    });
    assert!(stage.world.stats().cancelled > 999_000);
    assert!(most < 5000, "{most} queue entries");
    assert!(used.bytes_max < 1 << 20, "{used:?}");
    let moves = stage.world.stats().queue_moves;
    stage.at(1_000_001, stage.a[0], |_: &mut A, cx| cx.despawn());
    stage.world.advance_to(Time::from_secs(20_000)).unwrap();
    assert!(stage.world.stats().queue_moves - moves < 20_000);
}
