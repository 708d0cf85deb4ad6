//! One substep of one row.
//!
//! Invariant: every lane does the same operations in the same order, and a multiply is fused either at
//! every width or only where its product is exact. So the result has the same bits at every SIMD width.
//!
//! Everything here is inlined into one function for each SIMD level. Each call of `step_block` is another copy
//! of the arithmetic for the compiler to optimise, so there are few of them.

use bytemuck::{Pod, Zeroable};
use fearless_simd::prelude::*;
use fearless_simd::{f32x16, mask32x16};

use crate::wave::engine::TINY;
use crate::wave::grid::{BLOCK, Sides};
use crate::wave::layer::Weights;

/// One cache line.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C, align(64))]
pub(super) struct Block {
    cells: [f32; BLOCK],
}

/// The layer's three memories for one block and one axis.
pub(super) type Memory = [Block; 3];

/// A row holds all that its substep writes, so threads can share out the rows as plain slices.
#[derive(Default)]
pub(super) struct Row {
    /// The field after even and after odd substeps.
    pub values: [Vec<Block>; 2],
    /// Empty if no wall touches the row.
    pub sides: Vec<Sides>,
    /// The memories of the left and the right layer.
    pub ends: [Memory; 2],
    /// Present in the rows of the top and the bottom layer.
    pub layer: Option<LayerRow>,
    pub sources: Vec<Tap>,
    pub probes: Vec<Tap>,
    /// For each substep, the value of each probe.
    pub readings: Vec<f32>,
}

pub(super) struct LayerRow {
    pub weights: [f32; 6],
    pub memories: Vec<Memory>,
}

/// A source or a probe.
pub(super) struct Tap {
    pub column: usize,
    /// Its index among the batch's sources, or among its probes.
    pub number: usize,
}

pub(super) struct Constants {
    pub courant_squared: f32,
    pub weights: Weights,
}

#[derive(Clone, Copy)]
pub(super) struct Substep<'a> {
    /// Which of each row's fields is the newer.
    pub parity: usize,
    /// Whether open rows have their tiny values made zero. Rows with walls and rows of the layer always do.
    pub flushes: bool,
    pub constants: &'a Constants,
}

/// What a row's blocks need beyond the plain stencil.
#[derive(Clone, Copy)]
struct Extras {
    has_walls: bool,
    is_layer: bool,
    flushes: bool,
}

impl Extras {
    const NONE: Self = Self { has_walls: false, is_layer: false, flushes: false };
    const FLUSH: Self = Self { flushes: true, ..Self::NONE };
    const WALLS: Self = Self { has_walls: true, ..Self::FLUSH };
}

#[inline(always)]
fn load<S: Simd>(simd: S, block: &Block) -> f32x16<S> {
    f32x16::from_slice(simd, &block.cells)
}

#[inline(always)]
fn flushed<S: Simd>(simd: S, value: f32x16<S>) -> f32x16<S> {
    value.abs().simd_lt(TINY).select(f32x16::splat(simd, 0.0), value)
}

/// Takes the lanes of `chosen` whose bits are set, and the other lanes of `rest`.
#[inline(always)]
fn choose<S: Simd>(simd: S, bits: u16, chosen: f32x16<S>, rest: f32x16<S>) -> f32x16<S> {
    mask32x16::from_bitmask(simd, bits.into()).select(chosen, rest)
}

/// Updates one memory with a new difference, and gives the memory's new value.
#[inline(always)]
fn remember<S: Simd>(simd: S, memory: &mut Block, weights: &[f32x16<S>], difference: f32x16<S>) -> f32x16<S> {
    let value = flushed(simd, weights[0] * load(simd, memory) + weights[1] * difference);
    value.store_slice(&mut memory.cells);
    value
}

/// What the layer adds to the Laplacian along one axis. `line` is the lower neighbour, the block itself and the
/// upper neighbour.
#[inline(always)]
fn absorb<S: Simd>(simd: S, line: [f32x16<S>; 3], weights: [f32x16<S>; 6], memory: &mut Memory) -> f32x16<S> {
    let low = line[1] - line[0];
    let high = line[2] - line[1];
    let of_low = remember(simd, &mut memory[0], &weights[0..2], low);
    let of_high = remember(simd, &mut memory[1], &weights[2..4], high);
    let extra = of_high - of_low;
    extra + remember(simd, &mut memory[2], &weights[4..6], (high - low) + extra)
}

/// A block, and the same block shifted by one cell each way.
struct Across<S: Simd> {
    left: f32x16<S>,
    here: f32x16<S>,
    right: f32x16<S>,
}

/// The left or the right layer, at one end of a row.
struct End<'a> {
    weights: &'a [[f32; BLOCK]; 6],
    memory: &'a mut Memory,
}

/// What one substep of a row reads and writes.
struct Update<'a, S> {
    simd: S,
    now: &'a [Block],
    above: &'a [Block],
    below: &'a [Block],
    /// Holds the earlier field, which is overwritten with the next.
    next: &'a mut [Block],
    sides: &'a [Sides],
    layer_memories: &'a mut [Memory],
    layer_weights: [f32; 6],
    courant_squared: f32,
}

