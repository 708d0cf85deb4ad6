//! A number of equal units, and the queue for them.
//!
//! `requests.rs` handles what objects ask for, and `serving.rs` decides who gets units. `visits.rs` is
//! the short way for a process.
//!
//! Invariant: `busy` is the sum of the units in `users` and `claims`.

mod messages;
mod requests;
mod serving;
mod visits;

use std::collections::{BTreeMap, BTreeSet};

pub use messages::{Acquire, Free, FreeUnits, GaveUp, Granted, Preempted, Refused, SetCapacity, Withdraw};
use messages::{is_default, is_one, one};
use serde::{Deserialize, Serialize, Serializer};
pub(crate) use visits::Admission;

use super::claims::{Answer, Cancel, GiveUp, Outcome};
use super::lobby::{Lobby, Settle};
use super::visit::Visitable;
use super::{Observers, Place};
use crate::base::hash::WordMap;
use crate::base::measures::{Counter, Level, ResetMeasures, Tally};
use crate::base::{Id, Time};
use crate::object::{Context, Kind, Object, Unclaimed};
use crate::stats::Timetable;
use crate::storage::{Gone, Timer};

/// Servers, berths or beds: units that only one object can hold at a time.
///
/// A process calls [`acquire`](crate::process::Proc::acquire). A handler sends [`Acquire`], is answered
/// [`Granted`], [`GaveUp`] or [`Refused`], and sends [`Free`] when it is done. Whatever a despawned object
/// held or waited for is freed.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Resource {
    books: Visitable<Books>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename = "Resource")]
