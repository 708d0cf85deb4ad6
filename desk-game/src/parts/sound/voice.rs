//! The handle of a sound that lasts.

use std::time::Duration;

use desk_core::{Context, Id, Object};
use glam::DVec2;
use serde::{Deserialize, Serialize};

use super::Speaker;
use super::place::Move;
use super::speaker::Order;

/// A sound that was [started](super::Cue::start). Keep it in a field, to change the sound or stop it.
///
/// Each change is a message to its [`Speaker`], and is heard from the time of the event. The default voice names no
/// sound. Changing it, or a voice that has stopped, does nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Voice(Option<Id>);

impl Voice {
    /// The voice of the speaker that has this id.
    pub fn of(speaker: Id) -> Self {
        Self(Some(speaker))
    }

    /// The voice of the first speaker that plays this clip and is not fading out, or else the default voice.
    pub fn named<T: Object>(name: &str, cx: &Context<T>) -> Self {
        let found = cx.all::<Speaker>().find(|(_, speaker)| speaker.name() == name && !speaker.is_ending());
        Self(found.map(|(id, _)| id))
    }

    /// How much of the clip has been played, with every repeat of a loop. It is `None` once the voice has stopped,
    /// and in the round in which it was started.
    pub fn played<T: Object>(self, cx: &Context<T>) -> Option<Duration> {
        let seconds = cx.get::<Speaker>(self.0?)?.seconds_at(cx.now()).max(0.0);
        Some(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX))
    }

    /// Goes steadily to this [volume](super::Cue::volume), and plays on. A voice that is fading out ignores this.
    pub fn fade_to<T: Object>(self, volume: f64, over: Duration, cx: &mut Context<T>) {
        self.order(Order::Fade(number("volume", volume, cx), over), cx);
    }

    /// Goes steadily to silence, and then stops. The fade goes on if its owner is despawned.
    pub fn fade_out<T: Object>(self, over: Duration, cx: &mut Context<T>) {
        self.order(Order::FadeOut(over), cx);
    }

    /// Stops the sound. It dies away in 5 ms, so that there is no click.
    pub fn stop<T: Object>(self, cx: &mut Context<T>) {
        self.fade_out(Duration::ZERO, cx);
    }

    /// Plays on at another [pitch](super::Cue::pitch).
    pub fn set_pitch<T: Object>(self, pitch: f64, cx: &mut Context<T>) {
        self.order(Order::Pitch(number("pitch", pitch, cx)), cx);
    }

    /// Plays on with another [pan](super::Cue::pan).
    pub fn set_pan<T: Object>(self, pan: f64, cx: &mut Context<T>) {
        self.order(Order::Pan(number("pan", pan, cx)), cx);
    }

    /// Moves the sound in a straight line to `place`, and ends any following.
    pub fn move_to<T: Object>(self, place: DVec2, over: Duration, cx: &mut Context<T>) {
        self.order(Order::Move(Move::to(place, over, cx)), cx);
    }

    /// Keeps the sound at the [body](crate::space::Body) of the object `id`. The speaker is then sampled at 30 Hz.
    pub fn follow<T: Object>(self, id: Id, cx: &mut Context<T>) {
        self.order(Order::Move(Move::Follow(id)), cx);
    }

    fn order<T: Object>(self, order: Order, cx: &mut Context<T>) {
        if let Some(speaker) = self.0 {
            cx.send(speaker, order);
        }
    }
}

fn number<T: Object>(what: &str, value: f64, cx: &Context<T>) -> f64 {
    if value.is_nan() {
        cx.fail(format!("the new {what} of a sound is NaN; give a number"));
    }
    value
}
