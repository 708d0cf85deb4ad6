//! The settings of a game that the governor may turn, and how each turn is applied.

use std::any::type_name;
use std::fmt;
use std::iter::successors;
use std::marker::PhantomData;

use desk_core::governor::Knob;
use desk_core::{Group, Kind, Message, Object, Rate, World};
use desk_gpu::wave::Wave;
use serde::{Deserialize, Serialize};

use crate::app::acoustics::Listener;
use crate::base::{Error, Result};
use crate::parts::jobs::{Job, Jobs, SetSlice};
use crate::parts::space::{IslandRate, Space};

/// The source of the governor's inputs.
pub(crate) const SOURCE: u16 = u16::MAX;

/// Each lower rate of a [`Dial::rate`] skips about this many times as many ticks as the one above it.
const STRIDE_GROWTH: f64 = 1.1;
/// A [`Dial::rate`] has at most this many rates.
const MOST_RATES: usize = 100;

/// The parts of a running game that a turn can change.
pub(crate) struct Reach<'a> {
    pub world: &'a mut World,
    pub listener: Option<&'a mut Listener>,
}

impl Reach<'_> {
    fn kind_name<T: Object>(&self) -> Result<&'static str> {
        match self.world.stats_of::<T>() {
            Some(kind) => Ok(kind.name),
            None => Err(Error::other(format!(
                "a dial names `{}`, which is not a kind of this game",
                type_name::<T>()
            ))),
        }
    }

    fn check_handled<M: Message>(&self, dial: &str) -> Result {
        if self.world.handles::<M>() {
            return Ok(());
        }
        Err(Error::other(format!("no kind handles `{}`, which the dial `{dial}` sends", type_name::<M>())))
    }

    fn send(&self, message: impl Message) {
        let door = self.world.door().source(SOURCE);
        door.broadcast(self.world.now(), message);
    }
}

/// Applies a knob's new value to the game.
pub(crate) type Apply = Box<dyn FnMut(f64, &mut Reach) -> Result + Send>;
/// Makes a dial's knob once the world exists, because most knobs start at a value that the world holds.
type Connect = Box<dyn FnOnce(&mut Reach) -> Result<Connected> + Send>;

/// A dial that has been connected to a running game.
pub(crate) struct Connected {
    pub knob: Knob,
    pub apply: Apply,
}

impl Connected {
    fn new(knob: Knob, apply: impl FnMut(f64, &mut Reach) -> Result + Send + 'static) -> Self {
        Self { knob, apply: Box::new(apply) }
    }
}

/// A [`Knob`] of the governor, joined to the setting that it turns. A turn that changes the world goes in
/// through the door, so an adaptive run replays.
#[must_use]
pub struct Dial {
    connect: Connect,
    importance: Option<f64>,
}

impl Dial {
    fn new(connect: impl FnOnce(&mut Reach) -> Result<Connected> + Send + 'static) -> Self {
        Self { connect: Box::new(connect), importance: None }
    }

    /// The sampling rate of kind `T`, from the kind's [own rate](Kind::rate) down to no less than `slowest`
    /// hertz. The kind's messages and timers stay exact.
    pub fn rate<T: Object>(slowest: f64) -> Self {
        Self::new(move |reach| {
            let refusal = || {
                let kind = type_name::<T>();
                let fix = "register the kind, and give it a `kind.rate(..)` of at least that";
                Error::other(format!("the rate of `{kind}` cannot fall to {slowest} Hz; {fix}"))
            };
            let kind = reach.world.stats_of::<T>().ok_or_else(refusal)?;
            let fastest = kind.rate.ok_or_else(refusal)?.as_hz();
            if !(slowest > 0.0 && slowest <= fastest) {
                return Err(refusal());
            }

            // A stride of n samples every nth tick of the kind's own rate.
            let strides = successors(Some(1.0), |stride| Some(f64::ceil(stride * STRIDE_GROWTH)));
            let rates = strides.map(|stride| fastest / stride).take_while(|&rate| rate >= slowest);
            let knob = Knob::new(kind.name, rates.take(MOST_RATES))
                .scales(kind.name)
                .starting_at(fastest / f64::from(kind.stride));
            Ok(Connected::new(knob, move |rate, reach| {
                let stride = (fastest / rate).round() as u32;
                reach.send(SetStride { kind: kind.name.to_owned(), stride });
                Ok(())
            }))
        })
    }

    /// The side of the wave's domain, in powers of two from `least` to `most` cells. The cell size stays the
    /// same, so a smaller domain covers less ground.
    pub fn wave(least: u32, most: u32) -> Self {
        Self::new(move |reach| {
            let Some(listener) = &reach.listener else {
                return Err(Error::other(
                    "there is a dial for the wave, but no wave; add one with `acoustics`",
                ));
            };
            let first_domain = listener.wave.domain();
            let first_side = first_domain.width().max(first_domain.height());
            let allowed = least.max(1)..=most.min(Wave::MAX_SIDE);
            let powers_of_two = (0..16).map(|power| 1 << power).filter(|side| allowed.contains(side));
            let sides = powers_of_two.chain([first_side]).map(f64::from);
            let knob = Knob::new("wave", sides).power(2.0).scales("wave").starting_at(first_side.into());
            Ok(Connected::new(knob, move |side, reach| {
                let Some(listener) = &mut reach.listener else { return Ok(()) };
                // The domain keeps its proportions.
                let scaled = |length: u32| (length * side as u32 / first_side).max(1);
                listener.resize(scaled(first_domain.width()), scaled(first_domain.height()))
            }))
        })
    }

