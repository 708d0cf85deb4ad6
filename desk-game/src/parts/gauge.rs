//! Values that change continuously, with no sampling.
//!
//! Invariant: between two changes a gauge moves in one direction only. So it passes each mark at most once,
//! and needs only one timer for each mark. Once a mark is reached, its message is sent whatever happens next.

use std::time::Duration;

use desk_core::{Context, Id, Message, Object, Time, Timer, math};
use serde::{Deserialize, Serialize};

use crate::base::Reader;

/// A value that is a function of its owner's [clock](Context::set_pace): health that regenerates, or a door
/// that slides open.
///
/// A *mark* is a level with a message. The owner gets the message at the first nanosecond at which the gauge
/// has reached that level. The owner is the object that last changed the gauge, so a new object that holds a
/// clone of a gauge should call `set_rate` when it is spawned.
///
/// ```
/// use desk_game::prelude::*;
///
/// #[derive(Clone, Serialize, Deserialize)]
/// struct Troll {
///     health: Gauge<Died>,
/// }
///
/// #[derive(Clone, Serialize, Deserialize)]
/// struct Died;
///
/// impl Object for Troll {
///     fn define(kind: &mut Kind<Self>) {
///         kind.on("died", |_, Died, cx| cx.emit("died"));
///     }
///
///     fn spawned(&mut self, cx: &mut Context<Self>) {
///         self.health.set_rate(-8.0, cx);
///     }
/// }
///
/// let mut world = World::builder().kind::<Troll>().build()?;
/// world.spawn(Troll { health: Gauge::new(100.0).within(0.0, 100.0).falls_to(0.0, Died) })?;
/// world.advance_to(Time::from_secs(60))?;
/// assert_eq!(world.take_effects().next().unwrap().time, Time::from_millis(12_500));
/// # Ok::<(), desk_game::WorldError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gauge<M = ()> {
    /// The value at the last change.
    from: f64,
    /// The owner, and the owner's clock at the last change.
    since: Option<(Id, Time)>,
    course: Course,
    /// The least and the greatest value.
    bounds: [f64; 2],
    marks: Vec<Mark<M>>,
}

/// How the value moves after a change.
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

impl<M> Mark<M> {
    fn is_reached_at(&self, value: f64) -> bool {
        if self.is_rising { value >= self.level } else { value <= self.level }
    }
}

