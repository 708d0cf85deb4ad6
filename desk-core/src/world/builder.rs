//! Describing a world before it starts.

use std::any::TypeId;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::shard::{Shard, Sharding};
use super::{Inbox, Windows, World};
use crate::base::hash::TypeMap;
use crate::base::lock::lock;
use crate::base::measures::Measures;
use crate::base::time::nanos;
use crate::base::{Error, Fault, Id, Time};
use crate::format::{SavedKind, quote};
use crate::history::History;
use crate::object::{Definition, Kind, Object, Store};
use crate::storage::{Agenda, Catalog, IdAllocator, KindInfo, KindTables, Relations, RoundState, Settings};
use crate::tasks::Order;
use crate::tasks::pool::Pool;
use crate::world::executor::Executor;

/// The kinds and settings of a [`World`].
#[derive(Clone)]
#[must_use]
pub struct WorldBuilder {
    kinds: Vec<Registered>,
    settings: Settings,
    start: Time,
    pub(crate) warm_up: Time,
    pool: Option<Pool>,
    parallel_threshold: Duration,
    order: Order,
    splits: bool,
    pub(crate) sharding: Sharding,
}

/// A kind that has been registered.
#[derive(Clone, Copy)]
pub(crate) struct Registered {
    type_id: TypeId,
    /// Makes the definition, given the kind's number.
    define: fn(usize) -> Definition,
    /// Whether its objects outlast a change of scene.
    pub is_kept: bool,
}

impl Registered {
    fn of<T: Object>() -> Self {
        Self { type_id: TypeId::of::<T>(), define: Definition::of::<T>, is_kept: false }
    }
}

impl Default for WorldBuilder {
    fn default() -> Self {
        Self {
            kinds: Vec::new(),
            settings: Settings {
                seed: 0,
                strict: false,
                max_microsteps: 100_000,
                max_pending: 1 << 22,
                max_objects: 1 << 22,
            },
            start: Time::ZERO,
            warm_up: Time::ZERO,
            pool: None,
            order: Order::default(),
            splits: true,
            sharding: Sharding::default(),
            parallel_threshold: Duration::from_micros(200),
        }
    }
}

impl WorldBuilder {
    /// Registers a kind. In each round, kinds run in the order in which they were first registered.
    pub fn kind<T: Object>(mut self) -> Self {
        if self.kinds.iter().all(|known| known.type_id != TypeId::of::<T>()) {
            self.kinds.push(Registered::of::<T>());
        }
        self
    }

    /// Registers a kind that runs before all that have been registered so far.
    #[doc(hidden)]
    pub fn first<T: Object>(mut self) -> Self {
        self = self.kind::<T>();
        self.kinds.sort_by_key(|kind| kind.type_id != TypeId::of::<T>());
        self
    }

    /// Registers a kind whose objects, with their descendants, outlast each [change of scene](crate::Context::go_to).
    pub fn keep<T: Object>(mut self) -> Self {
        self = self.kind::<T>();
        for kind in &mut self.kinds {
            kind.is_kept |= kind.type_id == TypeId::of::<T>();
        }
        self
    }

    /// Seeds every object's random stream. The default is 0.
    pub fn seed(mut self, seed: u64) -> Self {
        self.settings.seed = seed;
        self
    }

    /// Leaves the time before `end` out of all measures: the named ones, and those of every object that
    /// handles [`ResetMeasures`](crate::stats::ResetMeasures). A loaded world keeps the warm-up of its save,
    /// and is refused if the builder has another that has yet to end.
    pub fn warm_up(mut self, end: Time) -> Self {
        self.warm_up = end;
        self
    }

    /// Starts the clock at `start` rather than zero.
    pub fn start(mut self, start: Time) -> Self {
        self.start = start;
        self
    }

    /// Runs on this many threads. The default is one for each core. It changes speed, never results.
    pub fn threads(self, threads: usize) -> Self {
        self.pool(Pool::new(threads))
    }

