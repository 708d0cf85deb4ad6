//! The checks that hold a kind to its [look-ahead](crate::Kind::lookahead).
//!
//! Invariant: a check depends only on the call and the catalog, never on whether a window is running. So a
//! broken promise is the same error at every thread count.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::Context;
use crate::base::{Fault, Id, Time};
use crate::object::Object;
use crate::storage::{Handling, KindInfo, Lookahead};

impl<'a, T: Object> Context<'a, T> {
    #[inline]
    fn own_kind(&self) -> &'a KindInfo {
        &self.view.round_state.catalog.kinds[self.view.kind]
    }

    /// The kind's promise, if it binds this call. `spawned` hooks never run in a window, so they may make
    /// changes that other handlers may not.
    #[inline]
    fn binding_promise(&self) -> Option<Lookahead> {
        self.own_kind().lookahead.filter(|_| !matches!(self.output.handling, Handling::Spawned))
    }

    /// Checks the delay of a message that arrives at `time`, and keeps the kind's shortest delay.
    #[inline]
    pub(super) fn check_delay(&self, target: Id, time: Time) {
        let delay = time.as_nanos() - self.now().as_nanos();
        // The shortest delay so far has passed the check, so any longer delay passes too.
        if target != self.me && delay < self.view.round_state.shortest_delays[self.view.kind].load(Relaxed) {
            self.check_shorter_delay(target, delay);
        }
    }

    #[cold]
    fn check_shorter_delay(&self, target: Id, nanos: u64) {
        let round_state = self.view.round_state;
        let delay = Duration::from_nanos(nanos);
        if let Some(Lookahead { delay: lookahead, .. }) = self.own_kind().lookahead
            && delay < lookahead
        {
            self.raise(Fault::BrokenLookahead {
                target: round_state.catalog.describe(target),
                delay,
                lookahead,
            });
        }
        round_state.shortest_delays[self.view.kind].fetch_min(nanos, Relaxed);
    }

    /// Checks a change that other objects can see from the next round on.
    #[inline]
    pub(super) fn check_instant_change(&self, action: &str) {
        if self.binding_promise().is_some() {
            let fix = "do that in `spawned`, or send a message to an object of another kind that does it";
            self.refuse(action, fix);
        }
    }

    pub(super) fn check_may_spawn(&self) {
        if self.own_kind().lookahead.is_some() {
            self.refuse("spawn an object", "send a message to an object of another kind that spawns it");
        }
    }

    pub(super) fn check_may_despawn(&self, id: Id) {
        let Some(promise) = self.binding_promise() else { return };
        if id != self.me {
            self.refuse("despawn another object", "send that object a message on which it despawns itself");
        }
        if !promise.may_despawn {
            self.refuse("despawn itself after declaring `never_despawns`", "remove that declaration");
        }
    }

    /// Checks a look at the population of `kind`, which a despawn in the same window would change.
    #[inline]
    pub(super) fn check_may_count(&self, kind: usize) {
        let counted = &self.view.round_state.catalog.kinds[kind];
        if counted.lookahead.is_some_and(|promise| promise.may_despawn)
            && self.binding_promise().is_some()
            && !self.own_kind().reads(kind)
        {
            let name = counted.type_name;
            self.refuse(
                &format!("count the objects of `{name}`, which may despawn themselves"),
                &format!("add `kind.reads::<{name}>()`, or add `kind.never_despawns()` to `{name}`"),
            );
        }
    }

    #[inline(always)]
    fn refuse(&self, action: &str, fix: &str) -> ! {
        self.raise(outside_lookahead(action, fix))
    }
}

#[cold]
fn outside_lookahead(action: &str, fix: &str) -> Fault {
    Fault::OutsideLookahead { action: action.to_owned(), fix: fix.to_owned() }
}
