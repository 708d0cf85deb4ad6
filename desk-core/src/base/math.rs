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
