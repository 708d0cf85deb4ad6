//! A world: its objects, its pending events and its clock.

mod advance;
mod agenda;
mod builder;
mod changes;
mod door;
mod fingerprint;
mod past;
mod stats;

use std::any::Any;
use std::fmt;
use std::time::Duration;

use agenda::Agenda;
pub use builder::WorldBuilder;
pub use door::Door;
use door::Inbox;
pub use past::{Chain, Pending, Snapshot};
use past::{Log, Recorder, Replay, Timeline};
pub use stats::{KindStats, Stats};

use crate::executor::{Executor, Round};
use crate::lock::lock;
use crate::object::{Arena, Store, objects};
use crate::state::{Birth, Books, Common, Lane, Nursery};
use crate::{Effect, Error, Fault, Group, Id, Ids, Object, Pool, Rate, Time, Timer};

/// Objects that exchange timestamped messages, and the clock that jumps from one to the next.
///
/// Given the same seed and inputs, a world goes through the same states on any machine, at any
/// thread count, however its run is cut into calls.
pub struct World {
    kinds: std::sync::Arc<[builder::Registered]>,
    common: Common,
    stores: Vec<Box<dyn Store>>,
    books: Vec<Books>,
    agenda: Agenda,
    inbox: Inbox,
    /// The earliest time at which no round has run and which no call has finished.
    open: Time,
    round: Round,
    /// What handlers have done, in event order. Its effects and tally stay until asked for.
    lane: Lane,
    executor: Executor,
    /// Room for the objects that go at the end of a round.
    doomed: Vec<Birth>,
    rounds: u64,
    failure: Option<Error>,
    log: Log,
    recorder: Option<Recorder>,
    replay: Option<Replay>,
    timeline: Option<Timeline>,
    lineage: std::sync::Arc<std::sync::Mutex<past::Lineage>>,
}

impl World {
    /// Starts to describe a world.
    pub fn builder() -> WorldBuilder {
        WorldBuilder::default()
    }

    /// The time on the world's clock.
    pub fn now(&self) -> Time {
        self.common.now
    }

    /// The seed of its random streams.
    pub fn seed(&self) -> u64 {
        self.common.settings.seed
    }

    /// The threads that it runs on, for other work to share.
    pub fn pool(&self) -> &Pool {
        &self.executor.pool
    }

    /// Adds an object from outside, as when laying out a level. It can be read at once; its
    /// `spawned` hook runs in the next round.
    pub fn spawn<T: Object>(&mut self, object: T) -> Result<Id, Error> {
        self.leave_past()?;
        let id = self.add(|nursery, limit| nursery.admit(object, limit), self.kind_of::<T>()?)?;
        self.record_spawns(id.kind(), [id].into_iter(), false).map(|()| id)
    }

    /// Adds many objects of one kind, side by side. If there are too many, those that fit are added.
    pub fn spawn_all<T: Object>(&mut self, objects: impl IntoIterator<Item = T>) -> Result<Ids, Error> {
        let kind = self.kind_of::<T>()?;
        let first = lock(&self.common.nurseries[kind]).fresh;
        self.leave_past()?;
        let outcome = objects.into_iter().try_for_each(|object| {
            self.add(|nursery, limit| nursery.admit_fresh(object, limit), kind).map(drop)
        });
        let ids = Ids::new(kind, first, lock(&self.common.nurseries[kind]).fresh - first);
        self.record_spawns(kind, ids.iter(), true).and(outcome).map(|()| ids)
    }

    fn kind_of<T: Object>(&self) -> Result<usize, Error> {
        self.common
            .catalog
            .kind_of::<T>()
            .ok_or_else(|| Error::new(Fault::unregistered::<T>(), self.now(), None))
    }

    fn add(
        &mut self,
        admit: impl FnOnce(&mut Nursery, usize) -> Result<Id, Fault>,
        kind: usize,
    ) -> Result<Id, Error> {
        let id = admit(&mut lock(&self.common.nurseries[kind]), self.common.settings.max_objects);
        let id = id.map_err(|fault| Error::new(fault, self.now(), None))?;
        self.install(Birth { id, by: Id::of_source(0), count: 0 }, self.open);
        Ok(id)
    }

