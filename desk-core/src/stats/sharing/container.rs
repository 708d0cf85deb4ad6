//! An amount of something that has no parts, such as fuel.
//!
//! Amounts are kept as whole billionths, so that sums are exact: ten tenths make one.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::claims::{Answer, Outcome};
use super::exchange::{self, Exchange, Owner, Request, Stock, exchange_measures};
use super::visit::{Pass, Visitable};
use super::{Place, Put, Take};
use crate::base::measures::{Counter, Level, Tally};
use crate::base::random::shapes::round_to_whole;
use crate::base::{Id, Time};
use crate::object::{Context, Kind, Object};
use crate::storage::Message;

const PARTS_PER_UNIT: f64 = 1e9;
const LEAST_AMOUNT: f64 = 1e-9;
const GREATEST_AMOUNT: f64 = 1e18;

/// A tank, a stock or an account. Takers wait until there is enough, and putters until there is room, each by
/// priority and then in order of arrival. An amount is zero, or from 1e-9 to 1e18.
///
/// A process calls [`fill`](crate::process::Proc::fill) and [`drain`](crate::process::Proc::drain). A handler
/// sends [`Put`](super::Put) and [`Take`](super::Take).
#[derive(Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Container {
    exchange: Visitable<Exchange<Tank>>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Tank {
    capacity: f64,
    /// The amount that it was made with, to check when it is spawned.
    initial: f64,
    /// In billionths, like the fields below.
    available: i128,
    /// The amount for which room is set aside.
    incoming: i128,
    /// The amount that is set aside for takers.
    outgoing: i128,
}

fn parts(amount: f64) -> i128 {
    let scaled = amount * PARTS_PER_UNIT;
    // Converting to 64 bits is much faster.
    if scaled < 1e18 { round_to_whole(scaled.max(0.0)).into() } else { scaled as i128 }
}

#[cold]
#[inline(never)]
fn large_as_float(parts: i128) -> f64 {
    parts as f64
}

fn is_amount(amount: f64) -> bool {
    amount == 0.0 || (LEAST_AMOUNT..=GREATEST_AMOUNT).contains(&amount)
}

impl Container {
    /// A container with this capacity, which may be infinite, that starts with this amount.
    pub fn new(capacity: f64, amount: f64) -> Self {
        let tank = Tank { capacity, initial: amount, available: parts(amount), incoming: 0, outgoing: 0 };
        let mut exchange = Exchange::new(tank);
        exchange.show_level();
        Self { exchange: Visitable::new(exchange) }
    }

    /// The most that it can hold.
    pub fn capacity(&self) -> f64 {
        self.exchange.stock.capacity
    }

    /// How much it holds now.
    #[inline]
    pub fn amount(&self) -> f64 {
        self.level().value()
    }

    exchange_measures!();

    /// Does a whole put with no messages. `false` means that nothing was done, and a claim must be sent.
    #[inline]
    pub(crate) fn put_directly<T: Object>(
        pass: &mut Pass,
        id: Id,
        put: &Put<f64>,
        cx: &mut Context<T>,
    ) -> bool {
        Self::transfer_directly(pass, id, Request::Put(put.goods), cx)
    }

    /// As [`Container::put_directly`], for a take.
    #[inline]
    pub(crate) fn take_directly<T: Object>(
        pass: &mut Pass,
        id: Id,
        take: &Take<f64>,
        cx: &mut Context<T>,
    ) -> bool {
        Self::transfer_directly(pass, id, Request::Take(take.wanted), cx)
    }

    #[inline]
    fn transfer_directly<T: Object>(
        pass: &mut Pass,
        id: Id,
        request: Request<Tank>,
        cx: &mut Context<T>,
    ) -> bool {
        let transfer = |exchange: &mut Exchange<Tank>, cx: &mut Context<T>| {
            transfer_at_once(exchange, request, cx.now()).then(|| exchange.observers.notify(cx))
        };
        pass.visit(id, |container: &Self| &container.exchange, cx, transfer).is_some()
    }
}

/// This is compiled once, together with the methods of the tank, and not again for each process.
fn transfer_at_once(exchange: &mut Exchange<Tank>, request: Request<Tank>, now: Time) -> bool {
    exchange.transfer_at_once(request, now)
}

impl fmt::Debug for Container {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Container").field("amount", &self.amount()).finish_non_exhaustive()
    }
}

impl Stock for Tank {
    type Goods = f64;
    type Wanted = f64;
    type Reserved = f64;

    const BLOCKS_QUEUE: bool = true;

    fn check(&self) -> Result<(), String> {
        let Self { capacity, initial, .. } = *self;
        if capacity >= LEAST_AMOUNT && is_amount(initial) && initial <= capacity {
            return Ok(());
        }
        Err(format!(
            "it starts with {initial} of a capacity of {capacity}; give it a capacity above zero, and an \
             amount from zero to that capacity"
        ))
    }

    fn check_request(&self, request: &Request<Self>) -> Result<(), String> {
        let (Request::Put(amount) | Request::Take(amount)) = *request;
        if !is_amount(amount) {
            return Err(format!("moves an amount of {amount}; give zero, or a number from 1e-9 to 1e18"));
        }
        if amount > self.capacity && parts(amount) > parts(self.capacity) {
            return Err(format!(
                "moves {amount}, but the capacity is {}, so it would block the queue for ever",
                self.capacity
            ));
        }
        Ok(())
    }

    fn reserve_room(&mut self, &amount: &f64) -> bool {
        let used = self.available + self.incoming + self.outgoing;
        let has_room = parts(amount) <= parts(self.capacity) - used;
        if has_room {
            self.incoming += parts(amount);
        }
        has_room
    }

    fn release_room(&mut self, &amount: &f64) {
        self.incoming -= parts(amount);
    }

    fn add(&mut self, amount: f64, _: Place) {
        self.incoming -= parts(amount);
        self.available += parts(amount);
    }

    fn reserve(&mut self, &amount: &f64, _: bool) -> Option<f64> {
        let wanted = parts(amount);
        if wanted > self.available {
            return None;
        }
        self.available -= wanted;
        self.outgoing += wanted;
        Some(amount)
    }

    /// An empty container still serves a request for nothing.
    fn is_exhausted(&self) -> bool {
        false
    }

    fn goods(&amount: &f64) -> f64 {
        amount
    }

    fn offer(_: &f64, ticket: u64) -> Result<impl Message, String> {
        Ok(Answer { ticket, outcome: Outcome::Done })
    }

    fn put_back(&mut self, amount: f64) {
        self.outgoing -= parts(amount);
        self.available += parts(amount);
    }

    fn remove(&mut self, amount: f64) {
        self.outgoing -= parts(amount);
    }

    fn level(&self) -> f64 {
        let level = self.available + self.incoming;
        // Converting from 64 bits is much faster.
        i64::try_from(level).map_or_else(|_| large_as_float(level), |level| level as f64) / PARTS_PER_UNIT
    }
}

impl Owner<Tank> for Container {
    fn exchange(&mut self) -> &mut Exchange<Tank> {
        &mut self.exchange
    }
}

impl Object for Container {
    fn define(kind: &mut Kind<Self>) {
        kind.named("container");
        exchange::define(kind);
        exchange::define_take(kind, ["take", "claim take"], |amount: f64| amount);
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        self.exchange.on_spawned(cx);
    }

    fn despawned(&mut self, cx: &mut Context<Self>) {
        self.exchange.on_despawned(cx);
    }
}
