//! Scenes of discs whose right answers are known.

fn main() -> std::process::ExitCode {
    desk_game::run(desk_examples::billiards::game)
}
