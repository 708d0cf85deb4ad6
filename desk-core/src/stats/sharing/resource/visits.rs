//! What a process does to a resource by itself, with its own context.
//!
//! Answers to other processes are then sent in the name of the visitor. A handler expects the resource as the
//! sender, so there are no visits while any handler holds or waits.

use std::any::TypeId;

use super::{Acquire, Books, Resource, Waiter};
use crate::base::Id;
use crate::object::{Context, Object};
use crate::stats::sharing::claims::Seniority;
use crate::stats::sharing::lobby::Visitor;
use crate::stats::sharing::visit::Pass;
use crate::stats::sharing::{is_gone, next_place};
use crate::storage::Timer;

/// What has become of a claim that a process has made by itself.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Admission {
    /// It has the units, and no answer will come.
    Granted,
    /// The answer will come as a message.
    Queued,
}

impl Resource {
    /// Does what a claim does. `None` means that nothing was done, and the claim must be sent.
    #[inline]
    pub(crate) fn claim_directly<T: Object>(
        pass: &mut Pass,
        resource: Id,
        ticket: u64,
        request: Acquire,
        cx: &mut Context<T>,
    ) -> Option<Admission> {
        pass.visit(
            resource,
            |resource: &Self| &resource.books,
            cx,
            |books, cx| books.visit_to_claim(ticket, request, cx),
        )
    }

    /// Does what a cancellation does. `false` means that nothing was done, and the cancellation must be sent.
    #[inline]
    pub(crate) fn cancel_directly<T: Object>(
        pass: &mut Pass,
        resource: Id,
        ticket: u64,
        cx: &mut Context<T>,
    ) -> bool {
        let cancel = |books: &mut Books, cx: &mut Context<T>| {
            books.allows_visits().then(|| {
                books.cancel(cx.id(), ticket, cx);
                books.serve(cx);
            })
        };
        pass.visit(resource, |resource: &Self| &resource.books, cx, cancel).is_some()
    }
}

impl Books {
    #[inline]
    fn allows_visits(&self) -> bool {
        self.users.is_empty() && self.lobby.is_idle()
    }

    #[inline]
    fn visit_to_claim<T: Object>(
        &mut self,
        ticket: u64,
        request: Acquire,
        cx: &mut Context<T>,
    ) -> Option<Admission> {
        let Acquire { priority, units, spares_holders, .. } = request;
        // The resource's own handler reports a request that can never be served.
        if !self.allows_visits() || units == 0 || units > self.capacity {
            return None;
        }
        let id = cx.id();
        let ticket = Some(ticket);
        if self.can_grant_at_once(units) {
            let place = next_place(priority, &mut self.arrivals);
            let waiter =
                Waiter { id, since: cx.now(), patience: Timer::default(), units, spares_holders, ticket };
            self.hand_over(place, &waiter, cx.now());
            self.measure(cx);
            return Some(Admission::Granted);
        }
        // Only the resource can set its own timer.
        if request.patience.is_some() {
            return None;
        }
        self.admit(Visitor { id, ticket, priority, seniority: Seniority::default(), request }, cx);
        Some(Admission::Queued)
    }
}

/// Whether `id` has been despawned and the resource has yet to hear of it. That is never so in a visit: the
/// message that tells the resource would be in the same round.
#[inline]
pub(super) fn has_left<T: Object>(id: Id, cx: &Context<T>) -> bool {
    let is_visit = TypeId::of::<T>() != TypeId::of::<Resource>();
    !is_visit && is_gone(id, cx)
}
