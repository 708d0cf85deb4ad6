//! A game's own tasks, with typed results.

use std::borrow::Cow;
use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex, PoisonError, RwLock, RwLockReadGuard};
use std::time::Duration;

use super::runtime::{Run, Runtime, Turn};
use super::{Event, GraphError, Order, Pool, Profile};
use crate::base::lock::lock;

type Body<'a, D> = Box<dyn FnMut(&Task<'_, 'a, D>) -> bool + Send + 'a>;
type Child<'a, D> = Box<dyn FnOnce(&Task<'_, 'a, D>) + Send + 'a>;

/// Tasks and the edges between them. Build it once and run it every frame; that allocates nothing.
///
/// Tasks may borrow whatever outlives the graph, and each run lends them a `D` of its own.
pub struct Graph<'a, D: ?Sized = ()> {
    runtime: Runtime,
    bodies: Vec<Mutex<Body<'a, D>>>,
}

/// A task of a [`Graph`], and the place of its result.
pub struct Node<T> {
    task: u32,
    /// Tells whose it is.
    graph: usize,
    cell: Arc<Cell<T>>,
}

struct Cell<T> {
    result: RwLock<Option<T>>,
    is_cancelled: AtomicBool,
}

impl<T> Node<T> {
    /// Takes the result of the last run, if the task ran.
    pub fn take(&self) -> Option<T> {
        self.cell.result.write().unwrap_or_else(PoisonError::into_inner).take()
    }

    /// Has the task skipped when its turn next comes, and with it all that depends on it. Any thread may
    /// call this, during a run too.
    pub fn cancel(&self) {
        self.cell.is_cancelled.store(true, SeqCst);
    }

    fn read(&self) -> RwLockReadGuard<'_, Option<T>> {
        self.cell.result.read().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<T> Clone for Node<T> {
    fn clone(&self) -> Self {
        Self { cell: Arc::clone(&self.cell), ..*self }
    }
}

/// What a running task can reach.
pub struct Task<'r, 'a, D: ?Sized = ()> {
    run: &'r Run<'r>,
    task: u32,
    is_skipped: bool,
    data: &'r D,
    children: &'r Mutex<Vec<Option<Child<'a, D>>>>,
}

impl<'r, 'a, D: ?Sized + Sync> Task<'r, 'a, D> {
    /// What this run was lent.
    pub fn data(&self) -> &'r D {
        self.data
    }

    /// Whether it is to run its [GPU form](Settings::gpu_form) this time.
    pub fn is_on_gpu(&self) -> bool {
        self.run.is_on_gpu(self.task)
    }

    /// The pool, for a [map](Pool::map) or a graph within this task.
    pub fn pool(&self) -> &'r Pool {
        self.run.pool
    }

    /// Adds a task to this run. What waits for this task waits for that one too.
    pub fn spawn(&self, work: impl FnOnce(&Task<'_, 'a, D>) + Send + 'a) {
        let mut children = lock(self.children);
        children.push(Some(Box::new(work)));
        self.run.add_child(self.task, children.len() - 1);
    }

    /// Adds a whole graph in the same way. If it fails, so does this task.
    pub fn spawn_graph(&self, mut graph: Graph<'a, D>)
    where
        D: 'a,
    {
        self.spawn(move |task| {
            graph
                .run(task.pool(), task.data())
                .unwrap_or_else(|error| std::panic::resume_unwind(Box::new(error.to_string())));
        });
    }
}

impl<'a, D: ?Sized + Sync> Graph<'a, D> {
    /// A graph with no tasks.
    pub fn new() -> Self {
        Self { runtime: Runtime::default(), bodies: Vec::new() }
    }

    /// Chooses which ready task goes first.
    pub fn set_order(&mut self, order: Order) {
        self.runtime.order = order;
    }

