//! A platformer.

#[path = "../src/platformer/mod.rs"]
pub mod platformer;

fn main() -> std::process::ExitCode {
    desk_game::run(platformer::game)
}
