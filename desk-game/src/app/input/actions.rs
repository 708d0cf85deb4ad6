//! Buttons under the names that a game gives them.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use desk_core::{Message, Time, World};
use glam::DVec2;
use serde::{Deserialize, Serialize};

use super::{Button, offer};

/// Which buttons stand for which actions. An action is any value of the game's own, usually of an enum.
///
/// It is outside the world: a journal holds the actions, so it replays under any bindings. Clones share the
/// bindings, so a menu can show and change them. It serialises as a list of pairs, for a file of settings.
#[derive(Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Bindings<A>(Arc<Mutex<Vec<(A, Button)>>>);

impl<A> Clone for Bindings<A> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<A: Message + PartialEq> Bindings<A> {
    /// From pairs. An action may have several buttons, and a button several actions.
    pub fn new(pairs: impl IntoIterator<Item = (A, Button)>) -> Self {
        Self(Arc::new(Mutex::new(pairs.into_iter().collect())))
    }

    /// The buttons of an action.
    pub fn buttons(&self, action: &A) -> Vec<Button> {
        self.pairs().iter().filter(|(known, _)| known == action).map(|(_, button)| *button).collect()
    }

    /// Gives an action these buttons and no others, and takes them from any other action. One that is held
    /// ends as it began.
    pub fn rebind(&self, action: A, buttons: &[Button]) {
        let mut pairs = self.pairs();
        pairs.retain(|(known, button)| *known != action && !buttons.contains(button));
        pairs.extend(buttons.iter().map(|&button| (action.clone(), button)));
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
    /// One for a script or a test to send.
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
    /// How long it lasted, on the world's clock.
    pub held: Duration,
}

impl<A> Released<A> {
    /// One for a script or a test to send.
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
    /// Each with when it began, and the buttons that hold it.
    pub held: Vec<(A, Time, Vec<Button>)>,
}

impl<A: Message + PartialEq> Translate for Actions<A> {
    fn press(&mut self, button: Button, at: DVec2, stamp: Time, world: &World) {
        for (action, _) in self.bindings.pairs().iter().filter(|(_, known)| *known == button) {
            match self.held.iter_mut().find(|held| held.0 == *action) {
                Some(held) => held.2.push(button),
                None => {
                    self.held.push((action.clone(), stamp, vec![button]));
                    offer(world, stamp, Pressed { action: action.clone(), at });
                }
            }
        }
    }

    fn release(&mut self, button: Button, at: DVec2, stamp: Time, world: &World) {
        self.held.iter_mut().for_each(|held| held.2.retain(|&down| down != button));
        for (action, since, _) in self.held.extract_if(.., |held| held.2.is_empty()) {
            offer(world, stamp, Released { action, at, held: stamp - since });
        }
    }
}
