//! Something that only so many may use at once, and the queue for it.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Counter, Level, Tally};
use crate::base::{Id, Time};
use crate::object::{Context, Kind, Object};
use crate::storage::{Gone, Message, Timer};

/// Servers, berths or beds. An object sends it [`Acquire`], is answered [`Granted`] or [`GaveUp`], and sends
/// [`Free`] when it is done. Whatever a despawned object held or waited for is freed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Resource {
    capacity: u32,
    queue: BTreeMap<Place, Waiter>,
    /// Only those that hold a unit or wait for one.
    users: BTreeMap<Id, User>,
    arrivals: u64,
    waits: Tally,
    waiting: Level,
    busy: Level,
    gave_up: Counter,
}

/// Minus the priority, and then the order of arrival.
type Place = (i64, u64);

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Waiter {
    id: Id,
    since: Time,
    patience: Timer,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct User {
    holds: u32,
    places: std::collections::BTreeSet<Place>,
}

/// Asks for one unit. An object may ask again while it holds or waits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[must_use]
pub struct Acquire {
    priority: i32,
    patience: Option<Duration>,
}

impl Acquire {
    /// At priority 0, for as long as it takes.
    pub fn new() -> Self {
        Self::default()
    }

    /// A higher one is served first. Nothing is taken from a holder.
    pub fn priority(mut self, priority: i32) -> Self {
        self.priority = priority;
        self
    }

    /// Gives up after waiting this long.
    pub fn patience(mut self, patience: Duration) -> Self {
        self.patience = Some(patience);
        self
    }
}

/// Gives one unit back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Free;

/// This object now holds a unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Granted {
    /// How long it was in the queue.
    pub waited: Duration,
}

/// This object's [patience](Acquire::patience) has run out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct GaveUp;

/// The warm-up is over. Broadcast it through the door, and handle it wherever there are measures; a
/// [`Resource`] does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ResetMeasures;

#[derive(Clone, Serialize, Deserialize)]
struct Expired(Place);

impl Resource {
    /// One of which there are this many units.
    pub fn new(capacity: u32) -> Self {
        let (queue, users, waits, waiting, busy, gave_up) = Default::default();
        Self { capacity, queue, users, arrivals: 0, waits, waiting, busy, gave_up }
    }

    /// The seconds that each granted request waited.
    pub fn waits(&self) -> &Tally {
        &self.waits
    }

    /// The length of the queue.
    pub fn waiting(&self) -> &Level {
        &self.waiting
    }

    /// How many units are held.
    pub fn busy(&self) -> &Level {
        &self.busy
    }

    /// How many requests gave up.
    pub fn gave_up(&self) -> &Counter {
        &self.gave_up
    }

    /// The mean share of its units that were held, up to `now`.
    pub fn utilisation(&self, now: Time) -> f64 {
        self.busy.mean(now) / f64::from(self.capacity)
    }

    fn acquire(&mut self, Acquire { priority, patience }: Acquire, cx: &mut Context<Self>) {
        let (id, place) = (cx.sender(), (-i64::from(priority), self.arrivals));
        if id.source().is_none() && !cx.exists(id) {
            return;
        }
        check_answer::<Granted>("Granted", cx);
        patience.inspect(|_| check_answer::<GaveUp>("GaveUp", cx));
        if !self.users.contains_key(&id) {
            cx.watch(id);
        }
        self.arrivals += 1;
        self.users.entry(id).or_default().places.insert(place);
        let patience = patience.map(|patience| cx.after(patience, Expired(place))).unwrap_or_default();
        self.queue.insert(place, Waiter { id, since: cx.now(), patience });
        self.serve(0, cx);
    }

    fn free(&mut self, _: Free, cx: &mut Context<Self>) {
        match self.users.get_mut(&cx.sender()) {
            Some(User { holds: holds @ 1.., .. }) => *holds -= 1,
            // It sent this before it went, and its units were freed then.
            _ if cx.sender().source().is_none() && !cx.exists(cx.sender()) => return,
            _ => cx.fail(format!("{} frees a unit, but holds none; wait for `Granted` first", cx.sender())),
        }
        self.forget_if_done(cx.sender());
        self.serve(1, cx);
    }

    fn expire(&mut self, Expired(place): Expired, cx: &mut Context<Self>) {
        let Some(Waiter { id, .. }) = self.queue.remove(&place) else { return };
        self.users.entry(id).or_default().places.remove(&place);
        self.forget_if_done(id);
        self.gave_up.add(1);
        cx.send(id, GaveUp);
        self.serve(0, cx);
    }

    fn bury(&mut self, _: Gone, cx: &mut Context<Self>) {
        let Some(User { holds, places }) = self.users.remove(&cx.sender()) else { return };
        places
            .iter()
            .filter_map(|place| self.queue.remove(place))
            .for_each(|waiter| _ = cx.cancel(waiter.patience));
        self.serve(holds, cx);
    }

    fn forget_if_done(&mut self, id: Id) {
        if self.users.get(&id).is_some_and(|user| user.holds == 0 && user.places.is_empty()) {
            self.users.remove(&id);
        }
    }

    /// Hands out what there is, now that some units have been `freed`.
    fn serve(&mut self, freed: u32, cx: &mut Context<Self>) {
        let mut busy = (self.busy.value() as u32).saturating_sub(freed);
        while busy < self.capacity
            && let Some((place, Waiter { id, since, patience })) = self.queue.pop_first()
        {
            let (user, waited) = (self.users.entry(id).or_default(), cx.now() - since);
            user.places.remove(&place);
            (user.holds, busy) = (user.holds + 1, busy + 1);
            self.waits.add(waited.as_secs_f64());
            cx.cancel(patience);
            cx.send(id, Granted { waited });
        }
        self.busy.set(cx.now(), busy.into());
        self.waiting.set(cx.now(), self.queue.len() as f64);
    }

    fn reset(&mut self, now: Time) {
        self.waits.reset();
        self.waiting.reset(now);
        self.busy.reset(now);
        self.gave_up.reset(now);
    }
}

fn check_answer<M: Message>(name: &str, cx: &Context<Resource>) {
    if !cx.handles::<M>(cx.sender()) {
        cx.fail(format!("{} asks for a unit, but has no handler for `{name}`; add one", cx.sender()));
    }
}

impl Object for Resource {
    fn define(kind: &mut Kind<Self>) {
        kind.named("resource").on("acquire", Self::acquire).on("free", Self::free).on("gone", Self::bury);
        kind.on("expired", Self::expire).on("reset", |resource, ResetMeasures, cx| resource.reset(cx.now()));
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        if self.capacity == 0 {
            cx.fail("its capacity is zero, so no one would ever be served; give it at least one unit");
        }
        self.reset(cx.now());
    }
}
