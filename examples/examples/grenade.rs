//! Aim and throw. Each grenade explodes 1.76 s later, wherever it then is.

#[path = "../src/grenade/mod.rs"]
pub mod grenade;

fn main() -> std::process::ExitCode {
    desk_game::run(grenade::game)
}
