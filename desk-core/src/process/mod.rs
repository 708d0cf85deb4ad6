//! Processes: objects whose life is written as straight-line code that waits.
//!
//! ```
//! use desk_core::process::prelude::*;
//!
//! #[derive(Clone, Serialize, Deserialize)]
//! struct Customer {
//!     counter: Id,
//! }
//!
//! impl Process for Customer {
//!     async fn run(&mut self, p: Proc<Self>) {
//!         let desk = p.acquire(self.counter).await;
//!         p.record("wait", desk.waited());
//!         p.hold(seconds(10.0)).await;
//!     }
//! }
//!
//! let mut world = World::builder().kind::<Resource>().process::<Customer>().build()?;
//! let counter = world.spawn(Resource::new(1))?;
//! for _ in 0..3 {
//!     world.start(Customer { counter })?;
//! }
//! world.advance_to(Time::from_secs(60))?;
//! assert_eq!(world.means(), [("wait".to_owned(), 10.0)]);
//! # Ok::<(), Error>(())
//! ```
//!
//! # How a process is saved
//!
//! A future cannot be copied or saved. So the state of a process is its fields, and a log of the steps that it
//! has taken with the answer to each. The future is only a cache. After a load, a fork or a rollback, the code
//! is run again against the log, with nothing sent, until it is back in the wait that it was in.
//!
//! Invariant: what the code does depends only on its fields and on the answers that it gets from [`Proc`].

// `running` is the object, and `state` and `log` are its plain data. `turn` is what the code can reach while
// it is polled, through `scope`. `visits` spares it most messages to parts. The other files
// hold the methods of `Proc`.
mod choice;
mod log;
mod running;
mod scope;
mod sharing;
mod state;
mod steps;
mod turn;
mod visits;
mod waits;

use std::fmt;
use std::marker::PhantomData;

pub use choice::{First, Interrupted};
pub use running::{Interrupt, Running};
pub use sharing::{Acquiring, HeldUnits, NotServed};

use crate::object::Kind;
use crate::storage::Message;

/// The fields and the code of a process. Register it with
/// [`WorldBuilder::process`](crate::WorldBuilder::process).
pub trait Process: Message {
    /// The life of the process. Write it as `async fn run(&mut self, p: Proc<Self>)`. The process is despawned
    /// when this returns, unless it has called [`Proc::again`].
    ///
    /// It follows the rules for a handler, and it may await only what `p` gives it. After a load, a fork or a
    /// rollback it is run again from the top, so any side effect that bypasses `p` is repeated.
    fn run(&mut self, p: Proc<Self>) -> impl Future<Output = ()> + Send;

    /// Lists the messages that the process [receives](Kind::receives). It may also name the kind, whose default
    /// name is that of this type.
    fn define(kind: &mut Kind<Running<Self>>) {
        let _ = kind;
    }
}

/// What the code of a process uses to wait and to act, as a handler uses its [`Context`](crate::Context).
///
/// Pass it to helper functions as `p: Proc<impl Process>`. A wait begins when it is first awaited, and is
/// withdrawn when it is dropped.
///
/// The `Drop` of a guard of your own may call `now`, `send`, `interrupt`, `emit` and the methods that record.
/// They do nothing if the process is despawned or rolled back in the middle of a wait.
pub struct Proc<P>(PhantomData<fn() -> P>);

impl<P> Clone for Proc<P> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<P> Copy for Proc<P> {}

impl<P> fmt::Debug for Proc<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Proc")
    }
}

/// What most models use.
pub mod prelude {
    #[doc(no_inline)]
    pub use std::time::Duration;

    #[doc(no_inline)]
    pub use serde::{Deserialize, Serialize};

    #[doc(no_inline)]
    pub use super::{First, NotServed, Proc, Process, Running};
    #[doc(no_inline)]
    pub use crate::base::{Chance, Error, Exponential, Id, Time};
    #[doc(no_inline)]
    pub use crate::object::Kind;
    #[doc(no_inline)]
    pub use crate::stats::{
        Assign, Beta, Binomial, Container, Gamma, Hours, LogNormal, Minutes, Normal, Poisson, Replications,
        Resource, Seconds, Store, Stream, Tally, Timetable, Triangular, Variable, Weibull, Weighted, hours,
        minutes, seconds,
    };
    #[doc(no_inline)]
    pub use crate::world::{World, WorldBuilder};
}
