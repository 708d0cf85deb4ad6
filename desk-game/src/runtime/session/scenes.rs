//! Saving, loading, restarting and seeking: what the runner does to a world from outside.
//!
//! A change of scene by `cx.go_to` is not among them. That happens inside the world.
//!
//! Invariant: when a world is replaced, the journal goes on with a sequel, and a replay changes worlds at the same
//! point. A handler's request takes effect as of its own time, so the run's end does not depend on the frames.

use std::time::Duration;

use desk_core::{Effect, Save, Time};

use super::Session;
use super::files::{Origin, first_scene};
use super::stage::SLICE;
use crate::app::Control;
use crate::app::menu::{Outcome, Request};
use crate::base::{Error, Result, printable};

impl Session {
    /// Saves the world and its wave, as `--save` does.
    pub fn save(&mut self) -> Result<Save> {
        self.stage.save()
    }

    /// Replaces the world and its wave with those of a save. If the save cannot be loaded, both are unchanged.
    pub fn load(&mut self, save: &Save) -> Result {
        self.load_at(save, self.stage.world.now())
    }

    /// Puts the world as it was at `time`, and pauses it there, as the inspector's slider does. The world keeps
    /// its [history](crate::World::history) while the inspector is open, and under `--check-determinism`.
    pub fn seek(&mut self, time: Time) -> Result {
        if self.stage.is_online() {
            return Err(Error::other("a game that is online cannot seek"));
        }
        self.land_players_inputs()?;
        let before = self.stage.world.now();
        self.stage.world.seek(time)?;
        self.stage.sound.change_world(before, &self.stage.world);
        self.stage.is_sought = true;
        if let Some(listener) = &mut self.stage.listener {
            listener.seek(time)?;
        }
        self.control(Control::Pause, self.clock.now(), self.stage.world.now());
        Ok(())
    }

    /// An input that still waited after a seek would land at its old time, long after its release.
    fn land_players_inputs(&mut self) -> Result {
        let world = &mut self.stage.world;
        let last_landing = self.stage.hands.latest().max(world.now() + Duration::from_nanos(1));
        if !self.stage.is_sought && world.next_deadline().is_some_and(|next| next <= last_landing) {
            world.advance_to(last_landing)?;
        }
        Ok(())
    }

    /// The world is about to go on from the time that it has sought, if it has sought one.
    pub(super) fn end_seek(&mut self) {
        if std::mem::take(&mut self.stage.is_sought) {
            self.stage.hands.rewind(self.stage.world.now());
            self.reconcile_hands();
        }
    }

    /// Carries out a request that was made when the game's clock read `time`. Returns the answer, if this kind of
    /// request gets one.
    pub(super) fn serve(&mut self, request: &Request, time: Time, wall: Duration) -> Option<Outcome> {
        let result = match request {
            Request::TakeInput(takes_input) => {
                self.give_input_to_menu(*takes_input, wall);
                return None;
            }
            Request::Save(path) => self.save().and_then(|save| Ok(save.write(path)?)),
            Request::Load(path) => {
                Save::read(path).map_err(Error::from).and_then(|save| self.load_at(&save, time))
            }
            Request::SaveSlot(slot) => self.save_slot(slot),
            Request::LoadSlot(slot) => self.load_slot(slot, time),
            Request::Restart => self.restart(time),
        };
        Some(Outcome { request: request.clone(), error: result.err().map(|error| error.to_string()) })
    }

    fn save_slot(&mut self, slot: &str) -> Result {
        self.game.player_saves()?.write_slot(slot, &self.save()?)
    }

    fn load_slot(&mut self, slot: &str, time: Time) -> Result {
        let save = self.game.player_saves()?.read_slot(slot)?;
        self.load_at(&save, time)
    }

    fn load_at(&mut self, save: &Save, time: Time) -> Result {
        self.check_replaceable()?;
        let origin = Origin::loaded(self.stage.builder.clone(), save, &mut self.game.on_loads)?;
        self.replace_world(origin, time)
    }

