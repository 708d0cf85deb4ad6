//! Writes a world's journal.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::state::next_serial;
use crate::base::{Error, Time};
use crate::format::{Bytes, Entry, JournalWriter, Record, Save, Stage};
use crate::platform::fs::File;
use crate::world::World;

/// A digest visits everything, so this many events for each object and pending event lie between two.
const WORK_PER_DIGEST: u64 = 200;
/// A journal that is cut off still reaches to within this time of its world's last work.
const PROGRESS_INTERVAL: Duration = Duration::from_millis(250);

/// A point in a journal that the world can come back to.
#[derive(Clone, Copy)]
pub(super) struct JournalPlace {
    /// The serial of the recording.
    recording: u64,
    /// The number of the last record that leads there.
    record: u64,
    /// The time of the save with which that run began.
    start: Time,
}

pub(super) struct Recorder {
    writer: JournalWriter,
    path: Option<PathBuf>,
    serial: u64,
    /// The time of the save with which the present run began.
    start: Time,
    /// Those of the first save, which any later save repeats.
    attachments: BTreeMap<String, Bytes>,
    work_at_last_digest: u64,
    work_at_last_record: u64,
    time_at_last_record: Time,
}

/// A journal that has left one world, and has yet to [go on](World::continue_recording) in another.
#[must_use]
pub struct Recording(Recorder);

impl std::fmt::Debug for Recording {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Recording").field("path", &self.0.path).finish_non_exhaustive()
    }
}

impl World {
    /// Starts to write a journal to a file, as the world runs. `start` is a [save](Self::save) of this
    /// moment, with anything attached that a replay will need.
    ///
    /// If the journal cannot be written, as on a full disk, the recording stops. The call that was running
    /// finishes its work and returns that error, and the world can go on.
    pub fn record(&mut self, start: &Save, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        self.begin_recording(start, Some(path), || Ok(Box::new(File::create(path)?)))
    }

    /// As [`record`](Self::record), to any stream. It is flushed before handlers see what was written.
    pub fn record_to(&mut self, start: &Save, output: impl Write + Send + 'static) -> Result<(), Error> {
        self.begin_recording(start, None, || Ok(Box::new(output)))
    }

    fn begin_recording(
        &mut self,
        start: &Save,
        path: Option<&Path>,
        open: impl FnOnce() -> io::Result<Box<dyn Write + Send>>,
    ) -> Result<(), Error> {
        if start.time() != self.now() || start.world.totals.rounds != self.rounds {
            return Err(Error::file(path, "the save is not of this moment; take it just before".to_owned()));
        }
        self.stop_recording()?;
        // `start` may lack an object that was spawned since, or be the older file that this world came from.
        let attachments = start.world.attachments.clone();
        let start = self.save_with(attachments.clone())?;
        let writer = open().and_then(|output| JournalWriter::new(output, &start));
        let writer = writer.map_err(|error| Error::file(path, error.to_string()))?;
        self.use_writer(writer, path.map(Into::into), attachments);
        Ok(())
    }

    fn use_writer(
        &mut self,
        writer: JournalWriter,
        path: Option<PathBuf>,
        attachments: BTreeMap<String, Bytes>,
    ) {
        self.history.recorder = Some(Recorder {
            writer,
            path,
            serial: next_serial(),
            start: self.now(),
            attachments,
            work_at_last_digest: self.work(),
            work_at_last_record: self.work(),
            time_at_last_record: self.now(),
        });
    }

    fn save_with(&mut self, attachments: BTreeMap<String, Bytes>) -> Result<Save, Error> {
        let mut save = self.save()?;
        save.world.attachments = attachments;
        Ok(save)
    }

    /// Ends the journal with a last digest. A journal that is never ended still replays.
    pub fn stop_recording(&mut self) -> Result<(), Error> {
        self.before_change()?;
        if self.history.recorder.is_some() {
            let last = self.digest_record().unwrap_or_else(|| self.reached_record());
            self.write_journal(|writer| {
                writer.add(&last)?;
                writer.add(&Record::End)?;
                writer.flush()
            });
            self.history.recorder = None;
        }
        self.report()
    }

    /// The bytes that make a copy of the journal so far into a whole journal. The recording goes on.
    #[doc(hidden)]
    pub fn journal_ending(&mut self) -> io::Result<Vec<u8>> {
        self.flush_journal();
        JournalWriter::ending(&self.digest_record().unwrap_or_else(|| self.reached_record()))
    }

    /// The same for a world that a panic has put out of reach, while it was on its way to `time`.
    #[doc(hidden)]
    pub fn journal_ending_at(time: Time) -> io::Result<Vec<u8>> {
        JournalWriter::ending(&Record::Reached(time))
    }

