//! What the handlers of one kind borrow from the world while they run.

use super::Store;
use crate::base::Time;
use crate::storage::{Cohorts, Counters, RoundState, Timers, Turnstile};

/// The objects of the kinds that are not running.
#[derive(Clone, Copy)]
pub(crate) enum Others<'a> {
    /// All kinds before and after the running kind.
    Around { before: &'a [Box<dyn Store>], after: &'a [Box<dyn Store>] },
    /// Only the kinds that the running kind may read, indexed by kind.
    Lent(&'a [Option<&'a dyn Store>]),
}

impl<'a> Others<'a> {
    #[inline]
    pub fn get(self, kind: usize) -> Option<&'a dyn Store> {
        match self {
            Self::Around { before, after } => match kind.checked_sub(before.len() + 1) {
                Some(index) => after.get(index).map(Box::as_ref),
                None => before.get(kind).map(Box::as_ref),
            },
            Self::Lent(stores) => *stores.get(kind)?,
        }
    }
}

/// Everything that the handlers of one kind can read.
#[derive(Clone, Copy)]
pub(crate) struct WorldView<'a> {
    pub round_state: &'a RoundState,
    /// The time and microstep of the call that is running.
    pub now: Time,
    pub microstep: u32,
    pub kind: usize,
    pub others: Others<'a>,
    pub cohorts: &'a Cohorts,
    /// If the kind is split into chunks: where this chunk waits before it spawns, and the chunk's number.
    pub turn: Option<(&'a Turnstile, usize)>,
}

impl<'a> WorldView<'a> {
    /// The view in the world's present round.
    #[inline]
    pub fn new(round_state: &'a RoundState, kind: usize, others: Others<'a>, cohorts: &'a Cohorts) -> Self {
        let &RoundState { now, microstep, .. } = round_state;
        Self { round_state, now, microstep, kind, others, cohorts, turn: None }
    }
}

/// The kernel's columns that a handler changes in place.
pub(crate) struct Columns<'a> {
    pub counters: &'a mut [Counters],
    pub timers: &'a mut [Timers],
}
