//! Tells the processes that wait for a condition on an object when that object changes.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::claims::{Answer, Outcome, Subscribe, Unsubscribe};
use crate::base::Id;
use crate::object::{Context, Kind, Object};

/// The processes that [wait for a condition](crate::process::Proc::until) on an object.
///
/// To let processes wait on a kind of your own, give it such a field, name the field with
/// [`Kind::observable`], and call [`notify`](Self::notify) after each change.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Observers {
    /// Each process with the ticket of its wait.
    subscriptions: BTreeSet<(Id, u64)>,
}

impl Observers {
    /// Has each waiting process test its condition again, in the next microstep.
    #[inline]
    pub fn notify<T: Object>(&self, cx: &mut Context<T>) {
        if !self.is_empty() {
            self.notify_each(cx);
        }
    }

    fn notify_each<T: Object>(&self, cx: &mut Context<T>) {
        for &(process, ticket) in &self.subscriptions {
            cx.send(process, Answer { ticket, outcome: Outcome::Changed });
        }
    }

    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.subscriptions.is_empty()
    }
}

impl<T: Object> Kind<T> {
    /// Lets processes wait for conditions on this kind's objects, which keep their [`Observers`] in `field`.
    pub fn observable(&mut self, field: fn(&mut T) -> &mut Observers) -> &mut Self {
        self.on("desk.subscribe", move |object, Subscribe(ticket), cx| {
            field(object).subscriptions.insert((cx.sender(), ticket));
            // The object may have changed while this message was on its way.
            cx.reply(Answer { ticket, outcome: Outcome::Changed });
        });
        self.on("desk.unsubscribe", move |object, Unsubscribe(ticket), cx| {
            field(object).subscriptions.remove(&(cx.sender(), ticket));
        })
    }
}
