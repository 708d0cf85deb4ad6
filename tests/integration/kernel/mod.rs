//! Order, time, mistakes and upkeep in a world.

mod contract;
mod mistakes;
mod outside;
mod pace;
mod random_games;
mod time;
mod upkeep;
