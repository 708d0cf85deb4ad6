//! `digests.rs` as a program of its own, for other platforms. On this one, `play` includes it.

mod digests;

fn main() -> std::process::ExitCode {
    desk_game::run(digests::game)
}
