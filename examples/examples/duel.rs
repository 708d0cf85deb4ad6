//! Two players over UDP, with rollback.

fn main() -> std::process::ExitCode {
    desk_game::run(desk_examples::duel::game)
}
