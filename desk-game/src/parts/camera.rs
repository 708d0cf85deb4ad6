//! A camera that follows a body, and shakes.
//!
//! Invariant: the camera is a function of the world's state and time, and never of the frames that were drawn.
//! Between two samples it follows a closed form of where its target is at that very moment.

use std::f64::consts::TAU;
use std::time::Duration;

use desk_core::{Context, Id, Kind, Object, Rate, Time, math};
use desk_gpu::draw::Camera;
use glam::{DVec2, dvec2};
use serde::{Deserialize, Serialize};

use crate::base::Reader;
use crate::parts::space::Space;

const SAMPLE_HZ: f64 = 20.0;
const MOST_SHAKES: usize = 8;

/// An object that carries a [`Camera`]. It follows a body smoothly, pans and shakes.
///
/// It is part of the world, so a replay, a load or a seek shows the picture that the player saw. It is sampled 20
/// times a second while it follows a body, and the body's owner needs no samples.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[must_use]
pub struct CameraRig {
    camera: Camera,
    lag: Duration,
    slack: DVec2,
    offset: DVec2,
    /// The owner of the body that is followed.
    target: Option<Id>,
    /// Whether the camera sits right on its target until the next sample.
    is_cutting: bool,
    last: Pose,
    shakes: Vec<Shake>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Pose {
    time: Time,
    /// Where the camera is heading.
    aim: DVec2,
    centre: DVec2,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Shake {
    began: Time,
    strength: f64,
    lasts: Duration,
}

/// A message to a [`CameraRig`]. The rig's own functions send these to a world's only rig. With one rig for each
/// player, send them yourself.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum CameraOrder {
    /// As [`CameraRig::follow`].
    Follow(Id),
    /// As [`CameraRig::pan_to`].
    PanTo(DVec2),
    /// As [`CameraRig::cut`].
    Cut,
    /// As [`CameraRig::shake`].
    Shake(f64, Duration),
    /// As [`CameraRig::reframe`].
    Reframe(Camera),
}

impl CameraRig {
    /// A rig that starts as `camera`, and keeps that camera's size, bounds and pixels.
    pub fn new(camera: Camera) -> Self {
        Self {
            camera,
            lag: Duration::from_millis(150),
            slack: DVec2::ZERO,
            offset: DVec2::ZERO,
            target: None,
            is_cutting: true,
            last: Pose { time: Time::ZERO, aim: camera.centre(), centre: camera.centre() },
            shakes: Vec::new(),
        }
    }

    /// How far behind a steadily moving target it runs. The default is 150 ms, and with zero it is rigid.
    pub fn lag(self, lag: Duration) -> Self {
        Self { lag, ..self }
    }

    /// How far the target can move each way from the middle before the camera moves. The default is zero.
    pub fn slack(self, slack: DVec2) -> Self {
        Self { slack: slack.abs(), ..self }
    }

    /// Aims this far from the body's centre.
    pub fn offset(self, offset: DVec2) -> Self {
        Self { offset, ..self }
    }

    /// Follows the body of object `target`. A rig's first target is cut to, and it glides to later ones. If the
    /// body leaves the space, the camera stays.
    pub fn follow<T: Object>(target: Id, cx: &mut Context<T>) {
        CameraOrder::Follow(target).send(cx);
    }

    /// Stops following, and glides to `point`.
    pub fn pan_to<T: Object>(point: DVec2, cx: &mut Context<T>) {
        CameraOrder::PanTo(point).send(cx);
    }

    /// Jumps to where it is heading, as when the hero is put back at the start.
    pub fn cut<T: Object>(cx: &mut Context<T>) {
        CameraOrder::Cut.send(cx);
    }

    /// Shakes by up to `strength` units each way, dying away over `lasts`. The latest eight shakes add up.
    pub fn shake<T: Object>(strength: f64, lasts: Duration, cx: &mut Context<T>) {
        CameraOrder::Shake(strength, lasts).send(cx);
    }

    /// Takes the size, bounds and pixels of `camera`, and stays aimed where it is.
    pub fn reframe<T: Object>(camera: Camera, cx: &mut Context<T>) {
        CameraOrder::Reframe(camera).send(cx);
    }

    /// The camera at this very moment, for [`Canvas::look`](desk_gpu::draw::Canvas::look).
    pub fn camera(&self, world: &impl Reader) -> Camera {
        let shake = self.shakes.iter().map(|shake| shake.offset_at(world.time())).sum();
        self.camera.centred_on(self.pose(world).centre).shaken(shake)
    }

