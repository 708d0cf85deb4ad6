//! The worker pool.
//!
//! Invariant: whoever has work does it, and only *invites* workers to help. So work ends even if no
//! worker comes, or none could be started, and no wake-up can be lost in a way that matters. Idle
//! workers sleep in the channel.

use std::cell::Cell;
use std::collections::VecDeque;
use std::fmt;
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender, bounded, select_biased, unbounded};

use super::Profile;
use super::gate::{Gate, Lender};
use crate::base::lock::lock;

thread_local! {
    static WORKER: Cell<usize> = const { Cell::new(0) };
    /// Whether this thread holds an item of a `for_each`. A later item may be waiting for that one, so the
    /// thread must not take up other work before it is done.
    static HOLDS_ITEM: Cell<bool> = const { Cell::new(false) };
}

struct Holding(bool);

impl Drop for Holding {
    fn drop(&mut self) {
        HOLDS_ITEM.set(self.0);
    }
}

/// Does a short slice of work, and says whether any is left.
type Background = Box<dyn FnMut() -> bool + Send>;

/// Threads that a world and the systems around it share. Clones refer to the same threads, which
/// start when first needed and end with the last clone.
#[derive(Clone)]
pub struct Pool(Arc<Shared>);

struct Shared {
    threads: usize,
    invitations: (Sender<Arc<Gate>>, Receiver<Arc<Gate>>),
    background: (Sender<Background>, Receiver<Background>),
    workers: OnceLock<usize>,
    active: AtomicUsize,
    profiles: Mutex<VecDeque<Profile>>,
    kept_profiles: AtomicUsize,
    /// Nanoseconds: what callers have waited, and then what each worker has worked.
    times: Arc<[AtomicU64]>,
}

/// What a [`Pool`]'s threads have done with their time.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ThreadTimes {
    /// How long callers waited for workers.
    pub waited: Duration,
    /// How long each worker worked for callers.
    pub workers: Vec<Duration>,
}

fn add_time(total: &AtomicU64, since: Instant) {
    total.fetch_add(since.elapsed().as_nanos() as u64, Relaxed);
}

impl Pool {
    /// The most threads that a pool will use.
    pub const MAX_THREADS: usize = 1024;

    /// A pool in which `threads` threads work at once, the caller's among them: with 1, none is started.
    pub fn new(threads: usize) -> Self {
        let threads = threads.clamp(1, Self::MAX_THREADS);
        Self(Arc::new(Shared {
            threads,
            invitations: bounded(4 * threads + 64),
            profiles: Mutex::default(),
            kept_profiles: AtomicUsize::new(0),
            background: unbounded(),
            workers: OnceLock::new(),
            active: AtomicUsize::new(threads),
            times: (0..threads).map(|_| AtomicU64::new(0)).collect(),
        }))
    }

    /// How many threads work at once.
    pub fn threads(&self) -> usize {
        self.0.threads
    }

    /// How many of them each piece of work may use.
    pub fn active(&self) -> usize {
        self.0.active.load(Relaxed)
    }

    /// Has each piece of work use no more than this many threads, which leaves cores free for others.
    pub fn set_active(&self, threads: usize) {
        self.0.active.store(threads.clamp(1, self.threads()), Relaxed);
    }

    /// Hands over the times since the last call.
    pub fn take_times(&self) -> ThreadTimes {
        let mut times = self.0.times.iter().map(|nanos| Duration::from_nanos(nanos.swap(0, Relaxed)));
        ThreadTimes { waited: times.next().unwrap_or_default(), workers: times.collect() }
    }

    /// From now on keeps the profiles of this many of the last graphs that ran on it, a world's rounds
    /// among them.
    pub fn keep_profiles(&self, count: usize) {
        self.0.kept_profiles.store(count, Relaxed);
        lock(&self.0.profiles).truncate(count);
    }

    /// Those profiles, oldest first.
    pub fn profiles(&self) -> Vec<Profile> {
        lock(&self.0.profiles).iter().cloned().collect()
    }

    pub(super) fn keeps_profiles(&self) -> bool {
        self.0.kept_profiles.load(Relaxed) > 0
    }

    pub(super) fn add_profile(&self, profile: Profile) {
        let mut profiles = lock(&self.0.profiles);
        profiles.push_back(profile);
        if profiles.len() > self.0.kept_profiles.load(Relaxed) {
            profiles.pop_front();
        }
    }

    /// The number of the worker that is calling, or zero on any other thread.
    pub fn worker() -> usize {
        WORKER.get()
    }

    /// Calls `work` on each item, on as many threads as are free, and returns when all are done. Items
    /// are started in order. A panic in `work` is passed on to the caller.
    pub fn for_each<I>(&self, items: I, work: impl Fn(I::Item) + Sync)
    where
        I: IntoIterator<IntoIter: ExactSizeIterator + Send>,
    {
        let items = items.into_iter();
        let helpers = items.len().min(self.active()).saturating_sub(1);
        if helpers == 0 {
            return items.for_each(work);
        }
        let items = Mutex::new(items);
        let job = || {
            let _holding = Holding(HOLDS_ITEM.replace(true));
            std::iter::from_fn(|| lock(&items).next()).for_each(&work);
        };
        let (mut lender, mut done) = (Lender::default(), Instant::now());
        let gate = lender.gate();
        lender.lend(&job, || {
            self.invite(&gate, helpers);
            job();
            done = Instant::now();
        });
        self.note_wait(done);
    }

