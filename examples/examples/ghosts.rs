//! A chase in a maze, with as many ghosts as the machine can carry.

fn main() -> std::process::ExitCode {
    desk_game::run(desk_examples::ghosts::game)
}