    /// Runs on threads that other worlds or systems use too.
    pub fn pool(mut self, pool: Pool) -> Self {
        self.pool = Some(pool);
        self
    }

    /// How much measured work a round or a look-ahead window needs before workers are woken for it. The
    /// default is 200 µs. Zero makes a test use threads and windows wherever it may.
    pub fn parallel_threshold(mut self, work: Duration) -> Self {
        self.parallel_threshold = work;
        self
    }

    /// Whether a [parallel](Kind::parallel) kind may be split over threads, as by default, or only run beside
    /// others. It changes speed, never results.
    pub fn split_kinds(mut self, splits: bool) -> Self {
        self.splits = splits;
        self
    }

    /// Which of a round's ready kinds a thread takes first. It changes speed, never results.
    pub fn order(mut self, order: Order) -> Self {
        self.order = order;
        self
    }

    /// Makes a message to an object with no handler for it an error, rather than a count.
    pub fn strict(mut self, strict: bool) -> Self {
        self.settings.strict = strict;
        self
    }

    /// How many rounds one instant may have. The default is 100,000.
    pub fn max_microsteps(mut self, limit: u32) -> Self {
        self.settings.max_microsteps = limit.max(1);
        self
    }

    /// How many messages, timers and untaken effects may wait at once. The default is 2^22, at which a
    /// game that sends without end is stopped within a few gigabytes. On several [ranks](Self::ranks) the limit
    /// is for each rank.
    pub fn max_pending(mut self, limit: usize) -> Self {
        self.settings.max_pending = limit;
        self
    }

    /// How many objects one kind may have. The default is 2^22, and the most is 2^26 - 1.
    pub fn max_objects(mut self, limit: usize) -> Self {
        self.settings.max_objects = limit.min(Id::LAST_SLOT as usize);
        self
    }

    /// Checks the kinds' definitions and makes the world.
    pub fn build(self) -> Result<World, Error> {
        let sharding = self.sharding.clone();
        let start = self.start;
        let measures = Measures::starting(start, self.warm_up);
        let mut world = self.assemble().map_err(|fault| Error::new(fault, start, None))?;
        world.round_state.measures = measures;
        world.become_shard(sharding)?;
        Ok(world)
    }

    /// Puts the kinds of a save first, in its order.
    pub(crate) fn in_order_of(mut self, saved: &[SavedKind]) -> Result<Self, String> {
        let mut unplaced = std::mem::take(&mut self.kinds);
        let mut their_names: Vec<Vec<_>> =
            unplaced.iter().map(|kind| (kind.define)(0).names().collect()).collect();
        for saved in saved {
            let name = &saved.name;
            let kind = match their_names.iter().position(|names| names.contains(&name.as_str())) {
                Some(at) => {
                    their_names.remove(at);
                    unplaced.remove(at)
                }
                None if !saved.has_objects() => Registered::of::<Retired>(),
                None => return Err(unknown_kind(name)),
            };
            self.kinds.push(kind);
        }
        self.kinds.append(&mut unplaced);
        Ok(self)
    }

    fn assemble(self) -> Result<World, Fault> {
        if self.start > Time::MAX {
            return Err(Fault::TimeOverflow);
        }
        if self.kinds.len() > Id::OUTSIDE {
            return Err(Fault::LimitReached { what: "kinds", limit: Id::OUTSIDE, fix: "merge some" });
        }
        let by_type: TypeMap<_> =
            self.kinds.iter().enumerate().map(|(index, kind)| (kind.type_id, index)).collect();
        let mut catalog = Catalog { kinds: Vec::new(), by_type };
        let mut stores = Vec::new();
        let mut allocators = Vec::new();
        for (index, kind) in self.kinds.iter().enumerate() {
            let (info, store, allocator) = (kind.define)(index).resolve(&catalog.by_type)?;
            if !info.is_retired() && catalog.kinds.iter().any(|earlier| earlier.name == info.name) {
                let problem = "is the name of two types; give one another with `kind.named(..)`".to_owned();
                return Err(Fault::BadDefinition { kind: info.name, problem });
            }
            stores.push(store);
            allocators.push(allocator);
            catalog.kinds.push(info);
        }
        let mut executor =
            Executor::new(self.pool.unwrap_or_default(), nanos(self.parallel_threshold), stores.len());
        executor.planner.order = self.order;
        executor.splits = self.splits;
        executor.planner.splits_kinds = self.splits;
        Ok(World::new(
            self.kinds.into(),
            Arc::new(catalog),
            stores,
            allocators,
            self.settings,
            self.start,
            executor,
        ))
    }
}

