//! One binary, with a file for each behaviour.

#[cfg(feature = "bevy")]
mod bevy;
mod contract;
mod dials;
mod filters;
mod frames;
mod fuzz;
mod governor;
mod graphs;
mod mistakes;
mod motion;
mod needs;
mod netplay;
mod outside;
mod pace;
mod paths;
mod pictures;
mod placement;
mod puppet;
mod random_games;
mod random_scenes;
mod replays;
#[cfg(feature = "rapier")]
mod rigid;
mod saves;
mod schedules;
mod sequences;
mod shockwave;
mod soak;
mod statistics;
mod testing;
mod things;
mod time;
mod towers;
#[expect(dead_code, reason = "its `main` is only compiled")]
mod tutorial {
    include!(concat!(env!("OUT_DIR"), "/tutorial.rs"));
}
mod upkeep;
mod waves;
mod window;
