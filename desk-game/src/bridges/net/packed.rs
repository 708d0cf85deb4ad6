//! Any of the player's messages in a form of one size, which GGRS can carry beside presses and releases.

use std::any::{TypeId, type_name};

use desk_core::{Door, Message, Time};
use serde::{Deserialize, Serialize};

/// The most bytes that a message may take.
const CAPACITY: usize = 64;

/// An action, a touch or another of the player's messages, on its way to the peers.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Packed {
    /// The position of its type among the game's codecs, which are the same on every peer.
    codec: u16,
    /// Serde has no arrays of more than 32.
    bytes: [[u8; CAPACITY / 2]; 2],
}

/// Turns the bytes of one type of message back into an input.
#[derive(Clone, Copy)]
pub(crate) struct Codec {
    type_id: TypeId,
    deliver: fn(&[u8], &Door, Time),
}

impl Codec {
    pub fn of<M: Message>() -> Self {
        // Bytes that make no sense are the same on every peer, so all drop them alike.
        let deliver = |bytes: &[u8], door: &Door, stamp: Time| {
            if let Ok(message) = bincode::deserialize::<M>(bytes) {
                door.broadcast(stamp, message);
            }
        };
        Self { type_id: TypeId::of::<M>(), deliver }
    }

    pub(super) fn is_for<M: Message>(&self) -> bool {
        self.type_id == TypeId::of::<M>()
    }
}

impl Packed {
    pub(super) fn new<M: Message>(message: &M, codecs: &[Codec]) -> Result<Self, String> {
        let refuse = |cause: &str| format!("`{}` cannot be sent to the peers: {cause}", type_name::<M>());
        let Some(codec) = codecs.iter().position(Codec::is_for::<M>) else {
            return Err(refuse("only actions and the buttons of a `PauseMenu` can"));
        };
        let mut bytes = [[0; CAPACITY / 2]; 2];
        bincode::serialize_into(bytes.as_flattened_mut(), message)
            .map_err(|_| refuse(&format!("it must be a plain value of at most {CAPACITY} bytes")))?;
        bincode::deserialize::<M>(bytes.as_flattened()).map_err(|error| refuse(&error.to_string()))?;
        Ok(Self { codec: codec as u16, bytes })
    }

    pub(super) fn deliver(&self, codecs: &[Codec], door: &Door, stamp: Time) {
        if let Some(codec) = codecs.get(usize::from(self.codec)) {
            (codec.deliver)(self.bytes.as_flattened(), door, stamp);
        }
    }
}
