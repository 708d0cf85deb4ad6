//! Distinct items that wait to be taken.

use std::any::TypeId;
use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::claims::Delivery;
use super::exchange::{self, Exchange, Owner, Request, Stock, exchange_measures};
use super::{Place, kind_name};
use crate::base::measures::{Counter, Level, Tally};
use crate::format;
use crate::object::{Context, Kind, Object};
use crate::storage::Message;

/// Says which items of a [`Store`] a taker wants. It is plain data, so a waiting request can be saved.
pub trait Filter<T>: Message {
    /// Whether the taker wants this item. The answer must depend only on the filter and the item.
    fn accepts(&self, item: &T) -> bool;
}

/// Accepts every item.
impl<T> Filter<T> for () {
    fn accepts(&self, _: &T) -> bool {
        true
    }
}

/// A buffer of items of type `T`, which leave by priority and then in order of arrival. Takers may choose
/// among them with filters of type `F`.
///
/// A process calls [`put`](crate::process::Proc::put) and [`take`](crate::process::Proc::take). A handler
/// sends [`Put`](super::Put) and [`Take`](super::Take).
#[derive(Clone, Serialize, Deserialize)]
#[serde(bound = "", transparent)]
pub struct Store<T: Message, F: Filter<T> = ()> {
    exchange: Exchange<Shelf<T, F>>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(bound = "T: Message")]
struct Shelf<T, F> {
    items: BTreeMap<Place, T>,
    /// The items that have come since the waiting takers last looked.
    news: Vec<Place>,
    bound: Option<usize>,
    /// Items for which room is set aside.
    incoming: usize,
    /// Items that are set aside for a taker.
    outgoing: usize,
    #[serde(skip)]
    filter: PhantomData<F>,
}

impl<T: Message, F: Filter<T>> Store<T, F> {
    /// An empty store with unlimited room.
    pub fn new() -> Self {
        let shelf = Shelf {
            items: BTreeMap::new(),
            news: Vec::new(),
            bound: None,
            incoming: 0,
            outgoing: 0,
            filter: PhantomData,
        };
        Self { exchange: Exchange::new(shelf) }
    }

    /// An empty store with room for this many items.
    pub fn bounded(bound: usize) -> Self {
        let mut store = Self::new();
        store.exchange.stock.bound = Some(bound);
        store
    }

    /// Starts with these items too, at priority 0.
    #[must_use]
    pub fn with(mut self, items: impl IntoIterator<Item = T>) -> Self {
        for item in items {
            let place = self.exchange.next_place(0);
            self.exchange.stock.items.insert(place, item);
        }
        self.exchange.show_level();
        self
    }

    /// The items that can be taken, in the order in which they would leave.
    pub fn items(&self) -> impl Iterator<Item = &T> {
        self.exchange.stock.items.values()
    }

    exchange_measures!();
}

impl<T: Message, F: Filter<T>> Default for Store<T, F> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Message, F: Filter<T>> fmt::Debug for Store<T, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Store").field("items", &self.exchange.stock.items.len()).finish_non_exhaustive()
    }
}

impl<T: Message, F: Filter<T>> Stock for Shelf<T, F> {
    type Goods = T;
    type Wanted = Option<F>;
    type Reserved = (Place, T);

    const BLOCKS_QUEUE: bool = false;

    fn check(&self) -> Result<(), String> {
        match self.bound {
            Some(0) => Err("its bound is zero, so no item could ever pass; give it room for one".to_owned()),
            Some(bound) if self.items.len() > bound => {
                Err(format!("it starts with {} items, but has room for only {bound}", self.items.len()))
            }
            _ => Ok(()),
        }
    }

    fn check_request(&self, _: &Request<Self>) -> Result<(), String> {
        Ok(())
    }

    fn reserve_room(&mut self, _: &T) -> bool {
        let used = self.items.len() + self.incoming + self.outgoing;
        let has_room = self.bound.is_none_or(|bound| used < bound);
        self.incoming += usize::from(has_room);
        has_room
    }

    fn release_room(&mut self, _: &T) {
        self.incoming -= 1;
    }

    fn add(&mut self, item: T, place: Place) {
        self.incoming -= 1;
        self.items.insert(place, item);
        self.news.push(place);
    }

    fn reserve(&mut self, filter: &Option<F>, has_looked: bool) -> Option<(Place, T)> {
        let accepts = |item: &T| filter.as_ref().is_none_or(|filter| filter.accepts(item));
        let place = if has_looked {
            self.news.iter().filter(|place| self.items.get(place).is_some_and(accepts)).min()
        } else {
            self.items.iter().find(|(_, item)| accepts(item)).map(|(place, _)| place)
        };
        let place = *place?;
        self.outgoing += 1;
        self.items.remove_entry(&place)
    }

    fn forget_news(&mut self) {
        self.news.clear();
    }

    fn is_exhausted(&self) -> bool {
        self.items.is_empty()
    }

    fn goods((_, item): &(Place, T)) -> T {
        item.clone()
    }

    fn offer((_, item): &(Place, T), ticket: u64) -> Result<impl Message, String> {
        let mut bytes = Vec::new();
        format::encode(item, &mut bytes)?;
        Ok(Delivery { ticket, item: ByteBuf::from(bytes) })
    }

    fn put_back(&mut self, (place, item): (Place, T)) {
        self.outgoing -= 1;
        self.items.insert(place, item);
        self.news.push(place);
    }

    fn remove(&mut self, _: (Place, T)) {
        self.outgoing -= 1;
    }

    fn level(&self) -> f64 {
        (self.items.len() + self.incoming) as f64
    }
}

impl<T: Message, F: Filter<T>> Owner<Shelf<T, F>> for Store<T, F> {
    fn exchange(&mut self) -> &mut Exchange<Shelf<T, F>> {
        &mut self.exchange
    }
}

impl<T: Message, F: Filter<T>> Object for Store<T, F> {
    fn define(kind: &mut Kind<Self>) {
        let has_filters = TypeId::of::<F>() != TypeId::of::<()>();
        kind.named(kind_name::<T>(if has_filters { "filtered store" } else { "store" }));
        exchange::define(kind);
        exchange::define_take(kind, ["take", "claim take"], |()| None);
        if has_filters {
            exchange::define_take(kind, ["take matching", "claim matching"], Some);
        }
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        self.exchange.on_spawned(cx);
    }

    fn despawned(&mut self, cx: &mut Context<Self>) {
        self.exchange.on_despawned(cx);
    }
}
