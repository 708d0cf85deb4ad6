//! Plays one world's tape by the wall clock.
//!
//! Invariant: the tape's position is a function of the wall time, as the world's time is, but a latency behind it. So
//! a sound's start does not depend on the frame in which its event ran.

use std::collections::VecDeque;
use std::ops::RangeInclusive;
use std::time::Duration;

use desk_core::Time;

use super::mixer::{BLOCK, Block, Mixer, Span};
use super::tape::{Action, Command, Splice, TAPE_RATE};
use crate::app::sound::Bank;

/// At other speeds there would only be thumps or noise, so the deck is silent.
const AUDIBLE_SPEEDS: RangeInclusive<f64> = 0.0625..=16.0;
/// A sound that comes up to this many seconds late is still played from its beginning.
const MOST_SLIP: f64 = 0.5;
/// A slip that no sound has needed for this many seconds is given up.
const SLIP_LASTS: f64 = 0.5;
/// How much of a step in the signal is left after each frame.
const STEP_DECAY: f32 = 0.98;

/// From the wall time `wall`, in seconds, the tape runs on from `frame` at `speed`.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Pace {
    pub wall: f64,
    pub frame: f64,
    /// Zero while the game is paused.
    pub speed: f64,
}

impl Pace {
    pub fn new(wall: Duration, time: Time, splice: Splice, speed: f64) -> Self {
        Self { wall: wall.as_secs_f64(), frame: splice.frame_of(time) as f64, speed }
    }

    fn frame_at(self, wall: f64) -> f64 {
        self.frame + (wall - self.wall) * self.speed * TAPE_RATE
    }
}

pub(super) struct Deck {
    pub mixer: Mixer,
    /// The pace that holds now, and those to come.
    paces: VecDeque<Pace>,
    /// The tape's frame at the start of the next block.
    head: Option<f64>,
    was_audible: bool,
    /// Sounds that are played once are put off by this many frames, because some came late.
    slip: f64,
    /// The wall time at which a sound last needed most of the slip.
    slip_needed: f64,
    last_frame: [f32; 2],
    /// What is added to the signal to smooth over the last step in it.
    smoothing: [f32; 2],
}

impl Deck {
    pub fn new(bank: &Bank) -> Self {
        Self {
            mixer: Mixer::new(bank),
            paces: VecDeque::new(),
            head: None,
            was_audible: false,
            slip: 0.0,
            slip_needed: 0.0,
            last_frame: [0.0; 2],
            smoothing: [0.0; 2],
        }
    }

    pub fn set_pace(&mut self, pace: Pace) {
        self.paces.push_back(pace);
    }

    /// Takes a command. `wall` is the wall time that the next block plays.
    pub fn push(&mut self, mut command: Command, wall: f64) {
        // A speaker that comes late joins in, because it has to keep step with the world.
        if matches!(command.action, Action::Play(..)) {
            let slip = self.slip_for(command.frame as f64, wall) as i64;
            command.frame += slip;
            command.splice = command.splice.delayed(slip);
        }
        self.mixer.push(command);
    }

    /// When a frame is slow, its sounds come late. They are all put off by the same time, and so keep their spacing.
    fn slip_for(&mut self, frame: f64, wall: f64) -> f64 {
        let Some(pace) = self.pace_at(wall) else { return 0.0 };
        let lateness = (self.head.unwrap_or(pace.frame_at(wall).round()) - frame).ceil();
        if lateness > MOST_SLIP * TAPE_RATE * pace.speed {
            return 0.0;
        }
        if wall > self.slip_needed + SLIP_LASTS {
            self.slip = 0.0;
        }
        if lateness > self.slip / 2.0 {
            self.slip = self.slip.max(lateness);
            self.slip_needed = wall;
        }
        self.slip
    }

    fn pace_at(&mut self, wall: f64) -> Option<Pace> {
        while self.paces.get(1).is_some_and(|next| next.wall <= wall) {
            self.paces.pop_front();
            self.slip = 0.0;
        }
        self.paces.front().copied()
    }

    /// Plays the block that starts at the wall time `wall`, and has a frame every `period` seconds.
    pub fn play(&mut self, wall: f64, period: f64) -> Block {
        let Some(pace) = self.pace_at(wall) else { return [[0.0; 2]; BLOCK] };
        let pace = self.wait_for_next_pace(pace, wall).unwrap_or(pace);
        let has_jumped = self.move_head(pace.frame_at(wall), pace.speed);
        let is_audible = AUDIBLE_SPEEDS.contains(&pace.speed);
        let step = if is_audible { pace.speed * period * TAPE_RATE } else { 0.0 };
        let span = Span { head: self.head.unwrap_or(0.0), step };
        self.head = Some(span.end());

        let mut block = if is_audible {
            self.mixer.mix(span)
        } else {
            self.mixer.catch_up(span);
            [[0.0; 2]; BLOCK]
        };
        let is_broken = has_jumped || is_audible != self.was_audible;
        self.was_audible = is_audible;
        self.smooth(&mut block, is_broken);
        block
    }

    /// A load or a restart takes wall time in which the world's clock stands still. The tape waits through that time at
    /// the frame from which it will go on, as it would otherwise have to go back and play the same sound again.
    fn wait_for_next_pace(&self, pace: Pace, wall: f64) -> Option<Pace> {
        let next = self.paces.get(1)?;
        let would_go_back = pace.frame_at(next.wall) - next.frame > BLOCK as f64 * pace.speed;
        (would_go_back && pace.frame_at(wall) >= next.frame).then_some(Pace { speed: 0.0, ..*next })
    }

    /// Moves the head to `due`, unless it is there but for rounding. Returns whether it has moved.
    fn move_head(&mut self, due: f64, speed: f64) -> bool {
        let head = *self.head.get_or_insert(due.round());
        let tolerance = if speed == 0.0 { 0.0 } else { speed.max(1.0) };
        if (due - head).abs() <= tolerance {
            return false;
        }
        // From a whole frame, clips at the tape's rate are played sample for sample.
        self.mixer.jump(due.round() - head);
        self.head = Some(due.round());
        true
    }

    /// Turns the step at a pause or a jump, which would click, into a short slope.
    fn smooth(&mut self, block: &mut Block, is_broken: bool) {
        if is_broken {
            self.smoothing = [0, 1].map(|side| self.last_frame[side] - block[0][side]);
        }
        if self.smoothing.iter().any(|left| left.abs() > 1e-6) {
            for frame in block.iter_mut() {
                for (value, smoothing) in frame.iter_mut().zip(&mut self.smoothing) {
                    *smoothing *= STEP_DECAY;
                    *value += *smoothing;
                }
            }
        }
        self.last_frame = block[BLOCK - 1];
    }
}
