//! The determinism check: reruns that must agree call by call.
//!
//! The reruns go through the history side by side, a stretch of time at once. Hashing a large object such as
//! a space after each of its calls would take time by the square of its size. So a first pass compares large
//! objects only between stretches, and a second pass hashes them in the stretch that was found to differ.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use super::Replay;
use super::state::State;
use crate::base::error::Culprit;
use crate::base::{Digest, Error, Fault, Step, Time};
use crate::format::{Entry, Moment};
use crate::tasks::pool::Pool;
use crate::world::World;

/// A stretch has about this many calls, or one for each object, which bounds the memory.
const CALLS_PER_STRETCH: usize = 20_000;
/// The first pass hashes objects of up to this size after each call.
const SMALL_BYTES: usize = 1024;
const RELOADS: u32 = 8;

/// A way to run the history again.
#[derive(Clone, Copy, PartialEq)]
enum Manner {
    Plain,
    Threaded,
    Reloaded,
}

impl Manner {
    fn describe(self) -> &'static str {
        match self {
            Self::Plain => "on one thread",
            Self::Threaded => "on three threads and cut into other calls",
            Self::Reloaded => "with saves and loads on the way",
        }
    }

    fn differs(self, time: Time, culprit: Option<Culprit>) -> Error {
        Error::new(Fault::NotDeterministic { rerun: self.describe() }, time, culprit)
    }
}

struct Rerun {
    manner: Manner,
    world: World,
    replay: Replay,
    /// The calls of the last stretch, and how it ended.
    steps: Vec<Step>,
    outcome: Result<(), Error>,
}

impl Rerun {
    fn new(manner: Manner, original: &World, start: &State, entries: &Arc<[Entry]>) -> Self {
        let threads = if manner == Manner::Threaded { 3 } else { 1 };
        let mut world = original.blank_on(Pool::new(threads), 0);
        world.put_back(start);
        Self {
            manner,
            world,
            replay: Replay::of_own(Arc::clone(entries)),
            steps: Vec::new(),
            outcome: Ok(()),
        }
    }

    /// Runs a stretch, and hashes objects of up to `hashed_bytes` after each call.
    fn run_to(&mut self, until: Moment, hashed_bytes: usize) {
        let world = &mut self.world;
        world.keep_steps(true);
        world.round_state.hashes_calls = Some(hashed_bytes);
        let cut = Moment::after(world.now() + (until.time - world.now()) / 7).min(until);
        let first_call = if self.manner == Manner::Threaded { cut } else { until };
        self.outcome =
            world.play_to(&mut self.replay, first_call).and_then(|()| world.play_to(&mut self.replay, until));
        world.output.effects.clear();
        self.steps = world.take_steps();
    }

    fn reload(&mut self) -> Result<(), Error> {
        let save = self.world.save()?;
        self.world = self.world.recipe().load_state(&save)?;
        Ok(())
    }

    /// Fails at the first call of the last stretch that is not the same as in `plain`.
    fn compare_steps(&self, plain: &Self) -> Result<(), Error> {
        let calls = self.steps.len().max(plain.steps.len());
        let Some(at) = (0..calls).find(|&at| self.steps.get(at) != plain.steps.get(at)) else {
            return Ok(());
        };
        let candidates = plain.steps.get(at).into_iter().chain(self.steps.get(at));
        let first = candidates.min_by_key(|step| (step.time, step.microstep, step.object));
        let step = first.expect("one of the two has a call there");
        let culprit = Culprit { id: step.object, kind: step.kind, handling: step.name() };
        Err(self.manner.differs(step.time, Some(culprit)))
    }

    fn compare_digest(&self, expected: Digest) -> Result<(), Error> {
        if self.world.digest() == expected {
            Ok(())
        } else {
            Err(self.manner.differs(self.world.now(), None))
        }
    }
}

/// What a pass found, and in which stretch.
struct Difference {
    error: Error,
    stretch: Range<Time>,
}

impl World {
    /// Runs all of the [history](Self::keep_history) again: plainly, on other threads in other calls, and
    /// with saves and loads on the way. The error names the first call after which an object, or what it
    /// sent, was not the same in each.
    pub fn check_determinism(&self) -> Result<(), Error> {
        let timeline = self.history.timeline.as_ref();
        let Some((timeline, first)) = timeline.zip(timeline.and_then(|timeline| timeline.marks.first()))
        else {
            return Err(Error::new(Fault::OutOfHistory { requested: Time::ZERO }, self.now(), None));
        };
        let entries = timeline.entries(first.position, timeline.position());
        let reruns = || {
            let start = first.snapshot.state();
            [Manner::Plain, Manner::Threaded, Manner::Reloaded]
                .map(|manner| Rerun::new(manner, self, &start, &entries))
        };
        let Err(rough) = self.compare_reruns(reruns(), None) else { return Ok(()) };
        let exact = self.compare_reruns(reruns(), Some(&rough.stretch)).err();
        Err(exact.unwrap_or(rough).error)
    }

    /// One pass. If there is a `suspect` stretch, it hashes all objects there, and ends after it.
    fn compare_reruns(
        &self,
        mut reruns: [Rerun; 3],
        suspect: Option<&Range<Time>>,
    ) -> Result<(), Difference> {
        let start = reruns[0].world.now();
        let end = self.moment();
        let length = end.time - start;
        let mut span = length / 256;
        let mut reloads = 0;
        loop {
            let now = reruns[0].world.now();
            let until = Moment::after(now + span.max(Duration::from_nanos(1))).min(end);
            let found = |error| Difference { error, stretch: now..until.time };
            let is_suspect = suspect.is_some_and(|suspect| until.time > suspect.start);
            for rerun in &mut reruns {
                rerun.run_to(until, if is_suspect { usize::MAX } else { SMALL_BYTES });
            }
            compare_stretch(&reruns, (until == end).then(|| self.digest())).map_err(found)?;
            if until == end || suspect.is_some_and(|suspect| until.time >= suspect.end) {
                return Ok(());
            }

            let [plain, _, reloaded] = &mut reruns;
            let is_long = plain.steps.len() > CALLS_PER_STRETCH.max(plain.world.stats().objects);
            span = if is_long { span / 2 } else { (2 * span).min(length / 64) };
            if until.time >= start + length / RELOADS * reloads {
                reloaded.reload().map_err(found)?;
                reloads += 1;
            }
        }
    }
}

/// At the history's end, the reruns must also have the `original` world's digest.
fn compare_stretch(reruns: &[Rerun; 3], original: Option<Digest>) -> Result<(), Error> {
    let [plain, others @ ..] = reruns;
    for other in others {
        other.compare_steps(plain)?;
    }
    for rerun in reruns {
        rerun.outcome.clone()?;
    }
    if let Some(original) = original {
        plain.compare_digest(original)?;
    }
    let expected = original.unwrap_or_else(|| plain.world.digest());
    others.iter().try_for_each(|other| other.compare_digest(expected))
}
