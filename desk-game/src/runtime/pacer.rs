//! Ties the world's clock to the wall clock, and frames to the screen's refreshes.
//!
//! Invariant: the world's time is a function of the wall time, worked out from one anchor. A frame shows the
//! time of its refresh, not of the moment at which it was made. So steady motion moves by equal steps, however
//! late each frame starts.

use std::time::Duration;

use desk_core::{Rate, Time};

use crate::app::options::usable_refresh;

/// A sleep is planned no further ahead than this.
const LONGEST_SLEEP: Duration = Duration::from_secs(86_400);

/// The given refresh rate, or 60 Hz if there is none or it makes no sense.
pub(crate) fn refresh_or_default(rate: Option<Rate>) -> Rate {
    rate.and_then(usable_refresh).unwrap_or(Rate::hz(60))
}

/// A refresh of the screen that gets a turn.
pub(crate) struct Refresh {
    /// The world's time at the refresh.
    pub time: Time,
    /// How many refreshes have passed since the last turn, counting this one.
    pub passed: u64,
}

/// A moment at which both clocks are known.
struct Anchor {
    wall: Duration,
    world: Time,
}

pub(crate) struct Pacer {
    pub refresh: Rate,
    pub speed: f64,
    pub is_paused: bool,
    /// Wall time that the world has given up on.
    pub dropped: Duration,
    /// The most wall time that the world makes up for in one turn.
    catch_up: Duration,
    anchor: Anchor,
    /// If the next turn comes after this wall time, the difference is dropped.
    due_by: Duration,
    /// The wall time of refresh number zero.
    first_refresh: Duration,
    /// The number of the last refresh that had a turn.
    last_turn: u64,
}

impl Pacer {
    pub fn new(refresh: Rate, catch_up: Duration, wall: Duration, now: Time) -> Self {
        let mut pacer = Self {
            refresh,
            speed: 1.0,
            is_paused: false,
            dropped: Duration::ZERO,
            catch_up,
            anchor: Anchor { wall, world: now },
            due_by: Duration::ZERO,
            first_refresh: Duration::ZERO,
            last_turn: 0,
        };
        pacer.set_refresh(refresh, wall);
        pacer.expect_next_refresh();
        pacer
    }

    pub fn set_refresh(&mut self, refresh: Rate, wall: Duration) {
        self.refresh = refresh;
        self.last_turn = self.last_refresh(wall);
    }

    /// Shifts the refreshes so that one which has had no turn falls on `wall`, where a screen tells the times of its
    /// own. They then cannot drift apart, which would repeat or skip a frame.
    #[cfg(any(test, all(target_family = "wasm", feature = "window")))]
    pub fn align(&mut self, wall: Duration) {
        let since_last_turn = wall.saturating_sub(self.wall_of(self.last_turn));
        let passed = (since_last_turn.as_secs_f64() * self.refresh.as_hz()).round().max(1.0) as u64;
        self.first_refresh = wall.saturating_sub(self.refresh.tick(passed) - Time::ZERO);
        self.last_turn = 0;
    }

    /// The wall time of the refresh with this number.
    fn wall_of(&self, refresh: u64) -> Duration {
        self.first_refresh + (self.refresh.tick(refresh) - Time::ZERO)
    }

    /// The number of the last refresh at or before `wall`.
    fn last_refresh(&self, wall: Duration) -> u64 {
        // Rounding can put the estimate on either side, so the search starts above it.
        let estimate = (wall.saturating_sub(self.first_refresh).as_secs_f64() * self.refresh.as_hz()) as u64;
        (0..=estimate + 2).rev().find(|&number| self.wall_of(number) <= wall).unwrap_or(0)
    }

    /// The wall time of the first refresh that has not had a turn.
    pub fn next_refresh(&self) -> Duration {
        self.wall_of(self.last_turn + 1)
    }

    /// Gives a turn to the last refresh at or before `wall`, unless that refresh has already had one.
    pub fn take_refresh(&mut self, wall: Duration) -> Option<Refresh> {
        let number = self.last_refresh(wall);
        if number <= self.last_turn {
            return None;
        }
        let passed = number - self.last_turn;
        self.last_turn = number;
        let time = self.stamp(self.wall_of(number));
        self.expect_next_refresh();
        Some(Refresh { time, passed })
    }

