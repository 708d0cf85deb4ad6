//! A small synthesiser, with which the examples make all their sounds. A clip is a list of notes.

use std::f64::consts::TAU;
use std::time::Duration;

use desk_game::sound::{Clip, SAMPLE_RATE};
use desk_game::{Random, math};

const RATE: f64 = SAMPLE_RATE as f64;
/// A note rises from silence in this many seconds, so that it does not click.
const ATTACK: f64 = 0.002;

/// What a note is played on.
#[derive(Clone, Copy, Debug)]
pub enum Timbre {
    /// Pure and round.
    Sine,
    /// Soft, like a flute.
    Triangle,
    /// Hollow, like an old console.
    Square,
    /// A hiss, with less and less above the note's frequency.
    Noise,
}

/// A tone that starts at once and dies away. Times are in seconds.
#[derive(Clone, Copy, Debug)]
pub struct Note {
    timbre: Timbre,
    from_hz: f64,
    to_hz: f64,
    start: f64,
    length: f64,
    volume: f64,
}

impl Note {
    /// A note at the start of its clip, at a third of full scale.
    pub fn new(timbre: Timbre, hz: f64, length: f64) -> Self {
        Self { timbre, from_hz: hz, to_hz: hz, start: 0.0, length, volume: 0.33 }
    }

    /// Slides to this frequency by its end.
    pub fn to(self, to_hz: f64) -> Self {
        Self { to_hz, ..self }
    }

    /// Starts this much later.
    pub fn after(self, delay: f64) -> Self {
        Self { start: self.start + delay, ..self }
    }

    /// Peaks at this share of full scale.
    pub fn volume(self, volume: f64) -> Self {
        Self { volume, ..self }
    }

    /// Adds the note to `samples`. What does not fit wraps around, as it must in a loop.
    fn add_to(self, samples: &mut [f64]) {
        let first = (self.start * RATE) as usize;
        let count = (self.length * RATE) as usize;
        let slide = math::pow(self.to_hz / self.from_hz, 1.0 / count as f64);
        let mut random = Random::new(first as u64);
        let mut hz = self.from_hz;
        let mut phase = 0.0;
        let mut hiss = [0.0; 2];
        for index in 0..count {
            let value = match self.timbre {
                Timbre::Sine => math::sin(TAU * phase),
                Timbre::Triangle => triangle(phase),
                // Sloping edges keep a high note from sounding harsh.
                Timbre::Square => (3.0 * triangle(phase)).clamp(-0.7, 0.7),
                Timbre::Noise => filter(&mut hiss, random.draw(-1.0..1.0), hz),
            };
            let risen = (index as f64 / (ATTACK * RATE)).min(1.0);
            let left = 1.0 - index as f64 / count as f64;
            samples[(first + index) % samples.len()] += self.volume * risen * left * left * value;
            phase = (phase + hz / RATE).fract();
            hz *= slide;
        }
    }
}

fn triangle(phase: f64) -> f64 {
    1.0 - 4.0 * ((phase + 0.25).fract() - 0.5).abs()
}

/// Two low-pass filters in a row. The gain makes up for what they take away, so all noise is about equally loud.
fn filter(stages: &mut [f64; 2], input: f64, hz: f64) -> f64 {
    let share = (TAU * hz / RATE).min(1.0);
    stages[0] += share * (input - stages[0]);
    stages[1] += share * (stages[0] - stages[1]);
    (stages[1] / share.sqrt()).clamp(-1.0, 1.0)
}

/// A tune, with one word for each `beat`: a note such as `c4` or `f#3`, `-` to hold the last one, or `.` for a rest.
///
/// # Panics
/// If a word is none of those.
pub fn tune(timbre: Timbre, beat: f64, volume: f64, score: &str) -> Vec<Note> {
    let mut notes: Vec<Note> = Vec::new();
    for (index, word) in score.split_whitespace().enumerate() {
        match (word, notes.last_mut()) {
            (".", _) => {}
            ("-", Some(last)) => last.length += beat,
            // A note rings on a little under the next.
            _ => notes.push(
                Note::new(timbre, frequency(word), 1.5 * beat).after(index as f64 * beat).volume(volume),
            ),
        }
    }
    notes
}

fn frequency(word: &str) -> f64 {
    const NAMES: [&str; 12] = ["c", "c#", "d", "d#", "e", "f", "f#", "g", "g#", "a", "a#", "b"];
    let (name, octave) = word.split_at(word.len() - 1);
    let semitone = NAMES.iter().position(|&known| known == name);
    let (Some(semitone), Ok(octave)) = (semitone, octave.parse::<f64>()) else {
        panic!("`{word}` is not a note")
    };
    440.0 * math::pow(2.0, octave - 4.0 + (semitone as f64 - 9.0) / 12.0)
}

/// A clip that lasts until its last note has ended.
pub fn clip(notes: impl IntoIterator<Item = Note>) -> Clip {
    let notes: Vec<_> = notes.into_iter().collect();
    let length = notes.iter().map(|note| note.start + note.length).fold(0.0, f64::max);
    clip_of_length(length, notes)
}

/// A clip of exactly this many seconds, to be looped. Notes that ring past its end go on at its start.
pub fn clip_of_length(length: f64, notes: impl IntoIterator<Item = Note>) -> Clip {
    let notes: Vec<_> = notes.into_iter().collect();
    let mix = move || {
        let mut samples = vec![0.0; (length * RATE).round() as usize];
        for note in &notes {
            note.add_to(&mut samples);
        }
        samples.into_iter()
    };
    // A run with nobody to hear it never asks for a sample, so the notes are mixed only when the first is wanted.
    let mut samples = None;
    Clip::from_fn(Duration::from_secs_f64(length), move |_| {
        samples.get_or_insert_with(&mix).next().unwrap_or(0.0)
    })
}

/// An explosion that takes this long to die away.
pub fn boom(length: f64) -> Clip {
    clip([
        Note::new(Timbre::Noise, 4000.0, 0.08 * length).to(900.0).volume(0.25),
        Note::new(Timbre::Noise, 700.0, length).to(50.0).volume(0.45),
        Note::new(Timbre::Sine, 95.0, 0.5 * length).to(32.0).volume(0.35),
    ])
}

/// Something thrown through the air.
pub fn whoosh() -> Clip {
    clip([Note::new(Timbre::Noise, 500.0, 0.22).to(2600.0).volume(0.14)])
}

/// Two hard things meet.
pub fn knock() -> Clip {
    clip([
        Note::new(Timbre::Sine, 1100.0, 0.045).to(850.0),
        Note::new(Timbre::Noise, 5000.0, 0.012).volume(0.2),
    ])
}

/// A small gun.
pub fn shot() -> Clip {
    clip([
        Note::new(Timbre::Noise, 6000.0, 0.11).to(700.0).volume(0.35),
        Note::new(Timbre::Triangle, 320.0, 0.07).to(70.0),
    ])
}

/// The player is hurt.
pub fn hurt() -> Clip {
    clip([Note::new(Timbre::Square, 420.0, 0.3).to(90.0), Note::new(Timbre::Noise, 1800.0, 0.08).volume(0.2)])
}
