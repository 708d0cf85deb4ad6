//! The weights of values, in buckets that are as narrow as a fixed amount of memory allows.
//!
//! A bucket is named by the leading bits of a float, so no logarithm is needed and every platform agrees.
//! At first all bits count and values are exact. Whenever there are too many buckets, more bits are dropped.
//!
//! Invariant: the buckets that can be read, compared or saved depend only on the set of values, not on the order
//! in which they were added. Adding puts off some work, which [`Histogram::settled`] does for each reader.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::base::hash::WordMap;

/// More buckets than this make them wider, unless they are at their widest.
const MOST_BUCKETS: usize = 4096;
/// Adding widens the buckets only when there are this many, so that one widening does the work of several.
const MOST_UNSETTLED_BUCKETS: usize = 7000;
const BITS_PER_WIDENING: u8 = 2;
/// Whole numbers below this are the commonest values by far: short queues, busy servers and waits of zero.
const SMALL_VALUES: usize = 8;
/// The widest buckets keep eight bits of the mantissa, so each spans less than 0.4% of its value.
const MOST_DROPPED_BITS: u8 = 44;
/// A saved histogram maps buckets to weights. This key, which is no bucket, holds `dropped_bits`.
const PRECISION_KEY: i64 = i64::MIN;

#[derive(Clone, Debug)]
pub(super) struct Histogram {
    weights: WordMap<i64, u64>,
    /// The weights of the values 0, 1, 2 and so on, which are not in `weights` yet.
    small: [u64; SMALL_VALUES],
    /// `None` for a histogram from a format 1 save, which always has the widest buckets. Its world then
    /// still reaches the digests that its journal holds.
    dropped_bits: Option<u8>,
}

impl Default for Histogram {
    fn default() -> Self {
        Self { weights: WordMap::default(), small: [0; SMALL_VALUES], dropped_bits: Some(0) }
    }
}

impl Histogram {
    /// `weight` is above zero.
    #[inline]
    pub fn add(&mut self, value: f64, weight: u64) {
        let whole = value as u8;
        match self.small.get_mut(usize::from(whole)) {
            Some(total) if f64::from(whole) == value => *total = total.saturating_add(weight),
            _ => self.add_to_map(value, weight),
        }
    }

    fn add_to_map(&mut self, value: f64, weight: u64) {
        // The bits of a NaN differ between platforms.
        let magnitude = if value.is_nan() { f64::NAN } else { value.abs() };
        let size = (magnitude.to_bits() >> self.dropped_bits()) as i64;
        add_weight(&mut self.weights, if value < 0.0 { -size } else { size }, weight);
        if self.weights.len() > MOST_UNSETTLED_BUCKETS {
            self.widen_to_fit();
        }
    }

    pub fn merge(&mut self, other: &Self) {
        let other = other.settled();
        if other.dropped_bits() > self.dropped_bits() {
            self.weights = self.widened(other.dropped_bits());
            self.dropped_bits = Some(other.dropped_bits());
        }
        for (bucket, weight) in other.widened(self.dropped_bits()) {
            add_weight(&mut self.weights, bucket, weight);
        }
        self.widen_to_fit();
    }

    pub fn clear(&mut self) {
        self.weights.clear();
        self.small = [0; SMALL_VALUES];
        self.dropped_bits = self.dropped_bits.and(Some(0));
    }

    /// Each bucket's value, which is its edge nearer to zero, and its weight. The least value comes first.
    pub fn buckets(&self) -> Vec<(f64, u64)> {
        let settled = self.settled();
        let value_of = |bucket: i64| {
            let magnitude = f64::from_bits(bucket.unsigned_abs() << settled.dropped_bits());
            if bucket < 0 { -magnitude } else { magnitude }
        };
        settled.sorted().into_iter().map(|(bucket, weight)| (value_of(bucket), weight)).collect()
    }

    /// The least value at or below which `share` of the weight lies.
    pub fn quantile(&self, share: f64) -> f64 {
        if !(0.0..=1.0).contains(&share) {
            return f64::NAN;
        }
        let buckets = self.buckets();
        let total: u128 = buckets.iter().map(|&(_, weight)| u128::from(weight)).sum();
        // 0.55 times 100 is a little over 55 in floating point, and must still select the 55th value.
        let wanted = share * total as f64 * (1.0 - 4.0 * f64::EPSILON);
        let mut sum = 0;
        for (value, weight) in buckets {
            sum += u128::from(weight);
            if sum as f64 >= wanted {
                return value;
            }
        }
        f64::NAN
    }

    fn dropped_bits(&self) -> u8 {
        self.dropped_bits.unwrap_or(MOST_DROPPED_BITS)
    }

    fn sorted(&self) -> BTreeMap<i64, u64> {
        self.weights.iter().map(|(&bucket, &weight)| (bucket, weight)).collect()
    }

    /// A copy with all weights in the map, in the narrowest buckets of which there are not too many.
    fn settled(&self) -> Self {
        let mut settled = Self { small: [0; SMALL_VALUES], ..self.clone() };
        for (value, weight) in (0u8..).zip(self.small) {
            if weight > 0 {
                settled.add_to_map(value.into(), weight);
            }
        }
        settled.widen_to_fit();
        settled
    }

    /// It starts from the widest buckets, because most data ends up in those or close to them.
    #[cold]
    fn widen_to_fit(&mut self) {
        if self.weights.len() <= MOST_BUCKETS || self.dropped_bits() == MOST_DROPPED_BITS {
            return;
        }
        let mut dropped_bits = MOST_DROPPED_BITS;
        let mut fitted = self.widened(dropped_bits);
        while dropped_bits > self.dropped_bits() + BITS_PER_WIDENING {
            let narrower = self.widened(dropped_bits - BITS_PER_WIDENING);
            if narrower.len() > MOST_BUCKETS {
                break;
            }
            dropped_bits -= BITS_PER_WIDENING;
            fitted = narrower;
        }
        self.weights = fitted;
        self.dropped_bits = Some(dropped_bits);
    }

    /// The weights as they would be with this many bits dropped, which is no fewer than now.
    fn widened(&self, dropped_bits: u8) -> WordMap<i64, u64> {
        let extra_bits = dropped_bits - self.dropped_bits();
        let mut wider = WordMap::with_capacity_and_hasher(self.weights.len(), Default::default());
        for (&bucket, &weight) in &self.weights {
            add_weight(&mut wider, bucket.signum() * (bucket.abs() >> extra_bits), weight);
        }
        wider
    }
}

#[inline(always)]
fn add_weight(weights: &mut WordMap<i64, u64>, bucket: i64, weight: u64) {
    let total = weights.entry(bucket).or_default();
    *total = total.saturating_add(weight);
}

impl PartialEq for Histogram {
    fn eq(&self, other: &Self) -> bool {
        let ours = self.settled();
        let theirs = other.settled();
        ours.dropped_bits == theirs.dropped_bits && ours.weights == theirs.weights
    }
}

impl Serialize for Histogram {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let settled = self.settled();
        let mut entries = settled.sorted();
        if let Some(bits) = settled.dropped_bits {
            entries.insert(PRECISION_KEY, bits.into());
        }
        entries.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Histogram {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut weights = WordMap::<i64, u64>::deserialize(deserializer)?;
        let bits = weights.remove(&PRECISION_KEY);
        if bits.is_some_and(|bits| bits > u64::from(MOST_DROPPED_BITS)) {
            return Err(serde::de::Error::custom("a histogram's precision is out of range"));
        }
        Ok(Self { weights, small: [0; SMALL_VALUES], dropped_bits: bits.map(|bits| bits as u8) })
    }
}
