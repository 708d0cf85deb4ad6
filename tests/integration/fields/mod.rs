//! Waves, filters, pictures, and choosing a processor.

mod filters;
mod pictures;
mod placement;
mod shockwave;
mod waves;
