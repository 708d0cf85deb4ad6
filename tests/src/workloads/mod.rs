//! DESK's side of the benchmarks, written as a user would. The tests check their memory and upkeep.
//!
//! These modules use only the public API of `desk-core`.

pub mod messages;
pub mod queues;
pub mod sampling;

/// Arithmetic that stands in for a costly handler. Each step needs the one before, so the compiler cannot
/// shorten the chain. A step takes about 1.4 ns.
#[inline]
pub fn churn(mut word: u64, steps: u64) -> u64 {
    for _ in 0..steps {
        word = (word ^ (word >> 29)).wrapping_mul(0x2545_f491_4f6c_dd1d);
    }
    word
}
