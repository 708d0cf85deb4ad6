//! The handlers of a resource: requests come, are withdrawn, and give their units back.

use super::visits::has_left;
use super::{Acquire, Books, ClaimState, Expired, GaveUp, Granted, NextPeriod, Refused, Resource, Waiter};
use crate::base::measures::Level;
use crate::base::{Id, Time};
use crate::object::{Context, Object};
use crate::stats::sharing::claims::{Answer, Claim, Outcome, Seniority};
use crate::stats::sharing::lobby::Visitor;
use crate::stats::sharing::{Place, is_gone, next_place, require_handler};
use crate::storage::{Message, Timer};

impl Books {
    pub(super) fn on_acquire(&mut self, request: Acquire, cx: &mut Context<Resource>) {
        let id = cx.sender();
        if is_gone(id, cx) {
            return;
        }
        self.check_units(request.units, cx);
        self.check_handlers(&request, cx);
        let seniority = Seniority { position: request.order.unwrap_or(0), ..Seniority::default() };
        let visitor = Visitor { id, ticket: None, priority: request.priority, seniority, request };
        if request.order.is_none() {
            self.admit(visitor, cx);
        } else if let Some(visitor) = self.lobby.enter(visitor, cx) {
            self.admit(visitor, cx);
        }
    }

    pub(super) fn on_claim(&mut self, claim: Claim<Acquire>, cx: &mut Context<Resource>) {
        let Claim { ticket, seniority, request } = claim;
        self.check_units(request.units, cx);
        let visitor =
            Visitor { id: cx.sender(), ticket: Some(ticket), priority: request.priority, seniority, request };
        if let Some(visitor) = self.lobby.enter(visitor, cx) {
            self.admit(visitor, cx);
        }
    }

    pub(super) fn on_settle(&mut self, cx: &mut Context<Resource>) {
        self.serve(cx);
        for visitor in self.lobby.settle(cx) {
            self.admit(visitor, cx);
        }
    }

    fn check_units(&self, units: u32, cx: &Context<Resource>) {
        if units == 0 {
            cx.fail(format!("{} asks for no units; ask for at least one", cx.name_of(cx.sender())));
        }
        if let Some(most) = self.greatest_capacity()
            && units > most
        {
            cx.fail(format!(
                "{} asks for {units} units, but there are at most {most}, so it would block the queue for ever",
                cx.name_of(cx.sender())
            ));
        }
    }

    /// `None` once a message has changed the capacity, since another may raise it again.
    pub(super) fn greatest_capacity(&self) -> Option<u32> {
        match &self.timetable {
            Some(timetable) => Some(timetable.values().copied().fold(self.capacity, u32::max)),
            None => self.on_duty.is_none().then_some(self.capacity),
        }
    }

    fn check_handlers(&self, request: &Acquire, cx: &Context<Resource>) {
        require_handler::<Granted, _>(cx);
        if request.patience.is_some() {
            require_handler::<GaveUp, _>(cx);
        }
        if self.queue_limit.is_some() {
            require_handler::<Refused, _>(cx);
        }
    }

    /// Grants the request, puts it in the queue, or refuses it.
    pub(super) fn admit<T: Object>(&mut self, visitor: Visitor<Acquire>, cx: &mut Context<T>) {
        let Visitor { id, ticket, request, .. } = visitor;
        if has_left(id, cx) {
            return;
        }
        let place = next_place(request.priority, &mut self.arrivals);
        let Acquire { units, spares_holders, .. } = request;
        let mut waiter =
            Waiter { id, since: cx.now(), patience: Timer::default(), units, spares_holders, ticket };
        match ticket {
            Some(_) if self.can_grant_at_once(units) => {
                self.grant(place, waiter, cx);
                return self.measure(cx);
            }
            Some(ticket) => {
                self.claims.insert((id, ticket), ClaimState { place, holds: 0 });
            }
            None => {
                if !self.users.contains_key(&id) {
                    cx.watch(id);
                }
                self.users.entry(id).or_default().places.insert(place);
            }
        }
        if let Some(patience) = request.patience {
            waiter.patience = cx.after(patience, Expired(place));
        }
        self.queue.insert(place, waiter);
        self.serve(cx);

        let is_over_limit = self.queue_limit.is_some_and(|limit| self.queue.len() > limit);
        if is_over_limit && let Some(waiter) = self.dequeue(place, cx) {
            self.refusals += 1;
            answer(&waiter, Outcome::Refused, Refused, cx);
            self.serve(cx);
        }
    }

    /// Takes a request out of the queue without serving it.
    pub(super) fn dequeue<T: Object>(&mut self, place: Place, cx: &mut Context<T>) -> Option<Waiter> {
        let waiter = self.queue.remove(&place)?;
        cx.cancel(waiter.patience);
        if let Some(ticket) = waiter.ticket {
            self.claims.remove(&(waiter.id, ticket));
        } else if let Some(user) = self.users.get_mut(&waiter.id) {
            user.places.remove(&place);
            self.forget_if_done(waiter.id);
        }
        Some(waiter)
    }

    pub(super) fn forget_if_done(&mut self, id: Id) {
        if self.users.get(&id).is_some_and(|user| user.holds == 0 && user.places.is_empty()) {
            self.users.remove(&id);
        }
    }

