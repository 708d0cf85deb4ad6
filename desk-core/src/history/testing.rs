//! Property-testing a game, with the `proptest` feature.
//!
//! ```
//! use std::time::Duration;
//!
//! use desk_core::testing::{check_game, timed};
//! use desk_core::{Kind, Object, Time, World};
//! use proptest::prelude::*;
//! use serde::{Deserialize, Serialize};
//!
//! #[derive(Clone, Serialize, Deserialize)]
//! struct Purse(u32);
//!
//! impl Object for Purse {
//!     fn define(kind: &mut Kind<Self>) {
//!         kind.on("pay", |purse, coins: u32, _| purse.0 += coins);
//!     }
//! }
//!
//! proptest!(|(payments in timed(0..9u32, Duration::from_secs(1), 20))| {
//!     let mut world = World::builder().kind::<Purse>().build()?;
//!     let purse = world.spawn(Purse(0))?;
//!     payments.iter().for_each(|&(time, coins)| world.door().send(purse, time, coins));
//!     check_game(&mut world, Time::from_secs(1))?;
//!     let paid: u32 = payments.iter().map(|payment| payment.1).sum();
//!     prop_assert!(world.all::<Purse>().all(|(_, purse)| purse.0 == paid));
//! });
//! ```

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use proptest::prelude::{Strategy, TestCaseError, prop_oneof};

use crate::base::time::nanos;
use crate::base::{Call, Step, Time};
use crate::tasks::pool::Pool;
use crate::world::World;

/// Up to `most` inputs in time order, stamped from zero to `within`. Half of them fall on a few
/// shared instants, since ties are where games go wrong. They shrink to fewer and earlier ones.
pub fn timed<S: Strategy>(
    input: S,
    within: Duration,
    most: usize,
) -> impl Strategy<Value = Vec<(Time, S::Value)>> {
    let span = nanos(within).min(Time::MAX.as_nanos());
    let stamp = prop_oneof![(0..=4u64).prop_map(move |quarter| span / 4 * quarter), 0..=span];
    proptest::collection::vec((stamp.prop_map(Time::from_nanos), input), 0..=most).prop_map(|mut inputs| {
        inputs.sort_by_key(|input| input.0);
        inputs
    })
}

/// Advances `world` to `until`, and a copy of it in many calls on three threads, with saves and loads on the
/// way. It passes if no handler fails, the [order](check_order) is kept, and the two agree step by step and in
/// their digests. Put the inputs through the door first; one that nothing handles is a failure.
pub fn check_game(world: &mut World, until: Time) -> Result<(), TestCaseError> {
    world.check_inputs()?;
    let builder = world.recipe().pool(Pool::new(3)).parallel_threshold(Duration::ZERO);
    let (mut twin, mut its_steps) = (builder.clone().load(&world.save()?)?, Vec::new());
    world.keep_steps(true);
    world.take_steps();
    world.advance_to(until)?;
    let steps = world.take_steps();
    world.keep_steps(false);
    check_order(&steps)?;
    for left in (1..=7).rev() {
        twin.keep_steps(true);
        twin.advance_by((until - twin.now()) / left)?;
        its_steps.append(&mut twin.take_steps());
        twin = builder.clone().load(&twin.save()?)?;
    }
    let advice = "look for a wall clock, `HashMap` order, an unsaved field or state outside the objects";
    if let Some(at) = (0..steps.len().max(its_steps.len())).find(|&at| steps.get(at) != its_steps.get(at)) {
        let [one, other] =
            [steps.get(at), its_steps.get(at)].map(|s| s.map_or("the end".into(), Step::to_string));
        return Err(TestCaseError::fail(format!("one run came to {one}, and another to {other}; {advice}")));
    }
    if world.digest() != twin.digest() {
        return Err(TestCaseError::fail(format!("two runs took the same steps but ended unlike; {advice}")));
    }
    Ok(())
}

/// Checks [steps](World::take_steps) against the rules that they can show: the order of rounds,
/// kinds and messages, no message twice, `spawned` first and `despawned` last.
pub fn check_order(steps: &[Step]) -> Result<(), TestCaseError> {
    let (mut seen, mut gone) = (HashSet::new(), HashSet::new());
    let mut delivered = HashMap::new();
    let mut last = None;
    for step in steps {
        let broken = |rule: &str| Err(TestCaseError::fail(format!("{step} {rule}")));
        if last.replace(place(step)).is_some_and(|last| last > place(step)) {
            return broken("comes after a step that should follow it");
        }
        if gone.contains(&step.object) {
            return broken("comes after its object was despawned");
        }
        let is_first = seen.insert(step.object);
        match step.call {
            Call::Spawned if !is_first => return broken("is not its object's first step"),
            Call::Despawned => drop(gone.insert(step.object)),
            Call::Message { sender, count, timer, .. } => {
                // A repeating timer keeps its count, but fires once a round at most.
                let round = (step.time, step.microstep);
                if delivered
                    .insert((step.object, sender, count), round)
                    .is_some_and(|was| !timer || was == round)
                {
                    return broken("handles a message for the second time");
                }
            }
            Call::Spawned | Call::Sample => {}
        }
    }
    Ok(())
}

/// Steps sort by this. Samples and farewells have an order that a step does not show.
fn place(step: &Step) -> impl Ord + use<> {
    let (kind, class, within) = match step.call {
        Call::Sample => (step.object.kind(), 0, None),
        Call::Spawned => (step.object.kind(), 1, Some((step.object, step.object, 0))),
        Call::Message { sender, count, .. } => (step.object.kind(), 2, Some((step.object, sender, count))),
        Call::Despawned => (usize::MAX, 3, None),
    };
    (step.time, step.microstep, kind, class, within)
}
