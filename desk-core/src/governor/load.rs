//! What one frame cost.

use std::time::Duration;

use super::Knob;

/// The measurements of one frame.
///
/// ```
/// use std::time::Duration;
///
/// use desk_core::governor::Load;
///
/// let us = Duration::from_micros;
/// let frame = |first| Load::new(us(1300)).thread([us(first)]).thread([us(250), us(150)]).thread([us(300)]);
/// assert_eq!(frame(500).tardiness(us(1000)), 0.5);
/// assert_eq!(frame(1250).tardiness(us(1000)), 1.25);
/// ```
#[derive(Clone, Debug)]
pub struct Load {
    /// The frame's own span, from start to finish.
    pub(super) own: Duration,
    /// The longest stage that overlaps the next frame.
    pub(super) beside: Duration,
    pub(super) missed: u32,
    /// The share of the time that was dropped.
    pub(super) dropped: f64,
    /// How many frames' work the parts did.
    covered: f64,
    /// The executed time of the slowest thread.
    slowest: Option<Duration>,
    parts: Vec<Part>,
}

#[derive(Clone, Debug)]
struct Part {
    name: &'static str,
    cost: Duration,
    /// Whether the part does more work in a frame that has to catch up.
    catches_up: bool,
}

impl Load {
    /// A frame that took `span` from start to finish, waits included.
    pub fn new(span: Duration) -> Self {
        Self {
            own: span,
            beside: Duration::ZERO,
            missed: 0,
            dropped: 0.0,
            covered: 1.0,
            slowest: None,
            parts: Vec::new(),
        }
    }

    /// Adds a thread, with the time of each task that it ran.
    #[must_use]
    pub fn thread(mut self, tasks: impl IntoIterator<Item = Duration>) -> Self {
        self.slowest = self.slowest.max(Some(tasks.into_iter().sum()));
        self
    }

    /// Says how much of the span went to a part of the simulation that a knob may [scale](Knob::scales).
    #[must_use]
    pub fn part(mut self, name: &'static str, cost: Duration) -> Self {
        self.parts.push(Part { name, cost, catches_up: true });
        self
    }

    /// As [`part`](Self::part), for work that is done once however many frames this one
    /// [covers](Self::covering), such as recording the picture.
    #[must_use]
    #[doc(hidden)]
    pub fn part_done_once(mut self, name: &'static str, cost: Duration) -> Self {
        self.parts.push(Part { name, cost, catches_up: false });
        self
    }

    /// Adds a stage that overlaps the next frame, such as drawing on the screen.
    #[must_use]
    pub fn beside(mut self, stage: Duration) -> Self {
        self.beside = self.beside.max(stage);
        self
    }

    /// Says that the parts did the work of this many frames, to catch up after a late one.
    #[must_use]
    pub fn covering(mut self, frames: f64) -> Self {
        self.covered = frames.max(1.0);
        self
    }

    /// Says that this many frames were due and not shown between the last frame and this one. The frame then
    /// counts as late, whatever its stages were measured to cost.
    #[must_use]
    pub fn missing(mut self, frames: u32) -> Self {
        self.missed = frames;
        self
    }

    /// Says that the simulation gave up on this share of the time since the last frame, from 0 to 1.
    #[must_use]
    pub fn dropping(mut self, share: f64) -> Self {
        self.dropped = if share > 0.0 { share.min(0.999) } else { 0.0 };
        self
    }

    /// The time that limits the frame rate: the span, or an overlapping stage if that is longer.
    pub fn span(&self) -> Duration {
        self.own.max(self.beside)
    }

    /// Executed time over `budget`. Executed time is that of the slowest thread, or the span if no
    /// thread was added.
    pub fn tardiness(&self, budget: Duration) -> f64 {
        self.slowest.unwrap_or(self.span()).div_duration_f64(budget)
    }

    /// What the parts that `knob` names cost, if it names any.
    pub fn cost_of(&self, knob: &Knob) -> Option<Duration> {
        if knob.parts.is_empty() {
            return None;
        }
        Some(self.parts_of(knob).map(|part| part.cost).sum())
    }

    fn parts_of(&self, knob: &Knob) -> impl Iterator<Item = &Part> {
        self.parts.iter().filter(|part| knob.parts.contains(&part.name))
    }

    /// Whether the player had to wait for this frame, or lost time in it.
    pub(super) fn is_late(&self, budget: Duration) -> bool {
        self.span() > budget || self.missed > 0 || self.dropped > 0.0
    }

    /// The share of the budget that the frame took as the player saw it: its span, or the frames that it missed.
    pub(super) fn used(&self, budget: Duration) -> f64 {
        let measured = self.span().div_duration_f64(budget);
        if self.missed > 0 { measured.max(1.0 + f64::from(self.missed)) } else { measured }
    }

    /// About how long it was from the last frame to this one.
    pub(super) fn duration(&self, budget: Duration) -> Duration {
        self.span().max(budget.saturating_mul(self.missed.saturating_add(1)))
    }

    /// What a part would have cost with no catching up to do.
    fn steady_cost(&self, part: &Part) -> Duration {
        if part.catches_up { part.cost.div_f64(self.covered) } else { part.cost }
    }

    /// What the parts that `knob` names would have cost with no catching up to do.
    pub(super) fn steady_cost_of(&self, knob: &Knob) -> Duration {
        self.parts_of(knob).map(|part| self.steady_cost(part)).sum()
    }

    /// What the frame's own span would have been with no catching up to do.
    pub(super) fn steady_span(&self) -> Duration {
        let catching_up =
            self.parts.iter().map(|part| part.cost.saturating_sub(self.steady_cost(part))).sum();
        // Parts that ran side by side can add up to more than the span.
        self.own.saturating_sub(catching_up).max(self.own.div_f64(self.covered))
    }
}
