//! Order, time, mistakes and upkeep in a world.

mod clock_end;
mod contract;
mod mistakes;
mod outside;
mod pace;
mod random_games;
mod relations;
mod time;
mod upkeep;
