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
    pub(super) own: Duration,
    pub(super) beside: Duration,
    pub(super) covered: f64,
    slowest: Option<Duration>,
    pub(super) parts: Vec<(&'static str, Duration)>,
}

impl Load {
    /// A frame that took `span` from start to finish, waits included.
    pub fn new(span: Duration) -> Self {
        Self { own: span, beside: Duration::ZERO, covered: 1.0, slowest: None, parts: Vec::new() }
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
        self.parts.push((name, cost));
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
        let named = self.parts.iter().filter(|(name, _)| knob.parts.contains(name));
        (!knob.parts.is_empty()).then(|| named.map(|(_, cost)| *cost).sum())
    }
}
