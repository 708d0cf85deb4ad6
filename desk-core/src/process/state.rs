//! The plain data of a process: what it waits for, what has come for it, and its log.

use std::borrow::Cow;
use std::collections::VecDeque;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::log::Log;
use crate::base::{Id, Time};
use crate::object::{Context, Object};
use crate::stats::sharing::claims::{Cancel, Seniority, Unsubscribe};
use crate::storage::Timer;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct State {
    /// The open waits and the units that are held, oldest first.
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
    /// An answer from this resource, store or container.
    Queue(Id),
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

impl State {
    pub fn wait_mut(&mut self, ticket: u64) -> Option<&mut Awaited> {
        self.waits.iter_mut().find(|wait| wait.ticket == ticket).map(|wait| &mut wait.on)
    }

    pub fn remove_wait(&mut self, ticket: u64) -> Option<Awaited> {
        let index = self.waits.iter().position(|wait| wait.ticket == ticket)?;
        Some(self.waits.remove(index).on)
    }
}

impl Awaited {
    /// Tells whoever would answer this wait that it is over, and gives back what it was granted.
    pub fn withdraw<T: Object>(&self, ticket: u64, cx: &mut Context<T>) {
        match *self {
            Self::Hold(timer) | Self::Timeout(timer) => {
                cx.cancel(timer);
            }
            Self::Condition(object) => cx.send(object, Unsubscribe(ticket)),
            Self::Queue(part) | Self::Granted(part) | Self::Item(part, _) => cx.send(part, Cancel(ticket)),
            Self::Message(_) | Self::End(_) => {}
        }
    }
}
