//! What stands in for the mixer without the feature `sound`. It finds the same mistakes, and makes no sound.

use std::time::Duration;

use desk_core::{Effect, Time, World};

use crate::app::sound::Bank;
use crate::app::{Game, Options};
use crate::base::{Clock, Error, Result};
use crate::runtime::pacer::Pacer;

/// A game's live sound. This build lacks the feature `sound`, so it is silence.
#[derive(Debug)]
pub struct SoundOutput(());

impl SoundOutput {
    /// Writes silence.
    pub fn fill(&mut self, frames: &mut [[f32; 2]]) {
        frames.fill([0.0; 2]);
    }
}

#[derive(Default)]
pub(crate) struct Soundtrack {
    game: Bank,
    menu: Bank,
}

impl Soundtrack {
    pub fn new(game: &mut Game, options: &Options, _: &World, _: Time) -> Result<Self> {
        if options.sound.audio.is_some() {
            return Err(Error::other(
                "--audio needs the feature `sound` of desk-game, which this build lacks",
            ));
        }
        let sound = Self { game: game.sounds.clone(), menu: Bank::equip_menu(game) };
        sound.game.check_settings()?;
        sound.menu.check_settings()?;
        Ok(sound)
    }

    pub fn hear(&mut self, effect: &Effect) -> Result {
        self.game.check_name(effect)
    }

    pub fn hear_menu(&mut self, effects: &[Effect], _: Duration, _: Time) -> Result {
        effects.iter().try_for_each(|effect| self.menu.check_name(effect))
    }

    pub fn change_world(&mut self, _: Time, _: &World) {}

    pub fn record_until(&mut self, _: Time) -> Result {
        Ok(())
    }

    pub fn finish(&mut self, _: Time) -> Result {
        Ok(())
    }

    pub fn send(&mut self, _: &World, _: Option<&World>, _: &Pacer) {}

    pub fn output(&mut self, _: u32, _: Clock) -> SoundOutput {
        SoundOutput(())
    }

    pub fn open_device(&mut self, _: &str, _: &Clock) {}
}
