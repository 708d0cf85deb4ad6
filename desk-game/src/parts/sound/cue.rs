//! Which clip to play, and how.

use std::borrow::Cow;
use std::time::Duration;

use desk_core::{Context, Object, Time};
use glam::DVec2;
use serde::{Deserialize, Serialize};

use super::{Notice, Speaker, Voice};

/// A clip's name, and how to play it: `Cue::new("shot").volume(0.5).at(place).play(cx)`.
///
/// A number outside its range counts as the nearest in the range. A NaN is a mistake, and stops the world.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[must_use = "a cue is silent until it is played or started"]
pub struct Cue {
    pub(crate) name: Cow<'static, str>,
    pub(super) volume: f64,
    pub(crate) pitch: f64,
    pub(crate) pan: f64,
    pub(super) at: Option<DVec2>,
    pub(crate) is_looped: bool,
    pub(crate) is_music: bool,
    pub(super) fade_in: Duration,
    pub(super) skip: Duration,
    pub(super) begins: Option<Time>,
}

pub(super) const fn usable_volume(volume: f64) -> f64 {
    volume.clamp(0.0, 16.0)
}

impl Cue {
    /// The clip that was [added](crate::Game::sound) under this name, as it was recorded.
    pub const fn new(name: &'static str) -> Self {
        Self::of(Cow::Borrowed(name))
    }

    /// As [`new`](Self::new), for a name that is only known when the game runs, such as one from a level.
    pub fn named(name: impl Into<String>) -> Self {
        Self::of(Cow::Owned(name.into()))
    }

    const fn of(name: Cow<'static, str>) -> Self {
        Self {
            name,
            volume: 1.0,
            pitch: 1.0,
            pan: 0.0,
            at: None,
            is_looped: false,
            is_music: false,
            fade_in: Duration::ZERO,
            skip: Duration::ZERO,
            begins: None,
        }
    }

    /// Multiplies the clip's samples by this, from 0 to 16.
    pub const fn volume(mut self, volume: f64) -> Self {
        self.volume = usable_volume(volume);
        self
    }

    /// Plays this many times as fast, from 1/16 to 16. At 2 the clip is an octave higher, and half as long.
    pub const fn pitch(mut self, pitch: f64) -> Self {
        self.pitch = pitch.clamp(1.0 / 16.0, 16.0);
        self
    }

    /// From -1, which silences the right channel, to 1, which silences the left.
    pub const fn pan(mut self, pan: f64) -> Self {
        self.pan = pan.clamp(-1.0, 1.0);
        self
    }

    /// Puts the sound in the world, so that its volume and pan depend on where the [`Listener`](super::Listener) is.
    pub const fn at(mut self, place: DVec2) -> Self {
        self.at = Some(place);
        self
    }

    /// Repeats the clip with no gap, until it is stopped. Such a cue has to be [started](Self::start).
    pub const fn looped(mut self) -> Self {
        self.is_looped = true;
        self
    }

    /// Marks the sound as music, which follows the player's [volume](crate::sound::Volume) for music.
    ///
    /// Music that is [started](Self::start) outlives the object that starts it, and plays one piece at a time. The last
    /// piece fades out while this one [fades in](Self::fade_in). A loop that is already playing just goes on.
    pub const fn music(mut self) -> Self {
        self.is_music = true;
        self
    }

    /// Rises from silence to its volume in this time.
    pub const fn fade_in(mut self, length: Duration) -> Self {
        self.fade_in = length;
        self
    }

    /// Leaves out this much of the clip's beginning.
    pub const fn skip(mut self, length: Duration) -> Self {
        self.skip = length;
        self
    }

    /// Begins at this time rather than the event's: later, for a sound that has to travel, or earlier, for one that
    /// the world learns of late.
    ///
    /// A cue that is played is heard from its beginning if that is at most half a second ago. Any other that has
    /// already begun joins in at the point that it would have reached.
    pub const fn timed(mut self, time: Time) -> Self {
        self.begins = Some(time);
        self
    }

    /// Plays the clip once, from the time of this event. The world is not changed, and nor is its digest.
    pub fn play<T: Object>(self, cx: &mut Context<T>) {
        if self.is_looped {
            cx.fail(format!(
                "the looped sound `{}` could never be stopped; use `start`, not `play`",
                self.name
            ));
        }
        self.check(cx);
        let speaker = Speaker::beginning(self, cx.now());
        cx.emit_aside(Notice::Played(speaker));
    }

    /// Starts a sound that can be changed and stopped, and that is part of the world: a [`Speaker`]. Unless it is
    /// [music](Self::music), it stops when this object is despawned or left behind by a change of scene.
    pub fn start<T: Object>(self, cx: &mut Context<T>) -> Voice {
        self.check(cx);
        if !cx.has_kind::<Speaker>() {
            let name = &self.name;
            cx.fail(format!(
                "the sound `{name}` is started, but the game has no clip; add one with `Game::sound`"
            ));
        }
        Voice::of(cx.spawn(Speaker::new(self)))
    }

    pub(super) fn check<T: Object>(&self, cx: &Context<T>) {
        let name = &self.name;
        for (what, number) in [("volume", self.volume), ("pitch", self.pitch), ("pan", self.pan)] {
            if number.is_nan() {
                cx.fail(format!("the {what} of the sound `{name}` is NaN; give a number"));
            }
        }
        if let Some(place) = self.at.filter(|place| !place.is_finite()) {
            cx.fail(format!("the sound `{name}` is at {place}; give a finite place"));
        }
    }
}
