//! What may give way in a game, and how each turn reaches it.

use std::fmt;
use std::marker::PhantomData;

use desk_core::governor::Knob;
use desk_core::{Door, Group, Kind, Message, Object, Rate, World};
use desk_gpu::wave::Wave;
use serde::{Deserialize, Serialize};

use crate::app::acoustics::Listener;
use crate::base::{Error, Result};
use crate::parts::jobs::{Job, Jobs, SetSlice};

/// The source of the governor's inputs.
pub(crate) const SOURCE: u16 = u16::MAX;

/// What a turn can reach.
pub(crate) struct Reach<'a> {
    pub world: &'a mut World,
    pub listener: Option<&'a mut Listener>,
}

impl Reach<'_> {
    fn kind_name<T: Object>(&self) -> Result<&'static str> {
        let name = self.world.stats_of::<T>().map(|kind| kind.name);
        name.ok_or_else(|| {
            Error::other(format!(
                "a dial names `{}`, which is not a kind of this game",
                std::any::type_name::<T>()
            ))
        })
    }

    fn check_handled<M: Message>(&self, dial: &str) -> Result {
        let fault = || {
            Error::other(format!(
                "no kind handles `{}`, which the dial `{dial}` sends",
                std::any::type_name::<M>()
            ))
        };
        self.world.handles::<M>().then_some(()).ok_or_else(fault)
    }

    fn send(&self, message: impl Message) {
        Door::source(&self.world.door(), SOURCE).broadcast(self.world.now(), message);
    }
}

pub(crate) type Apply = Box<dyn FnMut(f64, &mut Reach) -> Result + Send>;
type Make = Box<dyn FnOnce(&mut Reach) -> Result<(Knob, Apply)> + Send>;

/// A [`Knob`] of the governor, joined to what it turns. A turn that touches the world goes in through
/// the door, so an adaptive run replays.
#[must_use]
pub struct Dial {
    make: Make,
    importance: Option<f64>,
}

impl Dial {
    fn new(make: impl FnOnce(&mut Reach) -> Result<(Knob, Apply)> + Send + 'static) -> Self {
        Self { make: Box::new(make), importance: None }
    }

    /// The sampling rate of kind `T`, from its [own](Kind::rate) down to no less than `slowest` hertz.
    /// Its messages and timers stay exact.
    pub fn rate<T: Object>(slowest: f64) -> Self {
        Self::new(move |reach| {
            let kind = reach
                .world
                .stats_of::<T>()
                .and_then(|kind| Some((kind.name, kind.rate?.as_hz(), kind.stride)));
            let Some((name, hz, stride)) = kind.filter(|&(_, hz, _)| slowest > 0.0 && slowest <= hz) else {
                let kind = std::any::type_name::<T>();
                let fix = "register the kind, and give it a `kind.rate(..)` of at least that";
                return Err(Error::other(format!("the rate of `{kind}` cannot fall to {slowest} Hz; {fix}")));
            };
            let strides = std::iter::successors(Some(1.0), |stride: &f64| Some((stride * 1.1).ceil()));
            let rates = strides.map(|stride| hz / stride).take_while(|&rate| rate >= slowest).take(100);
            let knob = Knob::new(name, rates).scales(name).starting_at(hz / f64::from(stride));
            let apply = move |value: f64, reach: &mut Reach| {
                reach.send(SetStride { kind: name.to_owned(), stride: (hz / value).round() as u32 });
                Ok(())
            };
            Ok((knob, Box::new(apply)))
        })
    }

    /// The side of the wave's domain, in powers of two from `least` to `most` cells. It covers more or
    /// less ground at the same cell size.
    pub fn wave(least: u32, most: u32) -> Self {
        Self::new(move |reach| {
            let Some(listener) = &reach.listener else {
                return Err(Error::other(
                    "there is a dial for the wave, but no wave; add one with `acoustics`",
                ));
            };
            let (domain, sides) = (listener.wave.domain(), least.max(1)..=most.min(Wave::MAX_SIDE));
            let start = domain.width().max(domain.height());
            let sides = (0..16).map(|power| 1 << power).filter(|side| sides.contains(side)).chain([start]);
            let knob =
                Knob::new("wave", sides.map(f64::from)).power(2.0).scales("wave").starting_at(start.into());
            let apply = move |side: f64, reach: &mut Reach| {
                let [width, height] =
                    [domain.width(), domain.height()].map(|own| (own * side as u32 / start).max(1));
                reach.listener.as_mut().map_or(Ok(()), |listener| listener.resize(width, height))
            };
            Ok((knob, Box::new(apply)))
        })
    }

    /// The sampling rate of a group, whose members are of kind `T`, from `fastest` hertz down by halves
    /// to no less than `slowest`. Each turn sends the members a [`Rate`], which they handle with
    /// `kind.on("rate", |_, rate: Rate, cx| cx.sample_at(rate))`.
    pub fn group<T: Object>(name: &'static str, group: Group, fastest: f64, slowest: f64) -> Self {
        if !(slowest <= fastest && Rate::hz(fastest).is_valid() && Rate::hz(slowest).is_valid()) {
            return Self::refusal(format!(
                "the rate of `{name}` cannot go from {fastest} down to {slowest} Hz"
            ));
        }
        Self::new(move |reach| {
            let rates =
                std::iter::successors(Some(fastest), |hz| Some(hz / 2.0)).take_while(|&hz| hz >= slowest);
            let knob = Knob::new(name, rates).scales(reach.kind_name::<T>()?);
            reach.check_handled::<Rate>(name)?;
            Self::message(knob, move |hz| SetGroupRate(group, Rate::hz(hz))).make(reach)
        })
    }

