//! Puts the requests of one round in order of creation.
//!
//! The kernel delivers a round's messages by sender, and ids are reused, so that order means nothing to a
//! model. A part therefore keeps such requests here, and takes them out, sorted, in the next microstep.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use super::claims::{Answer, Outcome, Seniority};
use crate::base::Id;
use crate::object::{Context, Object};

/// A part's message to itself, which arrives when the previous round's requests are all in.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Settle;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Visitor<R> {
    pub id: Id,
    /// `None` if a handler made the request.
    pub ticket: Option<u64>,
    pub priority: i32,
    pub seniority: Seniority,
    pub request: R,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Lobby<R> {
    /// Each with the microstep in which it came, in order of arrival.
    visitors: Vec<(u32, Visitor<R>)>,
    /// The microstep in which the last [`Settle`] was sent, until it arrives.
    settle_sent: Option<u32>,
}

impl<R> Default for Lobby<R> {
    fn default() -> Self {
        Self { visitors: Vec::new(), settle_sent: None }
    }
}

impl<R> Lobby<R> {
    pub fn is_idle(&self) -> bool {
        self.visitors.is_empty() && self.settle_sent.is_none()
    }

    /// Keeps the visitor until the next [`Settle`], or hands it back if nothing else happens in this round.
    pub fn enter<T: Object>(&mut self, visitor: Visitor<R>, cx: &mut Context<T>) -> Option<Visitor<R>> {
        if !self.postpone(cx) {
            return Some(visitor);
        }
        self.visitors.push((cx.microstep(), visitor));
        None
    }

    /// Returns `true`, and has a [`Settle`] sent, if other messages may still come in this round.
    pub fn postpone<T: Object>(&mut self, cx: &mut Context<T>) -> bool {
        if !cx.is_round_shared() {
            return false;
        }
        if self.settle_sent != Some(cx.microstep()) {
            self.settle_sent = Some(cx.microstep());
            cx.send(cx.id(), Settle);
        }
        true
    }

    /// The visitors of earlier rounds, by priority and then by seniority.
    pub fn settle<T: Object>(&mut self, cx: &Context<T>) -> Vec<Visitor<R>> {
        let microstep = cx.microstep();
        self.settle_sent.take_if(|sent| *sent < microstep);
        let earlier = self.visitors.partition_point(|(came, _)| *came < microstep);
        let mut admitted: Vec<_> = self.visitors.drain(..earlier).map(|(_, visitor)| visitor).collect();
        admitted.sort_by_key(|visitor| (Reverse(visitor.priority), visitor.seniority));
        admitted
    }

    /// Tells the processes in the lobby that the part has been despawned.
    pub fn close<T: Object>(&self, cx: &mut Context<T>) {
        for (_, visitor) in &self.visitors {
            if let Some(ticket) = visitor.ticket {
                cx.send(visitor.id, Answer { ticket, outcome: Outcome::Gone });
            }
        }
    }

    /// Removes the requests that `id` made with this ticket, and returns whether there were any.
    pub fn leave(&mut self, id: Id, ticket: Option<u64>) -> bool {
        let before = self.visitors.len();
        self.visitors.retain(|(_, visitor)| visitor.id != id || visitor.ticket != ticket);
        self.visitors.len() < before
    }
}
