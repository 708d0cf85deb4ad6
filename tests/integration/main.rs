//! One binary, with a file for each behaviour.

mod contract;
mod dials;
mod filters;
mod frames;
mod governor;
mod graphs;
mod mistakes;
mod motion;
mod needs;
mod netplay;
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
mod shockwave;
mod testing;
mod things;
mod time;
mod upkeep;
mod waves;
mod window;
