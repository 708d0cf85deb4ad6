//! `max_pending` gives one error, whatever the thread count and whether or not kinds declare a look-ahead.

use std::time::Duration;

use desk_core::{Chance, Context, Error, Fault, Ids, Kind, Object, Pool, Rate, Time, World};
use serde::{Deserialize, Serialize};

use crate::support::puppet::ms;

const LINK: Duration = Duration::from_millis(10);

/// Makes ever more events. All its times are whole milliseconds, so most rounds have several calls.
#[derive(Clone, Serialize, Deserialize)]
struct Breeder<const KIND: usize, const AHEAD: bool>;

#[derive(Clone, Serialize, Deserialize)]
struct Hop([Ids; 2]);

/// Makes its target send itself two more after this delay.
#[derive(Clone, Serialize, Deserialize)]
struct Split(Duration);

impl<const KIND: usize, const AHEAD: bool> Object for Breeder<KIND, AHEAD> {
    fn define(kind: &mut Kind<Self>) {
        kind.named(["left", "right"][KIND]).parallel();
        if AHEAD {
            kind.lookahead(LINK);
        }
        kind.on("hop", Self::hop);
        kind.on("timer", |_, (), _| {});
        kind.on("split", |_, Split(delay), cx| {
            cx.send_after(cx.id(), delay, Split(delay));
            cx.send_after(cx.id(), delay, Split(delay));
        });
        kind.on_sample(|_, _, cx| {
            if cx.random(Chance(0.3)) {
                cx.emit(());
            }
        });
    }

    fn despawned(&mut self, cx: &mut Context<Self>) {
        for _ in 0..cx.random(0..20) {
            cx.emit(());
        }
    }
}

impl<const KIND: usize, const AHEAD: bool> Breeder<KIND, AHEAD> {
    fn hop(&mut self, Hop(crowds): Hop, cx: &mut Context<Self>) {
        for _ in 0..cx.random(1..3) {
            let target = cx.random(crowds[cx.random(0..2)]);
            cx.send_after(target, LINK + ms(cx.random(0..40)), Hop(crowds));
        }
        match cx.random(0..20) {
            0 => cx.despawn(),
            1 => cx.sample_at(Rate::hz([100, 250][cx.random(0..2)])),
            2..5 => cx.send(cx.id(), ()),
            5..12 => _ = cx.after(ms(cx.random(0..60)), ()),
            _ => {}
        }
    }
}

/// Runs 80 breeders into the limit. With a `split`, each starts with that message and not with a hop.
/// Returns the error, and the effects before it.
fn run_into_limit<const AHEAD: bool>(
    limit: usize,
    pool: &Pool,
    split: Option<Split>,
) -> (Error, Vec<String>) {
    let builder = World::builder().seed(limit as u64).max_pending(limit);
    let builder = builder.pool(pool.clone()).parallel_threshold(Duration::ZERO);
    let mut world = builder.kind::<Breeder<0, AHEAD>>().kind::<Breeder<1, AHEAD>>().build().unwrap();
    let left = world.spawn_all(vec![Breeder::<0, AHEAD>; 40]).unwrap();
    let right = world.spawn_all(vec![Breeder::<1, AHEAD>; 40]).unwrap();
    match split {
        Some(split) => world.door().broadcast(Time::from_millis(1), split),
        None => world.door().broadcast(Time::from_millis(1), Hop([left, right])),
    }
    let error = world.advance_to(Time::from_secs(2)).unwrap_err();
    assert!(matches!(error.fault(), Fault::LimitReached { .. }), "{error}");
    assert_eq!(world.now(), error.time());
    (error, world.take_effects().map(|effect| format!("{effect:?}")).collect())
}

#[test]
fn the_error_and_the_effects_before_it_are_the_same_in_windows_and_on_any_threads() {
    let pools = [1, 2, 7, 32].map(Pool::new);
    let mut errors = String::new();
    for limit in 200..400 {
        let expected = run_into_limit::<false>(limit, &pools[0], None);
        let pool = &pools[limit % pools.len()];
        assert_eq!(run_into_limit::<false>(limit, pool, None), expected, "limit {limit}, rounds");
        assert_eq!(run_into_limit::<true>(limit, pool, None), expected, "limit {limit}, windows");
        errors += &expected.0.to_string();
    }
    for part in ["left#", "right#", "`hop`", "`timer`", "`sample`", "`despawned`"] {
        assert!(errors.contains(part), "no error named {part}");
    }
}

#[test]
fn a_window_that_doubles_without_end_fails_in_the_round_that_passes_the_limit() {
    // After its nth round the world has 80 * 2^n messages, which is more than 9,000 for n = 7.
    let expected_time = Time::from_millis(1) + Duration::from_nanos(6);
    let split = Split(Duration::from_nanos(1));
    let (expected, _) = run_into_limit::<false>(9000, &Pool::new(1), Some(split.clone()));
    assert!(
        expected.to_string().starts_with(&format!("right#39 at {expected_time}, handling `split`")),
        "{expected}"
    );
    for threads in [1, 2, 7, 32] {
        let (error, _) = run_into_limit::<true>(9000, &Pool::new(threads), Some(split.clone()));
        assert_eq!(error, expected, "{threads} threads");
    }
}

/// The first one spawns a second and sends itself a message, so that one round holds a birth and that message.
#[derive(Clone, Serialize, Deserialize)]
struct Flooder {
    flood: usize,
}

impl Object for Flooder {
    fn define(kind: &mut Kind<Self>) {
        kind.named("flooder").on("afterwards", |_, (), _| {});
        kind.on("spawn", |_, flood: usize, cx| {
            cx.spawn(Flooder { flood });
            cx.send(cx.id(), ());
        });
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        for _ in 0..self.flood {
            cx.send_after(cx.id(), LINK, ());
        }
    }
}

#[test]
fn a_round_of_one_birth_and_one_message_is_checked_at_its_end_too() {
    let mut world = World::builder().max_pending(100).kind::<Flooder>().build().unwrap();
    let first = world.spawn(Flooder { flood: 0 }).unwrap();
    world.door().send(first, Time::from_millis(1), 150_usize);
    let error = world.advance_to(Time::from_secs(1)).unwrap_err();
    assert!(matches!(error.fault(), Fault::LimitReached { .. }), "{error}");
    assert!(error.to_string().contains("handling `afterwards`"), "{error}");
}
