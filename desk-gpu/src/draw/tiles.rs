//! Layers of tiles.
//!
//! Invariant: the cells in view are found from the canvas's pixels, so the work never depends on the grid's size.

use glam::{DVec2, IVec2, UVec2, ivec2, uvec2};

use super::camera::deciding_point;
use super::{Canvas, Sprite};

/// Where the cells of a layer of tiles lie.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Grid {
    origin: DVec2,
    cell: DVec2,
    size: UVec2,
    margin: u32,
}

impl Grid {
    /// A grid whose cell (0, 0) reaches from `origin` to `origin + cell`. For rows that go down the screen where
    /// y is up, give `cell` a negative height.
    pub fn new(origin: DVec2, cell: DVec2, columns: u32, rows: u32) -> Self {
        Self { origin, cell, size: uvec2(columns, rows), margin: 0 }
    }

    /// Counts this many more cells on each side as in view, for sprites that stick out of their cells.
    #[must_use]
    pub fn margin(self, cells: u32) -> Self {
        Self { margin: cells, ..self }
    }

    /// Two opposite corners of a cell.
    pub fn corners(&self, cell: IVec2) -> [DVec2; 2] {
        let first = cell.as_dvec2();
        [first, first + 1.0].map(|corner| self.origin + corner * self.cell)
    }

    /// The cell that holds `point`, if that is on the grid.
    pub fn cell_at(&self, point: DVec2) -> Option<IVec2> {
        let cell = ((point - self.origin) / self.cell).floor();
        let is_inside = cell.cmpge(DVec2::ZERO).all() && cell.cmplt(self.size.as_dvec2()).all();
        is_inside.then(|| cell.as_ivec2())
    }

    /// The columns and the rows that have a pixel of `canvas`, each in rising order.
    #[doc(hidden)]
    pub fn in_view(&self, canvas: &Canvas) -> [Vec<i32>; 2] {
        [0, 1].map(|axis| self.lines_in_view(canvas, axis))
    }

    fn lines_in_view(&self, canvas: &Canvas, axis: usize) -> Vec<i32> {
        let start = canvas.mapping.point(self.origin)[axis];
        let step = self.cell[axis] * canvas.mapping.scale[axis];
        if !(start.is_finite() && step.is_normal()) {
            return Vec::new();
        }
        let line_at = |pixel: u32| ((deciding_point(pixel.into()) - start) / step).floor();
        let mut seen: Vec<f64> = (0..canvas.pixels()[axis] as u32).map(line_at).collect();
        seen.dedup();
        if step < 0.0 {
            seen.reverse();
        }

        let count = f64::from(self.size[axis]).min(i32::MAX.into());
        let margin = f64::from(self.margin);
        let on_grid = |from: f64, to: f64| from.clamp(0.0, count) as i32..to.clamp(0.0, count) as i32;
        let first = seen[0];
        let end = seen[seen.len() - 1] + 1.0;
        let mut lines: Vec<i32> = on_grid(first - margin, first).collect();
        lines.extend(seen.iter().filter(|line| (0.0..count).contains(line)).map(|&line| line as i32));
        lines.extend(on_grid(end, end + margin));
        lines
    }
}

impl Canvas {
    /// Draws a layer of [tiles](Self::tile), with no seams. `sprite_at` is given a column and a row, and is
    /// asked only about cells that are in view.
    pub fn tiles<'a>(&mut self, grid: &Grid, mut sprite_at: impl FnMut(IVec2) -> Option<&'a Sprite>) {
        let [columns, rows] = grid.in_view(self);
        for row in rows {
            for &column in &columns {
                let cell = ivec2(column, row);
                if let Some(sprite) = sprite_at(cell) {
                    self.tile(sprite, grid.corners(cell));
                }
            }
        }
    }
}
