//! A world: its objects, its pending events and its clock.
//!
//! `door` takes in inputs, and `advance` starts `event_loop`. For each round, `gather` collects what is due,
//! `executor` calls the handlers, and `changes` applies what they asked for. Kinds with a look-ahead run many
//! rounds at once, in a `window`. A world on several ranks is one `shard` on each.
//!
//! Invariant: handlers run as if in the order of `docs/ordering.md`, whatever threads run them.

mod advance;
mod birth_round;
pub(crate) mod builder;
mod changes;
pub(crate) mod door;
mod event_loop;
pub(crate) mod executor;
mod fingerprint;
mod gather;
mod scene;
pub(crate) mod shard;
mod stats;
mod window;

use std::any::Any;
use std::fmt;
use std::time::Duration;

pub use builder::WorldBuilder;
use door::Inbox;
pub use door::{BoundedDoor, Door, DoorError};
use shard::{Shard, ShardStore};
pub use stats::{KindStats, Stats};
use window::Windows;
pub use window::{WindowCut, WindowStats};

use crate::base::lock::lock;
use crate::base::time::Grid;
use crate::base::{Error, Fault, Group, Id, Ids, Rate, Time};
use crate::history::History;
use crate::object::{Arena, Object, Store, objects};
use crate::storage::{Agenda, Effect, IdAllocator, KindTables, LifeEvent, RoundOutput, RoundState, Timer};
use crate::tasks::pool::Pool;
use crate::world::executor::{Executor, Round};

/// Objects that exchange timestamped messages, and the clock that jumps from one to the next.
///
/// Given the same seed and inputs, a world goes through the same states on any machine, at any
/// thread count, however its run is cut into calls.
pub struct World {
    pub(crate) kinds: std::sync::Arc<[builder::Registered]>,
    pub(crate) round_state: RoundState,
    pub(crate) stores: Vec<Box<dyn Store>>,
    pub(crate) tables: Vec<KindTables>,
    pub(crate) agenda: Agenda,
    pub(crate) inbox: Inbox,
    /// The earliest time that is still open: no round has run at it, and no call has advanced to it.
    pub(crate) open: Time,
    pub(crate) round: Round,
    /// What handlers have done, in event order. Its effects stay until they are taken, and its counts are totals.
    pub(crate) output: RoundOutput,
    pub(crate) executor: Executor,
    windows: Windows,
    /// A reused buffer for the objects that are removed at the end of a round.
    pub(crate) doomed: Vec<LifeEvent>,
    pub(crate) rounds: u64,
    pub(crate) failure: Option<Error>,
    pub(crate) history: History,
    pub(crate) shard: Option<Box<Shard>>,
}

impl World {
    /// Starts to describe a world.
    pub fn builder() -> WorldBuilder {
        WorldBuilder::default()
    }

    /// The time on the world's clock.
    pub fn now(&self) -> Time {
        self.round_state.now
    }

    /// The seed of its random streams.
    pub fn seed(&self) -> u64 {
        self.round_state.settings.seed
    }

    /// The threads that the world runs on. Other work can share them.
    pub fn pool(&self) -> &Pool {
        &self.executor.pool
    }

    /// Adds an object from outside, as when laying out a level. It can be read at once; its
    /// `spawned` hook runs in the next round.
    pub fn spawn<T: Object>(&mut self, object: T) -> Result<Id, Error> {
        self.before_change()?;
        let kind = self.kind_of::<T>()?;
        if self.divides(kind) {
            return self.spawn_one(kind, object);
        }
        let id = self.add(|allocator, limit| allocator.admit(object, limit), kind)?;
        self.after_spawn(id.kind(), [id].into_iter(), false).map(|()| id)
    }

    /// Adds many objects of one kind, side by side. If there are too many, those that fit are added.
    pub fn spawn_all<T: Object>(&mut self, objects: impl IntoIterator<Item = T>) -> Result<Ids, Error> {
        let kind = self.kind_of::<T>()?;
        if self.divides(kind) {
            return self.spawn_given(kind, objects.into_iter());
        }
        let first = lock(&self.round_state.allocators[kind]).fresh;
        self.before_change()?;
        let outcome = objects.into_iter().try_for_each(|object| {
            self.add(|allocator, limit| allocator.admit_fresh(object, limit), kind).map(drop)
        });
        let ids = Ids::new(kind, first, lock(&self.round_state.allocators[kind]).fresh - first);
        self.after_spawn(kind, ids.iter(), true).and(outcome).map(|()| ids)
    }

    fn kind_of<T: Object>(&self) -> Result<usize, Error> {
        let kind = self.round_state.catalog.kind_of::<T>();
        kind.ok_or_else(|| Error::new(Fault::unregistered::<T>(), self.now(), None))
    }

    pub(crate) fn add(
        &mut self,
        admit: impl FnOnce(&mut IdAllocator, usize) -> Result<Id, Fault>,
        kind: usize,
    ) -> Result<Id, Error> {
        let id = admit(&mut lock(&self.round_state.allocators[kind]), self.round_state.settings.max_objects);
        let id = id.map_err(|fault| Error::new(fault, self.now(), None))?;
        self.install(LifeEvent { id, by: Id::of_source(0), count: 0 }, self.open);
        Ok(id)
    }

