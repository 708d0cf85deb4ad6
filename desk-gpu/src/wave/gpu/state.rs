//! The buffers of one grid on one device.

use std::ops::Range;
use std::sync::Arc;

use crate::base::Error;
use crate::device::{Download, Handles};
use crate::wave::cells::Cells;
use crate::wave::engine::PendingCells;
use crate::wave::grid::{Grid, Sides};
use crate::wave::layer::{ROW_MEMORY, memory_len};

/// A tile reads cells that its neighbours update, so a dispatch cannot work in place. It reads one copy of the
/// fields and the memories, and writes another.
pub(super) struct State {
    pub gpu: Arc<Handles>,
    pub grid: Grid,
    pub now: wgpu::Buffer,
    pub before: wgpu::Buffer,
    pub next_now: wgpu::Buffer,
    pub next_before: wgpu::Buffer,
    /// Both copies of the memories, one after the other.
    pub memory: wgpu::Buffer,
    /// The index at which the current copy starts.
    pub memory_start: usize,
    pub sides: wgpu::Buffer,
}

/// Some rows on their way to the host: both fields, and the memories at the rows' ends.
pub(super) type PendingRows = [Download; 3];

impl State {
    /// Refuses a grid that is too large for the device.
    pub fn check_size(gpu: &Handles, grid: Grid) -> Result<(), Error> {
        gpu.check_storage("the domain's count of bytes", 4 * grid.len().max(2 * memory_len(grid)))?;
        // No shader has more workgroups than a plain one with an invocation for each cell.
        gpu.count_workgroups(grid.size(), gpu.workgroups.plain)?;
        Ok(())
    }

    pub fn silent(gpu: &Arc<Handles>, grid: Grid) -> Result<Self, Error> {
        gpu.check()?;
        Self::check_size(gpu, grid)?;
        let field = || gpu.storage(4 * grid.len());
        Ok(Self {
            gpu: Arc::clone(gpu),
            grid,
            now: field(),
            before: field(),
            next_now: field(),
            next_before: field(),
            memory: gpu.storage(2 * 4 * memory_len(grid)),
            memory_start: 0,
            sides: gpu.storage(size_of::<Sides>() * grid.blocks() * grid.height()),
        })
    }

    pub fn uploaded(gpu: &Arc<Handles>, cells: &Cells) -> Result<Self, Error> {
        let state = Self::silent(gpu, cells.grid)?;
        gpu.write(&state.now, 0, &cells.now);
        gpu.write(&state.before, 0, &cells.before);
        gpu.write(&state.memory, 0, &cells.memory);
        Ok(state)
    }

    pub fn next_memory_start(&self) -> usize {
        memory_len(self.grid) - self.memory_start
    }

    /// Follows a dispatch that took one substep, and wrote only `next_now`.
    pub fn shift_fields(&mut self) {
        std::mem::swap(&mut self.before, &mut self.now);
        std::mem::swap(&mut self.now, &mut self.next_now);
        self.memory_start = self.next_memory_start();
    }

    /// Follows a dispatch that wrote both next fields.
    pub fn swap_fields(&mut self) {
        std::mem::swap(&mut self.now, &mut self.next_now);
        std::mem::swap(&mut self.before, &mut self.next_before);
        self.memory_start = self.next_memory_start();
    }

    pub fn copy_cells(&self) -> Result<PendingCells, Error> {
        let grid = self.grid;
        let now = self.gpu.start_download(&self.now, 0..grid.len())?;
        let before = self.gpu.start_download(&self.before, 0..grid.len())?;
        let memories = self.memory_start..self.memory_start + memory_len(grid);
        let memory = self.gpu.start_download(&self.memory, memories)?;
        Ok(Box::pin(async move {
            Ok(Cells {
                grid,
                now: now.values().await?,
                before: before.values().await?,
                memory: memory.values().await?,
            })
        }))
    }

    /// The buffers that are stored by row, each with the index at which `row` starts.
    fn row_starts(&self, row: usize) -> [(&wgpu::Buffer, usize); 3] {
        let cell = row * self.grid.width();
        [(&self.now, cell), (&self.before, cell), (&self.memory, self.memory_start + row * ROW_MEMORY)]
    }

    pub fn copy_rows(&self, rows: Range<usize>) -> Result<PendingRows, Error> {
        let starts = self.row_starts(rows.start);
        let ends = self.row_starts(rows.end);
        let download = |number: usize| {
            let (buffer, start) = starts[number];
            let (_, end) = ends[number];
            self.gpu.start_download(buffer, start..end)
        };
        Ok([download(0)?, download(1)?, download(2)?])
    }

    /// Waits for rows from another device, and writes them from `first_row` on.
    pub fn write_rows(&self, first_row: usize, rows: PendingRows) -> Result<(), Error> {
        for ((buffer, start), download) in self.row_starts(first_row).into_iter().zip(rows) {
            self.gpu.write(buffer, start, &download.wait::<f32>()?);
        }
        Ok(())
    }
}
