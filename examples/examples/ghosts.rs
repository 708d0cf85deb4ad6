//! A chase in a maze, with as many ghosts as the machine can carry.

#[path = "../src/ghosts/mod.rs"]
pub mod ghosts;

fn main() -> std::process::ExitCode {
    desk_game::run(ghosts::game)
}