    /// The object `id`, if it is there and is a `T`. A [rank](WorldBuilder::ranks) finds only its own objects.
    pub fn get<T: Object>(&self, id: Id) -> Option<&T> {
        let store = &**self.stores.get(id.kind())?;
        match Arena::<T>::of(store) {
            Some(arena) => arena.get(id),
            None => ShardStore::of(store)?.get(id),
        }
    }

    /// Every object of kind `T`, in id order. A [rank](WorldBuilder::ranks) finds only its own objects.
    pub fn all<T: Object>(&self) -> impl Iterator<Item = (Id, &T)> {
        let store = self.round_state.catalog.kind_of::<T>().map(|kind| &*self.stores[kind]);
        let share = store.and_then(ShardStore::of);
        let objects = objects(share.map(ShardStore::arena).or(store));
        objects.map(move |(id, object)| (share.map_or(id, |share| share.by_slot(id)), object))
    }

    /// The [only](Self::only) object of kind `T`, rather than its id.
    pub fn single<T: Object>(&self) -> Option<&T> {
        self.get(self.only::<T>()?)
    }

    /// The id of the only object of kind `T`, or `None` if there is none or more than one.
    pub fn only<T: Object>(&self) -> Option<Id> {
        self.round_state.relations.only(self.round_state.catalog.kind_of::<T>()?)
    }

    /// How many objects of kind `T` there are.
    pub fn population<T: Object>(&self) -> usize {
        self.round_state.catalog.kind_of::<T>().map_or(0, |kind| self.round_state.relations.count(kind))
    }

    /// How many objects have been spawned whose `spawned` hooks have yet to run.
    pub(crate) fn unborn_count(&self) -> usize {
        self.agenda.births.len()
    }

    /// Whether the object `id` is there.
    pub fn exists(&self, id: Id) -> bool {
        self.stores.get(id.kind()).is_some_and(|store| store.contains(id))
    }

    /// The parent of `id`.
    pub fn parent(&self, id: Id) -> Option<Id> {
        self.round_state.relations.parent(id)
    }

    /// The children of `id`, in id order.
    pub fn children(&self, id: Id) -> impl Iterator<Item = Id> {
        self.round_state.relations.children(id)
    }

    /// The members of `group`, in id order.
    pub fn members(&self, group: Group) -> impl Iterator<Item = Id> {
        self.round_state.relations.members(group)
    }

    /// The rate that `id` has asked to be sampled at.
    pub fn rate(&self, id: Id) -> Option<Rate> {
        let (grid, _) = self.sampling(id)?;
        Some(self.round_state.relations.pace(id).map_or(grid, |pace| pace.as_own(grid)).rate())
    }

    /// The time on its own clock since `id` was last sampled, or began to be. Drawing uses it to extrapolate
    /// an object from its last sample to the moment of the frame.
    pub fn since_sample(&self, id: Id) -> Option<Duration> {
        let (_, last) = self.sampling(id)?;
        let pace = self.round_state.relations.pace(id);
        Some(pace.map_or(self.now() - last, |pace| pace.between(last, self.now())))
    }

    /// The ticks of `id`, and when it was last sampled.
    fn sampling(&self, id: Id) -> Option<(Grid, Time)> {
        if self.exists(id) { self.tables[id.kind()].cohorts.of(id.slot()) } else { None }
    }

    /// How long a running or paused timer has left on its owner's clock, or `None` if it has ended.
    pub fn remaining(&self, timer: Timer) -> Option<Duration> {
        let owner = timer.owner.filter(|&owner| self.exists(owner))?;
        let record = self.tables[owner.kind()].timer(owner, timer.count)?;
        Some(record.remaining(self.now(), self.round_state.relations.pace(owner)))
    }

    /// The [pace](crate::Context::set_pace) of `id`.
    pub fn pace(&self, id: Id) -> f64 {
        self.round_state.relations.pace(id).map_or(1.0, |pace| pace.factor())
    }

    /// What the clock of `id` reads. It is [`now`](Self::now) until its pace is changed.
    pub fn clock(&self, id: Id) -> Time {
        self.round_state.relations.pace(id).map_or(self.now(), |pace| pace.clock(self.now()))
    }

    /// Hands over the effects emitted since the last call, in event order.
    pub fn take_effects(&mut self) -> impl Iterator<Item = Effect> {
        self.output.effects.drain(..)
    }

    /// A way in for inputs, as source 0.
    pub fn door(&self) -> Door {
        self.inbox.door()
    }

    /// Sleeps until an input comes through a door or `timeout` has passed on the wall clock. Returns
    /// whether one came. With `Duration::MAX` it waits with no limit.
    pub fn wait_for_input(&self, timeout: Duration) -> bool {
        self.inbox.wait(timeout)
    }

    /// Whether the kind of `id` has a handler for messages of type `M`.
    #[doc(hidden)]
    pub fn can_send<M: Any>(&self, id: Id) -> bool {
        self.round_state.catalog.handler(id, std::any::TypeId::of::<M>()).is_some()
    }

    /// Whether any kind has a handler for messages of type `M`.
    pub fn handles<M: Any>(&self) -> bool {
        self.round_state.catalog.handles(std::any::TypeId::of::<M>())
    }
}

impl fmt::Debug for World {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("World")
            .field("now", &self.now())
            .field("stats", &self.stats())
            .finish_non_exhaustive()
    }
}
