//! The limits on numbers that enter a space.

use std::time::Duration;

use glam::DVec2;

/// No length, speed or acceleration is greater, so that squares stay far from overflow.
pub const GREATEST: f64 = 1e12;
/// No radius or face is shorter.
pub const SHORTEST: f64 = 1e-9;

/// The error says what is wrong, and how to fix it.
pub type Checked = Result<(), String>;

#[inline]
pub fn check_vector(what: &str, value: DVec2) -> Checked {
    if value.abs().cmple(DVec2::splat(GREATEST)).all() {
        return Ok(());
    }
    Err(format!("the {what} is {value}; give it numbers within ±1e12"))
}

pub fn check_range(what: &str, value: f64, least: f64, most: f64) -> Checked {
    if (least..=most).contains(&value) {
        return Ok(());
    }
    Err(format!("the {what} is {value}; give it a number from {least:e} to {most:e}"))
}

/// Checks one leg of a wall's movement.
pub fn check_leg(offset: DVec2, time: Duration) -> Checked {
    check_vector("wall's offset", offset)?;
    if time.is_zero() {
        return Err("the wall is to move in no time; give it some, or enter it anew".to_owned());
    }
    Ok(())
}
