//! Worlds with many events in each window: busy ones, and ones that grow until they pass `max_pending`.

use std::time::Duration;

use desk_core::{Context, Error, Fault, Ids, Kind, Object, Time, World, WorldBuilder};
use serde::{Deserialize, Serialize};

use crate::colony::{LINK, Sight};
use crate::equality::{plain, scattered, sharded};
use crate::launch::on_ranks;

/// Passes each rumour on to `listeners` others.
#[derive(Clone, Serialize, Deserialize)]
struct Gossip {
    listeners: u32,
}

#[derive(Clone, Serialize, Deserialize)]
struct Rumour(Ids);

impl Object for Gossip {
    fn define(kind: &mut Kind<Self>) {
        kind.lookahead(LINK).on("rumour", Self::pass_on).on("doubt", |_, (), cx| cx.record("doubts", 1));
    }
}

impl Gossip {
    fn pass_on(&mut self, Rumour(crowd): Rumour, cx: &mut Context<Self>) {
        for _ in 0..self.listeners {
            cx.send_after(cx.random(crowd), cx.random(LINK..2 * LINK), Rumour(crowd));
        }
        match cx.random(0..100) {
            0 => cx.despawn(),
            1..10 => _ = cx.after(cx.random(Duration::ZERO..LINK), ()),
            10..15 => cx.emit("gasps".to_owned()),
            _ => {}
        }
    }
}

fn crowd(builder: WorldBuilder, count: usize, listeners: u32) -> (World, Ids) {
    let mut world = builder.kind::<Gossip>().effect::<String>().build().unwrap();
    let crowd = world.spawn_each(count, |_| Gossip { listeners }).unwrap();
    world.door().broadcast(Time::ZERO, Rumour(crowd));
    (world, crowd)
}

#[test]
fn busy_windows_that_follow_each_other_and_are_cut_by_inputs_match_one_process() {
    on_ranks(&[3], |ranks, _| {
        let sights = |builder: WorldBuilder| {
            let (mut world, crowd) = crowd(builder, 7000, 1);
            for (number, micros) in [(5, 31_007), (6999, 31_008), (3500, 52_500)] {
                world.door().send(crowd.get(number).unwrap(), Time::from_nanos(1000 * micros), Rumour(crowd));
            }
            [45, 70].map(|millis| {
                world.advance_to(Time::from_millis(millis)).unwrap();
                Sight::of(&mut world)
            })
        };
        let expected = sights(plain());
        assert_eq!(sights(sharded(ranks, 2)), expected);
        // The last rank has a single object, so its queues are mostly empty while the others are busy.
        let uneven = |number, _| if number == 77 { 2 } else { number % 2 };
        assert_eq!(sights(sharded(ranks, 1).place::<Gossip>(uneven)), expected);
    });
}

/// The error of a crowd that grows without end, and the effects before it.
fn run_into_limit(builder: WorldBuilder, limit: usize, is_stepped: bool) -> (Error, Vec<String>) {
    let (mut world, _) = crowd(builder.max_pending(limit), 30, 2);
    let error = if is_stepped {
        std::iter::repeat_with(|| world.step()).find_map(Result::err).unwrap()
    } else {
        world.advance_to(Time::from_secs(1)).unwrap_err()
    };
    assert!(matches!(error.fault(), Fault::LimitReached { .. }), "{error}");
    assert_eq!(world.now(), error.time());
    (error, world.take_effects().map(|effect| format!("{effect:?}")).collect())
}

#[test]
fn the_limit_of_pending_events_is_for_each_rank_and_stops_all_at_the_same_call() {
    on_ranks(&[1, 3], |ranks, _| {
        for limit in [50, 130, 257, 400] {
            let (first_error, first_effects) = run_into_limit(plain(), limit, false);
            for is_stepped in [false, true] {
                let builder = sharded(ranks, 2).place::<Gossip>(scattered);
                let (error, effects) = run_into_limit(builder, limit, is_stepped);
                let all = ranks.gather(&(error.to_string(), effects.clone())).unwrap();
                assert!(all.iter().all(|theirs| *theirs == all[0]), "limit {limit}: {all:#?}");
                if ranks.count() == 1 {
                    assert_eq!((&error, &effects), (&first_error, &first_effects), "limit {limit}");
                } else {
                    assert!(error.time() > first_error.time() && effects.starts_with(&first_effects));
                }
            }
        }
    });
}
