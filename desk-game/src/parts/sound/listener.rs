//! Where sounds are heard from.

use std::time::Duration;

use desk_core::{Context, Id, Kind, Object, Time};
use glam::DVec2;
use serde::{Deserialize, Serialize};

use super::Notice;
use super::place::{Move, Place};

/// The point from which sounds that [have a place](super::Cue::at) are heard. Greater x is to its right.
///
/// Give a fixed one to [`Game::listener`](crate::Game::listener), or spawn one that can move. A listener
/// that is spawned takes the place of the last, and stays from scene to scene. With none at all, the places of
/// sounds make no difference.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Listener {
    place: Place,
    near: f64,
    far: f64,
    /// Whether its `spawned` hook has run.
    pub(crate) has_begun: bool,
}

impl Listener {
    /// A listener at `place`. A sound has its full volume within the distance `near`, and none beyond `far`.
    pub fn new(place: DVec2, near: f64, far: f64) -> Self {
        Self { place: Place::new(Some(place)), near, far, has_begun: false }
    }

    /// Once spawned, stays at the [body](crate::space::Body) of the object `id`. The listener is sampled at 30 Hz for
    /// that, and the object need not be.
    #[must_use]
    pub fn following(mut self, id: Id) -> Self {
        self.place.followed = Some(id);
        self
    }

    /// Makes the world's listener follow the body of the object `id` from now on.
    pub fn follow<T: Object>(id: Id, cx: &mut Context<T>) {
        Self::order(Move::Follow(id), cx);
    }

    /// Moves the world's listener in a straight line to `place`, and ends any following.
    pub fn move_to<T: Object>(place: DVec2, over: Duration, cx: &mut Context<T>) {
        Self::order(Move::to(place, over, cx), cx);
    }

    fn order<T: Object>(order: Move, cx: &mut Context<T>) {
        let Some((listener, _)) = cx.all::<Self>().next() else {
            cx.fail("there is no listener in the world to move; spawn a `Listener` in an earlier round");
        };
        cx.send(listener, order);
    }

    /// Why this listener cannot be used, if it cannot.
    pub(crate) fn flaw(&self) -> Option<String> {
        let Self { near, far, .. } = *self;
        if !(0.0 < near && near < far && far.is_finite()) {
            return Some(format!("a listener has near {near} and far {far}; give finite 0 < near < far"));
        }
        let place = self.place.at(Time::MAX).filter(|place| !place.is_finite())?;
        Some(format!("a listener is at {place}; give a finite place"))
    }

    /// Whether the listener needs to be an object, because it follows a body.
    pub(crate) fn is_following(&self) -> bool {
        self.place.followed.is_some()
    }

    /// How a sound at `place` is heard at `time`.
    #[cfg(feature = "sound")]
    pub(crate) fn hearing(&self, place: DVec2, time: Time) -> Hearing {
        let offset = place - self.place.at(time).unwrap_or(place);
        let distance = offset.length();
        if distance >= self.far {
            return Hearing { volume: 0.0, pan: 0.0 };
        }
        let nearness = ((self.far - distance) / (self.far - self.near)).min(1.0);
        Hearing { volume: nearness * nearness, pan: offset.x / (distance + self.near) }
    }
}

/// What a listener's place does to a sound.
#[cfg(feature = "sound")]
pub(crate) struct Hearing {
    pub volume: f64,
    pub pan: f64,
}

impl Object for Listener {
    fn define(kind: &mut Kind<Self>) {
        kind.named("desk.listener").on("move", |listener, order: Move, cx| {
            listener.place.obey(order, cx);
            cx.emit_aside(Notice::Listening(listener.clone()));
        });
        kind.on_sample(|listener, _, cx| {
            if listener.place.sample(cx) {
                cx.emit_aside(Notice::Listening(listener.clone()));
            }
        });
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        if let Some(flaw) = self.flaw() {
            cx.fail(flaw);
        }
        self.has_begun = true;
        for (earlier, _) in cx.all::<Self>().filter(|(_, other)| other.has_begun) {
            cx.despawn_other(earlier);
        }
        if let Some(id) = self.place.followed {
            self.place.obey(Move::Follow(id), cx);
        }
        cx.emit_aside(Notice::Listening(self.clone()));
    }

    fn despawned(&mut self, cx: &mut Context<Self>) {
        cx.emit_aside(Notice::ListenerGone);
    }
}
