//! A tower defence.

#[path = "../src/towers/mod.rs"]
pub mod towers;

fn main() -> std::process::ExitCode {
    desk_game::run(towers::game)
}
