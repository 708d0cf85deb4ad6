//! Aim and throw. Each grenade explodes 1.76 s later, wherever it then is.

fn main() -> std::process::ExitCode {
    desk_game::run(desk_examples::grenade::game)
}
