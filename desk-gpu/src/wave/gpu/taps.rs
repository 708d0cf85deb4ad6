//! Packs a batch's sources and probes, its *taps*, into one buffer of words for `wave.wgsl`.
//!
//! The taps are sorted into lists: each tile has a list of sources and then a list of probes. The plain shader
//! has one pair of lists for the whole grid. The buffer holds, in order:
//!
//! 1. The index at which each list starts, and the index at which the last one ends.
//! 2. The lists. An entry is two words: the index of the tap's cell, and the tap's number in the batch.
//! 3. The sources' amounts.

use glam::{UVec2, uvec2};

use super::tiling::Tiling;
use crate::wave::engine::Batch;

pub(super) struct Taps {
    pub words: Vec<u32>,
    pub amounts_start: u32,
}

struct Entry {
    list: u32,
    cell: u32,
    number: u32,
}

impl Taps {
    pub fn for_grid(batch: &Batch) -> Self {
        let mut entries = Vec::new();
        for (list, cells) in [(0, &batch.sources), (1, &batch.probes)] {
            entries.extend((0..).zip(cells).map(|(number, &cell)| Entry { list, cell, number }));
        }
        Self::pack(2, entries, batch)
    }

    /// A source goes to every tile that loads its cell. A probe goes only to the tile whose core holds it.
    pub fn for_tiles(batch: &Batch, tiling: &Tiling, grid_width: u32) -> Self {
        let position = |index: u32| uvec2(index % grid_width, index / grid_width);
        let sources_list = |tile: UVec2| 2 * (tile.y * tiling.tiles.x + tile.x);
        let mut entries = Vec::new();
        for (number, &index) in (0..).zip(&batch.sources) {
            let cell = position(index);
            for y in tiling.tiles_loading(1, cell.y) {
                for x in tiling.tiles_loading(0, cell.x) {
                    let tile = uvec2(x, y);
                    entries.push(Entry {
                        list: sources_list(tile),
                        cell: tiling.index_in(tile, cell),
                        number,
                    });
                }
            }
        }
        for (number, &index) in (0..).zip(&batch.probes) {
            let cell = position(index);
            let tile = cell / tiling.core();
            entries.push(Entry { list: sources_list(tile) + 1, cell: tiling.index_in(tile, cell), number });
        }
        Self::pack(2 * tiling.tiles.element_product(), entries, batch)
    }

    fn pack(lists: u32, mut entries: Vec<Entry>, batch: &Batch) -> Self {
        entries.sort_by_key(|entry| entry.list);
        let header_len = lists + 1;
        let start_of = |list| header_len + 2 * entries.partition_point(|entry| entry.list < list) as u32;
        let mut words: Vec<u32> = (0..=lists).map(start_of).collect();
        words.extend(entries.iter().flat_map(|entry| [entry.cell, entry.number]));
        let amounts_start = words.len() as u32;
        words.extend(batch.amounts.iter().map(|amount| amount.to_bits()));
        Self { words, amounts_start }
    }
}