    /// Goes back to the first scene. This is not a load, so the game's `on_load` hooks are not called.
    fn restart(&mut self, time: Time) -> Result {
        self.check_replaceable()?;
        let build = || {
            first_scene(&mut self.game, self.stage.builder.clone(), &self.options)
                .map_err(|error| error.to_string())
        };
        let first = self.stage.first.get_or_insert_with(build).as_mut().map_err(Error::other)?;
        let origin = Origin::fresh(first.fork_with_inputs());
        self.replace_world(origin, time)
    }

    fn check_replaceable(&self) -> Result {
        if self.options.replay.is_some() {
            return Err(Error::other("a game cannot be loaded or restarted while it is replayed"));
        }
        if self.stage.is_online() {
            return Err(Error::other("a game that is online cannot be loaded or restarted; use `cx.go_to`"));
        }
        Ok(())
    }

    /// `time` is when the old world's run ended.
    fn replace_world(&mut self, origin: Origin, time: Time) -> Result {
        let recording = self.stage.replace(origin, time, &self.options)?;
        let recorded = self.stage.continue_recording(recording);
        self.adopt_new_world()?;
        self.reconcile_hands();
        recorded
    }

    /// Does what the game's own handlers have asked for, and hands out the effects that came after.
    pub(super) fn serve_game(&mut self) -> Result {
        while let Some(effect) = self.stage.requests.pop_front() {
            if let Some(request) = effect.get::<Request>() {
                self.serve_handler(request, &effect)?;
            }
            if self.stage.requests.is_empty() {
                for control in self.stage.hand_out_held_back(&mut self.game.on_effects)? {
                    self.control(control, self.clock.now(), self.stage.world.now());
                }
            }
        }
        if self.stage.is_at_sequel() {
            self.begin_sequel(self.stage.world.now())?;
        }
        Ok(())
    }

    fn serve_handler(&mut self, request: &Request, effect: &Effect) -> Result {
        // Each world counts for a slice at least, so a game that restarts at once still comes to its end.
        let time = effect.time.max(self.stage.entered + SLICE);
        // A journal holds the answers, and the worlds that were loaded. A replay must not overwrite a save.
        if self.options.replay.is_some() {
            let ended_the_run = self.stage.sequel_at.is_some_and(|end| end <= effect.time + SLICE);
            if request.replaces_world() && ended_the_run {
                self.begin_sequel(time)?;
            }
            return Ok(());
        }
        if request.replaces_world() {
            self.check_determinism_so_far()?;
        }
        let Some(outcome) = self.serve(request, time, self.clock.now()) else { return Ok(()) };
        if request.replaces_world() && outcome.error.is_none() {
            return Ok(());
        }
        // An answer would reach only this peer's world.
        if self.stage.world.can_send::<Outcome>(effect.emitter) && !self.stage.is_online() {
            // The world has not got that far, however its run was cut into slices.
            let stamp = effect.time + SLICE + Duration::from_nanos(1);
            self.stage.world.door().send(effect.emitter, stamp, outcome);
        } else if let Some(error) = outcome.error {
            eprintln!("warning: {}: {error}", printable(&format!("{request:?} failed")));
        }
        Ok(())
    }

    /// Goes on to the next world of the journal that is being replayed.
    fn begin_sequel(&mut self, time: Time) -> Result {
        let Some((journal, end)) = self.stage.sequels.pop_front().zip(self.stage.sequel_at) else {
            return Ok(());
        };
        // The rest of the run ends with a digest to check.
        self.stage.world.advance_to(end)?;
        self.check_determinism_so_far()?;
        if let Some(warning) = self.stage.world.take_warning() {
            eprintln!("warning: {}", printable(&warning));
        }
        let origin = Origin::of_journal(self.stage.builder.clone(), &journal)?;
        self.replace_world(origin, time)?;
        self.stage.play_until(journal.end());
        Ok(())
    }

    /// A world's history goes with it, so it is checked first.
    fn check_determinism_so_far(&self) -> Result {
        if self.options.check_determinism {
            self.stage.world.check_determinism()?;
        }
        Ok(())
    }
}