    fn pose(&self, world: &impl Reader) -> Pose {
        let time = world.time();
        let last = self.last;
        let body = self.target.and_then(|target| Space::of(world).body(target));
        let wanted = body.map_or(last.aim, |body| body.at + self.offset);
        if self.is_cutting {
            return Pose { time, aim: wanted, centre: wanted };
        }
        let aim = last.aim.max(wanted - self.slack).min(wanted + self.slack);
        if self.lag.is_zero() {
            return Pose { time, aim, centre: aim };
        }

        // This solves centre' = (aim - centre) / lag, for an aim that has moved steadily since the last pose.
        let lags = (time - last.time).as_secs_f64() / self.lag.as_secs_f64();
        let left = math::exp(-lags);
        let mean_left = if lags > 1e-9 { (1.0 - left) / lags } else { 1.0 };
        let centre = aim + (last.centre - last.aim) * left - (aim - last.aim) * mean_left;
        Pose { time, aim, centre }
    }

    fn obey(&mut self, order: CameraOrder, cx: &mut Context<Self>) {
        match order {
            CameraOrder::Follow(target) => {
                self.last = self.pose(cx);
                self.target = Some(target);
                cx.sample_at(Rate::hz(SAMPLE_HZ));
            }
            CameraOrder::PanTo(point) => {
                require_finite("point to pan to", point, cx);
                self.last = Pose { aim: point, ..self.pose(cx) };
                self.stop_following(cx);
            }
            CameraOrder::Cut if self.target.is_some() => self.is_cutting = true,
            CameraOrder::Cut => self.last.centre = self.last.aim,
            CameraOrder::Shake(strength, lasts) => {
                require_finite("strength of shake", DVec2::splat(strength), cx);
                self.shakes.retain(|shake| cx.now() - shake.began < shake.lasts);
                if self.shakes.len() == MOST_SHAKES {
                    self.shakes.remove(0);
                }
                self.shakes.push(Shake { began: cx.now(), strength, lasts });
            }
            CameraOrder::Reframe(camera) => {
                require_finite("centre", camera.centre(), cx);
                self.camera = camera;
            }
        }
    }

    fn sample(&mut self, _: Duration, cx: &mut Context<Self>) {
        self.last = self.pose(cx);
        let Some(target) = self.target.filter(|&target| cx.exists(target)) else {
            return self.stop_following(cx);
        };
        // A cut waits for a body that has yet to enter the space.
        if Space::of(cx).body(target).is_some() {
            self.is_cutting = false;
        }
    }

    fn stop_following(&mut self, cx: &mut Context<Self>) {
        self.target = None;
        self.is_cutting = false;
        cx.stop_sampling();
    }
}

impl Object for CameraRig {
    fn define(kind: &mut Kind<Self>) {
        kind.on("order", Self::obey);
        kind.on_sample(Self::sample);
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        require_finite("centre", self.camera.centre(), cx);
        require_finite("slack", self.slack, cx);
        require_finite("offset", self.offset, cx);
    }
}

impl CameraOrder {
    fn send<T: Object>(self, cx: &mut Context<T>) {
        let Some(rig) = cx.only::<CameraRig>() else {
            let count = cx.population::<CameraRig>();
            cx.fail(format!(
                "the world has {count} of `CameraRig`; spawn exactly one in an earlier round of this scene, or send a \
                 `CameraOrder`"
            ))
        };
        cx.send(rig, self);
    }
}

impl Shake {
    fn offset_at(&self, now: Time) -> DVec2 {
        let age = now - self.began;
        if age >= self.lasts {
            return DVec2::ZERO;
        }
        let left = 1.0 - age.div_duration_f64(self.lasts);
        // Unrelated frequencies look random. All are under 30 Hz, which a screen of 60 Hz can show.
        let wave = |hz: f64| math::sin(TAU * hz * age.as_secs_f64());
        let wobble = dvec2(0.6 * wave(13.0) + 0.4 * wave(21.7), 0.6 * wave(16.3) - 0.4 * wave(9.1));
        wobble * self.strength * left * left
    }
}

fn require_finite(what: &str, value: DVec2, cx: &Context<CameraRig>) {
    if !value.is_finite() {
        cx.fail(format!("the camera's {what} is {value}; give it a finite value"));
    }
}
