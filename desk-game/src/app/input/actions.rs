//! Buttons under the names that a game gives them.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use desk_core::{Message, Time, World};
use glam::DVec2;
use serde::{Deserialize, Serialize};

use super::{Button, offer};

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

    fn actions(&self, button: Button) -> Vec<A> {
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

/// Turns buttons into the actions of one type.
pub(crate) trait Translate: Send {
    fn press(&mut self, button: Button, at: DVec2, stamp: Time, world: &World);
    fn release(&mut self, button: Button, at: DVec2, stamp: Time, world: &World);
}

pub(crate) struct Actions<A> {
    pub bindings: Bindings<A>,
    pub held: Vec<HeldAction<A>>,
}

pub(crate) struct HeldAction<A> {
    action: A,
    since: Time,
    /// The action lasts until the last of these is released.
    buttons: Vec<Button>,
}

impl<A: Message + PartialEq> Translate for Actions<A> {
    fn press(&mut self, button: Button, at: DVec2, stamp: Time, world: &World) {
        for action in self.bindings.actions(button) {
            match self.held.iter_mut().find(|held| held.action == action) {
                Some(held) => held.buttons.push(button),
                None => {
                    self.held.push(HeldAction {
                        action: action.clone(),
                        since: stamp,
                        buttons: vec![button],
                    });
                    offer(world, stamp, Pressed { action, at });
                }
            }
        }
    }

    fn release(&mut self, button: Button, at: DVec2, stamp: Time, world: &World) {
        for held in &mut self.held {
            held.buttons.retain(|&down| down != button);
        }
        for ended in self.held.extract_if(.., |held| held.buttons.is_empty()) {
            offer(world, stamp, Released { action: ended.action, at, held: stamp - ended.since });
        }
    }
}