    /// Adds a task.
    pub fn add<T: Send + Sync + 'a>(
        &mut self,
        name: impl Into<Cow<'static, str>>,
        mut work: impl FnMut(&Task<'_, 'a, D>) -> T + Send + 'a,
    ) -> Node<T> {
        self.add_fallible(name.into(), move |task| Some(work(task)))
    }

    /// Adds a task that is given the result of another.
    pub fn then<A: Send + Sync + 'a, T: Send + Sync + 'a>(
        &mut self,
        name: impl Into<Cow<'static, str>>,
        first: &Node<A>,
        mut work: impl FnMut(&A, &Task<'_, 'a, D>) -> T + Send + 'a,
    ) -> Node<T> {
        let input = first.clone();
        let node = self.add_fallible(name.into(), move |task| Some(work(input.read().as_ref()?, task)));
        self.set(&node).after(first);
        node
    }

    /// Adds a task that is given the results of two others.
    pub fn join<A: Send + Sync + 'a, B: Send + Sync + 'a, T: Send + Sync + 'a>(
        &mut self,
        name: impl Into<Cow<'static, str>>,
        first: &Node<A>,
        second: &Node<B>,
        mut work: impl FnMut(&A, &B, &Task<'_, 'a, D>) -> T + Send + 'a,
    ) -> Node<T> {
        let (a, b) = (first.clone(), second.clone());
        let node = self
            .add_fallible(name.into(), move |task| Some(work(a.read().as_ref()?, b.read().as_ref()?, task)));
        self.set(&node).after(first).after(second);
        node
    }

    fn add_fallible<T: Send + Sync + 'a>(
        &mut self,
        name: Cow<'static, str>,
        mut work: impl FnMut(&Task<'_, 'a, D>) -> Option<T> + Send + 'a,
    ) -> Node<T> {
        let cell = Arc::new(Cell { result: RwLock::new(None), is_cancelled: AtomicBool::new(false) });
        let node = Node { task: self.runtime.add(name), graph: self.mark(), cell: Arc::clone(&cell) };
        self.bodies.push(Mutex::new(Box::new(move |task| {
            let is_cancelled = cell.is_cancelled.load(SeqCst) && cell.is_cancelled.swap(false, SeqCst);
            let result = if is_cancelled || task.is_skipped { None } else { work(task) };
            let has_run = result.is_some();
            // A result that nobody can ask for is not worth a lock.
            if Arc::strong_count(&cell) > 1 {
                *cell.result.write().unwrap_or_else(PoisonError::into_inner) = result;
            }
            has_run
        })));
        node
    }

    fn mark(&self) -> usize {
        Arc::as_ptr(&self.runtime.bell) as usize
    }

    /// Changes how and when a task runs.
    ///
    /// # Panics
    /// If it is of another graph.
    pub fn set<T>(&mut self, node: &Node<T>) -> Settings<'_> {
        assert_eq!(node.graph, self.mark(), "the task is of another graph");
        Settings { graph: node.graph, runtime: &mut self.runtime, task: node.task }
    }

    /// Runs every task once, after its predecessors, and returns when all have ended. A graph that was
    /// measured to be cheaper than waking a worker stays on this thread.
    pub fn run(&mut self, pool: &Pool, data: &D) -> Result<(), GraphError> {
        let (bodies, children) = (&self.bodies, &Mutex::new(Vec::<Option<Child<'a, D>>>::new()));
        self.runtime.run(pool, &|run, task, turn| {
            let context = Task { run, task, is_skipped: turn == Turn::Skipped, data, children };
            let Turn::Child(child) = turn else { return lock(&bodies[task as usize])(&context) };
            let child = lock(children)[child].take();
            child.map(|child| child(&context)).is_some()
        })
    }

    /// What each task did in the last run. Tasks that take under 2 µs are timed in one run out of 32.
    pub fn profile(&self) -> Profile {
        self.runtime.profile()
    }
}

impl<D: ?Sized + Sync> Default for Graph<'_, D> {
    fn default() -> Self {
        Self::new()
    }
}

/// The settings of one task. Times count from the start of each run.
pub struct Settings<'g> {
    runtime: &'g mut Runtime,
    graph: usize,
    task: u32,
}

impl Settings<'_> {
    fn spec(&mut self) -> &mut super::runtime::Spec {
        &mut self.runtime.specs[self.task as usize]
    }

    /// It starts after `first` has ended.
    ///
    /// # Panics
    /// If that is of another graph.
    pub fn after<T>(&mut self, first: &Node<T>) -> &mut Self {
        assert_eq!(first.graph, self.graph, "the task is of another graph");
        self.runtime.link(first.task, self.task);
        self
    }

    /// It never runs beside another task of this graph that uses the resource with this name.
    pub fn uses(&mut self, resource: impl Into<Cow<'static, str>>) -> &mut Self {
        let (resource, known) = (resource.into(), &mut self.runtime.resources);
        let number = known.iter().position(|known| *known == resource).unwrap_or(known.len());
        known.extend((number == known.len()).then_some(resource));
        self.spec().resources.push(number);
        self
    }

    /// It starts no earlier than this, and holds no thread meanwhile.
    pub fn not_before(&mut self, time: Duration) -> &mut Self {
        self.spec().delay = Some(time);
        self
    }

    /// It starts only once `event` is set, and holds no thread meanwhile.
    pub fn waits_for(&mut self, event: &Event) -> &mut Self {
        event.rings(&self.runtime.bell);
        self.spec().events.push(event.clone());
        self
    }

    /// Of the tasks that are ready, one of higher priority goes first. The default is 0.
    pub fn priority(&mut self, priority: i32) -> &mut Self {
        self.spec().priority = priority;
        self
    }

    /// It should have ended by then. Within a priority the earliest deadline goes first, and the
    /// [profile](Profile::missed) lists those that were missed.
    pub fn deadline(&mut self, time: Duration) -> &mut Self {
        self.spec().deadline = Some(time);
        self
    }

    /// What it is likely to cost, until that has been measured.
    pub fn cost(&mut self, hint: Duration) -> &mut Self {
        self.spec().cost = Some(crate::base::time::nanos(hint));
        self
    }

    /// It can also run on the GPU, which the scheduler treats as one more processor. [`Task::is_on_gpu`]
    /// tells it which form to run. GPU forms run one at a time on a thread of their own, so they may wait for
    /// the device while the pool goes on. `hint` is the likely cost there; without one, an early run measures it.
    pub fn gpu_form(&mut self, hint: Option<Duration>) -> &mut Self {
        self.runtime.driver.get_or_insert_with(|| (Pool::new(2), Default::default()));
        self.runtime.plan.forget();
        (self.spec().has_gpu_form, self.spec().gpu_cost) = (true, hint.map(crate::base::time::nanos));
        self
    }

    /// What its result costs to move to the GPU or back, for each task on the other side that waits for it.
    pub fn transfer(&mut self, cost: Duration) -> &mut Self {
        self.runtime.plan.forget();
        self.spec().transfer = crate::base::time::nanos(cost);
        self
    }

    /// It runs on the thread that calls [`Graph::run`], such as the main thread.
    pub fn pinned(&mut self) -> &mut Self {
        self.spec().is_pinned = true;
        self
    }
}

impl<D: ?Sized> fmt::Debug for Graph<'_, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Graph of {} tasks", self.bodies.len())
    }
}

impl<T> fmt::Debug for Node<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Node {}", self.task)
    }
}

impl<D: ?Sized> std::fmt::Debug for Task<'_, '_, D> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Task").finish_non_exhaustive()
    }
}

impl std::fmt::Debug for Settings<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Settings").finish_non_exhaustive()
    }
}
