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
//!     for &(time, coins) in &payments {
//!         world.door().send(purse, time, coins);
//!     }
//!     check_game(&mut world, Time::from_secs(1))?;
//!     let paid: u32 = payments.iter().map(|(_, coins)| coins).sum();
//!     prop_assert!(world.all::<Purse>().all(|(_, purse)| purse.0 == paid));
//! });
//! ```

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use proptest::prelude::{Strategy, TestCaseError, prop_oneof};

use crate::base::time::nanos;
use crate::base::{Call, Id, Step, Time};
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
        inputs.sort_by_key(|&(stamp, _)| stamp);
        inputs
    })
}

/// Advances `world` to `until`. It passes if no handler fails, the [order](check_order) is kept, and the
/// [determinism check](World::check_determinism) passes. Put the inputs through the door first; one that
/// nothing handles is a failure.
pub fn check_game(world: &mut World, until: Time) -> Result<(), TestCaseError> {
    world.check_inputs()?;
    let budget = world.history.timeline.as_ref().map_or(0, |timeline| timeline.budget);
    world.keep_history(usize::MAX);
    world.keep_steps(true);
    world.take_steps();
    let outcome = world.advance_to(until).and_then(|()| world.check_determinism());
    let steps = world.take_steps();
    world.keep_steps(false);
    world.keep_history(budget);
    outcome?;
    check_order(&steps)
}

/// Checks [steps](World::take_steps) against the rules that they can show: the order of rounds,
/// kinds and messages, no message twice, `spawned` first and `despawned` last.
pub fn check_order(steps: &[Step]) -> Result<(), TestCaseError> {
    let mut checker = OrderChecker::default();
    for step in steps {
        checker.check(step).map_err(|broken_rule| TestCaseError::fail(format!("{step} {broken_rule}")))?;
    }
    Ok(())
}

#[derive(Default)]
struct OrderChecker {
    last: Option<Place>,
    seen: HashSet<Id>,
    despawned: HashSet<Id>,
    /// The time and the microstep at which each message was last handled.
    handled: HashMap<MessageKey, (Time, u32)>,
}

impl OrderChecker {
    fn check(&mut self, step: &Step) -> Result<(), &'static str> {
        let place = Place::of(step);
        if self.last.replace(place).is_some_and(|last| last > place) {
            return Err("comes after a step that should follow it");
        }
        if self.despawned.contains(&step.object) {
            return Err("comes after its object was despawned");
        }
        let is_first = self.seen.insert(step.object);
        match step.call {
            Call::Spawned if !is_first => return Err("is not its object's first step"),
            Call::Spawned | Call::Sample => {}
            Call::Despawned => {
                self.despawned.insert(step.object);
            }
            Call::Message { sender, count, timer, .. } => {
                let round = (step.time, step.microstep);
                let earlier = self.handled.insert(MessageKey { target: step.object, sender, count }, round);
                // A repeating timer keeps its count, but fires once a round at most.
                if earlier.is_some_and(|earlier| !timer || earlier == round) {
                    return Err("handles a message for the second time");
                }
            }
        }
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct MessageKey {
    target: Id,
    sender: Id,
    count: u64,
}

/// Steps sort by this.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    time: Time,
    microstep: u32,
    /// `usize::MAX` for `despawned` hooks, which run after all kinds.
    kind: usize,
    within_kind: WithinKind,
}

/// Samples and `despawned` hooks have an order among themselves that a step does not show.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum WithinKind {
    Sample,
    Spawned(Id),
    Message(MessageKey),
    Despawned,
}

impl Place {
    fn of(step: &Step) -> Self {
        let within_kind = match step.call {
            Call::Sample => WithinKind::Sample,
            Call::Spawned => WithinKind::Spawned(step.object),
            Call::Message { sender, count, .. } => {
                WithinKind::Message(MessageKey { target: step.object, sender, count })
            }
            Call::Despawned => WithinKind::Despawned,
        };
        let kind = if step.call == Call::Despawned { usize::MAX } else { step.object.kind() };
        Self { time: step.time, microstep: step.microstep, kind, within_kind }
    }
}
