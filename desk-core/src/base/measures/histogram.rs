//! The weights of values, in buckets that are as narrow as a fixed amount of memory allows.
//!
//! A bucket is named by the leading bits of a float, so no logarithm is needed and every platform agrees.
//! At first all bits count and values are exact. Whenever there are too many buckets, more bits are dropped.
//!
//! Invariant: the buckets depend only on the set of values, not on the order in which they were added.

use std::collections::{BTreeMap, HashMap};
use std::hash::{BuildHasherDefault, Hasher};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::base::hash;

/// More buckets than this make them wider, unless they are at their widest.
const MOST_BUCKETS: usize = 4096;
const BITS_PER_WIDENING: u8 = 2;
/// The widest buckets keep eight bits of the mantissa, so each spans less than 0.4% of its value.
const MOST_DROPPED_BITS: u8 = 44;
/// A saved histogram maps buckets to weights. This key, which is no bucket, holds `dropped_bits`.
const PRECISION_KEY: i64 = i64::MIN;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Histogram {
    weights: HashMap<i64, u64, BuildHasherDefault<BucketHasher>>,
    /// `None` for a histogram from a format 1 save, which always has the widest buckets. Its world then
    /// still reaches the digests that its journal holds.
    dropped_bits: Option<u8>,
}

impl Default for Histogram {
    fn default() -> Self {
        Self { weights: HashMap::default(), dropped_bits: Some(0) }
    }
}

impl Histogram {
    pub fn add(&mut self, value: f64, weight: u64) {
        // The bits of a NaN differ between platforms.
        let magnitude = if value.is_nan() { f64::NAN } else { value.abs() };
        let size = (magnitude.to_bits() >> self.dropped_bits()) as i64;
        self.add_to_bucket(if value < 0.0 { -size } else { size }, weight);
        if self.weights.len() > MOST_BUCKETS {
            self.widen_to_fit();
        }
    }

    pub fn merge(&mut self, other: &Self) {
        if other.dropped_bits() > self.dropped_bits() {
            self.widen(other.dropped_bits());
        }
        let extra_bits = self.dropped_bits() - other.dropped_bits();
        for (&bucket, &weight) in &other.weights {
            self.add_to_bucket(wider_bucket(bucket, extra_bits), weight);
        }
        self.widen_to_fit();
    }

    pub fn clear(&mut self) {
        self.weights.clear();
        self.dropped_bits = self.dropped_bits.and(Some(0));
    }

    /// Each bucket's value, which is its edge nearer to zero, and its weight. The least value comes first.
    pub fn buckets(&self) -> Vec<(f64, u64)> {
        let value_of = |bucket: i64| {
            let magnitude = f64::from_bits(bucket.unsigned_abs() << self.dropped_bits());
            if bucket < 0 { -magnitude } else { magnitude }
        };
        self.sorted().into_iter().map(|(bucket, weight)| (value_of(bucket), weight)).collect()
    }

    /// The least value at or below which `share` of the weight lies.
    pub fn quantile(&self, share: f64) -> f64 {
        if !(0.0..=1.0).contains(&share) {
            return f64::NAN;
        }
        let total: u128 = self.weights.values().copied().map(u128::from).sum();
        // 0.55 times 100 is a little over 55 in floating point, and must still select the 55th value.
        let wanted = share * total as f64 * (1.0 - 4.0 * f64::EPSILON);
        let mut sum = 0;
        for (value, weight) in self.buckets() {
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

    fn add_to_bucket(&mut self, bucket: i64, weight: u64) {
        let total = self.weights.entry(bucket).or_default();
        *total = total.saturating_add(weight);
    }

    fn widen_to_fit(&mut self) {
        while self.weights.len() > MOST_BUCKETS && self.dropped_bits() < MOST_DROPPED_BITS {
            self.widen(MOST_DROPPED_BITS.min(self.dropped_bits() + BITS_PER_WIDENING));
        }
    }

    fn widen(&mut self, dropped_bits: u8) {
        let extra_bits = dropped_bits - self.dropped_bits();
        self.dropped_bits = Some(dropped_bits);
        let narrow: Vec<_> = self.weights.drain().collect();
        for (bucket, weight) in narrow {
            self.add_to_bucket(wider_bucket(bucket, extra_bits), weight);
        }
    }
}

fn wider_bucket(bucket: i64, extra_bits: u8) -> i64 {
    bucket.signum() * (bucket.abs() >> extra_bits)
}

impl Serialize for Histogram {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut entries = self.sorted();
        if let Some(bits) = self.dropped_bits {
            entries.insert(PRECISION_KEY, bits.into());
        }
        entries.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Histogram {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut weights = HashMap::<i64, u64, _>::deserialize(deserializer)?;
        let bits = weights.remove(&PRECISION_KEY);
        if bits.is_some_and(|bits| bits > MOST_DROPPED_BITS.into()) {
            return Err(serde::de::Error::custom("a histogram's precision is out of range"));
        }
        Ok(Self { weights, dropped_bits: bits.map(|bits| bits as u8) })
    }
}

/// Adding a value is on a simulation's hot path, where the standard hasher would cost more than the rest.
#[derive(Default)]
struct BucketHasher(u64);

impl Hasher for BucketHasher {
    fn finish(&self) -> u64 {
        self.0
    }

    fn write(&mut self, bytes: &[u8]) {
        self.0 = hash::fold(self.0, hash::bytes(bytes));
    }

    fn write_i64(&mut self, bucket: i64) {
        self.0 = hash::mix(bucket as u64);
    }
}