struct Books {
    capacity: u32,
    queue: BTreeMap<Place, Waiter>,
    /// The objects whose handlers hold a unit or wait for one.
    users: BTreeMap<Id, User>,
    arrivals: u64,
    waits: Tally,
    waiting: Level,
    busy: Level,
    gave_up: Counter,
    /// The requests of processes, by process and ticket.
    #[serde(default, skip_serializing_if = "WordMap::is_empty", serialize_with = "in_order")]
    claims: WordMap<(Id, u64), ClaimState>,
    #[serde(default, skip_serializing_if = "Lobby::is_idle")]
    lobby: Lobby<Acquire>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    queue_limit: Option<usize>,
    #[serde(default, skip_serializing_if = "is_default")]
    refusals: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    preemption: Option<Preemption>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    timetable: Option<Timetable<u32>>,
    /// The capacity, or the units held if they are more. It exists once the capacity can change.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    on_duty: Option<Level>,
    #[serde(default, skip_serializing_if = "Observers::is_empty")]
    observers: Observers,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Waiter {
    id: Id,
    since: Time,
    patience: Timer,
    #[serde(default = "one", skip_serializing_if = "is_one")]
    units: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    spares_holders: bool,
    /// `None` if a handler made the request.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    ticket: Option<u64>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct User {
    holds: u32,
    places: BTreeSet<Place>,
    /// Its keys in [`Preemption::holders`].
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    grants: BTreeSet<Place>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct ClaimState {
    place: Place,
    /// Zero while the claim waits.
    holds: u32,
}

/// Equal worlds must give equal saves.
fn in_order<S: Serializer>(
    claims: &WordMap<(Id, u64), ClaimState>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    claims.iter().collect::<BTreeMap<_, _>>().serialize(serializer)
}

/// What only a preemptive resource keeps.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Preemption {
    /// By the place that each had in the queue, so the last is the first to be preempted.
    holders: BTreeMap<Place, Holder>,
    count: u64,
    /// The objects that lost units at `victims_at`. A `Free` from them may already have been on its way.
    victims: BTreeSet<Id>,
    victims_at: Time,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Holder {
    id: Id,
    ticket: Option<u64>,
    units: u32,
}

/// The patience of the request at this place has run out.
#[derive(Clone, Serialize, Deserialize)]
struct Expired(Place);

/// The next period of the timetable begins.
#[derive(Clone, Serialize, Deserialize)]
struct NextPeriod;

impl Resource {
    /// A resource with this many units.
    pub fn new(capacity: u32) -> Self {
        let books = Books {
            capacity,
            queue: BTreeMap::new(),
            users: BTreeMap::new(),
            arrivals: 0,
            waits: Tally::new(),
            waiting: Level::default(),
            busy: Level::default(),
            gave_up: Counter::default(),
            claims: WordMap::default(),
            lobby: Lobby::default(),
            queue_limit: None,
            refusals: 0,
            preemption: None,
            timetable: None,
            on_duty: None,
            observers: Observers::default(),
        };
        Self { books: Visitable::new(books) }
    }

    /// A resource whose capacity follows a timetable, as staff follow shifts. The capacity may be zero for a
    /// while. When it falls, holders finish first.
    pub fn scheduled(capacity: Timetable<u32>) -> Self {
        let mut resource = Self::new(0);
        resource.books.timetable = Some(capacity);
        resource.books.on_duty = Some(Level::default());
        resource
    }

    /// Lets a request take units from holders with a lower priority. The holder with the lowest priority
    /// loses its units first, and among equals the one that asked last.
    #[must_use]
    pub fn preemptive(mut self) -> Self {
        self.books.preemption = Some(Preemption::default());
        self
    }

    /// Refuses a request that would have to wait when this many are already waiting.
    #[must_use]
    pub fn queue_limit(mut self, limit: usize) -> Self {
        self.books.queue_limit = Some(limit);
        self
    }

    /// The present number of units.
    pub fn capacity(&self) -> u32 {
        self.books.capacity
    }

    /// The seconds that each granted request waited.
    pub fn waits(&self) -> &Tally {
        &self.books.waits
    }

    /// The length of the queue.
    pub fn waiting(&self) -> &Level {
        &self.books.waiting
    }

    /// How many units are held.
    pub fn busy(&self) -> &Level {
        &self.books.busy
    }

    /// How many requests ran out of patience or were withdrawn.
    pub fn gave_up(&self) -> &Counter {
        &self.books.gave_up
    }

    /// How many requests were refused because the queue was full.
    pub fn refusals(&self) -> u64 {
        self.books.refusals
    }

    /// How many times a holder was preempted.
    pub fn preemptions(&self) -> u64 {
        self.books.preemption.as_ref().map_or(0, |preemption| preemption.count)
    }

    /// The time for which units were held, as a share of the time for which they were on duty, up to `now`.
    /// A unit that is still held after the capacity has fallen counts as on duty.
    pub fn utilisation(&self, now: Time) -> f64 {
        let on_duty = self.books.on_duty.as_ref().map_or(self.books.capacity.into(), |level| level.mean(now));
        self.books.busy.mean(now) / on_duty
    }
}

impl Books {
    fn reset(&mut self, now: Time) {
        self.waits.reset();
        self.waiting.reset(now);
        self.busy.reset(now);
        self.gave_up.reset(now);
        self.refusals = 0;
        if let Some(preemption) = &mut self.preemption {
            preemption.count = 0;
        }
        if let Some(on_duty) = &mut self.on_duty {
            on_duty.reset(now);
        }
    }
}

impl Object for Resource {
    fn define(kind: &mut Kind<Self>) {
        kind.named("resource");
        kind.on("acquire", |resource, request, cx| resource.books.on_acquire(request, cx));
        kind.on("free", |resource, Free, cx| resource.books.free(1, cx));
        kind.on("gone", |resource, Gone, cx| resource.books.on_gone(cx));
        kind.on("expired", |resource, Expired(place), cx| resource.books.on_expired(place, cx));
        kind.on("reset", |resource, ResetMeasures, cx| resource.books.reset(cx.now()));
        kind.on("free units", |resource, FreeUnits(units), cx| resource.books.free(units, cx));
        kind.on("unclaimed", |resource, Unclaimed(granted): Unclaimed<Granted>, cx| {
            resource.books.free(granted.units, cx);
        });
        kind.on("withdraw", |resource, Withdraw, cx| resource.books.on_withdraw(cx));
        kind.on("set capacity", |resource, SetCapacity(units), cx| resource.books.set_capacity(units, cx));
        kind.on("next period", |resource, NextPeriod, cx| resource.books.follow_timetable(cx));
        kind.on("claim", |resource, claim, cx| resource.books.on_claim(claim, cx));
        kind.on("cancel", |resource, Cancel(ticket), cx| resource.books.on_cancel(ticket, cx));
        kind.on("give up", |resource, GiveUp(ticket), cx| resource.books.on_give_up(ticket, cx));
        kind.on("settle", |resource, Settle, cx| resource.books.on_settle(cx));
        kind.observable(|resource| &mut resource.books.observers);
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        if self.books.greatest_capacity() == Some(0) {
            cx.fail("its capacity is zero, so no one would ever be served; give it at least one unit");
        }
        self.books.reset(cx.now());
        self.books.follow_timetable(cx);
    }

    fn despawned(&mut self, cx: &mut Context<Self>) {
        self.books.lobby.close(cx);
        for waiter in self.books.queue.values() {
            if let Some(ticket) = waiter.ticket {
                cx.send(waiter.id, Answer { ticket, outcome: Outcome::Gone });
            }
        }
    }
}
