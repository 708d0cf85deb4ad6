//! Runs the example that `GAME` names, for tests that need a process of its own.

use desk_all_examples::{billiards, grenade, shockwave};
use desk_game::run;

#[path = "platforms/digests.rs"]
mod digests;
mod keys;
#[path = "platforms/witness.rs"]
mod witness;

mod hello {
    include!(concat!(env!("OUT_DIR"), "/hello.rs"));

    pub fn run() -> ExitCode {
        main()
    }
}

/// Plays two games, one after the other.
fn twice() -> std::process::ExitCode {
    let first = run(grenade::game);
    if first == std::process::ExitCode::SUCCESS { hello::run() } else { first }
}

fn main() -> std::process::ExitCode {
    match std::env::var("GAME").as_deref() {
        Ok("billiards") => run(billiards::game),
        Ok("digests") => run(digests::game),
        Ok("witness") => run(witness::game),
        Ok("twice") => twice(),
        Ok("duel") => run(desk_all_examples::duel::game),
        Ok("ghosts") => run(desk_all_examples::ghosts::game),
        Ok("hello") => hello::run(),
        Ok("keys") => keys::run(),
        #[cfg(feature = "levels")]
        Ok("platformer") => run(desk_all_examples::platformer::game),
        Ok("shockwave") => run(shockwave::game),
        Ok("towers") => run(desk_all_examples::towers::game),
        Ok("queueing") => desk_all_examples::run_tool(desk_all_examples::queueing::run),
        Ok("server") => desk_all_examples::run_tool(desk_all_examples::server::run),
        _ => run(grenade::game),
    }
}
