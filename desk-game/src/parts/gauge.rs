//! Values that change continuously, at no cost.
//!
//! Invariant: between two changes a gauge moves one way only, so each mark is passed at most once, and one
//! timer for each is all that it needs.

use std::time::Duration;

use desk_core::{Context, Id, Message, Object, Time, Timer};
use serde::{Deserialize, Serialize};

use crate::base::Reader;

/// A value that is a function of its owner's [clock](Context::set_pace): health that regenerates, or a door
/// that slides open. It can hand its owner a message at the first nanosecond at which it has reached a mark.
/// The owner is whichever object changed it last, so a clone in a new object calls `set_rate` when it is spawned.
///
/// ```
/// use desk_game::prelude::*;
///
/// #[derive(Clone, Serialize, Deserialize)]
/// struct Troll(Gauge<Died>);
/// #[derive(Clone, Serialize, Deserialize)]
/// struct Died;
///
/// impl Object for Troll {
///     fn define(kind: &mut Kind<Self>) {
///         kind.on("died", |_, Died, cx| cx.emit("died"));
///     }
///
///     fn spawned(&mut self, cx: &mut Context<Self>) {
///         self.0.set_rate(-8.0, cx);
///     }
/// }
///
/// let mut world = World::builder().kind::<Troll>().build()?;
/// world.spawn(Troll(Gauge::new(100.0).within(0.0, 100.0).falls_to(0.0, Died)))?;
/// world.advance_to(Time::from_secs(60))?;
/// assert_eq!(world.take_effects().next().unwrap().time, Time::from_millis(12_500));
/// # Ok::<(), desk_game::WorldError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gauge<M = ()> {
    from: f64,
    /// Its owner, and that one's clock at the last change.
    since: Option<(Id, Time)>,
    course: Course,
    bounds: [f64; 2],
    marks: Vec<Mark<M>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Course {
    Rate(f64),
    Tween { to: f64, over: Duration, ease: Ease },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Mark<M> {
    level: f64,
    is_rising: bool,
    message: M,
    timer: Timer,
}

/// How a [tween](Gauge::tween) gathers and loses speed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Ease {
    /// Steadily.
    #[default]
    Linear,
    /// From rest.
    In,
    /// To rest.
    Out,
    /// From rest to rest.
    InOut,
}

impl Ease {
    fn apply(self, share: f64) -> f64 {
        match self {
            Self::Linear => share,
            Self::In => share * share,
            Self::Out => 1.0 - Self::In.apply(1.0 - share),
            Self::InOut if share < 0.5 => 2.0 * share * share,
            Self::InOut => 1.0 - 2.0 * Self::In.apply(1.0 - share),
        }
    }
}

impl<M: Message> Gauge<M> {
    /// One that stands still at `value`.
    pub fn new(value: f64) -> Self {
        Self {
            from: value,
            since: None,
            course: Course::Rate(0.0),
            bounds: [f64::MIN, f64::MAX],
            marks: Vec::new(),
        }
    }

    /// Stops it at these bounds.
    #[must_use]
    pub fn within(mut self, least: f64, most: f64) -> Self {
        self.bounds = [least, most];
        self
    }

    /// Hands its owner `message` whenever it comes down to `level`, gradually or by a jump.
    #[must_use]
    pub fn falls_to(mut self, level: f64, message: M) -> Self {
        self.marks.push(Mark { level, is_rising: false, message, timer: Timer::default() });
        self
    }

    /// The same for coming up to it.
    #[must_use]
    pub fn rises_to(mut self, level: f64, message: M) -> Self {
        self.marks.push(Mark { level, is_rising: true, message, timer: Timer::default() });
        self
    }

    /// Its value at this very moment.
    #[inline]
    pub fn value(&self, world: &impl Reader) -> f64 {
        self.after(self.since.map_or(Duration::ZERO, |(owner, since)| world.time_of(owner) - since))
    }

    /// What [`set_rate`](Self::set_rate) last gave it; zero after a tween.
    pub fn rate(&self) -> f64 {
        if let Course::Rate(rate) = self.course { rate } else { 0.0 }
    }

