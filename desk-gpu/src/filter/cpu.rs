//! Both passes in one sweep: each row is filtered down into a buffer that stays in the first cache, and
//! from there across into the result. No multiply is fused, so every SIMD width gives the same bits.

use desk_core::Pool;
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};

use super::Filter;

/// Sums that are under way at once, which hides the time of an addition.
const VECTORS: usize = 4;
const RUN: usize = 16 * VECTORS;
/// Multiplications that are worth waking a thread for.
const LEAST_WORK: usize = 2_000_000;

pub(super) fn apply(filter: &Filter, values: &[f32], width: usize, filtered: &mut [f32], pool: &Pool) {
    let (level, weights) = (Level::new(), filter.across.len() + filter.down.len());
    let rows = (LEAST_WORK / (width * weights)).max(1);
    pool.for_each(filtered.chunks_mut(rows * width).enumerate(), |(band, filtered)| {
        dispatch!(level, simd => sweep(simd, filter, values, width, band * rows, filtered));
    });
}

#[inline(always)]
fn sweep<S: Simd>(
    simd: S,
    filter: &Filter,
    values: &[f32],
    width: usize,
    first: usize,
    filtered: &mut [f32],
) {
    let (margin, reach, last) = (filter.across.len() / 2, filter.down.len() / 2, values.len() / width - 1);
    let mut middle = vec![0.0; width + 2 * margin];
    for (y, row) in (first..).zip(filtered.chunks_mut(width)) {
        let source = |tap: usize| &values[(y + tap).saturating_sub(reach).min(last) * width..];
        match filter.is_rectified {
            true => weigh::<S, true>(simd, &filter.down, source, &mut middle[margin..][..width]),
            false => weigh::<S, false>(simd, &filter.down, source, &mut middle[margin..][..width]),
        }
        let edges = (middle[margin], middle[margin + width - 1]);
        middle[..margin].fill(edges.0);
        middle[margin + width..].fill(edges.1);
        weigh::<S, false>(simd, &filter.across, |tap| &middle[tap..], row);
    }
}

/// Makes each of `sums` the sum of each weight times the value in that place of the weight's source.
#[inline(always)]
fn weigh<'a, S: Simd, const RECTIFIED: bool>(
    simd: S,
    weights: &[f32],
    source: impl Fn(usize) -> &'a [f32],
    sums: &mut [f32],
) {
    let (runs, rest) = sums.as_chunks_mut::<RUN>();
    for (number, run) in runs.iter_mut().enumerate() {
        let mut totals = [f32x16::splat(simd, 0.0); VECTORS];
        for (tap, &weight) in weights.iter().enumerate() {
            for (total, values) in totals.iter_mut().zip(source(tap)[number * RUN..][..RUN].chunks_exact(16))
            {
                let values = f32x16::from_slice(simd, values);
                *total += if RECTIFIED { values.abs() } else { values } * weight;
            }
        }
        for (total, sums) in totals.into_iter().zip(run.chunks_exact_mut(16)) {
            total.store_slice(sums);
        }
    }
    rest.fill(0.0);
    for (tap, weight) in weights.iter().enumerate() {
        for (sum, &value) in rest.iter_mut().zip(&source(tap)[runs.len() * RUN..]) {
            *sum += if RECTIFIED { value.abs() } else { value } * weight;
        }
    }
}
