//! One call of a process's handler, as its code sees it.
//!
//! Every step goes through here. A live step acts on the world and is logged. While the future is being
//! rebuilt, a step only takes its answer from the log, and is checked against the step that was logged.

use serde::Serialize;

use super::log::{Entry, MOST_ENTRIES, Step};
use super::state::{Awaited, OpenWait, State};
use super::{Proc, Process, Running, scope};
use crate::base::{Digest, Time, hash};
use crate::format;
use crate::object::Context;
use crate::stats::sharing::claims::Outcome;
use crate::stats::sharing::visit::Pass;
use crate::storage::Message;

/// What the future needs besides its own variables. It is rebuilt with the future, and is never saved.
#[derive(Default)]
pub(super) struct Scratch {
    /// The outcome that the process is being woken for.
    arrived: Option<(u64, Outcome)>,
    /// Earlier outcomes whose waits have not been polled since.
    parked: Vec<(u64, Outcome)>,
    /// Whether the code has called [`Proc::again`].
    pub runs_again: bool,
}

impl Scratch {
    #[inline]
    pub fn deliver(&mut self, ticket: u64, outcome: Outcome) {
        // A wait for a change looks for itself whenever it is polled.
        if outcome != Outcome::Changed
            && let Some(earlier) = self.arrived.replace((ticket, outcome))
        {
            self.parked.push(earlier);
        }
    }

    #[inline]
    pub fn take_outcome(&mut self, ticket: u64) -> Option<Outcome> {
        if let Some((_, outcome)) = self.arrived.take_if(|(known, _)| *known == ticket) {
            return Some(outcome);
        }
        let index = self.parked.iter().position(|(known, _)| *known == ticket)?;
        let (_, outcome) = self.parked.swap_remove(index);
        Some(outcome)
    }
}

/// How far the log has been replayed.
#[derive(Clone, Copy, Default)]
pub(super) struct Cursor {
    pub entry: usize,
    byte: usize,
}

pub(super) struct Turn<'a, 'w, P> {
    pub fields: &'a mut P,
    pub state: &'a mut State,
    pub scratch: &'a mut Scratch,
    pub cx: &'a mut Context<'w, Running<P>>,
    /// `Some` while the process may change a part itself. It goes as soon as the process may have sent anything
    /// to a part, which a visit would overtake.
    pub pass: Option<Pass>,
    /// The time as the code sees it, which is in the past during a replay.
    pub now: Time,
    /// `None` if steps are live.
    pub replay: Option<Cursor>,
    /// Whether the future that last returned `Pending` did so because of one of our own waits.
    pub is_waiting: bool,
    /// How often the code has started from the top in this turn.
    pub restarts: usize,
    /// The most nanoseconds that a withdrawn `hold` had left, since an interrupt was noticed.
    pub time_left: u64,
}

/// A hash of a step's arguments.
#[inline]
pub(super) fn check_of(arguments: &impl Serialize) -> u64 {
    Digest::of(arguments).bits()
}

/// A hash of a name. It takes eight bytes at a time, because every recorded value has a name.
#[inline(always)]
pub(super) fn check_of_name(name: &str) -> u64 {
    let (words, rest) = name.as_bytes().as_chunks();
    let mut check = rest.iter().fold(1, |word, &byte| word << 8 | u64::from(byte));
    for &word in words {
        check = hash::mix(check) ^ u64::from_le_bytes(word);
    }
    hash::mix(check)
}

impl<P: Process> Proc<P> {
    #[inline(always)]
    pub(super) fn turn<R>(self, work: impl FnOnce(&mut Turn<'_, '_, P>) -> R) -> R {
        scope::with(work).expect(
            "a `Proc` was used outside its process, or inside a closure that was given the context; use the \
             context there",
        )
    }

    /// As `turn`, but does nothing while a cached future is being dropped. The `Drop` of a user's own guard
    /// can then act through `Proc` as ours do.
    #[inline]
    pub(super) fn turn_unless_discarded<R: Default>(self, work: impl FnOnce(&mut Turn<'_, '_, P>) -> R) -> R {
        if scope::is_discarding() { R::default() } else { self.turn(work) }
    }
}

impl<P: Process> Turn<'_, '_, P> {
    /// Takes a step whose answer fits in a word. `act` is called only if the step is live.
    #[inline]
    pub fn step(&mut self, step: Step, check: u64, act: impl FnOnce(&mut Self) -> u64) -> u64 {
        if self.replay.is_some() {
            return self.replay_step(step, check);
        }
        let answer = act(self);
        self.log(Entry { step, check, answer });
        answer
    }

    /// Called before a step that may send something to a part. A step that is replayed sends nothing.
    #[inline]
    pub fn give_up_pass(&mut self) {
        if self.replay.is_none() {
            self.pass = None;
        }
    }