pub(crate) fn unknown_kind(name: &str) -> String {
    format!(
        "it holds objects or inputs of kind {}, which this game does not have; if it was renamed, add `kind.alias(..)`",
        quote(name)
    )
}

/// The placeholder for a saved kind that has no objects and that the game no longer has.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
struct Retired;

impl Object for Retired {
    fn define(kind: &mut Kind<Self>) {
        kind.named(KindInfo::RETIRED);
    }
}

impl World {
    fn new(
        kinds: Arc<[Registered]>,
        catalog: Arc<Catalog>,
        stores: Vec<Box<dyn Store>>,
        allocators: Vec<IdAllocator>,
        settings: Settings,
        start: Time,
        executor: Executor,
    ) -> Self {
        let kinds_by_number = catalog.kinds.iter().enumerate();
        let tables =
            kinds_by_number.map(|(index, kind)| KindTables::new(index, kind.messages.len())).collect();
        Self {
            tables,
            windows: Windows::new(&catalog),
            round_state: RoundState {
                now: start,
                microstep: 0,
                is_shared: false,
                measures: Measures::default(),
                pool: executor.pool.clone(),
                keep_steps: false,
                records_calls: false,
                hashes_calls: None,
                epoch: None,
                settings,
                catalog,
                relations: Relations::new(stores.len()),
                shortest_delays: stores.iter().map(|_| AtomicU64::new(u64::MAX)).collect(),
                allocators: allocators.into_iter().map(Mutex::new).collect(),
            },
            kinds,
            stores,
            executor,
            agenda: Agenda::new(start),
            inbox: Inbox::new(),
            open: start,
            round: Default::default(),
            output: Default::default(),
            doomed: Vec::new(),
            rounds: 0,
            failure: None,
            history: History::default(),
            shard: None,
        }
    }

    /// A builder with the same kinds, settings and threads, to load a save into.
    pub(crate) fn recipe(&self) -> WorldBuilder {
        WorldBuilder {
            kinds: self.kinds.to_vec(),
            settings: self.round_state.settings,
            start: Time::ZERO,
            warm_up: Time::ZERO,
            pool: Some(self.pool().clone()),
            parallel_threshold: Duration::from_nanos(self.executor.threshold),
            order: self.executor.planner.order,
            splits: self.executor.splits,
            sharding: Sharding::default(),
        }
    }

    /// An empty world with the same kinds, settings and threads.
    pub(crate) fn blank(&self) -> Self {
        self.blank_on(self.pool().clone(), self.executor.threshold)
    }

    /// As [`World::blank`], on other threads and with another parallel threshold.
    pub(crate) fn blank_on(&self, pool: Pool, threshold: u64) -> Self {
        let RoundState { catalog, allocators, settings, now, .. } = &self.round_state;
        let stores = self.stores.iter().map(|store| store.blank()).collect();
        let allocators = allocators.iter().map(|allocator| lock(allocator).blank()).collect();
        let mut blank = Self::new(
            Arc::clone(&self.kinds),
            Arc::clone(catalog),
            stores,
            allocators,
            *settings,
            *now,
            Executor::new(pool, threshold, self.stores.len()),
        );
        blank.shard = self.shard.as_deref().map(Shard::blank);
        blank
    }
}

impl std::fmt::Debug for WorldBuilder {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("WorldBuilder")
            .field("kinds", &self.kinds.len())
            .field("seed", &self.settings.seed)
            .finish_non_exhaustive()
    }
}
