//! The steps between tiles, and what they cost.

use glam::{IVec2, ivec2};
use serde::{Deserialize, Serialize};

/// Toward the four sides, then the four corners. Corner `n` lies between sides `n` and `n + 1`. Elsewhere a
/// step is an index into this list.
pub(super) const STEPS: [IVec2; 8] = [
    ivec2(1, 0),
    ivec2(0, 1),
    ivec2(-1, 0),
    ivec2(0, -1),
    ivec2(1, 1),
    ivec2(-1, 1),
    ivec2(-1, -1),
    ivec2(1, -1),
];

// The ratio of these two costs is √2 to within 1e-15.
const STRAIGHT: u64 = 15_994_428;
const DIAGONAL: u64 = 22_619_537;

#[inline]
pub(super) fn cost(step: usize) -> u64 {
    [STRAIGHT, DIAGONAL][step / 4]
}

/// A cost as a length in tiles.
#[inline]
pub(super) fn length(cost: u64) -> f64 {
    cost as f64 / STRAIGHT as f64
}

/// How far each step moves a tile's index, on a map of this width.
#[inline]
pub(super) fn offsets(width: i32) -> [isize; 8] {
    STEPS.map(|step| (step.y * width + step.x) as isize)
}

/// Which steps a path may take.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Moves {
    /// Across sides only.
    Four,
    /// Diagonally too, but never past the corner of a blocked tile.
    #[default]
    Eight,
}

impl Moves {
    /// The steps that are allowed among a tile's `exits`, which has a bit for each step.
    #[inline]
    pub(super) fn among(self, exits: u8) -> impl Iterator<Item = usize> {
        let mut left = match self {
            Self::Four => exits & 0b1111,
            Self::Eight => exits,
        };
        std::iter::from_fn(move || {
            if left == 0 {
                return None;
            }
            // The remainder changes nothing, but spares the callers their bounds checks.
            let step = left.trailing_zeros() as usize % STEPS.len();
            // Clears the lowest bit.
            left &= left - 1;
            Some(step)
        })
    }

    /// The cost between two tiles if nothing is in the way: the heuristic of A*.
    #[inline]
    pub(super) fn estimate(self, from: IVec2, to: IVec2) -> u64 {
        let apart = (from - to).abs().as_u64vec2();
        let sideways = match self {
            Self::Four => STRAIGHT,
            Self::Eight => DIAGONAL - STRAIGHT,
        };
        STRAIGHT * apart.max_element() + sideways * apart.min_element()
    }
}