    fn note_wait(&self, since: Instant) {
        if Self::worker() == 0 {
            add_time(&self.0.times[0], since);
        }
    }

    pub(super) fn invite(&self, gate: &Arc<Gate>, helpers: usize) {
        for _ in 0..helpers.min(self.workers()).min(self.active() - 1) {
            let _ = self.0.invitations.0.try_send(Arc::clone(gate));
        }
    }

    /// Sleeps until `signal` delivers or `deadline` comes, or else accepts one invitation.
    pub(super) fn help_until(&self, signal: &Receiver<()>, deadline: Option<Instant>) {
        let (since, nothing) = (Instant::now(), crossbeam_channel::never());
        let invitations = if HOLDS_ITEM.get() { &nothing } else { &self.0.invitations.1 };
        let gate = select_biased! {
            recv(signal) -> _ => None,
            recv(invitations) -> gate => gate.ok(),
            default(deadline.map_or(Duration::from_secs(3600), |deadline| deadline - since)) => None,
        };
        self.note_wait(since);
        gate.iter().for_each(|gate| gate.help());
    }

    /// Has a worker call `slice` while it says that more is left, whenever nothing else wants one.
    pub(crate) fn in_background(&self, slice: impl FnMut() -> bool + Send + 'static) {
        if self.workers() > 0 {
            let _ = self.0.background.0.send(Box::new(slice));
        }
    }

    pub(super) fn workers(&self) -> usize {
        *self.0.workers.get_or_init(|| {
            let start = |number: &usize| {
                let (invitations, background) = (self.0.invitations.1.clone(), self.0.background.clone());
                let thread = std::thread::Builder::new().name(format!("desk-worker-{number}"));
                let (number, times) = (*number, Arc::clone(&self.0.times));
                thread
                    .spawn(move || {
                        WORKER.set(number);
                        work(&invitations, &background, &times[number]);
                    })
                    .is_ok()
            };
            (1..self.0.threads).take_while(start).count()
        })
    }
}

fn work(
    invitations: &Receiver<Arc<Gate>>,
    (later, background): &(Sender<Background>, Receiver<Background>),
    busy: &AtomicU64,
) {
    loop {
        select_biased! {
            recv(invitations) -> gate => match gate {
                Ok(gate) => {
                    let since = Instant::now();
                    gate.help();
                    add_time(busy, since);
                }
                Err(_) => return,
            },
            recv(background) -> slice => if let Ok(mut slice) = slice && slice() {
                let _ = later.send(slice);
            },
        }
    }
}

/// One thread for each core.
impl Default for Pool {
    fn default() -> Self {
        Self::new(std::thread::available_parallelism().map_or(1, NonZeroUsize::get))
    }
}

impl fmt::Debug for Pool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pool").field("threads", &self.0.threads).finish()
    }
}

#[cfg(test)]
mod tests {
    use std::panic::{AssertUnwindSafe, catch_unwind};
    use std::sync::Barrier;

    use super::*;

    fn squares(pool: &Pool) -> Vec<usize> {
        let mut values: Vec<_> = (0..500).collect();
        pool.for_each(&mut values, |value| *value *= *value);
        values
    }

    #[test]
    fn work_ends_on_the_calling_thread_when_no_worker_could_be_started() {
        let pool = Pool::new(8);
        pool.0.workers.set(0).unwrap();
        assert_eq!(squares(&pool), squares(&Pool::new(1)));
    }

    #[test]
    fn a_frames_work_goes_before_background_work_that_never_ends() {
        let (pool, both) = (Pool::new(2), Barrier::new(2));
        (0..50).for_each(|_| pool.in_background(|| true));
        let mut workers = [9; 2];
        pool.for_each(&mut workers, |worker| *worker = (both.wait(), Pool::worker()).1);
        assert_eq!(workers[0] + workers[1], 1);
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn idle_workers_sleep() {
        let (pool, both, path) = (Pool::new(2), Barrier::new(2), OnceLock::new());
        pool.for_each(0..2, |_| {
            both.wait();
            (Pool::worker() > 0).then(|| path.set(std::fs::canonicalize("/proc/thread-self/stat").unwrap()));
        });
        // A thread that spins is never in this state.
        let is_asleep = |_| std::fs::read_to_string(path.get().unwrap()).unwrap().contains(") S ");
        assert!((0..5000).inspect(|_| std::thread::sleep(Duration::from_millis(1))).any(is_asleep));
    }

    #[test]
    fn a_helpers_panic_reaches_the_caller_and_the_pool_still_works() {
        let (pool, caller, both) = (Pool::new(2), std::thread::current().id(), Barrier::new(2));
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            pool.for_each(0..2, |_| {
                both.wait();
                assert_eq!(std::thread::current().id(), caller, "on purpose");
            });
        }));
        assert!(outcome.unwrap_err().downcast::<String>().unwrap().contains("on purpose"));
        pool.for_each(0..2, |_| _ = both.wait());
        assert_eq!(squares(&pool)[499], 499 * 499);
    }
}
