//! Where a session's sound goes.

use super::Session;
use crate::base::{Error, Result};
use crate::runtime::sound::SoundOutput;

impl Session {
    /// Plays the game's sound on the machine's device from now on, as a game in a window does. No session touches a
    /// device until this is called.
    ///
    /// It does nothing under `--mute`, in a headless run that is not in real time, for a game with no clips, or when it
    /// is called again. With no device, or one that goes away, the game goes on after one notice.
    pub fn open_sound(&mut self) {
        if self.options.has_frames() {
            self.stage.sound.open_device(&self.game.name, &self.clock);
            self.send_sound();
        }
    }

    /// The game's live sound at this sample rate, for the caller to play, stream or test. It takes the place of the
    /// device, or of an earlier output. Under `--mute` it is silent.
    pub fn sound_output(&mut self, rate: u32) -> Result<SoundOutput> {
        if !(8000..=384_000).contains(&rate) {
            return Err(Error::other(format!("sound cannot be mixed at {rate} Hz; give 8,000 to 384,000")));
        }
        if !self.options.has_frames() {
            return Err(Error::other("live sound needs a run in real time; give --realtime, or use --audio"));
        }
        let output = self.stage.sound.output(rate, self.clock.clone());
        self.send_sound();
        Ok(output)
    }

    /// Passes on the sounds of a turn.
    pub(super) fn follow_sound(&mut self) -> Result {
        self.send_sound();
        self.stage.sound.record_until(self.stage.world.now())
    }

    /// Tells the output of new sounds, and of any change of pace.
    pub(super) fn send_sound(&mut self) {
        let menu = self.menu.as_ref().map(|menu| menu.world());
        self.stage.sound.send(&self.stage.world, menu, &self.pacer);
    }
}