    /// The world's time at `wall`. Time that is too late to make up for is dropped first.
    pub fn stamp(&mut self, wall: Duration) -> Time {
        if wall > self.due_by && !self.is_paused {
            self.dropped += wall - self.due_by;
            self.anchor = Anchor { wall, world: self.time_at(self.due_by) };
            self.due_by = wall;
        }
        self.time_at(wall)
    }

    fn time_at(&self, wall: Duration) -> Time {
        if self.is_paused {
            return self.anchor.world.min(Time::MAX);
        }
        let passed = wall.saturating_sub(self.anchor.wall);
        // At normal speed nothing is rounded, so frames fall on exact nanoseconds.
        let scaled = if self.speed == 1.0 { passed } else { passed.mul_f64(self.speed) };
        (self.anchor.world + scaled).min(Time::MAX)
    }

    /// The first refresh at which the world will have reached `time`. A paused world may never reach it.
    pub fn refresh_for(&self, time: Time) -> Option<Duration> {
        let ahead = time.max(self.anchor.world) - self.anchor.world;
        if self.is_paused && !ahead.is_zero() {
            return None;
        }
        Some(self.refresh_from(self.anchor.wall + ahead.div_f64(self.speed)))
    }

    /// The first refresh at or after `wall` that has not had a turn.
    pub fn refresh_from(&self, wall: Duration) -> Duration {
        let wall = wall.min(self.next_refresh() + LONGEST_SLEEP);
        let refresh_before = self.last_refresh(wall.saturating_sub(Duration::from_nanos(1)));
        self.wall_of(refresh_before + 1).max(self.next_refresh())
    }

    /// Notes that the next turn is planned for `wake`, or for no particular time. Time spent in a planned sleep
    /// is never dropped, even if a signal ends the sleep early, at `now`.
    pub fn expect(&mut self, wake: Option<Duration>, now: Duration) {
        let planned = match wake {
            Some(wake) => {
                let refresh_before = self.wall_of(self.last_refresh(wake).saturating_sub(1));
                (refresh_before + self.catch_up).max(wake)
            }
            None => Duration::MAX,
        };
        let already_granted = self.due_by.min(now + self.catch_up);
        self.due_by = planned.max(already_granted);
    }

    fn expect_next_refresh(&mut self) {
        self.expect(Some(self.next_refresh()), Duration::ZERO);
    }

    /// Drops time, so that a world which has only `reached` this time at `wall` has no more than the limit to
    /// make up for.
    pub fn limit_backlog(&mut self, wall: Duration, reached: Time) {
        let due = self.stamp(wall).max(reached);
        let backlog = (due - reached).div_f64(self.speed);
        if backlog > self.catch_up && !self.is_paused {
            self.dropped += backlog - self.catch_up;
            self.anchor = Anchor { wall: wall.saturating_sub(self.catch_up), world: reached };
        }
    }

    /// A wall time, and the world's time then.
    #[cfg(feature = "sound")]
    pub fn anchored(&self) -> (Duration, Time) {
        (self.anchor.wall, self.anchor.world)
    }

    /// From `wall` on, the world goes on from `time`.
    pub fn anchor(&mut self, wall: Duration, time: Time) {
        self.anchor = Anchor { wall, world: time };
        self.due_by = self.due_by.max(wall + self.catch_up);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn aligned_refreshes_give_one_turn_to_each_frame_of_a_screen_whose_rate_is_a_little_off() {
        let second = Duration::from_secs(1);
        let mut pacer = Pacer::new(Rate::hz(60), second / 4, second, Time::ZERO);
        for frame in (1..5000).filter(|&frame| frame != 4000) {
            let wall = second + second * frame * 1001 / 60_000;
            pacer.align(wall);
            let refresh = pacer.take_refresh(wall + Duration::from_millis(2)).unwrap();
            assert_eq!(refresh.passed, if frame == 4001 { 2 } else { 1 }, "frame {frame}");
            assert_eq!(refresh.time, Time::ZERO + (wall - second));
        }
        assert_eq!(pacer.dropped, Duration::ZERO);
    }
}
