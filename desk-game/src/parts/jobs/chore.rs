//! Work that cannot be interrupted, and is done on a thread beside the world.

use std::fmt;
use std::thread::JoinHandle;
use std::time::Duration;

use desk_core::governor::Knob;
use desk_core::platform::{CAN_WAIT, Instant};
use desk_core::{Door, Message, Time, World};

use crate::base::{Clock, Error, Result};

/// The source of the inputs that carry chores' results.
const SOURCE: u16 = u16::MAX - 2;

/// Sends a run's result through the door.
type Deliver = Box<dyn FnOnce(&Door, Time) + Send>;
type Task = Box<dyn FnOnce() -> Deliver + Send>;
type Prepare = Box<dyn FnMut(&World, f64) -> Task + Send>;

/// Work that cannot be interrupted, and is done over and over on a thread of its own. Each result goes
/// through the door to every object that handles it, so a replay does not do the work again.
///
/// A run that is still going after a frame's budget has overrun. The chore's knob is then halved at once, and
/// frames go on with the last result. The knob rises again while runs take less than half the budget.
///
/// A browser has no threads, so there each run is done at once, as a part of its frame.
#[must_use]
pub struct Chore {
    knob: Knob,
    prepare: Prepare,
    is_awaited: bool,
    run: Option<Run>,
    overruns: u64,
}

struct Run {
    work: Work,
    began: Duration,
    /// The knob's value for this run.
    size: f64,
    /// How long a fake clock says that the run takes.
    modelled: Option<Duration>,
    has_overrun: bool,
}

/// Gives the result, and how long the work took.
enum Work {
    OnThread(JoinHandle<(Deliver, Duration)>),
    Done((Deliver, Duration)),
}

impl Work {
    fn start(name: &str, task: Task) -> Result<Self> {
        let started = Instant::now();
        let run = move || (task(), started.elapsed());
        if !CAN_WAIT {
            return Ok(Self::Done(run()));
        }
        match std::thread::Builder::new().name(format!("desk-{name}")).spawn(run) {
            Ok(thread) => Ok(Self::OnThread(thread)),
            Err(error) => {
                Err(Error::other(format!("the thread of the chore `{name}` cannot start: {error}")))
            }
        }
    }

    fn is_finished(&self) -> bool {
        match self {
            Self::OnThread(thread) => thread.is_finished(),
            Self::Done(_) => true,
        }
    }

    fn join(self) -> std::thread::Result<(Deliver, Duration)> {
        match self {
            Self::OnThread(thread) => thread.join(),
            Self::Done(outcome) => Ok(outcome),
        }
    }
}

impl Run {
    fn is_done(&self, clock: &Clock) -> bool {
        match self.modelled {
            Some(cost) => self.began + cost <= clock.now(),
            None => self.work.is_finished(),
        }
    }
}

impl Chore {
    /// `prepare` is given the world and the knob's value. It copies what it needs, and returns the work.
    pub fn new<M: Message, W>(knob: Knob, mut prepare: impl FnMut(&World, f64) -> W + Send + 'static) -> Self
    where
        W: FnOnce() -> M + Send + 'static,
    {
        let prepare = move |world: &World, size| -> Task {
            let work = prepare(world, size);
            Box::new(move || {
                let result = work();
                Box::new(move |door: &Door, time| door.broadcast(time, result))
            })
        };
        Self { knob, prepare: Box::new(prepare), is_awaited: false, run: None, overruns: 0 }
    }

    /// Makes each frame wait for the last run, for a game that cannot go on with an old result.
    pub fn awaited(mut self) -> Self {
        self.is_awaited = true;
        self
    }

    /// The knob, which says how much the next run is asked to do.
    pub fn knob(&self) -> &Knob {
        &self.knob
    }

    /// How many runs have overrun.
    pub fn overruns(&self) -> u64 {
        self.overruns
    }

    /// Collects the last run's result and starts the next run. Call it once a frame, before the world advances.
    pub(crate) fn tend(&mut self, world: &World, clock: &Clock, budget: Duration, adapts: bool) -> Result {
        if let Some(mut run) = self.run.take() {
            let is_done = run.is_done(clock);
            if !is_done && !run.has_overrun && clock.now() >= run.began + budget {
                run.has_overrun = true;
                self.overruns += 1;
                self.shrink_to(if adapts { run.size / 2.0 } else { run.size });
            }
            if !is_done && !self.is_awaited {
                self.run = Some(run);
                return Ok(());
            }
            self.collect(run, world, clock, adapts.then_some(budget))?;
        }
        self.start(world, clock)
    }

    /// Waits for a run, delivers its result, and fits the knob to `budget` if there is one.
    fn collect(&mut self, run: Run, world: &World, clock: &Clock, budget: Option<Duration>) -> Result {
        let Ok((deliver, measured)) = run.work.join() else {
            return Err(Error::other(format!("the chore `{}` panicked", self.knob.name())));
        };
        clock.sleep_until(run.began + run.modelled.unwrap_or_default());
        deliver(&world.door().source(SOURCE), world.now());

        if let Some(budget) = budget {
            let load = run.modelled.unwrap_or(measured).div_duration_f64(budget);
            if load > 1.0 {
                self.shrink_to(0.8 * run.size / load);
            } else if load < 0.5 && !run.has_overrun {
                self.knob.set_level(self.knob.level() + 1);
            }
        }
        Ok(())
    }

    fn start(&mut self, world: &World, clock: &Clock) -> Result {
        let name = self.knob.name();
        let size = self.knob.value();
        let began = clock.now();
        let work = Work::start(name, (self.prepare)(world, size))?;
        let modelled = clock.modelled(name, size);
        self.run = Some(Run { work, began, size, modelled, has_overrun: false });
        Ok(())
    }

    /// Lowers the knob to its largest value that is at most `size`. It never raises the knob.
    fn shrink_to(&mut self, size: f64) {
        let level = self.knob.values().partition_point(|&value| value <= size).saturating_sub(1);
        self.knob.set_level(level.min(self.knob.level()));
    }
}

impl fmt::Debug for Chore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Chore {} at {}", self.knob.name(), self.knob.value())
    }
}
