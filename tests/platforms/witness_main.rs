//! `witness.rs` as a program of its own, for a browser. On this platform, `play` includes it.

mod witness;

fn main() -> std::process::ExitCode {
    desk_game::run(witness::game)
}
