//! Holds the frame rate by turning knobs.
//!
//! The governor is outside the world and reads no clock: it is told what each frame cost, and answers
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
mod forecast;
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

/// Frames that take this many budgets...
const GROSS: f64 = 4.0;
/// ...this many times in a row end the warm-up.
const GROSS_FRAMES: u32 = 3;
/// One frame this long is acted on, because waiting for more would freeze the game.
const FREEZE: Duration = Duration::from_secs(1);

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
    /// Its name.
    pub name: &'static str,
    /// Its value before.
    pub from: f64,
    /// Its value now.
    pub to: f64,
    /// How many frames had been seen.
    pub frame: u64,
    /// The share of the budget that the last of them took.
    pub load: f64,
    /// The share that this knob's parts took, if it names any.
    pub blame: Option<f64>,
}

impl fmt::Display for Turn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, from, to, load, .. } = self;
        let [from, to] = [from, to].map(|value| (value * 100.0).round() / 100.0);
        write!(f, "{name} {from} to {to}: frames took {:.0}% of the budget", 100.0 * load)?;
        self.blame.map_or(Ok(()), |blame| write!(f, ", and it took {:.0}%", 100.0 * blame))
    }
}

/// Knobs, a budget for each frame, and a [`Policy`] that keeps the one within the other.
pub struct Governor {
    budget: Duration,
    share: f64,
    warm_up: u64,
    policy: Box<dyn Policy>,
    knobs: Vec<Knob>,
    frames: u64,
    gross_frames: u32,
    late_frames: u32,
    turns: VecDeque<Turn>,
}

impl Governor {
    /// A governor with no knobs, for frames that may each take `budget`.
    pub fn new(budget: Duration) -> Self {
        Self {
            budget: budget.max(Duration::from_nanos(1)),
            share: 1.0,
            warm_up: 100,
            policy: Box::new(Learning::default()),
            knobs: Vec::new(),
            frames: 0,
            gross_frames: 0,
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

    /// Ignores this many frames at the start, while caches fill. The default is 100. Three frames in
    /// a row that each take four budgets end the warm-up early, and so does one such frame of a second.
    #[must_use]
    pub fn warm_up(mut self, frames: u64) -> Self {
        self.warm_up = frames;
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

    /// Adds a knob, and gives its position.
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
        self.late_frames >= 10 && self.knobs.iter().all(|knob| knob.level() == 0)
    }

    /// Takes in one frame, and gives the turns to apply before the next.
    pub fn frame(&mut self, load: &Load) -> Vec<Turn> {
        let budget = self.budget.mul_f64(self.share).max(Duration::from_nanos(1));
        let used = load.span().div_duration_f64(budget);
        self.frames += 1;
        self.late_frames = if used > 1.0 { self.late_frames.saturating_add(1) } else { 0 };
        self.gross_frames = if used > GROSS { self.gross_frames.saturating_add(1) } else { 0 };
        if self.gross_frames >= GROSS_FRAMES || used > GROSS && load.span() >= FREEZE {
            self.warm_up = 0;
        }
        if self.frames <= self.warm_up {
            return Vec::new();
        }
        let before: Vec<_> = self.knobs.iter().map(Knob::value).collect();
        self.policy.steer(load, budget, &mut self.knobs);
        let turned =
            self.knobs.iter().zip(before).enumerate().filter(|(_, (knob, from))| knob.value() != *from);
        let turns = turned.map(|(index, (knob, from))| Turn {
            knob: index,
            name: knob.name(),
            from,
            to: knob.value(),
            frame: self.frames,
            load: used,
            blame: load.cost_of(knob).map(|cost| cost.div_duration_f64(budget)),
        });
        let turns: Vec<_> = turns.inspect(|turn| tracing::debug!(%turn)).collect();
        self.turns.extend(turns.iter().cloned());
        self.turns.drain(..self.turns.len().saturating_sub(64));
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
