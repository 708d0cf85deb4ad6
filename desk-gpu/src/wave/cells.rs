//! A field in the host's memory, on its way to another back end, another domain or a save.

use serde::{Deserialize, Serialize};

use super::grid::Grid;
use super::layer::memory_len;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Cells {
    pub grid: Grid,
    pub now: Vec<f32>,
    /// The field one substep earlier.
    pub before: Vec<f32>,
    /// The absorbing layer's memories, laid out as `layer.rs` says.
    pub memory: Vec<f32>,
}

impl Cells {
    pub fn silent(grid: Grid) -> Self {
        Self {
            grid,
            now: vec![0.0; grid.len()],
            before: vec![0.0; grid.len()],
            memory: vec![0.0; memory_len(grid)],
        }
    }

    /// Whether cells that were read from a save have the lengths that their grid needs.
    pub fn fit_their_grid(&self) -> bool {
        self.now.len() == self.grid.len()
            && self.before.len() == self.grid.len()
            && self.memory.len() == memory_len(self.grid)
    }
}
