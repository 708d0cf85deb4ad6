//! The plain data of a process: what it waits for, what has come for it, and its log.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::VecDeque;
use std::ops::{Deref, DerefMut};

use serde::{Deserialize, Serialize, Serializer};
use serde_bytes::ByteBuf;

use super::log::{FIRST_CAPACITY, Log};
use crate::base::{Id, Time};
use crate::object::{Context, Object};
use crate::stats::Resource;
use crate::stats::sharing::claims::{Cancel, Seniority, Unsubscribe};
use crate::stats::sharing::visit::Pass;
use crate::storage::Timer;

/// Each thread keeps up to so many states of processes that have ended.
const MOST_SPARES: usize = 32;
/// A state with room for more log entries, or more bytes of values, than this is not kept.
const LARGEST_SPARE_LOG: usize = 256;

thread_local! {
    #[expect(clippy::vec_box, reason = "the boxes are what is reused")]
    static SPARES: RefCell<Vec<Box<State>>> = const { RefCell::new(Vec::new()) };
}

/// A state in a box, which passes with its lists from a process that has ended to the next one that starts.
/// That saves each short-lived process three allocations. It is `None` only while it is dropped.
#[derive(Clone, Deserialize)]
#[serde(from = "State")]
pub(super) struct BoxedState(Option<Box<State>>);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct State {
    /// The open waits and the units that are held.
    pub waits: Vec<OpenWait>,
    /// Messages that have come and have not been received.
    pub mailbox: VecDeque<Letter>,
    /// Interrupts that have come and have not been noticed.
    pub interrupts: VecDeque<PendingInterrupt>,
    /// When the code last started from the top.
    pub began: Time,
    pub log: Log,
    pub seniority: Seniority,
    /// The number of tickets given out. A ticket is never used twice, so a late answer finds no wait.
    pub tickets: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct OpenWait {
    pub ticket: u64,
    pub on: Awaited,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Awaited {
    Hold(Timer),
    Timeout(Timer),
    /// A message with this type name.
    Message(Cow<'static, str>),
    /// The despawning of this object.
    End(Id),
    Condition(Id),
    /// An answer from this resource, store or container, until the timer of its patience fires.
    Queue(Id, Timer),
    /// It has been granted units, or offered goods or room, by this part.
    Granted(Id),
    /// It has been offered an encoded item by this store.
    Item(Id, ByteBuf),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Letter {
    pub type_name: Cow<'static, str>,
    pub sender: Id,
    pub encoded: ByteBuf,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct PendingInterrupt {
    pub by: Id,
    pub at: Time,
    /// For a preemption, the ticket of the units that were taken.
    pub lost: Option<u64>,
}

impl BoxedState {
    #[inline]
    pub fn new() -> Self {
        let spare = SPARES.try_with(|spares| spares.borrow_mut().pop()).ok().flatten();
        Self(Some(spare.unwrap_or_else(State::roomy)))
    }
}

impl Drop for BoxedState {
    fn drop(&mut self) {
        let Some(mut state) = self.0.take().filter(|state| state.is_small()) else { return };
        state.clear();
        // A thread that is ending has no use for it.
        let _ = SPARES.try_with(|spares| {
            let mut spares = spares.borrow_mut();
            if spares.len() < MOST_SPARES {
                spares.push(state);
            }
        });
    }
}

impl Deref for BoxedState {
    type Target = State;

    #[inline]
    fn deref(&self) -> &State {
        self.0.as_ref().expect("the box is there until it is dropped")
    }
}

impl DerefMut for BoxedState {
    #[inline]
    fn deref_mut(&mut self) -> &mut State {
        self.0.as_mut().expect("the box is there until it is dropped")
    }
}

impl From<State> for BoxedState {
    fn from(state: State) -> Self {
        Self(Some(Box::new(state)))
    }
}

impl Serialize for BoxedState {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        State::serialize(self, serializer)
    }
}

impl State {
    fn roomy() -> Box<Self> {
        let log = Log { entries: Vec::with_capacity(FIRST_CAPACITY), ..Log::default() };
        Box::new(Self { log, ..Self::default() })
    }

    fn is_small(&self) -> bool {
        let Log { entries, values } = &self.log;
        let has_had_mail = self.mailbox.capacity() > 0 || self.interrupts.capacity() > 0;
        !has_had_mail && entries.capacity().max(values.capacity()) <= LARGEST_SPARE_LOG
    }

    /// Makes a small state equal to a new one.
    fn clear(&mut self) {
        let Self { waits, mailbox: _, interrupts: _, began, log, seniority, tickets } = self;
        waits.clear();
        *began = Time::ZERO;
        log.entries.clear();
        log.values.clear();
        *seniority = Seniority::default();
        *tickets = 0;
    }

    #[inline]
    pub fn next_ticket(&mut self) -> u64 {
        self.tickets += 1;
        self.tickets - 1
    }

    #[inline]
    pub fn wait_mut(&mut self, ticket: u64) -> Option<&mut Awaited> {
        self.waits.iter_mut().find(|wait| wait.ticket == ticket).map(|wait| &mut wait.on)
    }

    #[inline]
    pub fn remove_wait(&mut self, ticket: u64) -> Option<Awaited> {
        // Waits mostly end in the reverse of the order in which they began.
        match self.waits.pop_if(|wait| wait.ticket == ticket) {
            Some(last) => Some(last.on),
            None => self.remove_earlier_wait(ticket),
        }
    }

    fn remove_earlier_wait(&mut self, ticket: u64) -> Option<Awaited> {
        let index = self.waits.iter().position(|wait| wait.ticket == ticket)?;
        Some(self.waits.remove(index).on)
    }
}

impl Awaited {
    /// Tells whoever would answer this wait that it is over, and gives back what it was granted. If that takes
    /// a message, the pass is taken away, so that no later visit overtakes the message.
    #[inline]
    pub fn withdraw<T: Object>(&self, ticket: u64, pass: &mut Option<Pass>, cx: &mut Context<T>) {
        match *self {
            Self::Hold(timer) | Self::Timeout(timer) => {
                cx.cancel(timer);
            }
            Self::Condition(object) => cx.send(object, Unsubscribe(ticket)),
            Self::Queue(part, patience) => {
                cx.cancel(patience);
                cancel_claim(part, ticket, pass, cx);
            }
            Self::Granted(part) | Self::Item(part, _) => cancel_claim(part, ticket, pass, cx),
            Self::Message(_) | Self::End(_) => {}
        }
    }
}

fn cancel_claim<T: Object>(part: Id, ticket: u64, pass: &mut Option<Pass>, cx: &mut Context<T>) {
    if !pass.as_mut().is_some_and(|pass| Resource::cancel_directly(pass, part, ticket, cx)) {
        *pass = None;
        cx.send(part, Cancel(ticket));
    }
}
