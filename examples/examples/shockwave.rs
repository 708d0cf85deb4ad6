//! Click in a city to set off a shock wave.

fn main() -> std::process::ExitCode {
    desk_game::run(desk_examples::shockwave::game)
}
