//! The two queues of a store or a container: those who wait to put, and those who wait to take.
//!
//! A transfer has two steps, because the other side may be despawned or interrupted while the answer is on
//! its way. First the goods or the room are set aside, and then the other side confirms or cancels.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::claims::{Answer, Cancel, Claim, Confirm, Outcome};
use super::lobby::{Lobby, Settle, Visitor};
use super::{Observers, Offer, Place, Put, Stored, Take, Withdraw, is_gone, next_place, require_handler};
use crate::base::measures::{Counter, Level, ResetMeasures, Tally};
use crate::base::{Id, Time};
use crate::object::{Context, Kind, Object, Unclaimed};
use crate::storage::{Gone, Message};

/// What is kept: items, or an amount.
pub(super) trait Stock: Message {
    /// What is put in and taken out.
    type Goods: Message;
    /// What a taker asks for.
    type Wanted: Message;
    /// Goods that are set aside, with what is needed to put them back.
    type Reserved: Message;

    /// Whether a taker that cannot be served keeps those behind it waiting.
    const BLOCKS_QUEUE: bool;

    /// What is wrong with the stock itself, if anything.
    fn check(&self) -> Result<(), String>;
    /// Why the request could never be served, if so.
    fn check_request(&self, request: &Request<Self>) -> Result<(), String>;

    /// Sets room aside for the goods, if there is enough.
    fn reserve_room(&mut self, goods: &Self::Goods) -> bool;
    fn release_room(&mut self, goods: &Self::Goods);
    /// Moves goods into the room that was set aside for them.
    fn add(&mut self, goods: Self::Goods, place: Place);

    /// Sets goods aside. They still take up room. `has_looked` says that this taker has refused all that was
    /// there at the last call of `forget_news`.
    fn reserve(&mut self, wanted: &Self::Wanted, has_looked: bool) -> Option<Self::Reserved>;
    fn forget_news(&mut self) {}
    fn is_exhausted(&self) -> bool;
    fn goods(reserved: &Self::Reserved) -> Self::Goods;
    /// The message that offers the goods to a process.
    fn offer(reserved: &Self::Reserved, ticket: u64) -> Result<impl Message, String>;
    fn put_back(&mut self, reserved: Self::Reserved);
    fn remove(&mut self, reserved: Self::Reserved);

    /// How much there is, counting every transfer that has been answered as complete.
    fn level(&self) -> f64;
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(bound = "")]
pub(super) enum Request<S: Stock> {
    Put(S::Goods),
    Take(S::Wanted),
}

#[derive(Clone, Serialize, Deserialize)]
struct Waiter<R> {
    id: Id,
    /// For a handler's request, the number of its arrival.
    ticket: u64,
    is_process: bool,
    since: Time,
    has_looked: bool,
    request: R,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(bound = "")]
