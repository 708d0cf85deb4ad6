//! Waves, filters, pictures, and choosing a processor.

mod backends;
mod drawn_fields;
mod filters;
mod pictures;
mod placement;
mod seeking;
mod shockwave;
mod signals;
mod waves;