impl<S: Simd> Update<'_, S> {
    #[inline(always)]
    fn step_block(&mut self, x: usize, across: Across<S>, extras: Extras, end: Option<End>) {
        let simd = self.simd;
        let Across { mut left, here, mut right } = across;
        let mut above = load(simd, &self.above[x]);
        let mut below = load(simd, &self.below[x]);
        let mut solid = 0;
        if extras.has_walls {
            // A rigid wall mirrors the cell, so nothing flows through that side.
            let [closed_left, closed_right, closed_above, closed_below] = self.sides[x];
            left = choose(simd, closed_left, here, left);
            right = choose(simd, closed_right, here, right);
            above = choose(simd, closed_above, here, above);
            below = choose(simd, closed_below, here, below);
            solid = closed_left & closed_right & closed_above & closed_below;
        }

        let mut laplacian = here.mul_add(-4.0, (left + right) + (above + below));
        // Loops fill the weights, because a closure would be compiled without this SIMD level.
        let mut weights = [here; 6];
        if let Some(end) = end {
            for (vector, values) in weights.iter_mut().zip(end.weights) {
                *vector = f32x16::from_slice(simd, values);
            }
            laplacian += absorb(simd, [left, here, right], weights, end.memory);
        }
        if extras.is_layer {
            for (vector, value) in weights.iter_mut().zip(self.layer_weights) {
                *vector = f32x16::splat(simd, value);
            }
            laplacian += absorb(simd, [above, here, below], weights, &mut self.layer_memories[x]);
        }

        let before = load(simd, &self.next[x]);
        let mut value = laplacian.mul_add_precise(self.courant_squared, here.mul_add(2.0, -before));
        if extras.has_walls {
            value = choose(simd, solid, f32x16::splat(simd, 0.0), value);
        }
        if extras.flushes {
            value = flushed(simd, value);
        }
        value.store_slice(&mut self.next[x].cells);
    }

    /// Steps every block but the first and the last.
    #[inline(always)]
    fn step_middle(&mut self, extras: Extras) {
        let simd = self.simd;
        let len = self.now.len();
        if S::f32s::LEN == BLOCK {
            // A block is one vector, so its neighbours are slid in from registers.
            let mut previous = load(simd, &self.now[0]);
            let mut here = load(simd, &self.now[1]);
            for x in 1..len - 1 {
                let following = load(simd, &self.now[x + 1]);
                let across =
                    Across { left: previous.slide::<15>(here), here, right: here.slide::<1>(following) };
                self.step_block(x, across, extras, None);
                previous = here;
                here = following;
            }
        } else {
            // Where a block is several vectors, unaligned loads are cheaper than sliding.
            let cells: &[f32] = bytemuck::cast_slice(self.now);
            let (lefts, _) = cells[BLOCK - 1..].as_chunks::<BLOCK>();
            let (rights, _) = cells[1..].as_chunks::<BLOCK>();
            for x in 1..len - 1 {
                let left = f32x16::from_slice(simd, &lefts[x - 1]);
                let right = f32x16::from_slice(simd, &rights[x]);
                self.step_block(x, Across { left, here: load(simd, &self.now[x]), right }, extras, None);
            }
        }
    }

    /// Steps the first or the last block, whose neighbours are `previous` and `following`.
    #[inline(always)]
    fn step_end(&mut self, x: usize, [previous, following]: [f32x16<S>; 2], extras: Extras, end: End) {
        let here = load(self.simd, &self.now[x]);
        let across = Across { left: previous.slide::<15>(here), here, right: here.slide::<1>(following) };
        self.step_block(x, across, extras, Some(end));
    }
}

impl Row {
    pub fn zeros(blocks: usize) -> Self {
        let zeros = vec![Block::default(); blocks];
        Self { values: [zeros.clone(), zeros], ..Self::default() }
    }

    pub fn flat(&self, parity: usize) -> &[f32] {
        bytemuck::cast_slice(&self.values[parity])
    }

    /// Overwrites the older of the row's two fields with the next. It goes from left to right, ends included,
    /// because that is the order in which the processor fetches ahead.
    #[inline(always)]
    pub fn step<S: Simd>(&mut self, simd: S, substep: Substep, above: &Self, below: &Self) {
        let Substep { parity, flushes, constants } = substep;
        let has_walls = !self.sides.is_empty();
        let is_layer = self.layer.is_some();
        let extras = Extras { has_walls, is_layer, flushes: flushes || has_walls || is_layer };

        let [even, odd] = &mut self.values;
        let (now, next) = if parity == 0 { (even, odd) } else { (odd, even) };
        // Slices of one known length let the compiler drop the bounds checks.
        let len = now.len();
        assert!(len >= 3);
        let mut update = Update {
            simd,
            now,
            above: &above.values[parity][..len],
            below: &below.values[parity][..len],
            next: &mut next[..len],
            sides: &self.sides,
            layer_memories: &mut [],
            layer_weights: [0.0; 6],
            courant_squared: constants.courant_squared,
        };
        if let Some(layer) = &mut self.layer {
            update.layer_memories = &mut layer.memories;
            update.layer_weights = layer.weights;
        }

        let zero = f32x16::splat(simd, 0.0);
        let [left_memory, right_memory] = &mut self.ends;
        let left_end = End { weights: &constants.weights[0], memory: left_memory };
        update.step_end(0, [zero, load(simd, &now[1])], extras, left_end);
        // The common cases get loops of their own, with no branches inside.
        if is_layer {
            update.step_middle(Extras { has_walls, is_layer: true, flushes: true });
        } else if has_walls {
            update.step_middle(Extras::WALLS);
        } else if flushes {
            update.step_middle(Extras::FLUSH);
        } else {
            update.step_middle(Extras::NONE);
        }
        let right_end = End { weights: &constants.weights[1], memory: right_memory };
        update.step_end(len - 1, [load(simd, &now[len - 2]), zero], extras, right_end);
    }
}
