//! How the runner sends its player's messages to the peers.

use std::any::{Any, TypeId};

use desk_core::{Message, Time};
use serde::Serialize;

use super::input::Topic;
use super::{Buttons, Codec, Netplay, Packed};
use crate::app::input::Shared;

impl Netplay {
    /// Lets the player send these types of message, besides presses and releases.
    pub(crate) fn sharing(mut self, shared: &[Shared]) -> Self {
        self.codecs = shared.iter().map(|shared| shared.codec).collect();
        self
    }

    pub(crate) fn player(&self) -> u16 {
        self.player as u16
    }

    /// A message that cannot be sent ends the run with an error.
    pub(crate) fn send_message<M: Message>(&mut self, stamp: Time, message: M) {
        let any = &message as &dyn Any;
        let press = any.downcast_ref().copied().map(Buttons::Press);
        let release = any.downcast_ref().copied().map(Buttons::Release);
        match press.or(release) {
            Some(input) => self.send(stamp, input),
            None => self.send_packed(stamp, &message, None),
        }
    }

    /// Sends the latest value of `topic`, if the game shares this type of message.
    pub(crate) fn send_latest<M: Message>(&mut self, stamp: Time, topic: &impl Serialize, message: M) {
        if self.codecs.iter().any(Codec::is_for::<M>) {
            let topic = bincode::serialize(topic).ok().map(|bytes| (TypeId::of::<M>(), bytes));
            self.send_packed(stamp, &message, topic);
        }
    }

    fn send_packed<M: Message>(&mut self, stamp: Time, message: &M, topic: Option<Topic>) {
        match Packed::new(message, &self.codecs) {
            Ok(packed) => self.queue.add(stamp, Buttons::Other(packed), topic),
            Err(cause) => self.breakdown = Some(cause),
        }
    }
}
