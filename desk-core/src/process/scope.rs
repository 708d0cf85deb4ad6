//! Lends the current [`Turn`] to the code of a process for the length of one poll.
//!
//! A future outlives every handler call, so it cannot hold a reference to a context. The reference is kept in a
//! thread-local variable instead.
//!
//! Invariant: `CURRENT` is `None`, or points to the loan of a running call of [`lend`] on this thread. That call
//! borrows the turn mutably, and no running call of [`with`] is using the turn.

#![expect(unsafe_code, reason = "a reference is passed through `Future::poll`, which has no room for one")]

use std::any::TypeId;
use std::cell::Cell;
use std::ptr::NonNull;

use super::Process;
use super::turn::Turn;

struct Loan {
    turn: NonNull<()>,
    process: TypeId,
}

thread_local! {
    static CURRENT: Cell<Option<NonNull<Loan>>> = const { Cell::new(None) };
    static IS_DISCARDING: Cell<bool> = const { Cell::new(false) };
}

/// Puts the earlier value of `CURRENT` back when it is dropped, also while unwinding.
struct Restore(Option<NonNull<Loan>>);

impl Drop for Restore {
    #[inline]
    fn drop(&mut self) {
        CURRENT.set(self.0);
    }
}

/// Calls `poll`, during which [`with`] can reach `turn`.
#[inline]
pub(super) fn lend<P: Process, R>(turn: &mut Turn<'_, '_, P>, poll: impl FnOnce() -> R) -> R {
    let loan = Loan { turn: NonNull::from(turn).cast(), process: TypeId::of::<P>() };
    let _restore = Restore(CURRENT.replace(Some(NonNull::from(&loan))));
    poll()
}

/// Drops a future whose process has not ended. Meanwhile [`with`] reaches no turn.
pub(super) fn discard<F>(future: F) {
    struct EndDiscarding(bool);
    impl Drop for EndDiscarding {
        fn drop(&mut self) {
            IS_DISCARDING.set(self.0);
        }
    }
    let _restore = Restore(CURRENT.take());
    let _end = EndDiscarding(IS_DISCARDING.replace(true));
    drop(future);
}

#[inline]
pub(super) fn is_discarding() -> bool {
    IS_DISCARDING.get()
}

/// Calls `work` with the turn that is lent, or returns `None` if no turn of a `P` is.
#[inline(always)]
pub(super) fn with<P: Process, R>(work: impl FnOnce(&mut Turn<'_, '_, P>) -> R) -> Option<R> {
    let taken = Restore(CURRENT.take());
    // SAFETY: by the invariant, the loan is alive, and nothing changes it.
    let loan = unsafe { taken.0?.as_ref() };
    if loan.process != TypeId::of::<P>() {
        return None;
    }
    // SAFETY: by the invariant, the turn is alive and `lend` is not touching it. The type id shows that it is
    // a `Turn<P>`. `CURRENT` is empty until `work` ends, so a nested call cannot make a second reference.
    // `work` must accept any lifetimes, so it can neither keep a reference nor store a shorter one in the turn.
    let turn = unsafe { loan.turn.cast::<Turn<'_, '_, P>>().as_mut() };
    Some(work(turn))
}
