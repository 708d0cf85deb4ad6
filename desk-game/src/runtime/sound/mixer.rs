//! Mixes the tape, a block at a time.
//!
//! Invariant: a block depends only on the commands that are due by its end, and not on when they were handed in. Sounds
//! start, stop and change pitch at their own frames. Gains are worked out at the ends of blocks, and joined by lines.

use std::collections::VecDeque;

use desk_core::Id;

use super::player::Player;
use super::tape::{Action, Command, Splice};
use crate::app::sound::{Bank, Listener};

/// How many frames a block has.
pub(super) const BLOCK: usize = 64;
pub(super) type Block = [[f32; 2]; BLOCK];

/// The part of the tape that a block covers.
#[derive(Clone, Copy)]
pub(super) struct Span {
    /// The tape's frame at the block's start.
    pub head: f64,
    /// How many frames of the tape pass in one of the block.
    pub step: f64,
}

impl Span {
    pub fn end(self) -> f64 {
        self.head + self.step * BLOCK as f64
    }
}

/// How loud the player wants things.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Volumes {
    pub music: f64,
    pub effects: f64,
}

impl Default for Volumes {
    fn default() -> Self {
        Self { music: 1.0, effects: 1.0 }
    }
}

pub(super) struct Mixer {
    pub volumes: Volumes,
    /// The commands that are not yet due, earliest first.
    pending: VecDeque<Command>,
    players: Vec<Player>,
    voices: usize,
    listener: Option<(Id, Listener)>,
    fixed_listener: Option<Listener>,
    /// Places the listener's times.
    splice: Splice,
}

impl Mixer {
    pub fn new(bank: &Bank) -> Self {
        // Clips are made now, so that a device never waits for one.
        for clip in bank.clips.values() {
            clip.samples();
        }
        Self {
            volumes: Volumes::default(),
            pending: VecDeque::new(),
            players: Vec::with_capacity(2 * bank.voices),
            voices: bank.voices,
            listener: None,
            fixed_listener: bank.listener.clone(),
            splice: Splice::default(),
        }
    }

    pub fn push(&mut self, command: Command) {
        // What the old world still had waiting must not start in the new one.
        if matches!(command.action, Action::Cut) {
            self.pending.retain(|earlier| earlier.frame <= command.frame);
        }
        let place = self.pending.partition_point(|earlier| earlier.frame <= command.frame);
        self.pending.insert(place, command);
    }

    /// The next block will start this many frames away from the last one's end.
    pub fn jump(&mut self, frames: f64) {
        for player in &mut self.players {
            player.jump(frames);
        }
    }

    pub fn mix(&mut self, span: Span) -> Block {
        self.catch_up(span);
        self.choose_gains(span);
        let mut block = [[0.0; 2]; BLOCK];
        for player in &mut self.players {
            player.add_to(&mut block, span);
        }
        block
    }

    /// Obeys the commands that are due by the span's end, and drops the sounds that are over.
    pub fn catch_up(&mut self, span: Span) {
        while let Some(command) = self.pending.pop_front_if(|command| command.frame as f64 <= span.end()) {
            self.obey(command, span.head);
        }
        self.players.retain(|player| !player.is_over(span.head));
    }

    fn obey(&mut self, Command { frame, splice, action }: Command, head: f64) {
        let frame = frame as f64;
        match action {
            Action::Play(clip, speaker) => {
                self.players.push(Player::new(None, clip, speaker, splice, frame, head))
            }
            Action::Set(id, clip, speaker) => match self.player_of(id) {
                Some(player) => player.change(speaker, frame, head),
                None => self.players.push(Player::new(Some(id), clip, speaker, splice, frame, head)),
            },
            Action::Stop(id) => {
                if let Some(player) = self.player_of(id) {
                    player.stop(frame.max(head));
                }
            }
            Action::Listen(id, listener) => {
                self.listener = Some((id, listener));
                self.splice = splice;
            }
            Action::StopListening(id) => drop(self.listener.take_if(|(listener, _)| *listener == id)),
            Action::Cut => {
                self.listener = None;
                for player in &mut self.players {
                    player.stop(frame.max(head));
                }
            }
        }
    }

    fn player_of(&mut self, id: Id) -> Option<&mut Player> {
        self.players.iter_mut().find(|player| player.id == Some(id))
    }

    fn choose_gains(&mut self, span: Span) {
        for index in 0..self.players.len() {
            if self.players[index].gains.is_none() {
                self.players[index].gains = Some(self.gains_at(&self.players[index], span.head));
            }
            self.players[index].next_gains = self.gains_at(&self.players[index], span.end());
        }
        if self.players.len() > self.voices {
            self.limit_voices(span);
        }
    }

    fn gains_at(&self, player: &Player, frame: f64) -> [f32; 2] {
        let speaker = &player.speaker;
        let time = player.splice.time_of(frame);
        let wanted = if speaker.cue.is_music { self.volumes.music } else { self.volumes.effects };
        let mut volume = wanted * speaker.volume_at(time);
        let mut pan = speaker.cue.pan;
        if let Some(place) = speaker.place_at(time)
            && let Some(listener) =
                self.listener.as_ref().map(|(_, listener)| listener).or(self.fixed_listener.as_ref())
        {
            let hearing = listener.hearing(place, self.splice.time_of(frame));
            volume *= hearing.volume;
            pan = (pan + hearing.pan).clamp(-1.0, 1.0);
        }
        [1.0 - pan, 1.0 + pan].map(|side| (volume * side.min(1.0)) as f32)
    }

    /// Silences all but the most important sounds. A speaker keeps its place in its clip, and is heard again when there
    /// is room. A sound that is played once is lost.
    fn limit_voices(&mut self, span: Span) {
        self.players.sort_by(|a, b| {
            let [a, b] = [a, b].map(Importance::of);
            b.is_audible_speaker.cmp(&a.is_audible_speaker).then(b.loudness.total_cmp(&a.loudness))
        });
        // A sound that is dying away anyway takes no voice.
        let playing = self.players.iter_mut().filter(|player| !player.is_stopped());
        for player in playing.skip(self.voices) {
            player.silence(span);
        }
        self.players.retain(|player| !player.is_over(span.head));
    }
}

struct Importance {
    is_audible_speaker: bool,
    /// A sound's gain, less as it nears its end.
    loudness: f32,
}

impl Importance {
    fn of(player: &Player) -> Self {
        let [left, right] = player.next_gains;
        let loudness = left.max(right) * player.share_left();
        Self { is_audible_speaker: player.is_lasting && loudness > 0.0, loudness }
    }
}

/// Turns a mix down while it would be louder than full scale. It leaves a quieter mix exactly as it is.
pub(super) struct Limiter {
    gain: f32,
    /// How much the gain rises in one frame.
    recovery: f32,
}

impl Limiter {
    /// The gain can rise from zero to one in this many seconds.
    const RECOVERY: f32 = 0.25;

    pub fn new(rate: u32) -> Self {
        Self { gain: 1.0, recovery: 1.0 / (Self::RECOVERY * rate as f32) }
    }

    pub fn limit(&mut self, [left, right]: [f32; 2]) -> [f32; 2] {
        let peak = left.abs().max(right.abs()).max(1.0);
        self.gain = (self.gain + self.recovery).min(1.0 / peak);
        [left * self.gain, right * self.gain]
    }
}
