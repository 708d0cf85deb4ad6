//! The worker pool.
//!
//! Invariant: whoever has work does it, and only *invites* workers to help. So work ends even if no
//! worker comes or none could be started, and a lost invitation costs only speed. Idle workers sleep on
//! the channel of invitations, after a short [`watch`] for more work.

use std::cell::Cell;
use std::collections::VecDeque;
use std::fmt;
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender, bounded, select_biased, unbounded};

use super::Profile;
use super::gate::{Gate, Lender};
use crate::base::lock::lock;
use crate::platform::Instant;

/// How long a thread that has run out of work watches for more before it sleeps. Waking a sleeper takes tens
/// of microseconds, which is much for a look-ahead window that lasts a few hundred.
const WATCH: Duration = Duration::from_micros(100);

thread_local! {
    static WORKER: Cell<usize> = const { Cell::new(0) };
    /// Whether this thread holds an item of a `for_each`. A later item may be waiting for that one, so the
    /// thread must not take up other work before it is done.
    static HOLDS_ITEM: Cell<bool> = const { Cell::new(false) };
}

/// Sets [`HOLDS_ITEM`] until it is dropped.
struct Holding {
    held_before: bool,
}

impl Holding {
    fn start() -> Self {
        Self { held_before: HOLDS_ITEM.replace(true) }
    }
}

impl Drop for Holding {
    fn drop(&mut self) {
        HOLDS_ITEM.set(self.held_before);
    }
}

/// Does a short slice of work, and says whether any is left.
type Background = Box<dyn FnMut() -> bool + Send>;

/// Both ends of a channel.
struct Channel<T> {
    sender: Sender<T>,
    receiver: Receiver<T>,
}

impl<T> From<(Sender<T>, Receiver<T>)> for Channel<T> {
    fn from((sender, receiver): (Sender<T>, Receiver<T>)) -> Self {
        Self { sender, receiver }
    }
}

/// Threads that a world and the systems around it share. Clones refer to the same threads, which
/// start when first needed and end with the last clone.
#[derive(Clone)]
pub struct Pool {
    shared: Arc<Shared>,
}

struct Shared {
    threads: usize,
    active: AtomicUsize,
    /// How long idle threads [`watch`]. The first use works it out.
    watch: OnceLock<Duration>,
    /// Workers end when this channel closes, so they hold no sender of it.
    invitations: Channel<Arc<Gate>>,
    background: Arc<Channel<Background>>,
    /// How many workers could be started.
    workers: OnceLock<usize>,
    profiles: Mutex<VecDeque<Profile>>,
    kept_profiles: AtomicUsize,
    /// In nanoseconds: first how long callers have waited, and then how long each worker has worked.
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

    /// A pool in which `threads` threads work at once. The caller's thread counts, so a pool of 1 starts none.
    pub fn new(threads: usize) -> Self {
        let threads = threads.clamp(1, Self::MAX_THREADS);
        let shared = Shared {
            threads,
            invitations: bounded(4 * threads + 64).into(),
            profiles: Mutex::default(),
            kept_profiles: AtomicUsize::new(0),
            background: Arc::new(unbounded().into()),
            workers: OnceLock::new(),
            watch: OnceLock::new(),
            active: AtomicUsize::new(threads),
            times: (0..threads).map(|_| AtomicU64::new(0)).collect(),
        };
        Self { shared: Arc::new(shared) }
    }

    /// How many threads work at once.
    pub fn threads(&self) -> usize {
        self.shared.threads
    }

    /// How many threads each piece of work may use.
    pub fn active(&self) -> usize {
        self.shared.active.load(Relaxed)
    }

    /// Limits each piece of work to this many threads, which leaves cores free for other programs.
    pub fn set_active(&self, threads: usize) {
        self.shared.active.store(threads.clamp(1, self.threads()), Relaxed);
    }

    /// Gives the times since the last call, and starts them again from zero.
    pub fn take_times(&self) -> ThreadTimes {
        let mut times = self.shared.times.iter().map(|nanos| Duration::from_nanos(nanos.swap(0, Relaxed)));
        ThreadTimes { waited: times.next().unwrap_or_default(), workers: times.collect() }
    }

    /// From now on, keeps the profiles of the last `count` graphs that ran on this pool. A world's rounds
    /// count as graphs.
    pub fn keep_profiles(&self, count: usize) {
        self.shared.kept_profiles.store(count, Relaxed);
        let mut profiles = lock(&self.shared.profiles);
        let excess = profiles.len().saturating_sub(count);
        profiles.drain(..excess);
    }

    /// The [kept](Self::keep_profiles) profiles, oldest first.
    pub fn profiles(&self) -> Vec<Profile> {
        lock(&self.shared.profiles).iter().cloned().collect()
    }

    pub(super) fn keeps_profiles(&self) -> bool {
        self.shared.kept_profiles.load(Relaxed) > 0
    }

    pub(super) fn add_profile(&self, profile: Profile) {
        let mut profiles = lock(&self.shared.profiles);
        profiles.push_back(profile);
        if profiles.len() > self.shared.kept_profiles.load(Relaxed) {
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
            let _holding = Holding::start();
            // A function of its own releases the lock before the work starts.
            let next_item = || lock(&items).next();
            while let Some(item) = next_item() {
                work(item);
            }
        };
        let mut lender = Lender::default();
        let gate = lender.gate();
        let mut done = Instant::now();
        lender.lend(&job, || {
            self.invite(&gate, helpers);
            job();
            done = Instant::now();
        });
        self.note_wait(done);
    }

    fn note_wait(&self, since: Instant) {
        if Self::worker() == 0 {
            add_time(&self.shared.times[0], since);
        }
    }

