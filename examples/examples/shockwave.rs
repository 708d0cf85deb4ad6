//! Click in a city to set off a shock wave.

#[path = "../src/shockwave/mod.rs"]
pub mod shockwave;

fn main() -> std::process::ExitCode {
    desk_game::run(shockwave::game)
}
