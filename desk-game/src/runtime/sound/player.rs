//! Plays one clip.

use desk_core::Id;

use super::mixer::{BLOCK, Block, Span};
use super::tape::{Splice, TAPE_RATE};
use crate::app::sound::{Clip, Samples, Speaker};

/// A sound that joins in or is stopped takes this many frames of the tape for it, which is 5 ms.
const EDGE: f64 = 240.0;
/// A clip that is this many seconds away from where its speaker says it is jumps there.
const MOST_DRIFT: f64 = 0.002;

pub(super) struct Player {
    /// The speaker's id. A sound that is played once has none, and nor has one that was stopped.
    pub id: Option<Id>,
    /// Whether this is or was the sound of a speaker.
    pub is_lasting: bool,
    pub speaker: Speaker,
    pub splice: Splice,
    /// The gain of each channel at the end of the last block, or `None` before the first.
    pub gains: Option<[f32; 2]>,
    /// The gains to reach by the end of this block.
    pub next_gains: [f32; 2],
    clip: Clip,
    /// The clip's frame at the start of the next block. It is negative before the clip begins, and a loop's grows on.
    position: f64,
    /// The speaker's pitch holds from this frame of the tape.
    pitch_from: f64,
    earlier_pitch: f64,
    /// The frames of the tape at which the sound begins to rise from silence, and to fall to it.
    rises_at: f64,
    falls_at: f64,
}

impl Player {
    /// A player that is heard from `frame`, for a block that starts at `head`.
    pub fn new(id: Option<Id>, clip: Clip, speaker: Speaker, splice: Splice, frame: f64, head: f64) -> Self {
        let mut player = Self {
            id,
            is_lasting: id.is_some(),
            splice,
            gains: None,
            next_gains: [0.0; 2],
            clip,
            position: 0.0,
            pitch_from: frame,
            earlier_pitch: speaker.cue.pitch,
            rises_at: f64::NEG_INFINITY,
            falls_at: f64::INFINITY,
            speaker,
        };
        player.position = player.due_position(head);
        let begins = player.speaker.mark.map_or(frame, |mark| splice.frame_of(mark.time) as f64);
        let first_heard = frame.max(begins).max(head);
        if player.due_position(first_heard) > 0.0 {
            player.rises_at = first_heard;
        }
        player
    }

    /// Where the speaker says that the clip is at this frame of the tape.
    fn due_position(&self, frame: f64) -> f64 {
        let Some(mark) = self.speaker.mark else { return 0.0 };
        let since_mark = frame - self.splice.frame_of(mark.time) as f64;
        mark.seconds * f64::from(self.clip.samples().rate) + since_mark * self.stride(self.speaker.cue.pitch)
    }

    /// How many frames of the clip pass in one of the tape.
    fn stride(&self, pitch: f64) -> f64 {
        pitch * f64::from(self.clip.samples().rate) / TAPE_RATE
    }

    /// Takes the speaker's new state, which holds from `frame`, in a block that starts at `head`.
    pub fn change(&mut self, speaker: Speaker, frame: f64, head: f64) {
        if speaker.cue.pitch != self.speaker.cue.pitch {
            self.earlier_pitch = self.speaker.cue.pitch;
            self.pitch_from = frame;
        }
        self.speaker = speaker;

        // A change that comes late has left the clip at the old pitch for too long.
        let due = self.due_position(head);
        if frame < head && (due - self.position).abs() > MOST_DRIFT * f64::from(self.clip.samples().rate) {
            self.position = due;
        }
    }

    pub fn stop(&mut self, frame: f64) {
        self.id = None;
        self.falls_at = self.falls_at.min(frame);
    }

    /// Gives up its voice from this block on. A sound that has not begun is never heard.
    pub fn silence(&mut self, span: Span) {
        let has_begun = self.position > 0.0;
        if self.is_lasting {
            self.next_gains = [0.0; 2];
            if !has_begun {
                self.gains = Some([0.0; 2]);
            }
        } else if has_begun {
            self.stop(span.head);
        } else {
            self.stop(span.head - EDGE);
        }
    }

    /// The tape has jumped by this many frames.
    pub fn jump(&mut self, frames: f64) {
        // A short sound that went back would be heard twice.
        if frames > 0.0 || self.is_lasting || self.position < 0.0 {
            self.position += frames * self.stride(self.speaker.cue.pitch);
        }
        if frames < 0.0 {
            self.rises_at += frames;
            self.falls_at += frames;
            self.pitch_from += frames;
        }
    }

    /// The share of the clip that is still to come.
    pub fn share_left(&self) -> f32 {
        if self.speaker.cue.is_looped {
            return 1.0;
        }
        (1.0 - self.position / self.clip.samples().frames() as f64).clamp(0.0, 1.0) as f32
    }

    pub fn is_stopped(&self) -> bool {
        self.falls_at.is_finite()
    }

    /// Whether nothing of it can be heard from `head` on. A speaker's player stays, as the tape may yet jump back.
    pub fn is_over(&self, head: f64) -> bool {
        let has_fallen = head >= self.falls_at + EDGE || self.falls_at <= self.rises_at;
        has_fallen || (self.id.is_none() && self.share_left() == 0.0)
    }

    /// Adds the next block of the sound to `block`, as its gains go steadily to the next ones.
    pub fn add_to(&mut self, block: &mut Block, span: Span) {
        let from = self.gains.unwrap_or(self.next_gains);
        let to = self.next_gains;
        self.gains = Some(to);
        let is_audible = from != [0.0; 2] || to != [0.0; 2];
        let earlier_step = span.step * self.stride(self.earlier_pitch);
        let step = span.step * self.stride(self.speaker.cue.pitch);
        let samples = self.clip.samples();

        for (index, sum) in block.iter_mut().enumerate() {
            let frame = span.head + span.step * index as f64;
            if is_audible && self.position >= 0.0 {
                let risen = ((frame - self.rises_at) / EDGE).clamp(0.0, 1.0);
                let fallen = ((frame - self.falls_at) / EDGE).clamp(0.0, 1.0);
                let edge = (risen * (1.0 - fallen)) as f32;
                let share = index as f32 / BLOCK as f32;
                let value = read_between(samples, self.position, self.speaker.cue.is_looped);
                for side in 0..2 {
                    sum[side] += value[side] * edge * (from[side] + (to[side] - from[side]) * share);
                }
            }
            self.position += if frame < self.pitch_from { earlier_step } else { step };
        }
    }
}

/// Both sides of a clip at any position, on the Catmull-Rom curve through its samples.
fn read_between(samples: &Samples, position: f64, is_looped: bool) -> [f32; 2] {
    let index = position as i64;
    let part = (position - index as f64) as f32;
    if part == 0.0 {
        return read(samples, index, is_looped);
    }
    let around = [-1, 0, 1, 2].map(|offset| read(samples, index.saturating_add(offset), is_looped));
    [0, 1].map(|side| {
        let [before, this, next, after] = around.map(|frame| frame[side]);
        let slope = 0.5 * (next - before);
        let bend = before - 2.5 * this + 2.0 * next - 0.5 * after;
        let twist = 0.5 * (after - before) + 1.5 * (this - next);
        this + part * (slope + part * (bend + part * twist))
    })
}

fn read(samples: &Samples, index: i64, is_looped: bool) -> [f32; 2] {
    let frames = samples.frames() as i64;
    if index < 0 || (index >= frames && !is_looped) {
        return [0.0; 2];
    }
    let left = (index % frames) as usize * samples.channels;
    let right = left + samples.channels - 1;
    [left, right].map(|at| f32::from(samples.values[at]) / Samples::FULL_SCALE)
}
