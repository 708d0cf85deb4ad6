//! Saves, journals, rewinding and the checks of determinism.

mod replays;
mod saves;
mod soak;
mod testing;
