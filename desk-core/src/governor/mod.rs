//! Holds the frame rate by turning knobs.
//!
//! A [`Knob`] is a setting that trades quality for time, and a [`Load`] is what one frame cost. The [`Governor`]
//! gives each load to a [`Policy`], which turns the knobs.
//!
//! Invariant: the governor is outside the world and reads no clock. It is told what each frame cost, and answers
//! with turns. Whoever applies a turn that touches the world sends it through a [`Door`](crate::Door),
//! so an adaptive run replays.
//!
//! ```
//! use std::time::Duration;
//!
//! use desk_core::governor::{Governor, Knob, Load};
//!
//! let mut governor = Governor::new(Duration::from_millis(16));
//! governor.add(Knob::range("crowd", 10.0, 10_000.0).scales("people"));
//! for _ in 0..300 {
//!     let cost = Duration::from_micros(10).mul_f64(governor.knobs()[0].value());
//!     governor.frame(&Load::new(cost).part("people", cost));
//! }
//! assert!((1100.0..1400.0).contains(&governor.knobs()[0].value()));
//! ```

mod band;
mod knob;
mod learning;
mod load;
pub(crate) mod real_time;

use std::collections::VecDeque;
use std::fmt;
use std::time::Duration;

pub use band::FixedBand;
pub use knob::Knob;
pub use learning::Learning;
pub use load::Load;

/// A frame that takes this many budgets is grossly late.
const GROSS: f64 = 4.0;
/// A grossly late frame of this length is acted on at once, because waiting for more would freeze the game.
const FREEZE: Duration = Duration::from_secs(1);
/// The warm-up ends early once this many frames in it have been late, and have lasted this long in all.
const WARM_UP_LATE_FRAMES: u32 = 3;
const WARM_UP_LATE_TIME: Duration = Duration::from_millis(250);
/// The governor is exhausted after this many late frames in a row at the lowest levels.
const EXHAUSTING_FRAMES: u32 = 10;
/// How many turns are remembered.
const KEPT_TURNS: usize = 64;

/// Decides which knobs to turn. [`Learning`] is the default.
pub trait Policy: Send {
    /// Looks at one frame, which should have taken at most `budget`, and sets the knobs' levels.
    fn steer(&mut self, load: &Load, budget: Duration, knobs: &mut [Knob]);
}

/// One change of a knob, and what led to it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Turn {
    /// The knob's position in [`Governor::knobs`].
    pub knob: usize,
    /// The knob's name.
    pub name: &'static str,
    /// The knob's value before the turn.
    pub from: f64,
    /// The knob's value after the turn.
    pub to: f64,
    /// How many frames had been seen.
    pub frame: u64,
    /// The share of the budget that the last frame took.
    pub load: f64,
    /// The share that this knob's parts took, if it names any.
    pub blame: Option<f64>,
}

impl fmt::Display for Turn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, from, to, load, .. } = self;
        let [from, to] = [from, to].map(|value| (value * 100.0).round() / 100.0);
        write!(f, "{name} {from} to {to}: frames took {:.0}% of the budget", 100.0 * load)?;
        if let Some(blame) = self.blame {
            write!(f, ", and it took {:.0}%", 100.0 * blame)?;
        }
        Ok(())
    }
}

/// The first frames, which are ignored because caches are still filling.
struct WarmUp {
    /// How many frames it lasts, unless it ends early.
    frames: u64,
    late_frames: u32,
    late_time: Duration,
}

impl WarmUp {
    /// Takes in the frame with this number, counted from 1. Returns whether the frame is to be ignored.
    fn ignores(&mut self, number: u64, load: &Load, budget: Duration) -> bool {
        if number <= self.frames && load.is_late(budget) {
            self.late_frames = self.late_frames.saturating_add(1);
            self.late_time = self.late_time.saturating_add(load.duration(budget));
            let is_lasting = self.late_frames >= WARM_UP_LATE_FRAMES && self.late_time >= WARM_UP_LATE_TIME;
            let is_frozen = load.span() >= FREEZE && load.span().div_duration_f64(budget) > GROSS;
            if is_lasting || is_frozen {
                self.frames = 0;
            }
        }
        number <= self.frames
    }
}

