//! A tower defence.

fn main() -> std::process::ExitCode {
    desk_game::run(desk_examples::towers::game)
}
