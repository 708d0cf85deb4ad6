//! The kernel: order, time, look-ahead, mistakes, and the upkeep of memory and queues.

mod clock_end;
mod contract;
mod lookahead;
mod lookahead_game;
mod mistakes;
mod outside;
mod pace;
mod pending_limit;
mod random_games;
mod relations;
mod time;
mod upkeep;
