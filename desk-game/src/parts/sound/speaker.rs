//! A sound that lasts, as an object.

use std::time::Duration;

use desk_core::{Context, Gone, Kind, Object, Time, Timer};
use glam::DVec2;
use serde::{Deserialize, Serialize};

use super::cue::usable_volume;
use super::place::{Glide, Move, Place};
use super::{Cue, Notice, SAMPLE_RATE, nearest_frame};

/// The object behind a sound that was [started](Cue::start). A save, a seek or a rollback brings it back with the
/// rest of the world, and the sound goes on from the right point.
///
/// A first scene can have one from the start: `.spawn(Speaker::new(Cue::new("theme").music().looped()))`. Such a
/// speaker has no owner, so it stays through every scene until it is [stopped](super::Voice::stop).
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Speaker {
    /// Its name, pitch and pan are those of the present. Its volume and place are those of the start.
    pub(crate) cue: Cue,
    volume: Glide<f64>,
    place: Place,
    /// `None` until the speaker's `spawned` hook has run.
    pub(crate) mark: Option<Mark>,
    /// Runs while the speaker fades out.
    ending: Option<Timer>,
}

/// How far a clip had got at one time. The pitch has not changed since.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Mark {
    pub time: Time,
    /// Repeats of a loop count too.
    pub seconds: f64,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Order {
    Fade(f64, Duration),
    FadeOut(Duration),
    Pitch(f64),
    Pan(f64),
    Move(Move),
}

#[derive(Clone, Serialize, Deserialize)]
struct End;

impl Speaker {
    /// A speaker that starts this cue when it is spawned.
    pub fn new(cue: Cue) -> Self {
        Self { volume: Glide::still(cue.volume), place: Place::new(cue.at), mark: None, ending: None, cue }
    }

    pub(super) fn beginning(cue: Cue, now: Time) -> Self {
        let began = cue.begins.unwrap_or(now);
        Self {
            volume: Glide::new(0.0, cue.volume, began, cue.fade_in),
            mark: Some(Mark { time: began, seconds: cue.skip.as_secs_f64() }),
            ..Self::new(cue)
        }
    }

    /// The name of its clip.
    pub fn name(&self) -> &str {
        &self.cue.name
    }

    pub(super) fn is_ending(&self) -> bool {
        self.ending.is_some()
    }

    pub(crate) fn volume_at(&self, time: Time) -> f64 {
        self.volume.at(time)
    }

    #[cfg_attr(not(feature = "sound"), expect(dead_code, reason = "only a mixer needs it"))]
    pub(crate) fn place_at(&self, time: Time) -> Option<DVec2> {
        self.place.at(time)
    }

    /// How far the clip has got at `time`, in its own seconds. It counts whole samples, as the mixer does.
    pub(super) fn seconds_at(&self, time: Time) -> f64 {
        let Some(mark) = self.mark else { return 0.0 };
        let frames = nearest_frame(time) - nearest_frame(mark.time);
        mark.seconds + frames as f64 / f64::from(SAMPLE_RATE) * self.cue.pitch
    }

    /// Ends the music that was playing. If that is the same loop, this speaker goes on from where it had got.
    fn take_over_music(&mut self, cx: &mut Context<Self>) {
        for (id, old) in cx.all::<Self>().filter(|(_, old)| old.cue.is_music && old.mark.is_some()) {
            let is_same_loop = old.name() == self.name() && old.cue.is_looped && self.cue.is_looped;
            if !is_same_loop || old.is_ending() {
                cx.send(id, Order::FadeOut(self.cue.fade_in));
                continue;
            }
            let present = Mark { time: cx.now(), seconds: old.seconds_at(cx.now()) };
            self.mark = if old.cue.pitch == self.cue.pitch { old.mark } else { Some(present) };
            self.volume = Glide::new(old.volume_at(cx.now()), self.cue.volume, cx.now(), self.cue.fade_in);
            cx.despawn_other(id);
        }
    }

    fn obey(&mut self, order: Order, cx: &mut Context<Self>) {
        match order {
            // The end has been set, and a sound that rose again would be cut off there.
            Order::Fade(..) if self.is_ending() => return,
            Order::Fade(volume, over) => self.volume.turn_to(usable_volume(volume), cx.now(), over),
            Order::FadeOut(over) if over.is_zero() => return cx.despawn(),
            Order::FadeOut(over) => {
                if self.ending.and_then(|timer| cx.remaining(timer)).is_some_and(|left| left <= over) {
                    return;
                }
                self.volume = Glide::new(self.volume_at(cx.now()), 0.0, cx.now(), over);
                self.ending = Some(cx.after(over, End));
            }
            Order::Pitch(pitch) => {
                self.mark = Some(Mark { time: cx.now(), seconds: self.seconds_at(cx.now()) });
                self.cue = self.cue.clone().pitch(pitch);
            }
            Order::Pan(pan) => self.cue = self.cue.clone().pan(pan),
            Order::Move(order) => self.place.obey(order, cx),
        }
        cx.emit_aside(Notice::Changed(self.clone()));
    }
}

impl Object for Speaker {
    fn define(kind: &mut Kind<Self>) {
        kind.named("desk.speaker").on("order", Self::obey);
        kind.on("end", |_, End, cx| cx.despawn());
        kind.on("owner gone", |speaker, _: Gone, cx| {
            if !speaker.is_ending() {
                cx.despawn();
            }
        });
        kind.on_sample(|speaker, _, cx| {
            if speaker.place.sample(cx) {
                cx.emit_aside(Notice::Changed(speaker.clone()));
            }
        });
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        self.cue.check(cx);
        *self = Self::beginning(self.cue.clone(), cx.now());
        let has_owner = cx.sender().source().is_none();
        if self.cue.is_music {
            self.take_over_music(cx);
        } else if has_owner {
            cx.watch(cx.sender());
        }
        cx.emit_aside(Notice::Started(self.clone()));
    }

    fn despawned(&mut self, cx: &mut Context<Self>) {
        cx.emit_aside(Notice::Stopped);
    }
}
