//! One substep of one row.
//!
//! Invariant: every lane does the same operations in the same order, and a multiply is fused either at
//! every width or only where its product is exact. So the result has the same bits at every SIMD width.

use bytemuck::{Pod, Zeroable};
use fearless_simd::prelude::*;
use fearless_simd::{f32x16, mask32x16};

use crate::wave::engine::TINY;
use crate::wave::grid::{BLOCK, Sides};
use crate::wave::layer::Weights;

/// One cache line.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C, align(64))]
pub(super) struct Block(pub [f32; BLOCK]);

pub(super) type Memory = [Block; 3];

/// All that a row's substep writes is in the row, so threads can share out rows as plain slices.
#[derive(Default)]
pub(super) struct Row {
    /// The field after even and after odd substeps.
    pub values: [Vec<Block>; 2],
    /// Empty if no wall touches the row.
    pub sides: Vec<Sides>,
    pub ends: [Memory; 2],
    /// For a row of the top or bottom layer, its weights and each block's memory.
    pub layer: Option<([f32; 6], Vec<Memory>)>,
    /// Columns, each with its number in the batch.
    pub sources: Vec<(usize, usize)>,
    pub probes: Vec<(usize, usize)>,
    /// For each substep, the value of each probe.
    pub readings: Vec<f32>,
}

pub(super) struct Constants {
    pub courant_squared: f32,
    pub weights: Weights,
}

#[inline(always)]
fn load<S: Simd>(simd: S, block: &Block) -> f32x16<S> {
    f32x16::from_slice(simd, &block.0)
}

#[inline(always)]
fn flushed<S: Simd>(simd: S, value: f32x16<S>) -> f32x16<S> {
    value.abs().simd_lt(TINY).select(f32x16::splat(simd, 0.0), value)
}

#[inline(always)]
fn store<S: Simd>(simd: S, value: f32x16<S>, block: &mut Block) -> f32x16<S> {
    let value = flushed(simd, value);
    value.store_slice(&mut block.0);
    value
}

/// A block and the blocks of its neighbours.
#[derive(Clone, Copy)]
struct Stencil<S: Simd> {
    here: f32x16<S>,
    /// Left, right, above, below.
    around: [f32x16<S>; 4],
}

impl<S: Simd> Stencil<S> {
    /// A rigid wall mirrors the cell, so nothing flows through that side.
    #[inline(always)]
    fn close(&mut self, simd: S, sides: Sides) {
        for (neighbour, closed) in self.around.iter_mut().zip(sides) {
            *neighbour = mask32x16::from_bitmask(simd, closed.into()).select(self.here, *neighbour);
        }
    }

    #[inline(always)]
    fn laplacian(self) -> f32x16<S> {
        let [left, right, above, below] = self.around;
        self.here.mul_add(-4.0, (left + right) + (above + below))
    }

    /// What the layer adds to the Laplacian along one axis.
    #[inline(always)]
    fn absorb(self, simd: S, axis: usize, weights: [f32x16<S>; 6], memory: &mut Memory) -> f32x16<S> {
        let (low, high) = (self.here - self.around[2 * axis], self.around[2 * axis + 1] - self.here);
        let of_low = store(simd, weights[0] * load(simd, &memory[0]) + weights[1] * low, &mut memory[0]);
        let of_high = store(simd, weights[2] * load(simd, &memory[1]) + weights[3] * high, &mut memory[1]);
        let (extra, plain) = (of_high - of_low, high - low);
        extra
            + store(simd, weights[4] * load(simd, &memory[2]) + weights[5] * (plain + extra), &mut memory[2])
    }

    #[inline(always)]
    fn next(self, simd: S, laplacian: f32x16<S>, courant_squared: f32, before: &Block) -> f32x16<S> {
        laplacian.mul_add_precise(courant_squared, self.here.mul_add(2.0, -load(simd, before)))
    }
}

/// Solid cells hold zero.
#[inline(always)]
fn silence<S: Simd>(simd: S, sides: Sides, value: f32x16<S>) -> f32x16<S> {
    let solid = sides[0] & sides[1] & sides[2] & sides[3];
    mask32x16::from_bitmask(simd, solid.into()).select(f32x16::splat(simd, 0.0), value)
}

/// What one substep of a row reads and writes, all of one length.
struct Line<'a, S, const HAS_WALLS: bool, const IS_LAYER: bool, const FLUSHES: bool> {
    simd: S,
    now: &'a [Block],
    above: &'a [Block],
    below: &'a [Block],
    next: &'a mut [Block],
    sides: &'a [Sides],
    memories: &'a mut [Memory],
    weights: [f32; 6],
    courant_squared: f32,
}

