//! A game's own tasks, with typed results.

use std::borrow::Cow;
use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex, PoisonError, RwLock, RwLockReadGuard};

use super::run::{Run, Turn};
use super::{GraphError, Order, Pool, Profile, Runtime, Settings};
use crate::base::lock::lock;

/// A task's work. It says whether the task ran.
type Body<'a, D> = Box<dyn FnMut(&Task<'_, 'a, D>) -> bool + Send + 'a>;
/// The work of a task that was added during a run.
type Child<'a, D> = Box<dyn FnOnce(&Task<'_, 'a, D>) + Send + 'a>;

/// Tasks and the edges between them. Build a graph once and run it every frame. Running it again
/// allocates nothing.
///
/// Tasks may borrow whatever outlives the graph, and each run lends them a `D` of its own.
pub struct Graph<'a, D: ?Sized = ()> {
    runtime: Runtime,
    bodies: Vec<Mutex<Body<'a, D>>>,
}

/// A task of a [`Graph`], and the place of its result.
pub struct Node<T> {
    task: u32,
    /// The [`identity`] of the graph that the task belongs to.
    graph: usize,
    cell: Arc<Cell<T>>,
}

/// A number that no two graphs share while they exist.
fn identity(runtime: &Runtime) -> usize {
    Arc::as_ptr(&runtime.bell) as usize
}

/// What a task shares with its nodes.
struct Cell<T> {
    result: RwLock<Option<T>>,
    is_cancelled: AtomicBool,
}

/// Keeps an earlier run's result from passing for that of a task that has panicked.
struct ClearAfterPanic<'a, T>(&'a Cell<T>);

impl<T> Drop for ClearAfterPanic<'_, T> {
    #[inline]
    fn drop(&mut self) {
        if std::thread::panicking() {
            *self.0.result.write().unwrap_or_else(PoisonError::into_inner) = None;
        }
    }
}

impl<T> Node<T> {
    /// Takes the result of the last run, if the task ran.
    pub fn take(&self) -> Option<T> {
        self.cell.result.write().unwrap_or_else(PoisonError::into_inner).take()
    }

    /// Skips the task the next time that its turn comes, and with it every task that depends on it. Any
    /// thread may call this, even during a run.
    pub fn cancel(&self) {
        self.cell.is_cancelled.store(true, SeqCst);
    }

    /// The task's number, after checking that it belongs to this runtime's graph.
    pub(super) fn number_in(&self, runtime: &Runtime) -> u32 {
        assert_eq!(self.graph, identity(runtime), "the task is of another graph");
        self.task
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
    /// The value that was given to [`Graph::run`].
    pub fn data(&self) -> &'r D {
        self.data
    }

    /// Whether the task should run its [GPU form](Settings::gpu_form) this time.
    pub fn is_on_gpu(&self) -> bool {
        self.run.is_on_gpu(self.task)
    }

    /// The pool, for a [map](Pool::map) or a graph within this task.
    pub fn pool(&self) -> &'r Pool {
        self.run.pool()
    }

    /// Adds a task to this run. Every task that waits for this one waits for the new one too.
    pub fn spawn(&self, work: impl FnOnce(&Task<'_, 'a, D>) + Send + 'a) {
        let mut children = lock(self.children);
        children.push(Some(Box::new(work)));
        self.run.add_child(self.task, children.len() - 1);
    }

    /// Adds a whole graph in the same way. If that graph fails, so does this task.
    pub fn spawn_graph(&self, mut graph: Graph<'a, D>)
    where
        D: 'a,
    {
        self.spawn(move |task| {
            if let Err(error) = graph.run(task.pool(), task.data()) {
                // Where a panic aborts, resuming one would say nothing.
                if cfg!(panic = "abort") {
                    panic!("{error}");
                }
                std::panic::resume_unwind(Box::new(error.to_string()));
            }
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
        let first_input = first.clone();
        let second_input = second.clone();
        let node = self.add_fallible(name.into(), move |task| {
            Some(work(first_input.read().as_ref()?, second_input.read().as_ref()?, task))
        });
        self.set(&node).after(first).after(second);
        node
    }

    /// Adds a task whose work gives `None` if an input is missing.
    fn add_fallible<T: Send + Sync + 'a>(
        &mut self,
        name: Cow<'static, str>,
        mut work: impl FnMut(&Task<'_, 'a, D>) -> Option<T> + Send + 'a,
    ) -> Node<T> {
        let cell = Arc::new(Cell { result: RwLock::new(None), is_cancelled: AtomicBool::new(false) });
        let task = self.runtime.add(name);
        let node = Node { task, graph: identity(&self.runtime), cell: Arc::clone(&cell) };
        self.bodies.push(Mutex::new(Box::new(move |task| {
            // The load spares nearly every run the dearer swap.
            let is_cancelled = cell.is_cancelled.load(SeqCst) && cell.is_cancelled.swap(false, SeqCst);
            let _guard = ClearAfterPanic(&cell);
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

    /// Changes how and when a task runs.
    ///
    /// # Panics
    /// If the task belongs to another graph.
    pub fn set<T>(&mut self, node: &Node<T>) -> Settings<'_> {
        Settings::new(&mut self.runtime, node)
    }

    /// Runs every task once, after its predecessors, and returns when all have ended. A graph that was
    /// measured to be cheaper than waking a worker stays on this thread.
    pub fn run(&mut self, pool: &Pool, data: &D) -> Result<(), GraphError> {
        let bodies = &self.bodies;
        let children = &Mutex::new(Vec::<Option<Child<'a, D>>>::new());
        self.runtime.run(pool, &|run, task, turn| {
            let context = Task { run, task, is_skipped: turn == Turn::Skipped, data, children };
            match turn {
                Turn::Own | Turn::Skipped => lock(&bodies[task as usize])(&context),
                Turn::Child(number) => {
                    let child = lock(children)[number].take().expect("each child has one turn");
                    child(&context);
                    true
                }
            }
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

impl<D: ?Sized> fmt::Debug for Task<'_, '_, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Task").finish_non_exhaustive()
    }
}