    /// Asks up to `helpers` workers to run the gate's job.
    pub(super) fn invite(&self, gate: &Arc<Gate>, helpers: usize) {
        for _ in 0..helpers.min(self.workers()).min(self.active() - 1) {
            // If the channel is full, every worker has an invitation waiting already.
            let _ = self.shared.invitations.sender.try_send(Arc::clone(gate));
        }
    }

    /// Sleeps until `signal` delivers, `deadline` comes or an invitation arrives. Accepts the invitation.
    pub(super) fn help_until(&self, signal: &Receiver<()>, deadline: Option<Instant>) {
        let since = Instant::now();
        let timeout = deadline.map_or(Duration::from_secs(3600), |deadline| deadline - since);
        let nothing = crossbeam_channel::never();
        let invitations = if HOLDS_ITEM.get() { &nothing } else { &self.shared.invitations.receiver };
        watch(self.watch_time().min(timeout), || !signal.is_empty() || !invitations.is_empty());
        let timeout = timeout.saturating_sub(since.elapsed());
        let gate = select_biased! {
            recv(signal) -> _ => None,
            recv(invitations) -> gate => gate.ok(),
            default(timeout) => None,
        };
        self.note_wait(since);
        if let Some(gate) = gate {
            gate.help();
        }
    }

    /// Has an idle worker call `slice` again and again, until `slice` says that nothing is left.
    pub(crate) fn in_background(&self, slice: impl FnMut() -> bool + Send + 'static) {
        if self.workers() > 0 {
            let _ = self.shared.background.sender.send(Box::new(slice));
        }
    }

    /// With more threads than cores, a thread that watches would take a core from one that works.
    fn watch_time(&self) -> Duration {
        *self.shared.watch.get_or_init(|| if self.threads() <= cores() { WATCH } else { Duration::ZERO })
    }

    /// How many workers there are. The first call starts them.
    pub(super) fn workers(&self) -> usize {
        let start_all = || (1..self.threads()).take_while(|&number| self.start_worker(number)).count();
        *self.shared.workers.get_or_init(start_all)
    }

    /// Says whether the system could start the thread.
    fn start_worker(&self, number: usize) -> bool {
        let invitations = self.shared.invitations.receiver.clone();
        let background = Arc::clone(&self.shared.background);
        let times = Arc::clone(&self.shared.times);
        let watch_time = self.watch_time();
        let thread = std::thread::Builder::new().name(format!("desk-worker-{number}"));
        let started = thread.spawn(move || {
            WORKER.set(number);
            work(&invitations, &background, &times[number], watch_time);
        });
        started.is_ok()
    }
}

fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, NonZeroUsize::get)
}

/// Spins until `has_work` says so, or for `longest`.
fn watch(longest: Duration, has_work: impl Fn() -> bool) {
    let since = Instant::now();
    while !has_work() && since.elapsed() < longest {
        std::hint::spin_loop();
    }
}

/// A worker's life. Invitations always go before background work.
fn work(
    invitations: &Receiver<Arc<Gate>>,
    background: &Channel<Background>,
    busy: &AtomicU64,
    watch_time: Duration,
) {
    loop {
        select_biased! {
            recv(invitations) -> gate => {
                let Ok(gate) = gate else { return };
                let since = Instant::now();
                gate.help();
                add_time(busy, since);
                watch(watch_time, || !invitations.is_empty() || !background.receiver.is_empty());
            },
            recv(background.receiver) -> slice => {
                if let Ok(mut slice) = slice && slice() {
                    let _ = background.sender.send(slice);
                }
            },
        }
    }
}

/// One thread for each core.
impl Default for Pool {
    fn default() -> Self {
        Self::new(cores())
    }
}

impl fmt::Debug for Pool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pool").field("threads", &self.shared.threads).finish()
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
        pool.shared.workers.set(0).unwrap();
        assert_eq!(squares(&pool), squares(&Pool::new(1)));
    }

    #[test]
    fn a_frames_work_goes_before_background_work_that_never_ends() {
        let pool = Pool::new(2);
        for _ in 0..50 {
            pool.in_background(|| true);
        }
        let both = Barrier::new(2);
        let mut workers = [9; 2];
        pool.for_each(&mut workers, |worker| {
            both.wait();
            *worker = Pool::worker();
        });
        assert_eq!(workers[0] + workers[1], 1);
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn idle_workers_sleep() {
        let pool = Pool::new(2);
        let both = Barrier::new(2);
        let status_file = OnceLock::new();
        pool.for_each(0..2, |_| {
            both.wait();
            if Pool::worker() > 0 {
                status_file.set(std::fs::canonicalize("/proc/thread-self/stat").unwrap()).unwrap();
            }
        });
        for _ in 0..5000 {
            std::thread::sleep(Duration::from_millis(1));
            // A thread that spins is never in state S.
            if std::fs::read_to_string(status_file.get().unwrap()).unwrap().contains(") S ") {
                return;
            }
        }
        panic!("the worker never slept");
    }

    #[test]
    fn a_helpers_panic_reaches_the_caller_and_the_pool_still_works() {
        let pool = Pool::new(2);
        let caller = std::thread::current().id();
        let both = Barrier::new(2);
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            pool.for_each(0..2, |_| {
                both.wait();
                assert_eq!(std::thread::current().id(), caller, "on purpose");
            });
        }));
        assert!(outcome.unwrap_err().downcast::<String>().unwrap().contains("on purpose"));
        pool.for_each(0..2, |_| {
            both.wait();
        });
        assert_eq!(squares(&pool)[499], 499 * 499);
    }
}
