//! Reuses the memory of messages that are too large to be stored in their events.
//!
//! Most handlers send about as many messages as they receive. So the box of a message that has just been handled
//! can hold the next message of that type, and is still in the cache.

use std::any::TypeId;
use std::hash::{BuildHasher, BuildHasherDefault};

use super::{Message, Payload, payload, push_with, unpack};
use crate::base::hash::Identity;

/// The space for a message in the event itself.
type Inline = [usize; 2];
const SHELVES: usize = 8;
const SPARES_PER_SHELF: usize = 32;

/// Boxes that still hold a message that has been handled. A box's shelf follows from its type of message.
#[derive(Default)]
pub(crate) struct SpareBoxes([Vec<Payload>; SHELVES]);

const fn is_inline<M>() -> bool {
    size_of::<M>() <= size_of::<Inline>() && align_of::<M>() <= align_of::<Inline>()
}

/// A message is copied out of a box that is kept. That is cheap only if the message owns no other memory.
const fn is_worth_reusing<M>() -> bool {
    !is_inline::<M>() && !std::mem::needs_drop::<M>()
}

impl SpareBoxes {
    /// As [`payload`], in a spare box if there is one.
    #[inline(always)]
    pub fn pack<M: Message>(&mut self, message: M) -> Payload {
        if is_worth_reusing::<M>() {
            let shelf = self.shelf::<M>();
            if let Some(place) = shelf.last_mut().and_then(|spare| spare.downcast_mut()) {
                *place = message;
                return shelf.pop().expect("the spare is still there");
            }
            // A type that is no longer sent must not take up the shelf for good.
            shelf.pop();
        }
        payload(message)
    }

    /// As [`unpack`], and keeps the box.
    #[inline(always)]
    pub fn unpack<M: Message>(&mut self, payload: &mut Option<Payload>) -> M {
        if std::mem::needs_drop::<M>() {
            return unpack(payload);
        }
        // A copy from where the message lies is quicker than moving the payload first.
        let message = payload.as_ref().and_then(|payload| payload.downcast_ref::<M>());
        let message = message.expect("handlers are found by their message's type").clone();
        if is_inline::<M>() {
            // There is nothing to drop, and finding that out at run time is not free.
            std::mem::forget(payload.take());
        } else if self.shelf::<M>().len() < SPARES_PER_SHELF {
            push_with(self.shelf::<M>(), || payload.take().expect("the message was read above"));
        } else {
            *payload = None;
        }
        message
    }

    #[inline(always)]
    fn shelf<M: Message>(&mut self) -> &mut Vec<Payload> {
        let hash = BuildHasherDefault::<Identity>::default().hash_one(TypeId::of::<M>());
        &mut self.0[hash as usize % SHELVES]
    }
}
