//! Writes down what comes in from outside: to a journal, and to the timeline if there is one.

use std::path::Path;
use std::time::Duration;

use crate::base::{Error, Id, Time};
use crate::format::{Entry, Save, Writer};
use crate::world::World;
use crate::world::door::Input;

/// A digest visits everything, so this many events for each object and pending event lie between two.
const WORK_PER_DIGEST: u64 = 200;

pub(crate) struct Recorder {
    writer: Writer,
    /// The work done at the last digest, and the work and the time at the last entry.
    digested: u64,
    noted: (u64, Time),
}

impl World {
    /// Starts to write a journal, as the world runs. `start` is a [save](Self::save) of this moment, with
    /// anything attached that a replay will need.
    pub fn record(&mut self, start: &Save, path: impl AsRef<Path>) -> Result<(), Error> {
        self.stop_recording()?;
        if start.time() != self.now() || start.world.totals[0] != self.rounds {
            return Err(Error::file(
                Some(path.as_ref()),
                "the save is not of this moment; take it just before".to_owned(),
            ));
        }
        let (writer, work) = (Writer::create(path.as_ref(), start)?, self.work());
        self.history.recorder = Some(Recorder { writer, digested: work, noted: (work, self.now()) });
        Ok(())
    }

    /// Ends the journal with a last digest. One that is never ended still replays.
    pub fn stop_recording(&mut self) -> Result<(), Error> {
        self.leave_past()?;
        let Some(mut recorder) = self.history.recorder.take() else { return Ok(()) };
        let is_settled = self.failure.is_none()
            && self.open > self.now()
            && self.next_deadline().is_none_or(|next| next > self.now());
        recorder.writer.add(&if is_settled {
            Entry::Digest(self.now(), self.digest())
        } else {
            Entry::Reached(self.failed_or_now())
        });
        recorder.writer.add(&Entry::End);
        recorder.writer.flush()
    }

    fn failed_or_now(&self) -> Time {
        self.failure.as_ref().map_or(self.now(), |failure| failure.time().max(self.now()))
    }

    pub(crate) fn is_recording(&self) -> bool {
        self.history.recorder.is_some() || self.history.timeline.is_some()
    }

    fn write_down(&mut self, entry: Entry) {
        self.history.recorder.iter_mut().for_each(|recorder| recorder.writer.add(&entry));
        self.history.timeline.iter_mut().for_each(|timeline| timeline.add(entry.clone()));
    }

    pub(crate) fn flush_journal(&mut self) -> Result<(), Error> {
        self.history.recorder.as_mut().map_or(Ok(()), |recorder| recorder.writer.flush())
    }

    pub(crate) fn record_input(&mut self, lands: Time, input: &Input) -> Result<(), Error> {
        let saved = self.save_input(lands, input).map_err(|cause| Error::file(None, cause))?;
        saved.into_iter().for_each(|saved| self.write_down(Entry::Input(saved)));
        Ok(())
    }

    pub(crate) fn record_spawns(
        &mut self,
        kind: usize,
        ids: impl Iterator<Item = Id>,
        is_fresh: bool,
    ) -> Result<(), Error> {
        if !self.is_recording() {
            return Ok(());
        }
        let (name, mut objects) = (self.round_state.catalog.kinds[kind].name, Vec::new());
        for id in ids {
            self.stores[kind]
                .encode(id.slot(), &mut objects)
                .map_err(|cause| Error::file(None, format!("kind `{name}` cannot be saved: {cause}")))?;
        }
        let (time, is_begun) = (self.now(), self.open > self.now());
        self.write_down(Entry::Spawn {
            time,
            is_begun,
            kind: name.to_owned(),
            is_fresh,
            objects: objects.into(),
        });
        self.flush_journal()
    }

    /// After each advance, whether or not it failed.
    pub(crate) fn record_progress(&mut self) -> Result<(), Error> {
        let Some(Recorder { digested, noted, .. }) = self.history.recorder else { return Ok(()) };
        let work = self.work();
        let entry = if self.failure.is_some() {
            Entry::Reached(self.failed_or_now())
        } else if work >= digested + WORK_PER_DIGEST * self.bulk().max(5) {
            Entry::Digest(self.now(), self.digest())
        } else if work > noted.0 && self.now() >= noted.1 + Duration::from_millis(250) {
            Entry::Reached(self.now())
        } else {
            return Ok(());
        };
        let now = self.now();
        if let Some(recorder) = &mut self.history.recorder {
            recorder.writer.add(&entry);
            (recorder.digested, recorder.noted) =
                (if matches!(entry, Entry::Digest(..)) { work } else { digested }, (work, now));
        }
        self.flush_journal()
    }

    /// The world has gone back, and goes on from here: what had followed is struck out.
    pub(crate) fn forget_future(&mut self) -> Result<(), Error> {
        let (now, work) = (self.now(), self.work());
        self.history.timeline.iter_mut().for_each(|timeline| timeline.forget_after(now));
        if let Some(recorder) = &mut self.history.recorder {
            recorder.writer.add(&Entry::Rewind(now));
            (recorder.digested, recorder.noted) = (recorder.digested.min(work), (work, now));
        }
        self.flush_journal()
    }
}
