//! Work that takes longer than a frame.
//!
//! A [`Job`] can stop after any unit of its work. It lives in the world and does a slice in each sample,
//! so it is saved and replayed like anything else. A slice is a count of units and never a reading of the
//! clock; the governor sizes it through [`Dial::slice`](crate::Dial::slice).
//!
//! A [`Chore`] cannot be stopped. It runs outside the world, and is asked to do less when it overruns.

use std::collections::VecDeque;
use std::fmt;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use desk_core::governor::Knob;
use desk_core::{Context, Door, Id, Kind, Message, Object, Rate, Time, World};
use serde::{Deserialize, Serialize};

use crate::base::{Clock, Error, Result};

/// Work that goes on where it stopped. Send one to the [`Jobs`] of its type; its output is the reply.
pub trait Job: Message {
    /// The name of the kind that runs it.
    const NAME: &'static str;

    /// What it comes to.
    type Output: Message;

    /// Does up to `units` more of its work, and gives the output once there is one.
    fn work(&mut self, units: u64, cx: &Context<Jobs<Self>>) -> Option<Self::Output>;
}

/// Runs every job of one type, 60 times a second while there are any. They share each slice evenly, and
/// each gets at least one unit, so all make progress.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Jobs<J> {
    slice: u64,
    /// With who sent them.
    running: VecDeque<(Id, J)>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(bound = "")]
pub(crate) struct SetSlice<J>(pub u64, #[serde(skip)] pub std::marker::PhantomData<fn(J)>);

impl<J: Job> Jobs<J> {
    /// Does `slice` units of work in each sample.
    pub fn new(slice: u64) -> Self {
        Self { slice, running: VecDeque::new() }
    }

    /// The present slice.
    pub fn slice(&self) -> u64 {
        self.slice
    }

    /// The jobs that have not ended, with their senders.
    pub fn running(&self) -> impl ExactSizeIterator<Item = (Id, &J)> {
        self.running.iter().map(|(sender, job)| (*sender, job))
    }

    fn sample(&mut self, _: Duration, cx: &mut Context<Self>) {
        let share = (self.slice / self.running.len().max(1) as u64).max(1);
        self.running
            .retain_mut(|(sender, job)| job.work(share, cx).map(|output| cx.send(*sender, output)).is_none());
        if self.running.is_empty() {
            cx.stop_sampling();
        }
    }
}

impl<J: Job> Object for Jobs<J> {
    fn define(kind: &mut Kind<Self>) {
        kind.named(J::NAME)
            .on_sample(Self::sample)
            .on("slice", |jobs, SetSlice::<J>(slice, _), _| jobs.slice = slice);
        kind.on("job", |jobs, job: J, cx| {
            jobs.running.push_back((cx.sender(), job));
            cx.sample_at(Rate::hz(60));
        });
    }
}

/// The source of chores' results.
const SOURCE: u16 = u16::MAX - 2;

type Deliver = Box<dyn FnOnce(&Door, Time) + Send>;
type Task = Box<dyn FnOnce() -> Deliver + Send>;
type Prepare = Box<dyn FnMut(&World, f64) -> Task + Send>;

/// Work that cannot be interrupted, and is done over and over on a thread of its own. Each result goes
/// through the door to every object that handles it, so a replay does not do the work again.
///
/// A run that is still going after a frame's budget has overrun. Its knob is halved at once, and frames go on
/// with the last result. The knob rises again while runs take less than half the budget.
#[must_use]
pub struct Chore {
    knob: Knob,
    prepare: Prepare,
    is_awaited: bool,
    run: Option<Run>,
    overruns: u64,
}

struct Run {
    thread: JoinHandle<(Deliver, Duration)>,
    began: Duration,
    size: f64,
    is_late: bool,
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

    /// Has each frame wait for the last run, for a game that cannot go on with an old result.
    pub fn awaited(mut self) -> Self {
        self.is_awaited = true;
        self
    }

    /// How much its next run is asked to do.
    pub fn knob(&self) -> &Knob {
        &self.knob
    }

    /// How many runs have overrun.
    pub fn overruns(&self) -> u64 {
        self.overruns
    }

    fn shrink_to(&mut self, size: f64) {
        let level = self.knob.values().partition_point(|&value| value <= size).saturating_sub(1);
        self.knob.set_level(level.min(self.knob.level()));
    }

    /// Once a frame, before the world is advanced.
    pub(crate) fn tend(&mut self, world: &World, clock: &Clock, budget: Duration, adapts: bool) -> Result {
        let name = self.knob.name();
        if let Some(mut run) = self.run.take() {
            let modelled = clock.modelled(name, run.size);
            let is_done =
                modelled.map_or_else(|| run.thread.is_finished(), |cost| run.began + cost <= clock.now());
            if !is_done && clock.now() >= run.began + budget && !std::mem::replace(&mut run.is_late, true) {
                self.overruns += 1;
                self.shrink_to(if adapts { run.size / 2.0 } else { run.size });
            }
            if !is_done && !self.is_awaited {
                self.run = Some(run);
                return Ok(());
            }
            let (deliver, measured) =
                run.thread.join().map_err(|_| Error::other(format!("the chore `{name}` panicked")))?;
            clock.sleep_until(run.began + modelled.unwrap_or_default());
            deliver(&world.door().source(SOURCE), world.now());
            match adapts.then(|| modelled.unwrap_or(measured).div_duration_f64(budget)) {
                Some(load) if load > 1.0 => self.shrink_to(0.8 * run.size / load),
                Some(load) if load < 0.5 && !run.is_late => self.knob.set_level(self.knob.level() + 1),
                _ => {}
            }
        }
        let (size, began) = (self.knob.value(), clock.now());
        let (task, started) = ((self.prepare)(world, size), Instant::now());
        let thread = std::thread::Builder::new()
            .name(format!("desk-{name}"))
            .spawn(move || (task(), started.elapsed()));
        let thread = thread.map_err(|error| {
            Error::other(format!("the thread of the chore `{name}` cannot start: {error}"))
        })?;
        self.run = Some(Run { thread, began, size, is_late: false });
        Ok(())
    }
}

impl fmt::Debug for Chore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Chore {} at {}", self.knob.name(), self.knob.value())
    }
}
