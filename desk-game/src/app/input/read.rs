//! Reading what is held, in a handler, in drawing or in a test.

use std::any::type_name;

use desk_core::{Context, Message, Object, World};
use glam::{DVec2, dvec2};

use super::state::normalised;
use super::{Devices, Held, Touched};
use crate::app::View;

mod sealed {
    use desk_core::Object;

    pub trait Source {
        /// The object that holds this part of the state.
        fn state<U: Object>(&self) -> Option<&U>;

        fn player_number(&self) -> u16 {
            0
        }
    }
}

use sealed::Source;

/// What the player is doing now. A handler's [`Context`], a [`View`] and a [`World`] all have these methods, in a game
/// that calls [`Game::input`](crate::Game::input). Wherever they take an action, they also take a
/// [`Button`](super::Button).
///
/// A handler of an input already sees what all the inputs of its round have done.
pub trait ReadInput: Source + Sized {
    /// Whether one of the action's buttons is down.
    fn is_held<A: Message + PartialEq>(&self, action: A) -> bool {
        let action = normalised(action);
        self.state::<Held<A>>().is_some_and(|state| state.held.get(self.player_number(), &action).is_some())
    }

    /// From 0 to 1: how far the action's stick or trigger is pushed beyond the dead zone. A key gives 0 or 1.
    fn strength<A: Message + PartialEq>(&self, action: A) -> f64 {
        let action = normalised(action);
        let tilt = self.state::<Held<A>>().and_then(|state| state.tilts.get(self.player_number(), &action));
        tilt.copied().unwrap_or_else(|| if self.is_held(action) { 1.0 } else { 0.0 })
    }

    /// From -1 to 1: the strength of `positive` minus that of `negative`.
    fn axis<A: Message + PartialEq>(&self, negative: A, positive: A) -> f64 {
        self.strength(positive) - self.strength(negative)
    }

    /// Two axes as a vector that is no longer than 1, so that two keys at once are no faster than one.
    fn direction<A: Message + PartialEq>(&self, less_x: A, more_x: A, less_y: A, more_y: A) -> DVec2 {
        dvec2(self.axis(less_x, more_x), self.axis(less_y, more_y)).clamp_length_max(1.0)
    }

    /// The pointer's place in the world, once it has been over the window. It follows the camera.
    fn pointer(&self) -> Option<DVec2> {
        self.state::<Devices>()?.pointers.get(self.player_number(), &()).copied()
    }

    /// The pointer's place in points from the top left, as an [overlay](crate::draw::Canvas::overlay) is drawn.
    fn screen_pointer(&self) -> Option<DVec2> {
        self.state::<Devices>()?.screen_pointers.get(self.player_number(), &()).copied()
    }

    /// The window's width and height in points.
    fn screen_size(&self) -> DVec2 {
        self.state::<Devices>().map_or(DVec2::ZERO, |devices| devices.screen(self.player_number()))
    }

    /// The last message of each finger that is down, in the order in which they came down.
    fn touches(&self) -> Vec<Touched> {
        let Some(devices) = self.state::<Devices>() else { return Vec::new() };
        devices.touches.of(self.player_number()).map(|(_, &touch)| touch).collect()
    }

    /// The numbers of the gamepads that are plugged in, lowest first.
    fn pads(&self) -> Vec<u8> {
        let Some(devices) = self.state::<Devices>() else { return Vec::new() };
        let mut pads: Vec<u8> = devices.pads.of(self.player_number()).map(|(&pad, ())| pad).collect();
        pads.sort_unstable();
        pads
    }

    /// The input of one player of an [online](crate::Game::online) game. The other methods read player 0's.
    fn player(&self, number: u16) -> PlayerInput<'_, Self> {
        PlayerInput { reader: self, number }
    }
}

/// [One player's](ReadInput::player) input.
#[derive(Debug)]
pub struct PlayerInput<'a, R> {
    reader: &'a R,
    number: u16,
}

impl<R: ReadInput> ReadInput for PlayerInput<'_, R> {}

impl<R: ReadInput> Source for PlayerInput<'_, R> {
    fn state<U: Object>(&self) -> Option<&U> {
        self.reader.state()
    }

    fn player_number(&self) -> u16 {
        self.number
    }
}

impl<T: Object> ReadInput for Context<'_, T> {}

impl<T: Object> Source for Context<'_, T> {
    fn state<U: Object>(&self) -> Option<&U> {
        if !self.has_kind::<U>() {
            let name = type_name::<U>();
            self.fail(format!(
                "it reads the input, but the game has no `{name}`; call `Game::input(bindings)`"
            ));
        }
        self.single()
    }
}

impl ReadInput for World {}

impl Source for World {
    fn state<U: Object>(&self) -> Option<&U> {
        self.single()
    }
}

impl ReadInput for View<'_> {}

impl Source for View<'_> {
    fn state<U: Object>(&self) -> Option<&U> {
        self.world.single()
    }
}
