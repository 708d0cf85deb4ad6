//! The `proptest` feature catches what it says it does.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use desk_core::testing::{check_game, check_order, timed};
use desk_core::{Time, World};
use proptest::prelude::*;
use proptest::test_runner::{TestError, TestRunner};

use crate::puppet::{A, Stage, deed, named};

#[test]
fn a_failing_game_shrinks_to_the_two_inputs_that_tie() {
    let outcome = TestRunner::deterministic().run(&timed(Just(()), Duration::from_secs(1), 30), |presses| {
        check_game(World::builder().kind::<A>(), Time::from_secs(1), |world| {
            let button = world.spawn::<A>(named("button"))?;
            let press = deed(|me: &mut A, cx| {
                if std::mem::replace(&mut me.value, cx.now().as_nanos() + 1) == me.value {
                    cx.fail("pressed twice at once");
                }
            });
            presses.iter().for_each(|(time, ())| world.door().send(button, *time, press.clone()));
            Ok(())
        })
        .map(drop)
    });
    let Err(TestError::Fail(reason, presses)) = outcome else { panic!("no tie was found") };
    assert!(reason.message().contains("pressed twice") && presses.len() == 2, "{reason}: {presses:?}");
}

#[test]
fn state_outside_the_world_is_caught() {
    static CALLS: AtomicU64 = AtomicU64::new(0);
    let outcome = check_game(World::builder().kind::<A>(), Time::from_secs(1), |world| {
        let cheat = world.spawn::<A>(named("cheat"))?;
        world.door().send(
            cheat,
            Time::ZERO,
            deed(|me: &mut A, _| me.value = CALLS.fetch_add(1, Ordering::Relaxed)),
        );
        Ok(())
    });
    assert!(outcome.unwrap_err().to_string().contains("state outside the objects"));
}

#[test]
fn the_order_checker_refuses_any_swap_or_repeat() {
    let mut stage = Stage::new();
    stage.world.keep_steps(true);
    let b = stage.b;
    stage.at(1, stage.a[0], move |_: &mut A, cx| {
        let new = cx.spawn::<A>(named("new"));
        [new, b[0], b[0], b[1]].into_iter().for_each(|to| cx.send(to, 'x'));
        cx.send(new, deed(|_: &mut A, cx| cx.despawn()));
    });
    stage.lines(1);
    let steps = stage.world.take_steps();
    assert!(steps.len() == 8 && check_order(&steps).is_ok());
    for at in 1..steps.len() {
        let (mut swapped, mut repeated) = (steps.clone(), steps.clone());
        swapped.swap(at - 1, at);
        repeated.insert(at, steps[at]);
        assert!(check_order(&swapped).is_err() && check_order(&repeated).is_err(), "{}", steps[at]);
    }
}
