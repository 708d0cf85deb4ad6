//! A shared value on which processes can wait.

use serde::{Deserialize, Serialize};

use super::{Observers, kind_name};
use crate::object::{Kind, Object};
use crate::storage::Message;

/// A value that any object can read and [assign](Assign), such as whether a shop is open. A process can
/// [wait until](crate::process::Proc::until) it meets a condition.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Variable<T> {
    value: T,
    observers: Observers,
}

/// Gives a [`Variable`] this value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Assign<T>(pub T);

impl<T> Variable<T> {
    /// A variable that starts with this value.
    pub fn new(value: T) -> Self {
        Self { value, observers: Observers::default() }
    }

    /// The present value.
    pub fn value(&self) -> &T {
        &self.value
    }
}

impl<T: Message> Object for Variable<T> {
    fn define(kind: &mut Kind<Self>) {
        kind.named(kind_name::<T>("variable"));
        kind.observable(|variable| &mut variable.observers);
        kind.on("assign", |variable, Assign(value), cx| {
            variable.value = value;
            variable.observers.notify(cx);
        });
    }
}
