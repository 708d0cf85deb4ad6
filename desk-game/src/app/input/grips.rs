//! The buttons, or the actions, that the player holds and tilts, beside what the world has been told about them.

use std::time::Duration;

use desk_core::{Message, Time};
use serde::{Deserialize, Serialize};

use super::state::StillHeld;
use super::{Held, Ledger, Memory, Outlet, Tilted};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
enum Claim<T> {
    Held(T),
    Tilted(T),
}

pub(crate) struct Grips<T> {
    /// Each with the time of its press, earliest first.
    held: Vec<(T, Time)>,
    /// Each with its strength, which is above zero.
    tilts: Vec<(T, f64)>,
    told: Ledger<Claim<T>>,
}

impl<T: Message + PartialEq> Grips<T> {
    pub fn new() -> Self {
        Self { held: Vec::new(), tilts: Vec::new(), told: Ledger::new() }
    }

    pub fn held(&self) -> impl Iterator<Item = &T> {
        self.held.iter().map(|(what, _)| what)
    }

    pub fn tilts(&self) -> &[(T, f64)] {
        &self.tilts
    }

    pub fn ledger(&mut self) -> &mut dyn Memory {
        &mut self.told
    }

    /// Notes a press that the caller sends. Returns `false` if it is held already, and there is nothing to send.
    pub fn hold(&mut self, what: &T, stamp: Time) -> bool {
        let is_new = !self.held().any(|held| held == what);
        if is_new {
            self.held.push((what.clone(), stamp));
            self.told.open(Claim::Held(what.clone()), stamp);
        }
        is_new
    }

    /// Notes a release that the caller sends. Returns how long it was held, or `None` if it was not.
    pub fn let_go(&mut self, what: &T, outlet: &Outlet) -> Option<Duration> {
        let position = self.held().position(|held| held == what)?;
        let (what, since) = self.held.remove(position);
        self.told.close(&Claim::Held(what), outlet);
        Some(outlet.stamp - since)
    }

    /// Sends the strength, if it has changed.
    pub fn tilt(&mut self, what: &T, strength: f64, outlet: &mut Outlet) {
        let old = self.tilts.iter().find(|(tilted, _)| tilted == what).map_or(0.0, |&(_, old)| old);
        if strength != old {
            self.tilts.retain(|(tilted, _)| tilted != what);
            if strength > 0.0 {
                self.tilts.push((what.clone(), strength));
            }
            self.send_tilt(what.clone(), strength, outlet);
        }
    }

    fn send_tilt(&mut self, what: T, strength: f64, outlet: &mut Outlet) {
        let claim = Claim::Tilted(what.clone());
        if strength > 0.0 {
            self.told.open(claim, outlet.stamp);
        } else {
            self.told.close(&claim, outlet);
        }
        outlet.send_latest(&what, Tilted::new(what.clone(), strength));
    }

    /// Brings a world that has been loaded or sought into line with the player's hands. Returns what the world
    /// believes to be held and is not, each with how long it was, for the caller to release.
    pub fn reconcile(&mut self, outlet: &mut Outlet) -> Vec<(T, Duration)> {
        self.learn_from_world(outlet);
        let claims: Vec<_> = self.told.claims().map(|(claim, since)| (claim.clone(), since)).collect();
        let mut to_release = Vec::new();
        for (claim, since) in claims {
            match &claim {
                Claim::Held(what) if !self.held().any(|held| held == what) => {
                    self.told.close(&claim, outlet);
                    to_release.push((what.clone(), outlet.stamp - since));
                }
                Claim::Tilted(what) if !self.tilts.iter().any(|(tilted, _)| tilted == what) => {
                    self.send_tilt(what.clone(), 0.0, outlet);
                }
                _ => {}
            }
        }

        for (what, since) in &mut self.held {
            *since = outlet.stamp;
            self.told.open(Claim::Held(what.clone()), outlet.stamp);
            outlet.send(StillHeld(what.clone()));
        }
        for (what, strength) in self.tilts.clone() {
            self.send_tilt(what, strength, outlet);
        }
        to_release
    }

    /// In a replay the inputs come from the journal, so the ledger is filled from there. `presses` and `releases`
    /// each have their numbers in the journal.
    pub fn learn_from_replay(&mut self, presses: Vec<(usize, T)>, releases: Vec<(usize, T)>, now: Time) {
        self.told = Ledger::new();
        let mut seen = Vec::new();
        for (pressed, what) in presses.into_iter().rev() {
            if seen.contains(&what) {
                continue;
            }
            if !releases.iter().any(|(released, ended)| *released > pressed && *ended == what) {
                self.told.open(Claim::Held(what.clone()), now);
            }
            seen.push(what);
        }
    }

    /// A save that no runner made has no ledger, but the world itself may know what was held.
    fn learn_from_world(&mut self, outlet: &Outlet) {
        let Some(state) = outlet.world.single::<Held<T>>() else { return };
        for what in state.held.keys_from_outside(outlet.player()) {
            self.told.open(Claim::Held(what.clone()), outlet.stamp);
        }
        for what in state.tilts.keys_from_outside(outlet.player()) {
            self.told.open(Claim::Tilted(what.clone()), outlet.stamp);
        }
    }
}
