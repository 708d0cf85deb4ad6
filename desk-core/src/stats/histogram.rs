//! Weights of values, in buckets whose width is a fixed share of their size.
//!
//! A bucket is named by a number's leading bits, so no logarithm and no platform comes into it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// Leaves eight bits of the mantissa: 256 buckets for each doubling.
const DROPPED: u32 = 44;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct Histogram(BTreeMap<i32, u64>);

impl Histogram {
    pub fn add(&mut self, value: f64, weight: u64) {
        let size = (value.abs().to_bits() >> DROPPED) as i32;
        let total = self.0.entry(if value < 0.0 { -size } else { size }).or_default();
        *total = total.saturating_add(weight);
    }

    /// The least value at or below which `share` of the weight lies, rounded toward zero by under 0.4%.
    pub fn quantile(&self, share: f64) -> f64 {
        let total: u128 = self.0.values().copied().map(u128::from).sum();
        let (wanted, mut sum) = ((share * total as f64).max(1.0), 0);
        let found = self.0.iter().find(|(_, weight)| {
            sum += u128::from(**weight);
            sum as f64 >= wanted
        });
        found.filter(|_| (0.0..=1.0).contains(&share)).map_or(f64::NAN, |(&bucket, _)| {
            f64::from_bits(u64::from(bucket.unsigned_abs()) << DROPPED).copysign(bucket.into())
        })
    }
}
