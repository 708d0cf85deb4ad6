//! The thresholds between bouncing, lasting contact and rest.
//!
//! Lengths are shares of a body's `size`, and speeds are shares of its `speed_unit`. So the numbers here are
//! metres a second for a disc of 0.1 m under 9.81 m/s².

/// After a bounce things part at this speed or more, so that time passes between their contacts.
pub const LEAST_PARTING: f64 = 0.05;
/// A slower rebound is no bounce, and may start a lasting contact.
pub const LEAST_BOUNCE: f64 = 0.1;

/// An island's speeds are uncertain by less than this, as each contact's time is rounded to a nanosecond.
pub const SPEED_NOISE: f64 = 1e-5;
/// The same for its accelerations, as a share of a body's pull.
pub const PULL_NOISE: f64 = 1e-4;

/// A contact opens a window of this many seconds, in which contacts are counted.
pub const WINDOW: f64 = 0.05;
/// With this many in the window, a slow contact lasts even if nothing presses the two together.
pub const MOST_SLOW_CONTACTS: u32 = 4;
/// With this many, any contact lasts.
pub const MOST_CONTACTS: u32 = 64;
/// With this many, a body and those linked to it stay in their island until the window ends.
pub const MOST_CONTACTS_TO_LEAVE: u32 = 512;
/// A body that needs more contacts and samples in one instant is pinned: see `turns.rs`.
pub const MOST_TURNS: u64 = 4096;

/// Rounding a contact's time down to a nanosecond leaves a gap of up to about this.
pub const ROUNDING_GAP: f64 = 1e-7;
/// Things touch if their gap is less.
pub const TOUCHING: f64 = 1e-3;
/// A body that was on something is still on it if their gap is less.
pub const NEAR: f64 = 0.02;
/// A slide goes this far past the end of a face, so that the next face is the nearer one.
pub const OVERSHOOT: f64 = 1e-4;

/// An island of more bodies is covered: see `island/mod.rs`.
pub const MOST_IN_SMALL_ISLAND: usize = 24;
/// A body whose lease overlaps more boxes is too dear to plan anew after each contact.
pub const MOST_NEIGHBOURS: usize = 256;
