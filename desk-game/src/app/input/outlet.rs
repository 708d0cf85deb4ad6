//! The way from the player's devices into a world: straight through its door, or by way of the peers.

use desk_core::{Message, Time, World};
use serde::Serialize;

use super::state::StillHeld;
use super::{
    Button, Plugged, PointerMoved, Pressed, Released, ScreenPointerMoved, ScreenResized, Scrolled, Tilted,
    Touched, Typed, Unplugged,
};
#[cfg(feature = "ggrs")]
use crate::bridges::net::{Codec, Netplay};

/// Sends inputs that all have one stamp.
pub(crate) struct Outlet<'a> {
    pub world: &'a World,
    pub stamp: Time,
    #[cfg(feature = "ggrs")]
    pub peers: Option<&'a mut Netplay>,
}

impl<'a> Outlet<'a> {
    pub fn new(world: &'a World, stamp: Time) -> Self {
        Self {
            world,
            stamp,
            #[cfg(feature = "ggrs")]
            peers: None,
        }
    }

    /// The number of the player whose inputs these are.
    pub fn player(&self) -> u16 {
        #[cfg(feature = "ggrs")]
        if let Some(peers) = &self.peers {
            return peers.player();
        }
        0
    }

    /// Broadcasts `message` if any kind handles it, so that `--strict` accepts a game that does not.
    pub fn send<M: Message>(&mut self, message: M) {
        if !self.world.handles::<M>() {
            return;
        }
        #[cfg(feature = "ggrs")]
        if let Some(peers) = &mut self.peers {
            return peers.send_message(self.stamp, message);
        }
        self.world.door().broadcast(self.stamp, message);
    }

    /// Sends the new value of something that changes smoothly. Peers get only a frame's last value for each `topic`.
    #[cfg_attr(not(feature = "ggrs"), expect(unused_variables, reason = "only peers skip values"))]
    pub fn send_latest<M: Message>(&mut self, topic: &impl Serialize, message: M) {
        #[cfg(feature = "ggrs")]
        if let Some(peers) = self.peers.as_mut().filter(|_| self.world.handles::<M>()) {
            return peers.send_latest(self.stamp, topic, message);
        }
        self.send(message);
    }
}

/// A type of message that a player can send to peers.
#[derive(Clone, Copy)]
pub(crate) struct Shared {
    #[cfg(feature = "ggrs")]
    pub codec: Codec,
}

impl Shared {
    #[cfg_attr(
        not(feature = "ggrs"),
        expect(clippy::extra_unused_type_parameters, reason = "only peers need it")
    )]
    pub fn of<M: Message>() -> Self {
        Self {
            #[cfg(feature = "ggrs")]
            codec: Codec::of::<M>(),
        }
    }

    pub fn of_devices() -> Vec<Self> {
        vec![
            Self::of::<ScreenPointerMoved>(),
            Self::of::<ScreenResized>(),
            Self::of::<Scrolled>(),
            Self::of::<Typed>(),
            Self::of::<Touched>(),
            Self::of::<Plugged>(),
            Self::of::<Unplugged>(),
            Self::of::<Tilted<Button>>(),
        ]
    }

    pub fn of_actions<A: Message>() -> [Self; 3] {
        [Self::of::<Pressed<A>>(), Self::of::<Released<A>>(), Self::of::<Tilted<A>>()]
    }

    /// The pointer is shared only in a game that reads its input, because that costs traffic in every frame.
    pub(super) fn of_state<A: Message>() -> [Self; 3] {
        [Self::of::<PointerMoved>(), Self::of::<StillHeld<Button>>(), Self::of::<StillHeld<A>>()]
    }
}
