//! One binary, with a file for each behaviour.

mod contract;
mod frames;
mod governor;
mod mistakes;
mod needs;
mod paths;
mod pictures;
mod puppet;
mod random_games;
mod shockwave;
mod testing;
mod time;
mod upkeep;
mod waves;