    /// How many objects of kind `T` there are: from `least` to `most`, starting at `start` or at as many as
    /// a save holds. Each turn is a [`Population`], for whichever object spawns them.
    pub fn population<T: Object>(least: u32, start: u32, most: u32) -> Self {
        Self::new(move |reach| {
            let (name, present) = (reach.kind_name::<T>()?, reach.world.population::<T>() as f64);
            let knob = count(name, least.into(), most.into())?.starting_at(if present > 0.0 {
                present
            } else {
                start.into()
            });
            Self::message(knob, move |count| Population::new(name, count as u32)).make(reach)
        })
    }

    /// The units of work in each slice of the [`Jobs`] of type `J`, from `least` to `most`.
    pub fn slice<J: Job>(least: u64, most: u64) -> Self {
        Self::new(move |reach| {
            let present = reach.world.all::<Jobs<J>>().next().map_or(most, |(_, jobs)| jobs.slice());
            let knob = count(J::NAME, least, most)?.starting_at(present as f64);
            Self::message(knob, |units| SetSlice::<J>(units as u64, PhantomData)).make(reach)
        })
    }

    /// Lets the pool's workers rest while frames fit without them, which saves power. Its value is the
    /// pool's threads over those that are active.
    pub fn workers() -> Self {
        Self::new(|reach| {
            let threads = reach.world.pool().threads() as f64;
            let knob = Knob::new("workers", (1..=threads as u32).map(|active| threads / f64::from(active)))
                .starting_at(1.0);
            let pool = reach.world.pool().clone();
            Self::outside(knob.importance(0.1), move |value| {
                pool.set_active((threads / value).round() as usize)
            })
            .make(reach)
        })
    }

    fn refusal(cause: String) -> Self {
        Self::new(|_| Err(Error::other(cause)))
    }

    /// Any other knob inside the world. Each turn is sent, as `message(value)`, to every
    /// object that handles it.
    pub fn message<M: Message>(knob: Knob, message: impl Fn(f64) -> M + Send + 'static) -> Self {
        Self::new(move |reach| {
            reach.check_handled::<M>(knob.name())?;
            let apply = move |value, reach: &mut Reach| {
                reach.send(message(value));
                Ok(())
            };
            Ok((knob, Box::new(apply)))
        })
    }

    /// A knob outside the world, such as the detail of the picture. `turn` is given each new value.
    pub fn outside(knob: Knob, mut turn: impl FnMut(f64) + Send + 'static) -> Self {
        let apply = move |value, _: &mut Reach| {
            turn(value);
            Ok(())
        };
        Self::new(|_| Ok((knob, Box::new(apply))))
    }

    /// See [`Knob::importance`].
    pub fn importance(mut self, importance: f64) -> Self {
        self.importance = Some(importance);
        self
    }

    pub(crate) fn make(self, reach: &mut Reach) -> Result<(Knob, Apply)> {
        let (knob, apply) = (self.make)(reach)?;
        match self.importance {
            None => Ok((knob, apply)),
            Some(importance) if importance > 0.0 && importance.is_finite() => {
                Ok((knob.importance(importance), apply))
            }
            Some(bad) => Err(Error::other(format!(
                "the importance of `{}` is {bad}; it must be positive",
                knob.name()
            ))),
        }
    }
}

fn count(name: &'static str, least: u64, most: u64) -> Result<Knob> {
    if least == 0 || least > most {
        return Err(Error::other(format!(
            "`{name}` cannot go from {least} to {most}; give a rising range from 1 or more"
        )));
    }
    Ok(Knob::range(name, least as f64, most as f64).scales(name))
}

/// The governor asks for this many objects of a kind. See [`Dial::population`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Population {
    /// The kind's name.
    pub kind: String,
    /// How many.
    pub count: u32,
}

impl Population {
    /// Such a request, for a script or a test to send.
    pub fn new(kind: &str, count: u32) -> Self {
        Self { kind: kind.to_owned(), count }
    }
}

impl fmt::Debug for Dial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Dial").field("importance", &self.importance).finish_non_exhaustive()
    }
}

/// The governor's hand inside the world.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Throttle;

#[derive(Clone, Serialize, Deserialize)]
struct SetStride {
    kind: String,
    stride: u32,
}

#[derive(Clone, Serialize, Deserialize)]
struct SetGroupRate(Group, Rate);

impl Object for Throttle {
    fn define(kind: &mut Kind<Self>) {
        kind.on("group rate", |_, SetGroupRate(group, rate), cx| cx.send_to_group(group, rate));
        kind.named("desk.throttle")
            .on("stride", |_, order: SetStride, cx| cx.set_stride(&order.kind, order.stride));
    }
}
