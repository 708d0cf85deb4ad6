//! Reuses the memory of messages that are too large to be stored in their events.
//!
//! Most handlers send about as many messages as they receive. So the box of a message that has just been handled
//! can hold the next message of that type, and is still in the cache.

use std::any::TypeId;

use super::{Message, Payload, payload, unpack};

/// Messages of up to so many bytes are stored in the event itself.
const INLINE_BYTES: usize = 16;
const MOST_SPARES: usize = 32;

/// Boxes that still hold a message that has been handled, each with that message's type.
#[derive(Default)]
pub(crate) struct SpareBoxes(Vec<(TypeId, Payload)>);

/// A message is copied out of a box that is kept. That is cheap only if the message owns no other memory.
const fn is_worth_reusing<M>() -> bool {
    size_of::<M>() > INLINE_BYTES && !std::mem::needs_drop::<M>()
}

impl SpareBoxes {
    /// As [`payload`], in a spare box if there is one.
    #[inline(always)]
    pub fn pack<M: Message>(&mut self, message: M) -> Payload {
        if is_worth_reusing::<M>()
            && let Some(mut spare) = self.take(TypeId::of::<M>())
            && let Some(place) = spare.downcast_mut()
        {
            *place = message;
            return spare;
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
        match payload.take() {
            Some(spare) if is_worth_reusing::<M>() => self.keep(TypeId::of::<M>(), spare),
            // There is nothing to drop, and finding that out at run time is not free.
            Some(inline) if !inline.is_heap() => std::mem::forget(inline),
            _ => {}
        }
        message
    }

    #[inline]
    fn take(&mut self, type_id: TypeId) -> Option<Payload> {
        let index = self.0.iter().rposition(|(its_type, _)| *its_type == type_id)?;
        let (_, spare) = self.0.swap_remove(index);
        Some(spare)
    }

    #[inline]
    fn keep(&mut self, type_id: TypeId, spare: Payload) {
        if self.0.len() == MOST_SPARES {
            // Boxes of a type that is no longer sent must not take up the room for good.
            self.0.drain(..MOST_SPARES / 2);
        }
        self.0.push((type_id, spare));
    }
}
