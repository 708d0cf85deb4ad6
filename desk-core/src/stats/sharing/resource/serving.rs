//! Hands out a resource's units in the order of its queue, and takes them from holders by preemption.

use super::requests::answer;
use super::{ClaimState, Granted, Holder, Preempted, Resource, Waiter};
use crate::base::Time;
use crate::object::Context;
use crate::stats::sharing::claims::{Answer, Outcome};
use crate::stats::sharing::{Place, is_gone};

impl Resource {
    /// Serves requests from the front of the queue, until one cannot be served.
    pub(super) fn serve(&mut self, cx: &mut Context<Self>) {
        while let Some((&place, first)) = self.queue.first_key_value() {
            // The message that says so is still on its way.
            if is_gone(first.id, cx) {
                self.dequeue(place, cx);
                continue;
            }
            let shortfall = self.shortfall(first.units);
            if shortfall > 0 && (first.spares_holders || !self.preempt(shortfall, place, cx)) {
                break;
            }
            if let Some((place, waiter)) = self.queue.pop_first() {
                self.grant(place, waiter, cx);
            }
        }
        self.measure(cx);
    }

    /// How many units must be given back before this many can be granted.
    pub(super) fn shortfall(&self, units: u32) -> u64 {
        (self.busy.value() as u64 + u64::from(units)).saturating_sub(self.capacity.into())
    }

    pub(super) fn grant(&mut self, place: Place, waiter: Waiter, cx: &mut Context<Self>) {
        let Waiter { id, ticket, units, .. } = waiter;
        if let Some(ticket) = ticket {
            self.claims.insert((id, ticket), ClaimState { place, holds: units });
        } else {
            let user = self.users.entry(id).or_default();
            user.places.remove(&place);
            user.holds += units;
            if self.preemption.is_some() {
                user.grants.insert(place);
            }
        }
        if let Some(preemption) = &mut self.preemption {
            preemption.holders.insert(place, Holder { id, ticket, units });
        }
        let waited = cx.now() - waiter.since;
        self.waits.add(waited.as_secs_f64());
        self.change_busy(units.into(), cx.now());
        cx.cancel(waiter.patience);
        answer(&waiter, Outcome::Done, Granted { waited, units }, cx);
    }

    /// Takes at least `needed` units from holders with a lower priority than the request at `place`. If they
    /// hold too few, it takes none and returns `false`.
    fn preempt(&mut self, needed: u64, (rank, _): Place, cx: &mut Context<Self>) -> bool {
        let Some(preemption) = &self.preemption else { return false };
        let mut victims = Vec::new();
        let mut found = 0;
        for (&place, holder) in preemption.holders.range((rank + 1, 0)..).rev() {
            victims.push(place);
            found += u64::from(holder.units);
            if found >= needed {
                for victim in victims {
                    self.evict(victim, cx);
                }
                return true;
            }
        }
        false
    }

    fn evict(&mut self, place: Place, cx: &mut Context<Self>) {
        let Some(preemption) = &mut self.preemption else { return };
        let Some(Holder { id, ticket, units }) = preemption.holders.remove(&place) else { return };
        preemption.count += 1;
        if let Some(ticket) = ticket {
            self.claims.remove(&(id, ticket));
            cx.send(id, Answer { ticket, outcome: Outcome::Preempted });
        } else {
            if !cx.handles::<Preempted>(id) {
                cx.fail(format!("{id} is preempted, but has no handler for `Preempted`; add one"));
            }
            if preemption.victims_at != cx.now() {
                preemption.victims_at = cx.now();
                preemption.victims.clear();
            }
            preemption.victims.insert(id);
            let user = self.users.entry(id).or_default();
            user.holds -= units;
            user.grants.remove(&place);
            self.forget_if_done(id);
            cx.send(id, Preempted { units });
        }
        self.change_busy(-i64::from(units), cx.now());
    }

    pub(super) fn change_busy(&mut self, change: i64, now: Time) {
        self.busy.set(now, self.busy.value() + change as f64);
    }

    /// Brings the levels up to date, and tells the observers.
    pub(super) fn measure(&mut self, cx: &mut Context<Self>) {
        let now = cx.now();
        self.change_busy(0, now);
        self.waiting.set(now, self.queue.len() as f64);
        if let Some(on_duty) = &mut self.on_duty {
            on_duty.set(now, self.busy.value().max(self.capacity.into()));
        }
        self.observers.notify(cx);
    }
}