    /// Ends this world's part of its journal, if it has one, so that the world can be [replaced](Self::replace).
    pub fn suspend_recording(&mut self) -> Result<Option<Recording>, Error> {
        self.before_change()?;
        if self.history.recorder.is_some() {
            let last = self.digest_record().unwrap_or_else(|| self.reached_record());
            self.write_journal(|writer| writer.add(&last));
        }
        self.report()?;
        Ok(self.history.recorder.take().map(Recording))
    }

    /// Records this world as a [sequel](crate::Journal::sequels) in another world's journal. Whatever is attached
    /// to `start` is kept for the replay, as with [`record`](Self::record).
    pub fn continue_recording(&mut self, recording: Recording, start: &Save) -> Result<(), Error> {
        self.stop_recording()?;
        let Recording(Recorder { writer, path, .. }) = recording;
        let start = self.save_with(start.world.attachments.clone())?;
        self.use_writer(writer, path, start.world.attachments.clone());
        self.write_journal(|writer| writer.begin_sequel(&start));
        self.flush_journal();
        self.report()
    }

    /// `None` unless the world has finished its instant, as a replay will have when it compares.
    fn digest_record(&self) -> Option<Record> {
        let is_settled = self.failure.is_none() && self.moment().stage == Stage::Finished;
        is_settled.then(|| Record::Entry(Entry::Digest(self.now(), self.digest())))
    }

    fn reached_record(&self) -> Record {
        let failed_at = self.failure.as_ref().map_or(Time::ZERO, Error::time);
        Record::Reached(self.now().max(failed_at))
    }

    /// Uses the writer, if there is one. A failure ends the recording.
    fn write_journal(&mut self, write: impl FnOnce(&mut JournalWriter) -> io::Result<()>) {
        let Some(recorder) = &mut self.history.recorder else { return };
        if let Err(error) = write(&mut recorder.writer) {
            let error = Error::file(recorder.path.as_deref(), error.to_string());
            self.abandon_recording(error);
        }
    }

    fn abandon_recording(&mut self, error: Error) {
        self.history.recorder = None;
        self.history.unreported.get_or_insert(error);
    }

    pub(super) fn record_entry(&mut self, entry: Entry) {
        self.write_journal(|writer| writer.add(&Record::Entry(entry)));
    }

    pub(super) fn flush_journal(&mut self) {
        self.write_journal(JournalWriter::flush);
    }

    /// Writes how far the world has got, when that is worth a record.
    pub(super) fn record_progress(&mut self) {
        let Some(recorder) = &self.history.recorder else { return };
        let work = self.work();
        let now = self.now();
        let is_digest_due = work >= recorder.work_at_last_digest + WORK_PER_DIGEST * self.bulk().max(5);
        let has_gone_on =
            work > recorder.work_at_last_record && now >= recorder.time_at_last_record + PROGRESS_INTERVAL;
        let digest = if is_digest_due { self.digest_record() } else { None };
        if digest.is_none() && !has_gone_on && self.failure.is_none() {
            return;
        }
        if let Some(recorder) = &mut self.history.recorder {
            recorder.work_at_last_record = work;
            recorder.time_at_last_record = now;
            if digest.is_some() {
                recorder.work_at_last_digest = work;
            }
        }
        let record = digest.unwrap_or_else(|| self.reached_record());
        self.write_journal(|writer| writer.add(&record));
        self.flush_journal();
    }

    /// The end of the journal so far.
    pub(super) fn journal_place(&self) -> Option<JournalPlace> {
        let recorder = self.history.recorder.as_ref()?;
        Some(JournalPlace {
            recording: recorder.serial,
            record: recorder.writer.last_record(),
            start: recorder.start,
        })
    }

    /// The world has jumped to `place`. If the journal has not been there, it starts again from a save.
    pub(super) fn follow_in_journal(&mut self, place: Option<JournalPlace>) {
        let work = self.work();
        let now = self.now();
        let Some(recorder) = &mut self.history.recorder else { return };
        recorder.work_at_last_digest = recorder.work_at_last_digest.min(work);
        recorder.work_at_last_record = work;
        recorder.time_at_last_record = now;
        match place.filter(|place| place.recording == recorder.serial && place.start <= now) {
            Some(place) => {
                recorder.start = place.start;
                self.write_journal(|writer| writer.add(&Record::Resume { after: place.record, time: now }));
            }
            None => {
                recorder.start = now;
                let attachments = recorder.attachments.clone();
                match self.save_with(attachments) {
                    Ok(start) => self.write_journal(|writer| writer.restart(&start)),
                    Err(error) => self.abandon_recording(error),
                }
            }
        }
        self.flush_journal();
    }
}