    pub(super) fn on_expired(&mut self, place: Place, cx: &mut Context<Resource>) {
        let Some(waiter) = self.dequeue(place, cx) else { return };
        self.gave_up.add(1);
        answer(&waiter, Outcome::GaveUp, GaveUp, cx);
        self.serve(cx);
    }

    pub(super) fn on_withdraw(&mut self, cx: &mut Context<Resource>) {
        self.lobby.leave(cx.sender(), None);
        let places = self.users.get(&cx.sender()).map(|user| user.places.clone()).unwrap_or_default();
        for place in places {
            self.dequeue(place, cx);
            self.gave_up.add(1);
        }
        self.serve_after_this_round(cx);
    }

    pub(super) fn on_cancel(&mut self, ticket: u64, cx: &mut Context<Resource>) {
        self.cancel(cx.sender(), ticket, cx);
        self.serve_after_this_round(cx);
    }

    /// Withdraws a process's claim, or takes back its units.
    pub(super) fn cancel<T: Object>(&mut self, id: Id, ticket: u64, cx: &mut Context<T>) {
        match self.claims.remove(&(id, ticket)) {
            None => {
                self.lobby.leave(id, Some(ticket));
            }
            Some(ClaimState { place, holds: 0 }) => {
                self.dequeue(place, cx);
                self.gave_up.add(u64::from(!has_left(id, cx)));
            }
            Some(ClaimState { place, holds }) => {
                self.change_busy(-i64::from(holds), cx.now());
                if let Some(preemption) = &mut self.preemption {
                    preemption.holders.remove(&place);
                }
            }
        }
    }

    pub(super) fn on_give_up(&mut self, ticket: u64, cx: &mut Context<Resource>) {
        let id = cx.sender();
        let was_waiting = match self.claims.get(&(id, ticket)) {
            Some(&ClaimState { place, holds }) => holds == 0 && self.dequeue(place, cx).is_some(),
            None => self.lobby.leave(id, Some(ticket)),
        };
        if was_waiting {
            self.gave_up.add(1);
            cx.send(id, Answer { ticket, outcome: Outcome::GaveUp });
            self.serve_after_this_round(cx);
        }
    }

    /// Other requests may be withdrawn later in this round, and must not be served first.
    fn serve_after_this_round(&mut self, cx: &mut Context<Resource>) {
        if self.queue.is_empty() || !self.lobby.postpone(cx) {
            self.serve(cx);
        }
    }

    pub(super) fn free(&mut self, units: u32, cx: &mut Context<Resource>) {
        let id = cx.sender();
        let holds = self.users.get(&id).map_or(0, |user| user.holds);
        if units > holds {
            // It sent this before it was despawned, and its units were freed then.
            if is_gone(id, cx) {
                return;
            }
            if !self.has_just_preempted(id, cx.now()) {
                let held = if holds == 0 { "none".to_owned() } else { format!("only {holds}") };
                cx.fail(format!(
                    "{} frees {units} of its units, but holds {held}; wait for `Granted` first",
                    cx.name_of(id)
                ));
            }
        }
        self.take_from_user(id, units.min(holds), cx.now());
        self.forget_if_done(id);
        self.serve(cx);
    }

    fn has_just_preempted(&self, id: Id, now: Time) -> bool {
        self.preemption.as_ref().is_some_and(|it| it.victims_at == now && it.victims.contains(&id))
    }

    /// Takes back units that a handler holds, those with the lowest priority first.
    fn take_from_user(&mut self, id: Id, units: u32, now: Time) {
        self.change_busy(-i64::from(units), now);
        let Some(user) = self.users.get_mut(&id) else { return };
        user.holds -= units;
        let Some(preemption) = &mut self.preemption else { return };
        let mut left = units;
        while left > 0
            && let Some(&place) = user.grants.last()
            && let Some(holder) = preemption.holders.get_mut(&place)
        {
            let taken = left.min(holder.units);
            holder.units -= taken;
            left -= taken;
            if holder.units == 0 {
                preemption.holders.remove(&place);
                user.grants.remove(&place);
            }
        }
    }

    pub(super) fn on_gone(&mut self, cx: &mut Context<Resource>) {
        let id = cx.sender();
        let Some(holds) = self.users.get(&id).map(|user| user.holds) else { return };
        self.take_from_user(id, holds, cx.now());
        for place in self.users.remove(&id).unwrap_or_default().places {
            self.dequeue(place, cx);
        }
        self.serve(cx);
    }

    pub(super) fn set_capacity(&mut self, capacity: u32, cx: &mut Context<Resource>) {
        self.on_duty.get_or_insert_with(|| Level::new(self.busy.since(), self.capacity.into()));
        self.capacity = capacity;
        self.serve(cx);
    }

    pub(super) fn follow_timetable(&mut self, cx: &mut Context<Resource>) {
        let period = self.timetable.as_ref().and_then(|timetable| timetable.period_at(cx.now()));
        if let Some((&capacity, time_left)) = period {
            cx.after(time_left, NextPeriod);
            self.set_capacity(capacity, cx);
        }
    }
}

/// Sends a process the `outcome` of its request, or a handler the `message`.
pub(super) fn answer<T: Object>(
    waiter: &Waiter,
    outcome: Outcome,
    message: impl Message,
    cx: &mut Context<T>,
) {
    match waiter.ticket {
        Some(ticket) => cx.send(waiter.id, Answer { ticket, outcome }),
        None => cx.send(waiter.id, message),
    }
}
