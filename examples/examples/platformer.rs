//! A platformer.

fn main() -> std::process::ExitCode {
    desk_game::run(desk_examples::platformer::game)
}
