//! Decides when a process may change a resource or a container itself.
//!
//! A request and its answer are two events, and they cost more than all the rest of a typical customer. When a
//! process is the only call of its round, no other request is on its way, so nothing can come between the two.
//! The process then does the part's work at once. Whether that is so depends only on the world's state.

#![expect(unsafe_code, reason = "only a process knows that no reference to a part is in use")]

use super::{Process, Running};
use crate::object::Context;
use crate::stats::sharing::visit::Pass;

/// A pass for the running call, which must be one that the kernel itself has made to a handler in `running.rs`.
#[inline]
pub(super) fn pass<P: Process>(cx: &Context<Running<P>>) -> Option<Pass> {
    // SAFETY: references into a part come from the world or from a context. The world is borrowed mutably while
    // it runs. `is_alone` says that this call has the only context, on any thread. The kernel has just made that
    // context, so no caller holds a reference from it. The code of a process sees it, and the parts, only in the
    // closures of `act`, `read` and `until`. Those must accept any lifetime, so they can keep no reference, and
    // the turn that holds the pass cannot be reached while they run.
    cx.is_alone().then(|| unsafe { Pass::new() })
}