enum Transfer<S: Stock> {
    WaitsToTake(Place),
    WaitsToPut(Place),
    Offered { reserved: S::Reserved, since: Time },
    HasRoom { goods: S::Goods, place: Place, since: Time },
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(bound = "")]
pub(super) struct Exchange<S: Stock> {
    pub stock: S,
    takers: BTreeMap<Place, Waiter<S::Wanted>>,
    putters: BTreeMap<Place, Waiter<S::Goods>>,
    /// Every request that can still be cancelled, by object and ticket.
    transfers: BTreeMap<(Id, u64), Transfer<S>>,
    arrivals: u64,
    lobby: Lobby<Request<S>>,
    pub observers: Observers,
    pub measures: ExchangeMeasures,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct ExchangeMeasures {
    pub level: Level,
    pub waiting_to_take: Level,
    pub waiting_to_put: Level,
    pub take_waits: Tally,
    pub put_waits: Tally,
    pub gave_up: Counter,
}

impl ExchangeMeasures {
    fn reset(&mut self, now: Time) {
        self.level.reset(now);
        self.waiting_to_take.reset(now);
        self.waiting_to_put.reset(now);
        self.take_waits.reset();
        self.put_waits.reset();
        self.gave_up.reset(now);
    }
}

/// Gives a store or a container the methods that read its measures.
macro_rules! exchange_measures {
    () => {
        /// How much it holds, over time.
        pub fn level(&self) -> &Level {
            &self.exchange.measures.level
        }

        /// The length of the queue of those who wait to take.
        pub fn waiting_to_take(&self) -> &Level {
            &self.exchange.measures.waiting_to_take
        }

        /// The length of the queue of those who wait for room.
        pub fn waiting_to_put(&self) -> &Level {
            &self.exchange.measures.waiting_to_put
        }

        /// The seconds that each completed take waited.
        pub fn take_waits(&self) -> &Tally {
            &self.exchange.measures.take_waits
        }

        /// The seconds that each completed put waited.
        pub fn put_waits(&self) -> &Tally {
            &self.exchange.measures.put_waits
        }

        /// How many requests were withdrawn or declined.
        pub fn gave_up(&self) -> &Counter {
            &self.exchange.measures.gave_up
        }
    };
}
pub(super) use exchange_measures;

/// The object that an exchange is the field of.
pub(super) trait Owner<S: Stock>: Object {
    fn exchange(&mut self) -> &mut Exchange<S>;
}

/// Adds all handlers but those for [`Take`].
pub(super) fn define<S: Stock, T: Owner<S>>(kind: &mut Kind<T>) {
    kind.on("put", |owner, put: Put<S::Goods>, cx| {
        owner.exchange().on_request(Request::Put(put.goods), put.priority, cx);
    });
    kind.on("claim put", |owner, claim: Claim<Put<S::Goods>>, cx| {
        let Claim { ticket, seniority, request: Put { goods, priority } } = claim;
        let request = Request::Put(goods);
        owner
            .exchange()
            .on_claim(Visitor { id: cx.sender(), ticket: Some(ticket), priority, seniority, request }, cx);
    });
    kind.on("confirm", |owner, Confirm(ticket), cx| owner.exchange().on_confirm(ticket, cx));
    kind.on("cancel", |owner, Cancel(ticket), cx| owner.exchange().on_cancel(ticket, cx));
    kind.on("unclaimed", |owner, Unclaimed(offer): Unclaimed<Offer<S::Goods>>, cx| {
        owner.exchange().on_cancel(offer.ticket, cx);
    });
    kind.on("withdraw", |owner, Withdraw, cx| owner.exchange().on_withdraw(cx));
    kind.on("gone", |owner, Gone, cx| owner.exchange().on_gone(cx));
    kind.on("settle", |owner, Settle, cx| owner.exchange().on_settle(cx));
    kind.on("reset", |owner, ResetMeasures, cx| owner.exchange().measures.reset(cx.now()));
    kind.observable(|owner| &mut owner.exchange().observers);
}

/// Adds the handlers for `Take<W>` from handlers and from processes, under these two names.
pub(super) fn define_take<S: Stock, T: Owner<S>, W: Message>(
    kind: &mut Kind<T>,
    [take_name, claim_name]: [&'static str; 2],
    convert: fn(W) -> S::Wanted,
) {
    kind.on(take_name, move |owner, take: Take<W>, cx| {
        owner.exchange().on_request(Request::Take(convert(take.wanted)), take.priority, cx);
    });
    kind.on(claim_name, move |owner, claim: Claim<Take<W>>, cx| {
        let Claim { ticket, seniority, request: Take { wanted, priority } } = claim;
        let request = Request::Take(convert(wanted));
        owner
            .exchange()
            .on_claim(Visitor { id: cx.sender(), ticket: Some(ticket), priority, seniority, request }, cx);
    });
}

impl<S: Stock> Exchange<S> {
    pub fn new(stock: S) -> Self {
        Self {
            stock,
            takers: BTreeMap::new(),
            putters: BTreeMap::new(),
            transfers: BTreeMap::new(),
            arrivals: 0,
            lobby: Lobby::default(),
            observers: Observers::default(),
            measures: ExchangeMeasures::default(),
        }
    }

    pub fn next_place(&mut self, priority: i32) -> Place {
        next_place(priority, &mut self.arrivals)
    }

    /// Brings the measured level up to date before the object is spawned, so that it can be read at once.
    pub fn show_level(&mut self) {
        self.measures.level.set(Time::ZERO, self.stock.level());
    }

    pub fn on_spawned<T: Object>(&mut self, cx: &mut Context<T>) {
        if let Err(problem) = self.stock.check() {
            cx.fail(problem);
        }
        self.measures.reset(cx.now());
    }

    pub fn on_despawned<T: Object>(&self, cx: &mut Context<T>) {
        self.lobby.close(cx);
        for &(id, ticket) in self.transfers.keys() {
            if cx.handles::<Answer>(id) {
                cx.send(id, Answer { ticket, outcome: Outcome::Gone });
            }
        }
    }

    /// Completes a process's request with no messages, if no one is waiting and it can be served now.
    pub fn transfer_at_once(&mut self, request: Request<S>, now: Time) -> bool {
        let is_quiet = self.takers.is_empty() && self.putters.is_empty() && self.lobby.is_idle();
        if !is_quiet || self.stock.check_request(&request).is_err() {
            return false;
        }
        match request {
            Request::Take(wanted) => {
                let Some(reserved) = self.stock.reserve(&wanted, false) else { return false };
                self.stock.remove(reserved);
                self.measures.take_waits.add(0.0);
            }
            Request::Put(goods) => {
                if !self.stock.reserve_room(&goods) {
                    return false;
                }
                let place = self.next_place(0);
                self.stock.add(goods, place);
                self.measures.put_waits.add(0.0);
            }
        }
        self.measures.level.set(now, self.stock.level());
        true
    }

    fn check_request<T: Object>(&self, request: &Request<S>, cx: &Context<T>) {
        if let Err(problem) = self.stock.check_request(request) {
            cx.fail(format!("{} {problem}", cx.name_of(cx.sender())));
        }
    }

    fn on_request<T: Object>(&mut self, request: Request<S>, priority: i32, cx: &mut Context<T>) {
        self.check_request(&request, cx);
        if matches!(request, Request::Take(_)) {
            require_handler::<Offer<S::Goods>, T>(cx);
            cx.watch(cx.sender());
        }
        self.admit(
            Visitor { id: cx.sender(), ticket: None, priority, seniority: Default::default(), request },
            cx,
        );
    }

    fn on_claim<T: Object>(&mut self, visitor: Visitor<Request<S>>, cx: &mut Context<T>) {
        self.check_request(&visitor.request, cx);
        if let Some(visitor) = self.lobby.enter(visitor, cx) {
            self.admit(visitor, cx);
        }
    }

    fn on_settle<T: Object>(&mut self, cx: &mut Context<T>) {
        self.serve(cx);
        for visitor in self.lobby.settle(cx) {
            self.admit(visitor, cx);
        }
    }

    fn admit<T: Object>(&mut self, visitor: Visitor<Request<S>>, cx: &mut Context<T>) {
        let id = visitor.id;
        let is_process = visitor.ticket.is_some();
        let ticket = visitor.ticket.unwrap_or(self.arrivals);
        let place = self.next_place(visitor.priority);
        let since = cx.now();
        match visitor.request {
            Request::Take(request) => {
                self.transfers.insert((id, ticket), Transfer::WaitsToTake(place));
                self.takers
                    .insert(place, Waiter { id, ticket, is_process, since, has_looked: false, request });
            }
            Request::Put(request) => {
                if is_process {
                    self.transfers.insert((id, ticket), Transfer::WaitsToPut(place));
                }
                self.putters
                    .insert(place, Waiter { id, ticket, is_process, since, has_looked: false, request });
            }
        }
        self.serve(cx);
    }

    fn on_confirm<T: Object>(&mut self, ticket: u64, cx: &mut Context<T>) {
        match self.transfers.remove(&(cx.sender(), ticket)) {
            Some(Transfer::Offered { reserved, since }) => {
                self.stock.remove(reserved);
                self.measures.take_waits.add((cx.now() - since).as_secs_f64());
            }
            Some(Transfer::HasRoom { goods, place, since }) => {
                self.stock.add(goods, place);
                self.measures.put_waits.add((cx.now() - since).as_secs_f64());
            }
            _ => cx.fail(format!(
                "{} accepts an offer that is not open to it; accept an offer once, in the object that got it",
                cx.name_of(cx.sender())
            )),
        }
        self.serve(cx);
    }

    fn on_cancel<T: Object>(&mut self, ticket: u64, cx: &mut Context<T>) {
        let id = cx.sender();
        if !self.undo(id, ticket) {
            self.lobby.leave(id, Some(ticket));
        } else if !is_gone(id, cx) {
            self.measures.gave_up.add(1);
        }
        self.serve(cx);
    }

    fn on_withdraw<T: Object>(&mut self, cx: &mut Context<T>) {
        let id = cx.sender();
        for ticket in self.tickets_of(id) {
            if matches!(self.transfers[&(id, ticket)], Transfer::WaitsToTake(_)) {
                self.undo(id, ticket);
                self.measures.gave_up.add(1);
            }
        }
        self.serve(cx);
    }

    fn on_gone<T: Object>(&mut self, cx: &mut Context<T>) {
        for ticket in self.tickets_of(cx.sender()) {
            self.undo(cx.sender(), ticket);
        }
        self.serve(cx);
    }

    fn tickets_of(&self, id: Id) -> Vec<u64> {
        self.transfers.range((id, 0)..=(id, u64::MAX)).map(|(&(_, ticket), _)| ticket).collect()
    }

    /// Makes it as if the request had never come. Returns `false` if there is no such request.
    fn undo(&mut self, id: Id, ticket: u64) -> bool {
        let Some(transfer) = self.transfers.remove(&(id, ticket)) else { return false };
        match transfer {
            Transfer::WaitsToTake(place) => drop(self.takers.remove(&place)),
            Transfer::WaitsToPut(place) => drop(self.putters.remove(&place)),
            Transfer::Offered { reserved, .. } => self.stock.put_back(reserved),
            Transfer::HasRoom { goods, .. } => self.stock.release_room(&goods),
        }
        true
    }

    /// One pass is enough: serving a taker frees no room until the taker confirms.
    fn serve<T: Object>(&mut self, cx: &mut Context<T>) {
        self.serve_putters(cx);
        self.serve_takers(cx);
        let now = cx.now();
        self.measures.level.set(now, self.stock.level());
        self.measures.waiting_to_take.set(now, self.takers.len() as f64);
        self.measures.waiting_to_put.set(now, self.putters.len() as f64);
        self.observers.notify(cx);
    }

    fn serve_putters<T: Object>(&mut self, cx: &mut Context<T>) {
        while let Some(first) = self.putters.first_entry()
            && self.stock.reserve_room(&first.get().request)
        {
            let (place, Waiter { id, ticket, is_process, since, request: goods, .. }) = first.remove_entry();
            if is_process {
                self.transfers.insert((id, ticket), Transfer::HasRoom { goods, place, since });
                cx.send(id, Answer { ticket, outcome: Outcome::Done });
            } else {
                self.stock.add(goods, place);
                self.measures.put_waits.add((cx.now() - since).as_secs_f64());
                if cx.handles::<Stored>(id) {
                    cx.send(id, Stored);
                }
            }
        }
    }

    fn serve_takers<T: Object>(&mut self, cx: &mut Context<T>) {
        let mut from = (i64::MIN, 0);
        while !self.stock.is_exhausted()
            && let Some((&place, taker)) = self.takers.range_mut(from..).next()
        {
            let Some(reserved) = self.stock.reserve(&taker.request, taker.has_looked) else {
                if S::BLOCKS_QUEUE {
                    break;
                }
                taker.has_looked = true;
                let (rank, arrival) = place;
                from = (rank, arrival + 1);
                continue;
            };
            let Waiter { id, ticket, is_process, since, .. } = *taker;
            self.takers.remove(&place);
            if is_process {
                match S::offer(&reserved, ticket) {
                    Ok(offer) => cx.send(id, offer),
                    Err(problem) => cx.fail(format!("an item cannot be saved: {problem}")),
                }
            } else {
                cx.send(id, Offer { goods: S::goods(&reserved), from: cx.id(), ticket });
            }
            self.transfers.insert((id, ticket), Transfer::Offered { reserved, since });
        }
        self.stock.forget_news();
    }
}
