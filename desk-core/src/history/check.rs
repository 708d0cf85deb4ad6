//! The determinism check: reruns that must agree call by call.
//!
//! Hashing a large object such as a space after each of its calls would take time by the square of its size.
//! So those are compared only between stretches, and call by call only in a stretch that is found to differ.

use std::ops::Range;
use std::time::Duration;

use crate::base::error::Culprit;
use crate::base::{Error, Fault, Step, Time};
use crate::tasks::pool::Pool;
use crate::world::World;

/// The reruns are compared after about this many calls, or one for each object, which bounds the memory.
const CALLS: usize = 20_000;
const SMALL_BYTES: usize = 1024;
const RELOADS: u32 = 8;
const RERUNS: [&str; 3] =
    ["on one thread", "on three threads and cut into other calls", "with saves and loads on the way"];

impl World {
    /// Runs all of the [history](Self::keep_history) again: plainly, on other threads in other calls, and
    /// with saves and loads on the way. The error names the first call after which an object, or what it
    /// sent, was not the same in each.
    pub fn check_determinism(&self) -> Result<(), Error> {
        let mut stretch = Time::ZERO..Time::ZERO;
        let Err(rough) = self.rerun(None, &mut stretch) else { return Ok(()) };
        self.rerun(Some(stretch.clone()), &mut stretch).and(Err(rough))
    }

    /// Ends after the `suspect` stretch, if there is one. `stretch` is the last that was run.
    fn rerun(&self, suspect: Option<Range<Time>>, stretch: &mut Range<Time>) -> Result<(), Error> {
        let Some((timeline, first)) =
            self.history.timeline.as_ref().and_then(|timeline| Some((timeline, timeline.marks.first()?)))
        else {
            return Err(Error::new(Fault::OutOfHistory { requested: Time::ZERO }, self.now(), None));
        };
        let (start, end) = (first.snapshot.time(), self.now());
        let watch = |mut world: World, from: usize| {
            world.play(&timeline.entries[from..], Time::MAX).map_err(|cause| Error::file(None, cause))?;
            world.keep_steps(true);
            Ok::<_, Error>(world)
        };
        let rerun = |threads| {
            let mut world = self.blank_on(Pool::new(threads), 0);
            world.put_back(&first.snapshot.state());
            watch(world, first.entries)
        };
        let (mut worlds, mut span, mut reloads) = ([rerun(1)?, rerun(3)?, rerun(1)?], (end - start) / 256, 0);
        loop {
            let now = worlds[0].now();
            let until = (now + span.max(Duration::from_nanos(1))).min(end);
            let is_suspect = suspect.as_ref().is_some_and(|suspect| until > suspect.start);
            *stretch = now..until;
            let outcomes = [0, 1, 2].map(|run| {
                worlds[run].round_state.hashes_calls =
                    Some(if is_suspect { usize::MAX } else { SMALL_BYTES });
                let cuts = [now + (until - now) / 7, until].into_iter().skip(usize::from(run != 1));
                let outcome = cuts.into_iter().try_for_each(|cut| worlds[run].advance_to(cut));
                worlds[run].output.effects.clear();
                (worlds[run].take_steps(), outcome)
            });
            (1..3).try_for_each(|run| compare(&outcomes[0].0, &outcomes[run].0, RERUNS[run]))?;
            let is_long = outcomes[0].0.len() > CALLS.max(worlds[0].stats().objects);
            span = if is_long { span / 2 } else { (2 * span).min((end - start) / 64) };
            outcomes.into_iter().try_for_each(|(_, outcome)| outcome)?;
            let digest = if until == end { self.digest() } else { worlds[0].digest() };
            let mut others = worlds.iter().zip(RERUNS).skip(usize::from(until < end));
            if let Some((_, rerun)) = others.find(|(world, _)| world.digest() != digest) {
                return Err(Error::new(Fault::NotDeterministic { rerun }, until, None));
            } else if until >= suspect.as_ref().map_or(end, |suspect| suspect.end) {
                return Ok(());
            }
            if until >= start + (end - start) / RELOADS * reloads {
                let passed = timeline.entries.partition_point(|entry| entry.time() <= until);
                worlds[2] = watch(self.recipe().threads(1).load_state(&worlds[2].save()?)?, passed)?;
                reloads += 1;
            }
        }
    }
}

fn compare(ours: &[Step], theirs: &[Step], rerun: &'static str) -> Result<(), Error> {
    let Some(at) = (0..ours.len().max(theirs.len())).find(|&at| ours.get(at) != theirs.get(at)) else {
        return Ok(());
    };
    let steps = [ours.get(at), theirs.get(at)].into_iter().flatten();
    steps.min_by_key(|step| (step.time, step.microstep, step.object)).map_or(Ok(()), |step| {
        let culprit = Culprit { id: step.object, kind: step.kind, handling: step.name() };
        Err(Error::new(Fault::NotDeterministic { rerun }, step.time, Some(culprit)))
    })
}