    /// Makes it jump to `value`. It keeps its rate, and ends its tween.
    pub fn set<T: Object>(&mut self, value: f64, cx: &mut Context<T>) {
        self.change(value, Course::Rate(self.rate()), cx);
    }

    /// The same by `change`.
    pub fn add<T: Object>(&mut self, change: f64, cx: &mut Context<T>) {
        self.set(self.value(cx) + change, cx);
    }

    /// Has it change by this much a second from now on.
    pub fn set_rate<T: Object>(&mut self, rate: f64, cx: &mut Context<T>) {
        self.change(self.value(cx), Course::Rate(rate), cx);
    }

    /// Has it go from where it is `to` another value in the time `over`, and stay there.
    pub fn tween<T: Object>(&mut self, to: f64, over: Duration, ease: Ease, cx: &mut Context<T>) {
        self.change(self.value(cx), Course::Tween { to, over, ease }, cx);
    }

    #[inline]
    fn after(&self, time: Duration) -> f64 {
        self.bounded(match self.course {
            Course::Rate(rate) => self.from + rate * time.as_secs_f64(),
            Course::Tween { to, over, .. } if time >= over => to,
            Course::Tween { to, over, ease } => {
                self.from + (to - self.from) * ease.apply(time.div_duration_f64(over))
            }
        })
    }

    #[inline]
    fn bounded(&self, value: f64) -> f64 {
        value.max(self.bounds[0]).min(self.bounds[1])
    }

    fn change<T: Object>(&mut self, from: f64, course: Course, cx: &mut Context<T>) {
        let (Course::Rate(goal) | Course::Tween { to: goal, .. }, [least, most]) = (course, self.bounds);
        if least.partial_cmp(&most).is_none_or(|order| order.is_gt()) {
            cx.fail(format!(
                "the gauge's bounds are {least} and {most}; give it two numbers, the least first"
            ));
        } else if !(from.is_finite() && goal.is_finite()) || self.marks.iter().any(|it| it.level.is_nan()) {
            cx.fail(format!(
                "the gauge would be {from}, going by or to {goal}; give it and its marks numbers"
            ));
        }
        if self.since.is_some_and(|(owner, _)| owner != cx.id()) {
            self.marks.iter_mut().for_each(|mark| mark.timer = Timer::default());
        }
        let before = self.value(cx);
        (self.from, self.course, self.since) =
            (self.bounded(from), course, Some((cx.id(), cx.clock(cx.id()))));
        for at in 0..self.marks.len() {
            let Mark { level, is_rising, timer, .. } = self.marks[at];
            let is_reached = |value: f64| if is_rising { value >= level } else { value <= level };
            let wait = match is_reached(before) {
                // It got there in this very instant, and the message is still to come.
                true if cx.remaining(timer) == Some(Duration::ZERO) => continue,
                true if is_reached(self.from) => None,
                _ => self.first(is_reached, level, cx.now()),
            };
            match wait {
                Some(wait) if cx.rearm(timer, wait) => {}
                Some(wait) => self.marks[at].timer = cx.after(wait, self.marks[at].message.clone()),
                None => _ = cx.cancel(timer),
            }
        }
    }

    /// Bisects the very function that is read, so that the message and the value cannot disagree.
    fn first(&self, is_reached: impl Fn(f64) -> bool, level: f64, now: Time) -> Option<Duration> {
        let holds = |nanos: u64| is_reached(self.after(Duration::from_nanos(nanos)));
        let seconds = match self.course {
            Course::Rate(rate) => 2.0 * (level - self.from) / rate,
            Course::Tween { over, .. } => 2.0 * over.as_secs_f64(),
        };
        let (mut low, mut high) =
            (0, ((seconds * 1e9 + 2.0) as u64).min(Time::MAX.as_nanos() - now.as_nanos()));
        if holds(0) {
            return Some(Duration::ZERO);
        } else if !holds(high) {
            return None;
        }
        while high - low > 1 {
            let middle = low.midpoint(high);
            *if holds(middle) { &mut high } else { &mut low } = middle;
        }
        Some(Duration::from_nanos(high))
    }
}