    /// The object `id`, if it is there and is a `T`.
    pub fn get<T: Object>(&self, id: Id) -> Option<&T> {
        Arena::<T>::of(&**self.stores.get(id.kind())?)?.get(id)
    }

    /// Every object of kind `T`, in id order.
    pub fn all<T: Object>(&self) -> impl Iterator<Item = (Id, &T)> {
        objects(self.common.catalog.kind_of::<T>().map(|kind| &*self.stores[kind]))
    }

    /// The [only](Self::only) object of kind `T` itself.
    pub fn single<T: Object>(&self) -> Option<&T> {
        self.get(self.only::<T>()?)
    }

    /// The id of the only object of kind `T`, or `None` if there is none or more than one.
    pub fn only<T: Object>(&self) -> Option<Id> {
        self.common.relations.only(self.common.catalog.kind_of::<T>()?)
    }

    /// How many objects of kind `T` there are.
    pub fn population<T: Object>(&self) -> usize {
        self.common.catalog.kind_of::<T>().map_or(0, |kind| self.common.relations.count(kind))
    }

    /// Whether the object `id` is there.
    pub fn exists(&self, id: Id) -> bool {
        self.stores.get(id.kind()).is_some_and(|store| store.contains(id))
    }

    /// The parent of `id`.
    pub fn parent(&self, id: Id) -> Option<Id> {
        self.common.relations.parent(id)
    }

    /// The children of `id`, in id order.
    pub fn children(&self, id: Id) -> impl Iterator<Item = Id> {
        self.common.relations.children(id)
    }

    /// The members of `group`, in id order.
    pub fn members(&self, group: Group) -> impl Iterator<Item = Id> {
        self.common.relations.members(group)
    }

    /// The rate that `id` has asked to be sampled at.
    pub fn rate(&self, id: Id) -> Option<Rate> {
        let (grid, _) = self.exists(id).then(|| self.books[id.kind()].cohorts.of(id.slot()))??;
        Some(self.common.relations.pace(id).map_or(grid, |pace| pace.as_own(grid)).rate())
    }

    /// The time on its own clock since `id` was last sampled, or began to be. Drawing uses it to carry an
    /// object on from its last sample to the moment of the frame.
    pub fn since_sample(&self, id: Id) -> Option<Duration> {
        let (_, last) = self.exists(id).then(|| self.books[id.kind()].cohorts.of(id.slot()))??;
        Some(self.common.relations.pace(id).map_or(self.now() - last, |pace| pace.between(last, self.now())))
    }

    /// How long a running or paused timer has left on its owner's clock, or `None` if it has ended.
    pub fn remaining(&self, timer: Timer) -> Option<Duration> {
        let owner = timer.owner.filter(|&owner| self.exists(owner))?;
        let record = self.books[owner.kind()].timer(owner, timer.count)?;
        Some(record.remaining(self.now(), self.common.relations.pace(owner)))
    }

    /// The [pace](crate::Context::set_pace) of `id`.
    pub fn pace(&self, id: Id) -> f64 {
        self.common.relations.pace(id).map_or(1.0, |pace| pace.factor())
    }

    /// What the clock of `id` reads. It is [`now`](Self::now) until its pace is changed.
    pub fn clock(&self, id: Id) -> Time {
        self.common.relations.pace(id).map_or(self.now(), |pace| pace.clock(self.now()))
    }

    /// Hands over the effects emitted since the last call, in event order.
    pub fn take_effects(&mut self) -> impl Iterator<Item = Effect> {
        self.lane.effects.drain(..)
    }

    /// A way in for inputs, as source 0.
    pub fn door(&self) -> Door {
        self.inbox.door()
    }

    /// Sleeps until an input comes through a door or `timeout` has passed on the wall clock. Returns
    /// whether one came.
    pub fn wait_for_input(&self, timeout: Duration) -> bool {
        self.inbox.wait(timeout)
    }

    /// Whether any kind has a handler for messages of type `M`.
    pub fn handles<M: Any>(&self) -> bool {
        self.common.catalog.handles(std::any::TypeId::of::<M>())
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
