//! The sounds and the two tunes, all synthesised.

use desk_game::prelude::*;
use desk_game::sound::{Clip, Cue};

use desk_examples::sounds::Timbre::{Noise, Sine, Square, Triangle};
use desk_examples::sounds::{Note, clip, clip_of_length, hurt, tune};

/// What a map's property `music` can be.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Music {
    Meadow,
    Cave,
}

impl Music {
    pub fn cue(self) -> Cue {
        let name = match self {
            Self::Meadow => "meadow",
            Self::Cave => "cave",
        };
        Cue::new(name).music().looped()
    }
}

pub fn add_to(game: Game) -> Game {
    game.sound("jump", clip([Note::new(Square, 260.0, 0.16).to(720.0).volume(0.16)]))
        .sound("land", clip([Note::new(Noise, 700.0, 0.06).to(250.0).volume(0.12)]))
        .sound("coin", clip(tune(Square, 0.05, 0.12, "g5 c6 - -")))
        .sound("stomp", clip([Note::new(Triangle, 520.0, 0.14).to(110.0), Note::new(Noise, 1500.0, 0.06)]))
        .sound("spring", clip([Note::new(Triangle, 130.0, 0.4).to(1100.0)]))
        .sound("checkpoint", clip(tune(Triangle, 0.07, 0.25, "c5 e5 g5 c6 - -")))
        .sound("hurt", hurt())
        .sound("buzz", buzz())
        .sound("fanfare", fanfare())
        .sound("meadow", meadow())
        .sound("cave", cave())
}

/// Wing beats that overlap, so that the loop has no gap.
fn buzz() -> Clip {
    let beat = |number: u32| Note::new(Square, 150.0, 0.16).after(0.04 * f64::from(number)).volume(0.025);
    clip_of_length(0.32, (0..8).map(beat))
}

fn fanfare() -> Clip {
    let melody = tune(Square, 0.11, 0.15, "g4 c5 e5 g5 - e5 g5 - c6 - - - - - - -");
    let bass = tune(Triangle, 0.11, 0.2, "c3 - - e3 - - g3 - c3 - - - - - - -");
    clip([melody, bass].concat())
}

/// Each tune has eight bars of eight beats.
const BEATS: u32 = 64;

/// A skipping tune in C major.
fn meadow() -> Clip {
    const BEAT: f64 = 0.19;
    let melody = "e5 - g5 e5 c5 - d5 e5  a4 - c5 e5 a5 - g5 -  f5 - a5 f5 c5 - d5 f5  g5 - d5 b4 g4 - . .
                  e5 - g5 e5 c6 - b5 g5  a5 - e5 c5 a4 - c5 e5  f5 e5 d5 f5 g5 - b4 d5  c5 - g4 e4 c5 - . .";
    let bass = "c3 . g3 . c3 . g3 e3  a2 . e3 . a2 . e3 c3  f2 . c3 . f2 . c3 a2  g2 . d3 . g2 . a2 b2
                c3 . g3 . c3 . g3 e3  a2 . e3 . a2 . e3 c3  d3 . a3 . g2 . d3 .  c3 . g2 . c3 . g2 b2";
    let brush = |beat: u32| Note::new(Noise, 6000.0, 0.05).after(f64::from(beat) * BEAT).volume(0.035);
    let brushes = (2..BEATS).step_by(4).map(brush).collect();
    let parts = [tune(Square, BEAT, 0.06, melody), tune(Triangle, BEAT, 0.14, bass), brushes];
    clip_of_length(f64::from(BEATS) * BEAT, parts.concat())
}

/// Bells in A minor, with an echo.
fn cave() -> Clip {
    const BEAT: f64 = 0.24;
    let bells = "a4 c5 e5 b5 - - a5 -  f4 a4 c5 g5 - - e5 -  d4 f4 a4 e5 - - f5 -  e4 g#4 b4 d5 - - b4 -
                 a4 c5 e5 b5 - - c6 -  f4 a4 c5 a5 - - g5 -  d5 - f5 - e5 - b4 -  a4 - - - . . e4 g#4";
    let bass = "a2 - - a2 - - e3 -  f2 - - f2 - - c3 -  d2 - - d2 - - a2 -  e2 - - e2 - - b2 -
                a2 - - a2 - - e3 -  f2 - - f2 - - c3 -  d2 - - - e2 - - -  a2 - - a2 - - e2 -";
    let echo = tune(Sine, BEAT, 0.035, bells).into_iter().map(|note| note.after(1.5 * BEAT)).collect();
    let parts = [tune(Sine, BEAT, 0.1, bells), echo, tune(Triangle, BEAT, 0.13, bass)];
    clip_of_length(f64::from(BEATS) * BEAT, parts.concat())
}
