//! Which cells are solid.

use std::collections::BTreeMap;

use glam::IVec2;
use serde::{Deserialize, Serialize};

use super::Region;

/// The columns in a word.
const WORD: i32 = 64;

/// The rigid cells of a map with no bounds. Open ground takes no memory.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Walls {
    /// One bit for each cell, by row and then by group of 64 columns. No word is zero.
    words: BTreeMap<(i32, i32), u64>,
}

/// The bits of a group's word whose columns lie to the left of `x`.
fn bits_left_of(x: i32, group: i32) -> u64 {
    let count = (x - WORD * group).clamp(0, WORD);
    u64::MAX.checked_shr((WORD - count) as u32).unwrap_or(0)
}

impl Walls {
    /// Makes every cell of `region` solid or open.
    pub fn set(&mut self, region: Region, solid: bool) {
        let first = region.corner();
        let end = region.end();
        for y in first.y..end.y {
            for group in first.x.div_euclid(WORD)..(end.x + WORD - 1).div_euclid(WORD) {
                let bits = bits_left_of(end.x, group) & !bits_left_of(first.x, group);
                let word = self.words.entry((y, group)).or_default();
                *word = if solid { *word | bits } else { *word & !bits };
                if *word == 0 {
                    self.words.remove(&(y, group));
                }
            }
        }
    }

    /// Whether `cell` is solid.
    pub fn is_solid(&self, cell: IVec2) -> bool {
        let word = self.words.get(&(cell.y, cell.x.div_euclid(WORD)));
        word.is_some_and(|word| word >> cell.x.rem_euclid(WORD) & 1 == 1)
    }

    /// Reads the cells from `first` rightwards into `blocks`: 16 cells to a block, lowest bit first.
    pub(super) fn read_row(&self, first: IVec2, blocks: &mut [u16]) {
        blocks.fill(0);
        let last_x = first.x + 16 * blocks.len() as i32 - 1;
        let groups = (first.y, first.x.div_euclid(WORD))..=(first.y, last_x.div_euclid(WORD));
        for (&(_, group), &word) in self.words.range(groups) {
            // A word covers four blocks, or parts of five.
            let offset = WORD * group - first.x;
            let bits = u128::from(word) << offset.rem_euclid(16);
            for part in 0..5 {
                if let Ok(index) = usize::try_from(offset.div_euclid(16) + part)
                    && let Some(block) = blocks.get_mut(index)
                {
                    *block |= (bits >> (16 * part)) as u16;
                }
            }
        }
    }
}