impl<S: Simd, const HAS_WALLS: bool, const IS_LAYER: bool, const FLUSHES: bool>
    Line<'_, S, HAS_WALLS, IS_LAYER, FLUSHES>
{
    /// One block. At an `end` of the row, it has the layer's weights and a memory.
    #[inline(always)]
    fn step(
        &mut self,
        x: usize,
        [left, right]: [f32x16<S>; 2],
        end: Option<(&[[f32; BLOCK]; 6], &mut Memory)>,
    ) {
        let simd = self.simd;
        let around = [left, right, load(simd, &self.above[x]), load(simd, &self.below[x])];
        let (mut stencil, mut weights) = (Stencil { here: load(simd, &self.now[x]), around }, [left; 6]);
        if HAS_WALLS {
            stencil.close(simd, self.sides[x]);
        }
        let mut laplacian = stencil.laplacian();
        if let Some((values, memory)) = end {
            for (vector, values) in weights.iter_mut().zip(values) {
                *vector = f32x16::from_slice(simd, values);
            }
            laplacian += stencil.absorb(simd, 0, weights, memory);
        }
        if IS_LAYER {
            for (vector, value) in weights.iter_mut().zip(self.weights) {
                *vector = f32x16::splat(simd, value);
            }
            laplacian += stencil.absorb(simd, 1, weights, &mut self.memories[x]);
        }
        let value = stencil.next(simd, laplacian, self.courant_squared, &self.next[x]);
        let value = if HAS_WALLS { silence(simd, self.sides[x], value) } else { value };
        if FLUSHES { flushed(simd, value) } else { value }.store_slice(&mut self.next[x].0);
    }
}

impl Row {
    /// Overwrites the older of the row's two fields with the next. `parity` is the newer one. A plain row has
    /// its tiny values made zero only if it `flushes`.
    #[inline(always)]
    pub fn step<S: Simd>(
        &mut self,
        simd: S,
        parity: usize,
        flushes: bool,
        above: &Self,
        below: &Self,
        constants: &Constants,
    ) {
        let neighbours = [above, below];
        match (self.sides.is_empty(), self.layer.is_some(), flushes) {
            (true, false, false) => {
                self.step_as::<S, false, false, false>(simd, parity, neighbours, constants)
            }
            (true, false, true) => self.step_as::<S, false, false, true>(simd, parity, neighbours, constants),
            (false, false, _) => self.step_as::<S, true, false, true>(simd, parity, neighbours, constants),
            (true, true, _) => self.step_as::<S, false, true, true>(simd, parity, neighbours, constants),
            (false, true, _) => self.step_as::<S, true, true, true>(simd, parity, neighbours, constants),
        }
    }

    /// It goes from left to right, ends included, because that is what the processor fetches ahead.
    #[inline(always)]
    fn step_as<S: Simd, const HAS_WALLS: bool, const IS_LAYER: bool, const FLUSHES: bool>(
        &mut self,
        simd: S,
        parity: usize,
        neighbours: [&Self; 2],
        constants: &Constants,
    ) {
        let Self { values: [even, odd], sides, ends: [first_end, last_end], layer, .. } = self;
        let (now, next) = if parity == 0 { (&even[..], &mut odd[..]) } else { (&odd[..], &mut even[..]) };
        let (len, zero) = (now.len(), f32x16::splat(simd, 0.0));
        let (weights, memories) =
            layer.as_mut().map_or(([0.0; 6], &mut [][..]), |(weights, memories)| (*weights, memories));
        let mut line = Line::<S, HAS_WALLS, IS_LAYER, FLUSHES> {
            simd,
            now,
            above: &neighbours[0].values[parity][..len],
            below: &neighbours[1].values[parity][..len],
            next: &mut next[..len],
            sides: &sides[..if HAS_WALLS { len } else { 0 }],
            memories: &mut memories[..if IS_LAYER { len } else { 0 }],
            weights,
            courant_squared: constants.courant_squared,
        };
        // Loading the neighbours is cheaper than sliding them in, where a block is several vectors.
        let flat: &[f32] = bytemuck::cast_slice(now);
        let lefts = &flat[BLOCK - 1..].as_chunks::<BLOCK>().0[..len - 1];
        let rights = &flat[1..].as_chunks::<BLOCK>().0[..len - 1];

        let beside = [zero.slide::<15>(load(simd, &now[0])), f32x16::from_slice(simd, &rights[0])];
        line.step(0, beside, Some((&constants.weights[0], first_end)));
        for x in 1..len - 1 {
            line.step(
                x,
                [f32x16::from_slice(simd, &lefts[x - 1]), f32x16::from_slice(simd, &rights[x])],
                None,
            );
        }
        let beside = [f32x16::from_slice(simd, &lefts[len - 2]), load(simd, &now[len - 1]).slide::<1>(zero)];
        line.step(len - 1, beside, Some((&constants.weights[1], last_end)));
    }

    pub fn flat(&self, parity: usize) -> &[f32] {
        bytemuck::cast_slice(&self.values[parity])
    }
}