/// How a [tween](Gauge::tween) gathers and loses speed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Ease {
    /// At a constant speed.
    #[default]
    Linear,
    /// Starts from rest and speeds up.
    In,
    /// Slows down and comes to rest.
    Out,
    /// Speeds up from rest, then slows down to rest.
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
    /// A gauge that stands still at `value`.
    pub fn new(value: f64) -> Self {
        Self {
            from: value,
            since: None,
            course: Course::Rate(0.0),
            bounds: [f64::MIN, f64::MAX],
            marks: Vec::new(),
        }
    }

    /// Keeps the value within these bounds.
    #[must_use]
    pub fn within(mut self, least: f64, most: f64) -> Self {
        self.bounds = [least, most];
        self
    }

    /// Sends the owner `message` whenever the value comes down to `level`, gradually or by a jump.
    #[must_use]
    pub fn falls_to(mut self, level: f64, message: M) -> Self {
        self.marks.push(Mark { level, is_rising: false, message, timer: Timer::default() });
        self
    }

    /// Sends the owner `message` whenever the value comes up to `level`, gradually or by a jump.
    #[must_use]
    pub fn rises_to(mut self, level: f64, message: M) -> Self {
        self.marks.push(Mark { level, is_rising: true, message, timer: Timer::default() });
        self
    }

    /// The value now.
    #[inline]
    pub fn value(&self, world: &impl Reader) -> f64 {
        let elapsed = self.since.map_or(Duration::ZERO, |(owner, since)| world.time_of(owner) - since);
        self.value_after(elapsed)
    }

    /// The rate that [`set_rate`](Self::set_rate) last set, or zero after a tween.
    pub fn rate(&self) -> f64 {
        if let Course::Rate(rate) = self.course { rate } else { 0.0 }
    }

    /// Jumps to `value`. The rate stays as it is, and a tween ends.
    pub fn set<T: Object>(&mut self, value: f64, cx: &mut Context<T>) {
        self.change(value, Course::Rate(self.rate()), cx);
    }

    /// Jumps by `change`. The rate stays as it is, and a tween ends.
    pub fn add<T: Object>(&mut self, change: f64, cx: &mut Context<T>) {
        self.set(self.value(cx) + change, cx);
    }

    /// Makes the value change by `rate` each second from now on.
    pub fn set_rate<T: Object>(&mut self, rate: f64, cx: &mut Context<T>) {
        self.change(self.value(cx), Course::Rate(rate), cx);
    }

    /// Moves the value smoothly to `to` in the time `over`, and leaves it there.
    pub fn tween<T: Object>(&mut self, to: f64, over: Duration, ease: Ease, cx: &mut Context<T>) {
        self.change(self.value(cx), Course::Tween { to, over, ease }, cx);
    }

    /// The value at `elapsed` after the last change.
    #[inline]
    fn value_after(&self, elapsed: Duration) -> f64 {
        let unbounded = match self.course {
            Course::Rate(rate) => self.from + rate * elapsed.as_secs_f64(),
            Course::Tween { to, over, .. } if elapsed >= over => to,
            Course::Tween { to, over, ease } => {
                self.from + (to - self.from) * ease.apply(elapsed.div_duration_f64(over))
            }
        };
        self.bounded(unbounded)
    }

    #[inline]
    fn bounded(&self, value: f64) -> f64 {
        let [least, most] = self.bounds;
        math::min(math::max(value, least), most)
    }

    /// Starts a new course from the value `from`, and moves each mark's timer to match.
    fn change<T: Object>(&mut self, from: f64, course: Course, cx: &mut Context<T>) {
        self.check_numbers(from, course, cx);
        let has_new_owner = self.since.is_some_and(|(owner, _)| owner != cx.id());
        if has_new_owner {
            // The timers belong to the old owner.
            for mark in &mut self.marks {
                mark.timer = Timer::default();
            }
        }

        let old_value = self.value(cx);
        self.from = self.bounded(from);
        self.course = course;
        self.since = Some((cx.id(), cx.clock(cx.id())));
        for index in 0..self.marks.len() {
            self.marks[index].timer = self.reschedule(&self.marks[index], old_value, cx);
        }
    }

    fn check_numbers<T: Object>(&self, from: f64, course: Course, cx: &mut Context<T>) {
        let [least, most] = self.bounds;
        if least.is_nan() || most.is_nan() || least > most {
            cx.fail(format!(
                "the gauge's bounds are {least} and {most}; give it two numbers, the least first"
            ));
        }
        let (Course::Rate(goal) | Course::Tween { to: goal, .. }) = course;
        if !from.is_finite() || !goal.is_finite() || self.marks.iter().any(|mark| mark.level.is_nan()) {
            cx.fail(format!(
                "the gauge would be {from}, going by or to {goal}; give it and its marks numbers"
            ));
        }
    }

    /// Moves, sets or cancels a mark's timer after a change, and returns the timer to keep.
    fn reschedule<T: Object>(&self, mark: &Mark<M>, old_value: f64, cx: &mut Context<T>) -> Timer {
        let mut timer = mark.timer;
        let was_reached = mark.is_reached_at(old_value);
        if was_reached && mark.is_reached_at(self.from) {
            // The mark's message has been handled, or is about to be.
            return timer;
        }
        if was_reached && cx.remaining(timer).is_some() {
            // The mark was reached in this instant, and its message is still to come. That timer is left to
            // fire, and the next time that the mark is reached needs another.
            timer = Timer::default();
        }
        let Some(delay) = self.time_to_reach(mark, cx.now()) else {
            cx.cancel(timer);
            return timer;
        };
        if cx.rearm(timer, delay) { timer } else { cx.after(delay, mark.message.clone()) }
    }

    /// Bisects the same function that [`value`](Self::value) reads, so that a mark's message and the value
    /// cannot disagree.
    fn time_to_reach(&self, mark: &Mark<M>, now: Time) -> Option<Duration> {
        let is_reached_after = |nanos| mark.is_reached_at(self.value_after(Duration::from_nanos(nanos)));
        if is_reached_after(0) {
            return Some(Duration::ZERO);
        }

        // Twice the time that the course should need leaves room for rounding.
        let ample_seconds = match self.course {
            Course::Rate(rate) => 2.0 * (mark.level - self.from) / rate,
            Course::Tween { over, .. } => 2.0 * over.as_secs_f64(),
        };
        let until_clock_ends = Time::MAX.as_nanos() - now.as_nanos();
        let mut high = ((ample_seconds * 1e9 + 2.0) as u64).min(until_clock_ends);
        if !is_reached_after(high) {
            return None;
        }
        let mut low = 0_u64;
        while high - low > 1 {
            let middle = low.midpoint(high);
            if is_reached_after(middle) {
                high = middle;
            } else {
                low = middle;
            }
        }
        Some(Duration::from_nanos(high))
    }
}
