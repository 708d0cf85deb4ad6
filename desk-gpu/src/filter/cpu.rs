//! A filter on the pool's threads, with both passes in one sweep.
//!
//! For each row of the result, the columns are filtered into a buffer that stays in the first cache, and that
//! buffer is filtered along the row. No multiply is fused, so every SIMD width gives the same bits.

use desk_core::Pool;
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};

use super::Filter;

const LANES: usize = 16;
/// Vectors that are summed at once, which hides the latency of an addition.
const VECTORS: usize = 4;
/// The values in those vectors.
const RUN: usize = LANES * VECTORS;
/// The multiplications that are worth waking a thread for.
const LEAST_WORK: usize = 2_000_000;

pub(super) fn apply(filter: &Filter, values: &[f32], width: usize, filtered: &mut [f32], pool: &Pool) {
    let level = if filter.may_use_avx512 { Level::new() } else { level_without_avx512() };
    let work_per_row = width * (filter.across.len() + filter.down.len());
    let band_rows = (LEAST_WORK / work_per_row).max(1);
    let bands = filtered.chunks_mut(band_rows * width).enumerate();
    pool.for_each(bands, |(number, band)| {
        filter_band(level, filter, values, width, number * band_rows, band)
    });
}

fn level_without_avx512() -> Level {
    let best = Level::new();
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    if let Some(avx2) = best.as_avx2() {
        return avx2.level();
    }
    best
}

/// Fills `band`, which is the rows of the result from `first_row` on.
fn filter_band(
    level: Level,
    filter: &Filter,
    values: &[f32],
    width: usize,
    first_row: usize,
    band: &mut [f32],
) {
    let margin = filter.across.len() / 2;
    let reach = filter.down.len() / 2;
    let last_row = values.len() / width - 1;
    let mut halfway = vec![0.0; width + 2 * margin];
    let mut rows = Vec::with_capacity(filter.down.len());
    for (y, filtered) in (first_row..).zip(band.chunks_mut(width)) {
        rows.clear();
        for tap in 0..filter.down.len() {
            let row = (y + tap).saturating_sub(reach).min(last_row);
            rows.push(&values[row * width..][..width]);
        }
        let inner = &mut halfway[margin..][..width];
        if filter.is_rectified {
            dispatch!(level, simd => weigh::<_, true>(simd, &filter.down, |tap| rows[tap], inner));
        } else {
            dispatch!(level, simd => weigh::<_, false>(simd, &filter.down, |tap| rows[tap], inner));
        }

        let left_edge = halfway[margin];
        let right_edge = halfway[margin + width - 1];
        halfway[..margin].fill(left_edge);
        halfway[margin + width..].fill(right_edge);
        dispatch!(level, simd => weigh::<_, false>(simd, &filter.across, |tap| &halfway[tap..], filtered));
    }
}

/// Sets `sums[x]` to the sum of `weights[tap] * source(tap)[x]` over all taps.
#[inline(always)]
fn weigh<'a, S: Simd, const IS_RECTIFIED: bool>(
    simd: S,
    weights: &[f32],
    source: impl Fn(usize) -> &'a [f32],
    sums: &mut [f32],
) {
    let (runs, rest) = sums.as_chunks_mut::<RUN>();
    for (number, run) in runs.iter_mut().enumerate() {
        let mut totals = [f32x16::splat(simd, 0.0); VECTORS];
        for (tap, &weight) in weights.iter().enumerate() {
            let values = &source(tap)[number * RUN..][..RUN];
            for (total, values) in totals.iter_mut().zip(values.chunks_exact(LANES)) {
                let values = f32x16::from_slice(simd, values);
                let values = if IS_RECTIFIED { values.abs() } else { values };
                *total += values * weight;
            }
        }
        for (total, sums) in totals.into_iter().zip(run.chunks_exact_mut(LANES)) {
            total.store_slice(sums);
        }
    }

    rest.fill(0.0);
    for (tap, weight) in weights.iter().enumerate() {
        for (sum, &value) in rest.iter_mut().zip(&source(tap)[runs.len() * RUN..]) {
            let value = if IS_RECTIFIED { value.abs() } else { value };
            *sum += value * weight;
        }
    }
}
