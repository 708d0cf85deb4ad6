//! One substep of one row.
//!
//! Invariant: every lane does the same operations in the same order, and a multiply is fused only where
//! its product is exact. So the result has the same bits at every SIMD width.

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
fn store<S: Simd>(simd: S, value: f32x16<S>, block: &mut Block) -> f32x16<S> {
    let value = value.abs().simd_lt(TINY).select(f32x16::splat(simd, 0.0), value);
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
    #[inline(always)]
    fn new(simd: S, [left, here, right]: [f32x16<S>; 3], above: &Block, below: &Block) -> Self {
        Self {
            here,
            around: [left.slide::<15>(here), here.slide::<1>(right), load(simd, above), load(simd, below)],
        }
    }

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
        self.here.mul_add(2.0, -load(simd, before)) + laplacian * courant_squared
    }
}

/// Solid cells hold zero.
#[inline(always)]
fn silence<S: Simd>(simd: S, sides: Sides, value: f32x16<S>) -> f32x16<S> {
    let solid = sides[0] & sides[1] & sides[2] & sides[3];
    mask32x16::from_bitmask(simd, solid.into()).select(f32x16::splat(simd, 0.0), value)
}

impl Row {
    /// Overwrites the older of the row's two fields with the next. `parity` is the newer one.
    #[inline(always)]
    pub fn step<S: Simd>(
        &mut self,
        simd: S,
        parity: usize,
        above: &Self,
        below: &Self,
        constants: &Constants,
    ) {
        let Self { values: [even, odd], sides, ends, layer, .. } = self;
        let (now, next) = if parity == 0 { (&even[..], &mut odd[..]) } else { (&odd[..], &mut even[..]) };
        let (len, courant_squared) = (now.len(), constants.courant_squared);
        let (above, below, next) =
            (&above.values[parity][..len], &below.values[parity][..len], &mut next[..len]);
        let zero = f32x16::splat(simd, 0.0);

        let in_layer = if layer.is_some() { 1 } else { len - 1 };
        for x in (0..len).step_by(in_layer) {
            let left = if x > 0 { load(simd, &now[x - 1]) } else { zero };
            let right = if x + 1 < len { load(simd, &now[x + 1]) } else { zero };
            let mut stencil = Stencil::new(simd, [left, load(simd, &now[x]), right], &above[x], &below[x]);
            let closed = sides.get(x).copied().unwrap_or_default();
            stencil.close(simd, closed);
            let mut laplacian = stencil.laplacian();
            if x == 0 || x + 1 == len {
                let (end, mut weights) = (x.min(1), [zero; 6]);
                for (vector, values) in weights.iter_mut().zip(&constants.weights[end]) {
                    *vector = f32x16::from_slice(simd, values);
                }
                laplacian += stencil.absorb(simd, 0, weights, &mut ends[end]);
            }
            if let Some((values, memories)) = layer {
                let mut weights = [zero; 6];
                for (vector, value) in weights.iter_mut().zip(values) {
                    *vector = f32x16::splat(simd, *value);
                }
                laplacian += stencil.absorb(simd, 1, weights, &mut memories[x]);
            }
            let value = stencil.next(simd, laplacian, courant_squared, &next[x]);
            store(simd, silence(simd, closed, value), &mut next[x]);
        }
        if layer.is_some() {
            return;
        }

        let (mut left, mut here) = (load(simd, &now[0]), load(simd, &now[1]));
        let inner = next[1..].iter_mut().zip(&now[2..]).zip(&above[1..]).zip(&below[1..]);
        if sides.is_empty() {
            for (((next, right), above), below) in inner {
                let right = load(simd, right);
                let stencil = Stencil::new(simd, [left, here, right], above, below);
                store(simd, stencil.next(simd, stencil.laplacian(), courant_squared, next), next);
                (left, here) = (here, right);
            }
        } else {
            for ((((next, right), above), below), &closed) in inner.zip(&sides[1..]) {
                let right = load(simd, right);
                let mut stencil = Stencil::new(simd, [left, here, right], above, below);
                stencil.close(simd, closed);
                let value = stencil.next(simd, stencil.laplacian(), courant_squared, next);
                store(simd, silence(simd, closed, value), next);
                (left, here) = (here, right);
            }
        }
    }

    pub fn flat(&self, parity: usize) -> &[f32] {
        bytemuck::cast_slice(&self.values[parity])
    }
}
