//! Lets a process change a part itself, in place of sending a message and waiting for the answer.
//!
//! A handler can only read other objects. So a part keeps its state in a [`Visitable`], which gives a mutable
//! reference to whoever has a [`Pass`]. `process/visits.rs` makes the passes, and says when that is sound.

#![expect(unsafe_code, reason = "a part is changed through the shared reference that a context gives")]

use std::cell::UnsafeCell;
use std::fmt;
use std::ops::{Deref, DerefMut};
use std::panic::RefUnwindSafe;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::base::Id;
use crate::object::{Context, Object};

/// The right to change the parts of a world.
pub(crate) struct Pass(());

impl Pass {
    /// # Safety
    /// Whenever [`Pass::visit`] is called, no reference into a part of the context's world may be in use, and no
    /// other thread may make one until it returns.
    #[inline]
    pub unsafe fn new() -> Self {
        Self(())
    }

    /// Calls `work` on the state of the part `id`, unless that is not a live `U`. `work` must read no part
    /// through the context.
    #[inline]
    pub(super) fn visit<U: Object, S, T: Object, R>(
        &mut self,
        id: Id,
        field: impl FnOnce(&U) -> &Visitable<S>,
        cx: &mut Context<T>,
        work: impl FnOnce(&mut S, &mut Context<T>) -> Option<R>,
    ) -> Option<R> {
        let cell = &field(cx.get(id)?).0;
        // SAFETY: the maker of the pass has promised that there is no other reference now. The pass is borrowed
        // until `work` returns, so visits do not nest. The callers, which are all in this folder, read no part
        // in `work`, and run no code of the user's there.
        let state = unsafe { &mut *cell.get() };
        work(state, cx)
    }
}

/// The state of a part. Apart from [`Pass::visit`] it behaves as a plain `S`.
pub(super) struct Visitable<S>(UnsafeCell<S>);

// SAFETY: a shared reference changes the state only in a visit, during which no other thread can reach it.
unsafe impl<S: Send + Sync> Sync for Visitable<S> {}

// A panic in a visit stops the world, as a panic in the part's own handler does.
impl<S: RefUnwindSafe> RefUnwindSafe for Visitable<S> {}

impl<S> Visitable<S> {
    pub fn new(state: S) -> Self {
        Self(UnsafeCell::new(state))
    }
}

impl<S> Deref for Visitable<S> {
    type Target = S;

    #[inline]
    fn deref(&self) -> &S {
        // SAFETY: by the contract of `Pass::new`, no visit begins while this reference is in use, and by that of
        // `Pass::visit` this is not called during one.
        unsafe { &*self.0.get() }
    }
}

impl<S> DerefMut for Visitable<S> {
    #[inline]
    fn deref_mut(&mut self) -> &mut S {
        self.0.get_mut()
    }
}

impl<S: Clone> Clone for Visitable<S> {
    fn clone(&self) -> Self {
        Self::new(S::clone(self))
    }
}

impl<S: fmt::Debug> fmt::Debug for Visitable<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        S::fmt(self, f)
    }
}

impl<S: Serialize> Serialize for Visitable<S> {
    fn serialize<W: Serializer>(&self, serializer: W) -> Result<W::Ok, W::Error> {
        S::serialize(self, serializer)
    }
}

impl<'de, S: Deserialize<'de>> Deserialize<'de> for Visitable<S> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        S::deserialize(deserializer).map(Self::new)
    }
}
