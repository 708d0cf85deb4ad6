//! From buttons to actions.

use desk_core::{Message, World};
use glam::DVec2;

use super::{Bindings, Button, Grips, Memory, Outlet, Pressed, Released};

/// Turns buttons into the actions of one type. `at` is where the pointer is.
pub(crate) trait Translate: Send {
    fn press(&mut self, button: Button, at: DVec2, outlet: &mut Outlet);

    fn release(&mut self, button: Button, at: DVec2, outlet: &mut Outlet);

    /// Sends the strengths that have changed. `tilts` are the sticks and triggers that are not at rest.
    fn tilt(&mut self, tilts: &[(Button, f64)], outlet: &mut Outlet);

    /// See [`Grips::reconcile`].
    fn reconcile(&mut self, at: DVec2, outlet: &mut Outlet);

    /// See [`Grips::learn_from_replay`].
    fn learn_from_replay(&mut self, world: &World);

    fn ledger(&mut self) -> &mut dyn Memory;
}

pub(crate) struct Actions<A> {
    bindings: Bindings<A>,
    /// The buttons that are down, each with an action that it was bound to when it went down.
    down: Vec<(Button, A)>,
    grips: Grips<A>,
}

impl<A: Message + PartialEq> Actions<A> {
    pub fn new(bindings: Bindings<A>) -> Self {
        Self { bindings, down: Vec::new(), grips: Grips::new() }
    }

    /// The strongest of the sticks and triggers that are bound to `action`, or 0 if all are at rest. A key that is
    /// held beside one of them counts in full.
    fn strength(&self, action: &A, tilts: &[(Button, f64)]) -> f64 {
        let bound = tilts.iter().filter(|(button, _)| self.bindings.actions(*button).contains(action));
        let strongest = bound.map(|&(_, strength)| strength).fold(0.0, f64::max);
        let is_key = |button: Button| tilts.iter().all(|&(tilted, _)| tilted != button);
        let has_key = self.down.iter().any(|(button, held)| held == action && is_key(*button));
        if has_key && strongest > 0.0 { 1.0 } else { strongest }
    }
}

impl<A: Message + PartialEq> Translate for Actions<A> {
    fn press(&mut self, button: Button, at: DVec2, outlet: &mut Outlet) {
        for action in self.bindings.actions(button) {
            self.down.push((button, action.clone()));
            if self.grips.hold(&action, outlet.stamp) {
                outlet.send(Pressed { action, at });
            }
        }
    }

    fn release(&mut self, button: Button, at: DVec2, outlet: &mut Outlet) {
        self.down.retain(|(down, _)| *down != button);
        let has_button = |action: &A| self.down.iter().any(|(_, held)| held == action);
        let ended: Vec<A> = self.grips.held().filter(|action| !has_button(action)).cloned().collect();
        for action in ended {
            let held = self.grips.let_go(&action, outlet).unwrap_or_default();
            outlet.send(Released { action, at, held });
        }
    }

    fn tilt(&mut self, tilts: &[(Button, f64)], outlet: &mut Outlet) {
        let mut actions: Vec<A> = self.grips.tilts().iter().map(|(action, _)| action.clone()).collect();
        actions.extend(tilts.iter().flat_map(|&(button, _)| self.bindings.actions(button)));
        for action in actions {
            self.grips.tilt(&action, self.strength(&action, tilts), outlet);
        }
    }

    fn reconcile(&mut self, at: DVec2, outlet: &mut Outlet) {
        for (action, held) in self.grips.reconcile(outlet) {
            outlet.send(Released { action, at, held });
        }
    }

    fn learn_from_replay(&mut self, world: &World) {
        let presses = world.replayed_inputs(|pressed: &Pressed<A>| pressed.action.clone());
        let releases = world.replayed_inputs(|released: &Released<A>| released.action.clone());
        self.grips.learn_from_replay(presses, releases, world.now());
    }

    fn ledger(&mut self) -> &mut dyn Memory {
        self.grips.ledger()
    }
}
