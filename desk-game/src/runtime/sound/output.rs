//! The end of the mixer that a device pulls samples from.
//!
//! Invariant: between two large errors, the wall time of a frame comes from counting frames. So the spacing of sounds
//! does not depend on when the device happens to ask for them.

use std::fmt;

use crossbeam_channel::{Receiver, Sender};

use super::deck::{Deck, Pace};
use super::mixer::{BLOCK, Block, Limiter, Volumes};
use super::tape::Command;
use crate::app::sound::Bank;
use crate::base::Clock;

/// An output that nobody fills falls this many updates behind, and then gets no more until it has taken some.
const MOST_UPDATES: usize = 256;
/// If the count of frames is this many seconds off the clock, the device has stalled, and the count starts afresh.
const LARGE_ERROR: f64 = 0.1;
/// A device's clock drifts from the wall's. The drift is corrected once it is this many seconds.
const MOST_DRIFT: f64 = 0.01;
/// The drift is averaged over about this many seconds, so that late calls do not count as drift.
const DRIFT_MEMORY: f64 = 1.0;
/// A correction plays faster or slower by this share, which is a thirtieth of a semitone.
const CORRECTION: f64 = 0.002;

/// What is new in one world.
#[derive(Default)]
pub(super) struct News {
    pub pace: Option<Pace>,
    pub commands: Vec<Command>,
}

pub(super) struct Update {
    /// The game's news, and the menu's.
    pub news: [News; 2],
    pub volumes: Volumes,
    /// In seconds.
    pub latency: f64,
}

/// A game's live sound, for a device or a stream of the caller's own. It comes from
/// [`Session::sound_output`](crate::Session::sound_output), and may be sent to another thread.
pub struct SoundOutput {
    clock: Clock,
    rate: f64,
    updates: Receiver<Update>,
    /// The game's deck, and the menu's.
    decks: [Deck; 2],
    limiter: Limiter,
    latency: f64,
    /// The wall time, in seconds, at which the next block starts.
    wall: Option<f64>,
    /// How far the clock has lately been ahead of the count of frames, in seconds.
    drift: f64,
    /// The share by which frames count as longer than they are, while the drift is corrected.
    correction: f64,
    block: Block,
    /// How many frames of that block have been handed out.
    used: usize,
}

impl SoundOutput {
    pub(super) fn new(banks: [&Bank; 2], rate: u32, clock: Clock) -> (Sender<Update>, Self) {
        let (sender, updates) = crossbeam_channel::bounded(MOST_UPDATES);
        let output = Self {
            clock,
            rate: rate.into(),
            updates,
            decks: banks.map(Deck::new),
            limiter: Limiter::new(rate),
            latency: 0.0,
            wall: None,
            drift: 0.0,
            correction: 0.0,
            block: [[0.0; 2]; BLOCK],
            used: BLOCK,
        };
        (sender, output)
    }

    /// Writes the next frames, each a left and a right sample from -1 to 1. They are the sound up to the present on
    /// the session's clock, so call this at the pace at which they are played. It never waits.
    pub fn fill(&mut self, frames: &mut [[f32; 2]]) {
        let mut wall = self.wall_of_next_block(frames.len());
        let is_running = self.take_updates(wall);
        if !is_running {
            return frames.fill([0.0; 2]);
        }

        let period = (1.0 + self.correction) / self.rate;
        for frame in frames {
            if self.used == BLOCK {
                self.mix_block(wall - self.latency, period);
                wall += BLOCK as f64 * period;
            }
            *frame = self.block[self.used];
            self.used += 1;
        }
        self.wall = Some(wall);
    }

    /// Compares the count of frames with the clock, as `wanted` more are about to be handed out.
    fn wall_of_next_block(&mut self, wanted: usize) -> f64 {
        let to_mix = wanted as f64 - (BLOCK - self.used) as f64;
        let by_clock = self.clock.now().as_secs_f64() - to_mix / self.rate;
        let Some(by_count) = self.wall.filter(|by_count| (by_clock - by_count).abs() < LARGE_ERROR) else {
            self.drift = 0.0;
            self.correction = 0.0;
            return by_clock;
        };

        let weight = (wanted as f64 / self.rate / DRIFT_MEMORY).min(1.0);
        self.drift += weight * (by_clock - by_count - self.drift);
        if self.drift.abs() > MOST_DRIFT {
            self.correction = CORRECTION.copysign(self.drift);
        } else if self.drift * self.correction < 0.0 {
            self.correction = 0.0;
        }
        by_count
    }

    /// Returns whether the session still sends to this output.
    fn take_updates(&mut self, wall: f64) -> bool {
        loop {
            let update = match self.updates.try_recv() {
                Ok(update) => update,
                Err(error) => return error.is_empty(),
            };
            self.latency = update.latency;
            for (deck, news) in self.decks.iter_mut().zip(update.news) {
                deck.mixer.volumes = update.volumes;
                if let Some(pace) = news.pace {
                    deck.set_pace(pace);
                }
                for command in news.commands {
                    deck.push(command, wall - self.latency);
                }
            }
        }
    }

    fn mix_block(&mut self, wall: f64, period: f64) {
        let [game, menu] = self.decks.each_mut().map(|deck| deck.play(wall, period));
        for ((sum, game), menu) in self.block.iter_mut().zip(game).zip(menu) {
            *sum = self.limiter.limit([game[0] + menu[0], game[1] + menu[1]]);
        }
        self.used = 0;
    }
}

impl fmt::Debug for SoundOutput {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SoundOutput at {} Hz", self.rate)
    }
}
