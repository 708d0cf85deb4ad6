//! One binary, with a file for each behaviour.

mod contract;
mod governor;
mod mistakes;
mod needs;
mod pictures;
mod puppet;
mod random_games;
mod testing;
mod time;
mod upkeep;
mod waves;
