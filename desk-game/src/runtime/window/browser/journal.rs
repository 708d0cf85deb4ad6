//! The journal that every run in a browser keeps, so that a player can download it with a report of a bug.
//!
//! Invariant: what the page is given is a whole journal, whether the run is going on, has ended or has panicked.

use std::cell::{Cell, RefCell};
use std::io::{self, Write};

use desk_core::{Time, World};
use wasm_bindgen::prelude::*;

use crate::app::Options;
use crate::base::Result;
use crate::runtime::Session;

/// A journal that has grown this long is begun again, from a save of that moment.
const MOST_BYTES: usize = 128 << 20;

#[wasm_bindgen(js_namespace = desk)]
extern "C" {
    /// Offers the player a journal of the run so far.
    #[wasm_bindgen(js_name = offerJournal)]
    fn offer_journal();
    /// Downloads a journal, which replays to this digest.
    #[wasm_bindgen(js_name = downloadJournal)]
    fn download_journal(journal: &[u8], digest: &str);
    /// Leaves the journal of a run that has ended, for the player to download later.
    #[wasm_bindgen(js_name = keepJournal)]
    fn keep_journal(journal: &[u8]);
}

// The panic hook cannot reach the session, so what it needs is global.
thread_local! {
    static BYTES: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
    /// Whether a world holds the [`Sink`]. One that is replaced drops it.
    static IS_RECORDING: Cell<bool> = const { Cell::new(false) };
    /// The present turn goes no further than this.
    static END_OF_TURN: Cell<Time> = const { Cell::new(Time::ZERO) };
}

struct Sink;

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        BYTES.with_borrow_mut(|journal| journal.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for Sink {
    fn drop(&mut self) {
        IS_RECORDING.set(false);
    }
}

pub(super) struct RunningJournal {
    is_wanted: bool,
}

impl RunningJournal {
    /// A run that replays a journal, or writes one of its own, keeps no other.
    pub fn new(options: &Options) -> Self {
        Self { is_wanted: options.record.is_none() && options.replay.is_none() }
    }

    /// Begins a journal if the session's world has none. A game that cannot be saved is played without one.
    pub fn keep_recording(&mut self, session: &mut Session) {
        let is_due = !IS_RECORDING.get() || BYTES.with_borrow(Vec::len) > MOST_BYTES;
        if self.is_wanted
            && is_due
            && let Err(error) = begin(session)
        {
            eprintln!("warning: this run keeps no journal: {error}");
            self.is_wanted = false;
            BYTES.take();
        }
    }

    pub fn download(&self, session: &mut Session) {
        let world = session.world_mut();
        if let Ok(ending) = world.journal_ending() {
            let journal = BYTES.with_borrow(|so_far| [&so_far[..], &ending].concat());
            download_journal(&journal, &world.digest().to_string());
        }
    }

    /// The run has ended, and has ended its journal.
    pub fn leave_with_page(self) {
        let journal = BYTES.take();
        if !journal.is_empty() {
            keep_journal(&journal);
        }
    }
}

fn begin(session: &mut Session) -> Result {
    session.world_mut().stop_recording()?;
    BYTES.take();
    let start = session.save()?;
    session.world_mut().record_to(&start, Sink)?;
    IS_RECORDING.set(true);
    offer_journal();
    Ok(())
}

pub(super) fn note_next_turn(session: &mut Session) {
    END_OF_TURN.set(session.due_time());
}

/// Leaves the page a journal that reaches past the panic that is under way. A replay on a desktop then stops there,
/// with an error that names the object and the handler.
pub(crate) fn rescue_journal() {
    let so_far = BYTES.with(|bytes| bytes.try_borrow_mut().map(|mut bytes| std::mem::take(&mut *bytes)));
    if let Ok(mut journal) = so_far
        && !journal.is_empty()
    {
        if IS_RECORDING.get() {
            journal.extend(World::journal_ending_at(END_OF_TURN.get()).unwrap_or_default());
        }
        keep_journal(&journal);
    }
}
