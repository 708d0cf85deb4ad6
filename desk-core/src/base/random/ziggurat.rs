//! Exponential draws by the ziggurat method of Marsaglia and Tsang (2000).
//!
//! The area under `exp(-x)` is cut into layers of equal area. A point in the part of a layer that lies
//! wholly under the curve, as 98% do, costs one multiplication.

use std::sync::LazyLock;

use super::Random;
use crate::base::math::{exp, ln};

const LAYERS: usize = 256;
/// Where the tail starts, for the layers to close exactly at the top.
const TAIL: f64 = 7.697_117_470_131_05;

/// The layers' widths from the bottom up. The bottom layer includes the tail, and the last width is zero.
static WIDTHS: LazyLock<[f64; LAYERS + 1]> = LazyLock::new(|| {
    let area = (TAIL + 1.0) * exp(-TAIL);
    let mut widths = [0.0; LAYERS + 1];
    widths[0] = TAIL + 1.0;
    widths[1] = TAIL;
    for layer in 2..LAYERS {
        widths[layer] = -ln(area / widths[layer - 1] + exp(-widths[layer - 1]));
    }
    widths
});

/// A draw with mean 1.
#[inline]
pub(super) fn exponential(random: &mut Random) -> f64 {
    let bits = random.bits();
    let widths = &*WIDTHS;
    let layer = bits as usize % LAYERS;
    let x = super::unit(bits) * widths[layer];
    if x < widths[layer + 1] { x } else { at_the_edge(x, layer, random) }
}

/// Accepts or rejects a point in the part of a layer that the curve crosses.
#[cold]
fn at_the_edge(x: f64, layer: usize, random: &mut Random) -> f64 {
    if layer == 0 {
        return TAIL + exponential(random);
    }
    let bottom = exp(-WIDTHS[layer]);
    let top = exp(-WIDTHS[layer + 1]);
    let height = bottom + random.unit() * (top - bottom);
    if height < exp(-x) { x } else { exponential(random) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn draws_follow_the_exponential_law_into_the_tail() {
        let mut random = Random::new(1);
        let draws: Vec<_> = (0..2_000_000).map(|_| exponential(&mut random)).collect();
        for x in [0.01, 0.06, 0.3, 1.0, 2.5, 5.0, 7.5, 8.0, 10.0] {
            let share = draws.iter().filter(|&&draw| draw > x).count() as f64 / 2e6;
            let expected = exp(-x);
            let deviation = (expected * (1.0 - expected) / 2e6).sqrt();
            assert!((share - expected).abs() < 4.0 * deviation, "{share} above {x}, not {expected}");
        }
    }
}
