//! Ties the world's clock to the wall's, and frames to refreshes.
//!
//! Invariant: the world's time is a function of the wall's, worked out from one anchor, and a frame
//! shows the time of its refresh rather than of the moment at which it was made. So steady motion moves
//! by equal steps, however late each frame starts.

use std::time::Duration;

use desk_core::{Rate, Time};
use serde::{Deserialize, Serialize};

/// A change to how a game runs. A handler [emits](crate::Context::emit) one; so do the keys F5 to F8.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Control {
    /// Stops the world's clock.
    Pause,
    /// Lets it go on.
    Resume,
    /// Pauses, and goes on to the next instant at which something happens.
    Step,
    /// Runs the world at this multiple of the wall clock, from 1/1024 to 1024.
    Speed(f64),
    /// Ends the run.
    Quit,
}

pub(crate) struct Pacer {
    pub refresh: Rate,
    pub catch_up: Duration,
    pub speed: f64,
    pub is_paused: bool,
    /// Wall time that the world has given up on.
    pub dropped: Duration,
    /// A wall time, and the world's time then.
    anchor: (Duration, Time),
    /// Wall time past this is dropped.
    due_by: Duration,
    /// The number of the last refresh that had a turn.
    turned: u64,
}

impl Pacer {
    pub fn new(refresh: Rate, catch_up: Duration, wall: Duration, now: Time) -> Self {
        let (dropped, due_by) = (Duration::ZERO, Duration::ZERO);
        let mut pacer = Self {
            refresh,
            catch_up,
            speed: 1.0,
            is_paused: false,
            dropped,
            anchor: (wall, now),
            due_by,
            turned: 0,
        };
        pacer.set_refresh(refresh, wall);
        pacer.expect(Some(pacer.next_refresh()), Duration::ZERO);
        pacer
    }

    pub fn set_refresh(&mut self, refresh: Rate, wall: Duration) {
        self.refresh = refresh;
        self.turned = self.last_refresh(wall);
    }

    fn tick(&self, number: u64) -> Duration {
        self.refresh.tick(number) - Time::ZERO
    }

    fn last_refresh(&self, wall: Duration) -> u64 {
        let guess = (wall.as_secs_f64() * self.refresh.as_hz()) as u64;
        (0..=guess + 2).rev().find(|&number| self.tick(number) <= wall).unwrap_or(0)
    }

    pub fn next_refresh(&self) -> Duration {
        self.tick(self.turned + 1)
    }

    /// Takes the last refresh at or before `wall`, unless it has had a turn. Gives the world's time
    /// then, and how many refreshes have passed since the last turn.
    pub fn turn(&mut self, wall: Duration) -> Option<(Time, u64)> {
        let number = self.last_refresh(wall);
        let passed = number.checked_sub(self.turned).filter(|&passed| passed > 0)?;
        self.turned = number;
        let time = self.stamp(self.tick(number));
        self.expect(Some(self.next_refresh()), Duration::ZERO);
        Some((time, passed))
    }

    /// The world's time at `wall`.
    pub fn stamp(&mut self, wall: Duration) -> Time {
        if wall > self.due_by && !self.is_paused {
            self.dropped += wall - self.due_by;
            self.anchor = (wall, self.time_at(self.due_by));
            self.due_by = wall;
        }
        self.time_at(wall)
    }

    fn time_at(&self, wall: Duration) -> Time {
        let passed = if self.is_paused { Duration::ZERO } else { wall.saturating_sub(self.anchor.0) };
        (self.anchor.1 + if self.speed == 1.0 { passed } else { passed.mul_f64(self.speed) }).min(Time::MAX)
    }

    /// The first refresh at which the world has reached `time`.
    pub fn refresh_for(&self, time: Time) -> Option<Duration> {
        let ahead = time.max(self.anchor.1) - self.anchor.1;
        let wall = (ahead.is_zero() || !self.is_paused).then(|| self.anchor.0 + ahead.div_f64(self.speed))?;
        Some(self.refresh_from(wall))
    }

    /// The first refresh at or after `wall` that has not had a turn.
    pub fn refresh_from(&self, wall: Duration) -> Duration {
        let wall = wall.min(self.next_refresh() + Duration::from_secs(86_400));
        self.tick(self.last_refresh(wall.saturating_sub(Duration::from_nanos(1))) + 1)
            .max(self.next_refresh())
    }

    /// Says when the next turn is planned. A planned sleep is not lateness, even if it is cut short `now`.
    pub fn expect(&mut self, wake: Option<Duration>, now: Duration) {
        let before = |wake| self.tick(self.last_refresh(wake).saturating_sub(1));
        let planned = wake.map_or(Duration::MAX, |wake| (before(wake) + self.catch_up).max(wake));
        self.due_by = planned.max(self.due_by.min(now + self.catch_up));
    }

    /// From `wall` on, the world goes on from `time`.
    pub fn anchor(&mut self, wall: Duration, time: Time) {
        self.anchor = (wall, time);
        self.due_by = self.due_by.max(wall + self.catch_up);
    }
}
