//! Hands out a resource's units in the order of its queue, and takes them from holders by preemption.

use super::requests::answer;
use super::visits::has_left;
use super::{Books, ClaimState, Granted, Holder, Preempted, Waiter};
use crate::base::Time;
use crate::object::{Context, Object};
use crate::stats::sharing::Place;
use crate::stats::sharing::claims::{Answer, Outcome};

impl Books {
    /// Serves requests from the front of the queue, until one cannot be served.
    pub(super) fn serve<T: Object>(&mut self, cx: &mut Context<T>) {
        while let Some((&place, first)) = self.queue.first_key_value() {
            // The message that says so is still on its way.
            if has_left(first.id, cx) {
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
    #[inline]
    pub(super) fn shortfall(&self, units: u32) -> u64 {
        (u64::from(self.busy.value() as u32) + u64::from(units)).saturating_sub(self.capacity.into())
    }

    #[inline]
    pub(super) fn can_grant_at_once(&self, units: u32) -> bool {
        self.queue.is_empty() && self.shortfall(units) == 0
    }

    pub(super) fn grant<T: Object>(&mut self, place: Place, waiter: Waiter, cx: &mut Context<T>) {
        self.hand_over(place, &waiter, cx.now());
        cx.cancel(waiter.patience);
        let granted = Granted { waited: cx.now() - waiter.since, units: waiter.units };
        answer(&waiter, Outcome::Done, granted, cx);
    }

    /// Makes the waiter a holder, without telling it.
    pub(super) fn hand_over(&mut self, place: Place, waiter: &Waiter, now: Time) {
        let &Waiter { id, ticket, units, since, .. } = waiter;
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
        self.waits.add((now - since).as_secs_f64());
        self.change_busy(units.into(), now);
    }

    /// Takes at least `needed` units from holders with a lower priority than the request at `place`. If they
    /// hold too few, it takes none and returns `false`.
    fn preempt<T: Object>(&mut self, needed: u64, (rank, _): Place, cx: &mut Context<T>) -> bool {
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

    fn evict<T: Object>(&mut self, place: Place, cx: &mut Context<T>) {
        let Some(preemption) = &mut self.preemption else { return };
        let Some(Holder { id, ticket, units }) = preemption.holders.remove(&place) else { return };
        preemption.count += 1;
        if let Some(ticket) = ticket {
            self.claims.remove(&(id, ticket));
            cx.send(id, Answer { ticket, outcome: Outcome::Preempted });
        } else {
            if !cx.handles::<Preempted>(id) {
                cx.fail(format!(
                    "{} is preempted, but has no handler for `Preempted`; add one",
                    cx.name_of(id)
                ));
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

    #[inline]
    pub(super) fn change_busy(&mut self, change: i64, now: Time) {
        self.busy.set(now, self.busy.value() + change as f64);
    }

    /// Brings the levels up to date, and tells the observers.
    pub(super) fn measure<T: Object>(&mut self, cx: &mut Context<T>) {
        let now = cx.now();
        self.change_busy(0, now);
        self.waiting.set(now, self.queue.len() as f64);
        if let Some(on_duty) = &mut self.on_duty {
            on_duty.set(now, self.busy.value().max(self.capacity.into()));
        }
        self.observers.notify(cx);
    }
}
