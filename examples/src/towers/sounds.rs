//! The sounds of the towers, the enemies and the player's orders, and the music.

use desk_game::prelude::*;
use desk_game::sound::{Clip, Cue, Listener, Speaker};

use desk_examples::sounds::Timbre::{Noise, Sine, Square, Triangle};
use desk_examples::sounds::{Note, boom, clip, clip_of_length, hurt, knock, shot, tune};

pub fn add_to(game: Game) -> Game {
    game.sound("gun", shot())
        .sound("flame", clip([Note::new(Noise, 900.0, 0.4).to(2200.0)]))
        .sound("mortar", clip([Note::new(Sine, 190.0, 0.22).to(60.0), Note::new(Noise, 600.0, 0.15)]))
        .sound("frost", clip(tune(Sine, 0.05, 0.2, "e7 b6 g7 - -")))
        .sound("blast", boom(0.7))
        .sound("death", clip([Note::new(Triangle, 620.0, 0.12).to(180.0)]))
        .sound("done", clip(tune(Triangle, 0.06, 0.3, "g4 d5 -")))
        .sound("refused", clip(tune(Square, 0.08, 0.2, "d3 a#2 -")))
        .sound("breach", hurt())
        .sound("horn", clip(tune(Square, 0.14, 0.18, "d3 a3 d4 - - -")))
        .sound("click", knock())
        .sound("march", march())
        .listener(Listener::new(dvec2(16.0, 8.0), 9.0, 60.0))
        .spawn(Speaker::new(Cue::new("march").music().looped().fade_in(Duration::from_secs(2))))
}

/// Eight bars in D minor, of eight beats each.
fn march() -> Clip {
    const BEAT: f64 = 0.28;
    const BEATS: u32 = 64;
    let bass = "d2 . d3 . a2 . d3 .  d2 . d3 . a2 . d3 .  a#1 . a#2 . f2 . a#2 .  c2 . c3 . g2 . c3 .
                d2 . d3 . a2 . d3 .  g2 . g3 . d3 . g3 .  a#1 . a#2 . f2 . a#2 .  a1 . a2 . e2 . c#3 .";
    let melody = "d4 - - e4 f4 - a4 -  g4 - f4 e4 d4 - - -  f4 - - g4 a#4 - a4 -  g4 - e4 - c4 - - -
                  d4 - - e4 f4 - a4 -  d5 - - c5 a#4 - g4 -  a#4 - a4 g4 f4 - d4 -  e4 - - - c#4 - a3 -";
    let drum = |beat: u32| Note::new(Noise, 3000.0, 0.07).after(f64::from(beat) * BEAT).volume(0.04);
    let drums = (2..BEATS).step_by(4).map(drum).collect();
    let parts = [tune(Triangle, BEAT, 0.13, bass), tune(Triangle, BEAT, 0.08, melody), drums];
    clip_of_length(f64::from(BEATS) * BEAT, parts.concat())
}
