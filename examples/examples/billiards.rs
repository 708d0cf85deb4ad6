//! Scenes of discs whose right answers are known.

#[path = "../src/billiards/mod.rs"]
pub mod billiards;

fn main() -> std::process::ExitCode {
    desk_game::run(billiards::game)
}
