//! Things that objects share and queue for: a [`Resource`] of units, a [`Store`] of items, a [`Container`] of
//! an amount, and a [`Variable`] to wait on. Each is an ordinary object that measures itself.
//!
//! Handlers use them through public messages. Processes use the messages in `claims.rs`, which carry a ticket
//! so that one request among several can be withdrawn. A process that has its round to itself needs no message
//! for a resource or a container: it makes a `visit`.
//!
//! Invariant: no unit, item or amount is lost or made. Whatever is on its way to an object stays on the books
//! of the part that sent it, until the object confirms it or gives it up.

pub(crate) mod claims;
mod container;
mod exchange;
mod goods;
mod lobby;
mod observers;
mod resource;
mod store;
mod variable;
pub(crate) mod visit;

use std::any::type_name;
use std::collections::BTreeSet;
use std::sync::Mutex;

pub use container::Container;
pub use goods::{Offer, Put, Stored, Take};
pub use observers::Observers;
pub(crate) use resource::Admission;
pub use resource::{
    Acquire, Free, FreeUnits, GaveUp, Granted, Preempted, Refused, Resource, SetCapacity, Withdraw,
};
pub use store::{Filter, Store};
pub use variable::{Assign, Variable};

use crate::base::Id;
use crate::base::error::short_name;
use crate::base::lock::lock;
use crate::object::{Context, Object};

/// A position in a queue: minus the priority, and then the number of the arrival.
type Place = (i64, u64);

/// Gives out the place of a new arrival, and counts it.
#[inline]
fn next_place(priority: i32, arrivals: &mut u64) -> Place {
    let place = (-i64::from(priority), *arrivals);
    *arrivals += 1;
    place
}

/// Whether `id` is an object that has been despawned. A source of input is never gone.
fn is_gone<T: Object>(id: Id, cx: &Context<T>) -> bool {
    id.source().is_none() && !cx.exists(id)
}

/// Fails unless the sender has a handler for the answer `M`.
fn require_handler<M: 'static, T: Object>(cx: &Context<T>) {
    if !cx.handles::<M>(cx.sender()) {
        let answer = short_name(type_name::<M>());
        cx.fail(format!(
            "{} makes a request, but has no handler for `{answer}`; add one",
            cx.name_of(cx.sender())
        ));
    }
}

/// The name of a generic kind, such as `store of Part`. Unlike its type's name it has no module path, so
/// saves still load when code is moved.
fn kind_name<T>(part: &str) -> &'static str {
    // Kinds are defined again for each world, so each name is leaked only once.
    static NAMES: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    let name = format!("{part} of {}", short_name(type_name::<T>()));
    let mut names = lock(&NAMES);
    let known = names.get(name.as_str()).copied().unwrap_or_else(|| name.leak());
    names.insert(known);
    known
}
