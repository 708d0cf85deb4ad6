//! Buttons under the names that a game gives them.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use desk_core::Message;
use glam::DVec2;
use serde::{Deserialize, Serialize};

use super::Button;

/// Which buttons stand for which actions. An action is any value of the game's own, usually of an enum.
///
/// The bindings are outside the world. A journal holds the actions, so it replays under any bindings. Clones
/// share one list of bindings, so a menu can show and change it. The list serialises as pairs, for a file of
/// settings.
#[derive(Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Bindings<A>(Arc<Mutex<Vec<(A, Button)>>>);

impl<A> Clone for Bindings<A> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl Bindings<()> {
    /// No actions, for a game that [reads](crate::Game::input) only buttons, the pointer or touches.
    pub fn none() -> Self {
        Self::new([])
    }
}

impl<A: Message + PartialEq> Bindings<A> {
    /// Binds each action to its button. An action may have several buttons, and a button several actions.
    pub fn new(pairs: impl IntoIterator<Item = (A, Button)>) -> Self {
        Self(Arc::new(Mutex::new(pairs.into_iter().collect())))
    }

    /// The buttons of an action.
    pub fn buttons(&self, action: &A) -> Vec<Button> {
        self.pairs().iter().filter(|(known, _)| known == action).map(|(_, button)| *button).collect()
    }

    /// Gives an action these buttons and no others, and takes them from any other action. An action that is
    /// held now still ends when the button that started it is released.
    pub fn rebind(&self, action: A, buttons: &[Button]) {
        let mut pairs = self.pairs();
        let is_taken = |bound: Button| buttons.iter().any(|button| button.normalised() == bound.normalised());
        pairs.retain(|(known, button)| *known != action && !is_taken(*button));
        pairs.extend(buttons.iter().map(|&button| (action.clone(), button)));
    }

    pub(super) fn actions(&self, button: Button) -> Vec<A> {
        let pairs = self.pairs();
        let bound = pairs.iter().filter(|(_, bound)| bound.normalised() == button.normalised());
        bound.map(|(action, _)| action.clone()).collect()
    }

    fn pairs(&self) -> MutexGuard<'_, Vec<(A, Button)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The first of an action's buttons went down.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Pressed<A> {
    /// Which action.
    pub action: A,
    /// Where the pointer was.
    pub at: DVec2,
}

impl<A> Pressed<A> {
    /// A message for a script or a test to send.
    pub fn new(action: A, at: DVec2) -> Self {
        Self { action, at }
    }
}

/// The last of an action's buttons came up, or the window lost the focus, or a menu took the input.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Released<A> {
    /// Which action.
    pub action: A,
    /// Where the pointer was.
    pub at: DVec2,
    /// How long the action lasted, on the world's clock.
    pub held: Duration,
}

impl<A> Released<A> {
    /// A message for a script or a test to send.
    pub fn new(action: A, at: DVec2, held: Duration) -> Self {
        Self { action, at, held }
    }
}

/// A stick or a trigger changed the [strength](super::ReadInput::strength) of an action, or of a [`Button`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Tilted<A> {
    /// Which action.
    pub action: A,
    /// From 0 to 1. It is 0 when no stick or trigger acts on the action any more.
    pub strength: f64,
}

impl<A> Tilted<A> {
    /// A message for a script or a test to send.
    pub fn new(action: A, strength: f64) -> Self {
        Self { action, strength }
    }
}
