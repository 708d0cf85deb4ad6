//! Which cells are solid.

use std::collections::BTreeMap;

use glam::IVec2;
use serde::{Deserialize, Serialize};

use super::Region;

/// The rigid cells of a map with no bounds. Open ground takes no memory.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Walls {
    /// By row, then by group of 64 columns.
    words: BTreeMap<(i32, i32), u64>,
}

impl Walls {
    /// Makes every cell of `region` solid or open.
    pub fn set(&mut self, region: Region, solid: bool) {
        let (first, end) = (region.corner(), region.end());
        for y in first.y..end.y {
            for group in first.x >> 6..(end.x + 63) >> 6 {
                let below =
                    |x: i32| u64::MAX.checked_shr(64 - (x - 64 * group).clamp(0, 64) as u32).unwrap_or(0);
                let (bits, word) =
                    (below(end.x) & !below(first.x), self.words.entry((y, group)).or_default());
                *word = if solid { *word | bits } else { *word & !bits };
                if *word == 0 {
                    self.words.remove(&(y, group));
                }
            }
        }
    }

    /// Whether `cell` is solid.
    pub fn is_solid(&self, cell: IVec2) -> bool {
        self.words.get(&(cell.y, cell.x >> 6)).is_some_and(|word| word >> (cell.x & 63) & 1 == 1)
    }

    /// The 16 cells from `x` rightwards, lowest bit first.
    pub(super) fn sixteen(&self, x: i32, y: i32) -> u16 {
        let groups = self.words.range((y, x >> 6)..=(y, (x + 15) >> 6));
        let place = |(&(_, group), &word): (&(i32, i32), &u64)| u128::from(word) << (64 * (group - (x >> 6)));
        (groups.map(place).sum::<u128>() >> (x & 63)) as u16
    }
}
