//! What a game declares about its sound.

use std::collections::BTreeMap;
use std::time::Duration;

use desk_core::{Effect, WorldBuilder};

use super::{Clip, Listener, Speaker};
use crate::app::Game;
use crate::base::{Error, Result};
use crate::parts::sound::Notice;

const MOST_VOICES: usize = 1024;
const LONGEST_LATENCY: Duration = Duration::from_secs(1);

/// A game's clips and the settings of its mixer.
#[derive(Clone)]
pub(crate) struct Bank {
    pub clips: BTreeMap<String, Clip>,
    /// The listener while the world has none.
    pub listener: Option<Listener>,
    pub voices: usize,
    pub latency: Option<Duration>,
}

impl Default for Bank {
    fn default() -> Self {
        Self { clips: BTreeMap::new(), listener: None, voices: 32, latency: None }
    }
}

impl Game {
    /// Adds a clip that [cues](super::Cue) can name. The game's menu can play it too.
    pub fn sound(mut self, name: impl Into<String>, clip: Clip) -> Self {
        self.sounds.clips.insert(name.into(), clip);
        self
    }

    /// Hears sounds from a fixed place, while no [`Listener`] is spawned. It is no part of the world.
    pub fn listener(mut self, listener: Listener) -> Self {
        self.sounds.listener = Some(listener);
        self
    }

    /// How many sounds can be heard at once, from 1 to 1024. The default is 32.
    pub fn voices(mut self, most: usize) -> Self {
        self.sounds.voices = most;
        self
    }

    /// The wall time from an event until its sound goes to the device, up to 1 s. It should cover one refresh and
    /// one frame's work. The default is 40 ms, or on a screen slower than 50 Hz one refresh and 20 ms.
    pub fn sound_latency(mut self, latency: Duration) -> Self {
        self.sounds.latency = Some(latency);
        self
    }
}

impl Bank {
    /// Registers the kinds of sound. They come after all others, so that no id depends on whether a game has sound.
    ///
    /// A change of scene runs no `despawned` hooks, so the mixer would never hear that it had removed a speaker or a
    /// listener. They are kept instead, and a speaker stops when it learns that its owner has gone.
    pub fn add_kinds(&self, builder: WorldBuilder) -> WorldBuilder {
        if self.clips.is_empty() {
            return builder;
        }
        builder.keep::<Speaker>().keep::<Listener>()
    }

    /// Gives the game's menu the game's clips besides its own, and the kinds that play them. Returns the menu's bank.
    pub fn equip_menu(game: &mut Game) -> Self {
        let Some(menu) = &mut game.menu else { return Self::default() };
        for (name, clip) in &game.sounds.clips {
            menu.sounds.clips.entry(name.clone()).or_insert_with(|| clip.clone());
        }
        menu.world = menu.sounds.add_kinds(menu.world.clone());
        menu.sounds.clone()
    }

    pub fn check_settings(&self) -> Result {
        if !(1..=MOST_VOICES).contains(&self.voices) {
            return Err(Error::other(format!(
                "the game has {} voices; give 1 to {MOST_VOICES}",
                self.voices
            )));
        }
        if let Some(latency) = self.latency.filter(|&latency| latency > LONGEST_LATENCY) {
            return Err(Error::other(format!("the sound's latency is {latency:?}; give at most 1 s")));
        }
        let Some(listener) = &self.listener else { return Ok(()) };
        if listener.is_following() {
            return Err(Error::other("the game's fixed listener cannot follow a body; spawn the listener"));
        }
        listener.flaw().map_or(Ok(()), |flaw| Err(Error::other(flaw)))
    }

    /// Fails if the effect begins a clip that is not here. Even a silent run checks this, so that tests find it.
    pub fn check_name(&self, effect: &Effect) -> Result {
        let Some(Notice::Played(speaker) | Notice::Started(speaker)) = effect.get() else { return Ok(()) };
        let name = speaker.name();
        if self.clips.contains_key(name) {
            return Ok(());
        }
        Err(Error::other(format!(
            "the sound `{name}` is played at {}, but the game has no clip of that name; add one with `Game::sound`",
            effect.time
        )))
    }
}
