//! The compact record of one call of a handler, from which steps, causes and traces are made.

use crate::base::{Cause, Id, Time};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum CallKind {
    Sample,
    Spawned,
    Despawned,
    Message(u16),
    Timer(u16),
    /// Not a call. It marks that the object's next sends are caused by the record's `cause`.
    Because,
}

#[derive(Clone, Copy)]
pub(crate) struct CallRecord {
    pub time: Time,
    pub object: Id,
    pub cause: Cause,
    /// The object's send count when the call began.
    pub first: u64,
    /// For the determinism check, a hash of the object and what it sent.
    pub hash: u64,
    /// The call's start and length in nanoseconds on the wall clock, if calls are timed.
    pub began: u64,
    pub took: u32,
    pub microstep: u32,
    /// How many calls the record stands for. Consecutive samples that sent nothing share one record.
    pub calls: u32,
    pub thread: u16,
    pub what: CallKind,
    /// Whether the call changed the object's sampling rate.
    pub chose_rate: bool,
}

const _: () = assert!(size_of::<CallRecord>() <= 80);
