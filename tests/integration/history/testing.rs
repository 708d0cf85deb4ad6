//! The `proptest` feature catches what it says it does.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use desk_core::testing::{check_game, check_order, timed};
use desk_core::{Kind, Object, Time, World};
use proptest::prelude::*;
use proptest::test_runner::{TestError, TestRunner};
use serde::{Deserialize, Serialize};

use crate::support::puppet::{A, Stage, deed, named};

#[derive(Clone, Default, Serialize, Deserialize)]
struct Switch {
    value: u64,
    #[serde(skip)]
    unsaved: u64,
}

#[derive(Clone, Serialize, Deserialize)]
enum Flaw {
    HatesTies,
    ReadsAStatic,
    Forgets,
}

impl Object for Switch {
    fn define(kind: &mut Kind<Self>) {
        static CALLS: AtomicU64 = AtomicU64::new(0);
        kind.on("press", |me, flaw: Flaw, cx| match flaw {
            Flaw::HatesTies if me.value > cx.now().as_nanos() => cx.fail("pressed twice at once"),
            Flaw::HatesTies => me.value = cx.now().as_nanos() + 1,
            Flaw::ReadsAStatic => me.value = CALLS.fetch_add(1, Ordering::Relaxed),
            Flaw::Forgets => me.value = std::mem::replace(&mut me.unsaved, 1),
        });
    }
}

fn check(flaw: Flaw, presses: impl IntoIterator<Item = Time>) -> Result<(), TestCaseError> {
    let mut world = World::builder().kind::<Switch>().build()?;
    let switch = world.spawn(Switch::default())?;
    for time in presses {
        world.door().send(switch, time, flaw.clone());
    }
    check_game(&mut world, Time::from_secs(1))
}

#[test]
fn a_failing_game_shrinks_to_the_two_inputs_that_tie() {
    let outcome = TestRunner::deterministic().run(&timed(Just(()), Duration::from_secs(1), 30), |presses| {
        check(Flaw::HatesTies, presses.iter().map(|&(time, ())| time))
    });
    let Err(TestError::Fail(reason, presses)) = outcome else { panic!("no tie was found") };
    assert!(reason.message().contains("pressed twice") && presses.len() == 2, "{reason}: {presses:?}");
}

#[test]
fn state_outside_the_world_or_the_save_is_caught() {
    let presses = [0, 900].map(Time::from_millis);
    assert!(check(Flaw::HatesTies, presses).is_ok());
    for flaw in [Flaw::ReadsAStatic, Flaw::Forgets] {
        assert!(check(flaw, presses).unwrap_err().to_string().contains("state outside the objects"));
    }
}

#[test]
fn the_order_checker_refuses_any_swap_or_repeat() {
    let mut stage = Stage::new();
    stage.world.keep_steps(true);
    let b = stage.b;
    stage.at(1, stage.a[0], move |_: &mut A, cx| {
        let new = cx.spawn::<A>(named("new"));
        for target in [new, b[0], b[0], b[1]] {
            cx.send(target, 'x');
        }
        cx.send(new, deed(|_: &mut A, cx| cx.despawn()));
    });
    stage.lines(1);
    let steps = stage.world.take_steps();
    assert!(steps.len() == 8 && check_order(&steps).is_ok());
    for at in 1..steps.len() {
        let mut swapped = steps.clone();
        swapped.swap(at - 1, at);
        let mut repeated = steps.clone();
        repeated.insert(at, steps[at]);
        assert!(check_order(&swapped).is_err() && check_order(&repeated).is_err(), "{}", steps[at]);
    }
}