/// Holds knobs, a budget for each frame, and a [`Policy`] that turns the knobs to keep frames within the budget.
pub struct Governor {
    budget: Duration,
    /// The share of the budget that may be used.
    share: f64,
    warm_up: WarmUp,
    policy: Box<dyn Policy>,
    knobs: Vec<Knob>,
    frames: u64,
    /// How many frames in a row have been late.
    late_frames: u32,
    turns: VecDeque<Turn>,
}

impl Governor {
    /// A governor with no knobs, for frames that may each take `budget`.
    pub fn new(budget: Duration) -> Self {
        Self {
            budget: budget.max(Duration::from_nanos(1)),
            share: 1.0,
            warm_up: WarmUp { frames: 100, late_frames: 0, late_time: Duration::ZERO },
            policy: Box::new(Learning::default()),
            knobs: Vec::new(),
            frames: 0,
            late_frames: 0,
            turns: VecDeque::new(),
        }
    }

    /// Steers by another policy.
    #[must_use]
    pub fn policy(mut self, policy: impl Policy + 'static) -> Self {
        self.policy = Box::new(policy);
        self
    }

    /// Ignores this many frames at the start, while caches fill. The default is 100. The warm-up ends early once
    /// three or more late frames have lasted a quarter of a second in all, or one has taken a second.
    #[must_use]
    pub fn warm_up(mut self, frames: u64) -> Self {
        self.warm_up.frames = frames;
        self
    }

    /// Saves power by steering as if the budget were this share of itself, from 0.01 to 1.
    pub fn set_share(&mut self, share: f64) {
        self.share = if share.is_nan() { 1.0 } else { share.clamp(0.01, 1.0) };
    }

    /// Changes the budget, as when the window moves to another screen.
    pub fn set_budget(&mut self, budget: Duration) {
        self.budget = budget.max(Duration::from_nanos(1));
    }

    /// How long a frame may take.
    pub fn budget(&self) -> Duration {
        self.budget
    }

    /// Adds a knob, and returns its position.
    pub fn add(&mut self, knob: Knob) -> usize {
        self.knobs.push(knob);
        self.knobs.len() - 1
    }

    /// The knobs as they stand.
    pub fn knobs(&self) -> &[Knob] {
        &self.knobs
    }

    /// Whether frames are late although every knob is at its lowest.
    pub fn is_exhausted(&self) -> bool {
        self.late_frames >= EXHAUSTING_FRAMES && self.knobs.iter().all(|knob| knob.level() == 0)
    }

    /// Takes in one frame, and returns the turns to apply before the next.
    pub fn frame(&mut self, load: &Load) -> Vec<Turn> {
        let budget = self.budget.mul_f64(self.share).max(Duration::from_nanos(1));
        self.frames += 1;
        self.late_frames = if load.is_late(budget) { self.late_frames.saturating_add(1) } else { 0 };
        if self.warm_up.ignores(self.frames, load, budget) {
            return Vec::new();
        }

        let old_values: Vec<_> = self.knobs.iter().map(Knob::value).collect();
        self.policy.steer(load, budget, &mut self.knobs);

        let mut turns = Vec::new();
        for (index, (knob, from)) in self.knobs.iter().zip(old_values).enumerate() {
            if knob.value() == from {
                continue;
            }
            let turn = Turn {
                knob: index,
                name: knob.name(),
                from,
                to: knob.value(),
                frame: self.frames,
                load: load.used(budget),
                blame: load.cost_of(knob).map(|cost| cost.div_duration_f64(budget)),
            };
            tracing::debug!(%turn);
            turns.push(turn);
        }
        self.turns.extend(turns.iter().cloned());
        self.turns.drain(..self.turns.len().saturating_sub(KEPT_TURNS));
        turns
    }

    /// The last 64 turns, oldest first.
    pub fn turns(&self) -> impl DoubleEndedIterator<Item = &Turn> {
        self.turns.iter()
    }
}

impl fmt::Debug for Governor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Governor")
            .field("budget", &self.budget)
            .field("knobs", &self.knobs)
            .finish_non_exhaustive()
    }
}
