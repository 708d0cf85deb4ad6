//! Maths that gives the same bits on every platform and in every build.
//!
//! `f64::sin` and similar functions call the platform's library, whose last bit differs between machines. Use
//! this module in handlers. Arithmetic, `sqrt`, `floor`, `round` and `abs` are the same on every platform.
//!
//! ```
//! use desk_core::math;
//!
//! assert_eq!(math::atan2(1.0, 1.0), std::f64::consts::FRAC_PI_4);
//! ```

pub use libm::{acos, asin, atan, atan2, cbrt, cos, exp, hypot, log as ln, log2, log10, pow, sin, tan, tanh};

/// The greater of two numbers, ignoring a NaN. Of two zeros it gives the first, where `f64::max` gives either, and a
/// digest tells them apart.
///
/// ```
/// use desk_core::math;
///
/// assert_eq!([math::max(1.0, 2.0), math::max(f64::NAN, 2.0), math::max(2.0, f64::NAN)], [2.0; 3]);
/// assert!(math::max(-0.0, 0.0).is_sign_negative() && math::max(0.0, -0.0).is_sign_positive());
/// ```
#[inline]
pub fn max(first: f64, second: f64) -> f64 {
    if second > first || first.is_nan() { second } else { first }
}

/// The lesser of two numbers, in the same way as [`max`].
///
/// ```
/// use desk_core::math;
///
/// assert_eq!([math::min(3.0, 2.0), math::min(f64::NAN, 2.0), math::min(2.0, f64::NAN)], [2.0; 3]);
/// assert!(math::min(-0.0, 0.0).is_sign_negative() && math::min(0.0, -0.0).is_sign_positive());
/// ```
#[inline]
pub fn min(first: f64, second: f64) -> f64 {
    if second < first || first.is_nan() { second } else { first }
}