    /// Takes a step that has no answer.
    #[inline]
    pub fn act(&mut self, step: Step, check: u64, act: impl FnOnce(&mut Context<Running<P>>)) {
        self.step(step, check, |turn| {
            act(turn.cx);
            0
        });
    }

    /// Takes a step that opens a wait, and returns the wait's ticket.
    #[inline]
    pub fn begin_wait(
        &mut self,
        step: Step,
        check: u64,
        begin: impl FnOnce(&mut Self, u64) -> Awaited,
    ) -> u64 {
        self.step(step, check, |turn| {
            let ticket = turn.state.next_ticket();
            let on = begin(turn, ticket);
            turn.state.waits.push(OpenWait { ticket, on });
            ticket
        })
    }

    /// Takes a step that may find nothing, and is then left out of the log. So a wait that is woken in vain
    /// costs no memory.
    pub fn look(
        &mut self,
        step: Step,
        check: u64,
        find: impl FnOnce(&mut Self) -> Option<u64>,
    ) -> Option<u64> {
        if self.replay.is_some() {
            let was_found = self.next_entry().is_some_and(|entry| entry.step == step && entry.check == check);
            return was_found.then(|| self.replay_step(step, check));
        }
        let answer = find(self)?;
        self.log(Entry { step, check, answer });
        Some(answer)
    }

    /// Takes a step whose answer is any plain data.
    pub fn value_step<V: Message>(
        &mut self,
        step: Step,
        act: impl FnOnce(&mut Context<Running<P>>) -> V,
    ) -> V {
        if self.replay.is_some() {
            let logged_hash = self.replay_step(step, 0);
            let value = self.read_value(0);
            if check_of(&value) != logged_hash {
                self.fail_changed(format_args!("gave a value that does not load as it was"));
            }
            return value;
        }
        let value = act(self.cx);
        if let Err(cause) = format::encode(&value, &mut self.state.log.values) {
            self.cx.fail(format!("the answer of {step} cannot be saved: {cause}"));
        }
        self.log(Entry { step, check: 0, answer: check_of(&value) });
        value
    }

    /// Decodes the value of the step that was just taken. If the step was live, its value starts at `start`.
    pub fn read_value<V: Message>(&mut self, start: usize) -> V {
        let values = &self.state.log.values;
        let start = self.replay.map_or(start, |cursor| cursor.byte);
        let mut rest = values.get(start..).unwrap_or_default();
        let decoded = format::decode(&mut rest);
        if let Some(cursor) = &mut self.replay {
            cursor.byte = values.len() - rest.len();
        }
        decoded
            .unwrap_or_else(|cause| self.fail_changed(format_args!("gave a value of another type: {cause}")))
    }

    #[inline(always)]
    pub fn log(&mut self, entry: Entry) {
        if self.state.log.entries.len() >= MOST_ENTRIES {
            self.fail_long_log();
        }
        self.state.log.entries.push(entry);
    }

    #[cold]
    fn fail_long_log(&self) -> ! {
        self.cx.fail(format!(
            "it has taken {MOST_ENTRIES} steps, and must keep them all to be saved; in place of a long loop, \
             call `p.again()` and return"
        ))
    }

    /// The entry that the replay has reached.
    pub fn next_entry(&self) -> Option<Entry> {
        self.state.log.entries.get(self.replay?.entry).copied()
    }

    #[cold]
    pub fn replay_step(&mut self, step: Step, check: u64) -> u64 {
        match self.take_entry() {
            Some(entry) if entry.step == step && entry.check == check => entry.answer,
            Some(entry) if entry.step == step => self.fail_changed(format_args!("now has other arguments")),
            _ => self.fail_changed(format_args!("is now {step}")),
        }
    }

    pub fn take_entry(&mut self) -> Option<Entry> {
        let entry = self.next_entry();
        self.replay.as_mut()?.entry += 1;
        entry
    }

    /// Fails because the step that was last taken from the log has changed in this way.
    #[cold]
    pub fn fail_changed(&self, change: std::fmt::Arguments) -> ! {
        self.cx.fail(format!(
            "its code has changed since it was saved, or is not deterministic: {} {change}; keep the old code \
             for old saves, and add the new code as another process",
            self.last_step()
        ))
    }

    #[cold]
    pub fn fail_foreign_wait(&self) -> ! {
        self.cx.fail(format!(
            "after {} it awaits something that is not a wait of this process, so it would never wake; await \
             only what `Proc` gives",
            self.last_step()
        ))
    }

    /// Names the last step, such as "step 3 (`hold`)". Steps count from 1.
    fn last_step(&self) -> String {
        let entries = &self.state.log.entries;
        let number = self.replay.map_or(entries.len(), |cursor| cursor.entry);
        match number.checked_sub(1).map(|index| entries.get(index)) {
            None => "its start".to_owned(),
            Some(Some(entry)) => format!("step {number} ({})", entry.step),
            Some(None) => format!("step {number} (the wait in which it was saved)"),
        }
    }
}