    /// The sampling rate of a group whose members are of kind `T`, from `fastest` hertz down by halves to no
    /// less than `slowest`. Each turn sends the members a [`Rate`], which they handle with
    /// `kind.on("rate", |_, rate: Rate, cx| cx.sample_at(rate))`.
    pub fn group<T: Object>(name: &'static str, group: Group, fastest: f64, slowest: f64) -> Self {
        Self::new(move |reach| {
            if !(slowest <= fastest && Rate::hz(fastest).is_valid() && Rate::hz(slowest).is_valid()) {
                return Err(Error::other(format!(
                    "the rate of `{name}` cannot go from {fastest} down to {slowest} Hz"
                )));
            }
            let rates =
                successors(Some(fastest), |rate| Some(rate / 2.0)).take_while(|&rate| rate >= slowest);
            let knob = Knob::new(name, rates).scales(reach.kind_name::<T>()?);
            reach.check_handled::<Rate>(name)?;
            Self::message(knob, move |rate| SetGroupRate(group, Rate::hz(rate))).connect(reach)
        })
    }

    /// The number of objects of kind `T`, from `least` to `most`. It starts at `start`, or at the number that a
    /// loaded save holds. Each turn sends a [`Population`] to whichever object spawns them.
    pub fn population<T: Object>(least: u32, start: u32, most: u32) -> Self {
        Self::new(move |reach| {
            let name = reach.kind_name::<T>()?;
            let first_count = match reach.world.population::<T>() {
                0 => f64::from(start),
                present => present as f64,
            };
            let knob = count_knob(name, least.into(), most.into())?.starting_at(first_count);
            Self::message(knob, move |count| Population::new(name, count as u32)).connect(reach)
        })
    }

    /// The units of work in each slice of the [`Jobs`] of type `J`, from `least` to `most`.
    pub fn slice<J: Job>(least: u64, most: u64) -> Self {
        Self::new(move |reach| {
            let present = reach.world.all::<Jobs<J>>().next().map_or(most, |(_, jobs)| jobs.slice());
            let knob = count_knob(J::NAME, least, most)?.starting_at(present as f64);
            Self::message(knob, |units| SetSlice::<J>(units as u64, PhantomData)).connect(reach)
        })
    }

    /// The space's [island rate](Space::island_rate), from `fastest` hertz down by halves to no less than
    /// `slowest`. Contacts in free flight stay exact.
    pub fn islands(fastest: f64, slowest: f64) -> Self {
        Self::new(move |reach| {
            if !(1.0 <= slowest && slowest <= fastest && fastest <= 10_000.0) {
                let limits = "give rates from 1 to 10,000 Hz, the faster first";
                return Err(Error::other(format!(
                    "islands cannot go from {fastest} to {slowest} Hz; {limits}"
                )));
            }
            let present = reach.world.single::<Space>().map_or(fastest, Space::island_hz);
            let rates = successors(Some(fastest), |hz| Some(hz / 2.0)).take_while(|&hz| hz >= slowest);
            let knob = Knob::new("islands", rates).scales("space").starting_at(present);
            Self::message(knob, IslandRate::hz).connect(reach)
        })
    }

    /// Lets the pool's workers rest while frames fit without them, which saves power. The knob's value is the
    /// number of threads divided by the number that are active.
    pub fn workers() -> Self {
        Self::new(|reach| {
            let pool = reach.world.pool().clone();
            let threads = pool.threads() as f64;
            let ratios = (1..=pool.threads()).map(|active| threads / active as f64);
            let knob = Knob::new("workers", ratios).starting_at(1.0).importance(0.1);
            Self::outside(knob, move |ratio| pool.set_active((threads / ratio).round() as usize))
                .connect(reach)
        })
    }

    /// Any other knob inside the world. Each turn sends `message(value)` to every object that handles it.
    pub fn message<M: Message>(knob: Knob, message: impl Fn(f64) -> M + Send + 'static) -> Self {
        Self::new(move |reach| {
            reach.check_handled::<M>(knob.name())?;
            Ok(Connected::new(knob, move |value, reach| {
                reach.send(message(value));
                Ok(())
            }))
        })
    }

    /// A knob outside the world, such as the detail of the picture. `turn` is called with each new value.
    pub fn outside(knob: Knob, mut turn: impl FnMut(f64) + Send + 'static) -> Self {
        Self::new(|_| {
            Ok(Connected::new(knob, move |value, _| {
                turn(value);
                Ok(())
            }))
        })
    }

    /// See [`Knob::importance`].
    pub fn importance(mut self, importance: f64) -> Self {
        self.importance = Some(importance);
        self
    }

    pub(crate) fn connect(self, reach: &mut Reach) -> Result<Connected> {
        let Connected { mut knob, apply } = (self.connect)(reach)?;
        if let Some(importance) = self.importance {
            if !(importance > 0.0 && importance.is_finite()) {
                let name = knob.name();
                return Err(Error::other(format!(
                    "the importance of `{name}` is {importance}; it must be positive"
                )));
            }
            knob = knob.importance(importance);
        }
        Ok(Connected { knob, apply })
    }
}

/// A knob for a whole number that scales the cost of the kind called `name`.
fn count_knob(name: &'static str, least: u64, most: u64) -> Result<Knob> {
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
    /// How many objects there should be.
    pub count: u32,
}

impl Population {
    /// Makes a request, for a script or a test to send.
    pub fn new(kind: &str, count: u32) -> Self {
        Self { kind: kind.to_owned(), count }
    }
}

impl fmt::Debug for Dial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Dial").field("importance", &self.importance).finish_non_exhaustive()
    }
}

/// The object that applies the governor's turns of rates, because only a handler can change them.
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
        kind.named("desk.throttle");
        kind.on("group rate", |_, SetGroupRate(group, rate), cx| cx.send_to_group(group, rate));
        kind.on("stride", |_, order: SetStride, cx| cx.set_stride(&order.kind, order.stride));
    }
}
