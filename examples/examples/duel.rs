//! Two players over UDP, with rollback.

#[path = "../src/duel.rs"]
pub mod duel;

fn main() -> std::process::ExitCode {
    desk_game::run(duel::game)
}
