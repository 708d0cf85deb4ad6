//! `witness.rs` as a program of its own, for a browser. On this platform, `play` includes it.

mod witness;

use std::process::ExitCode;

use desk_game::draw::Image;
use desk_game::{Result, read_text};

fn main() -> Result<ExitCode> {
    // With this file, a test makes `main` fail before the game begins.
    if let Ok(picture) = read_text("preload.txt") {
        Image::load(picture)?;
    }
    Ok(desk_game::run(witness::game))
}
