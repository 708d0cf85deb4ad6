//! A filter as two dispatches of a compute shader: down the columns, and then along the rows.

use bytemuck::{Pod, Zeroable};
use desk_core::platform::{CAN_WAIT, Instant};
use glam::UVec2;

use super::Filter;
use crate::base::Error;
use crate::device::{Binding, Commands, Lease, Program, Shader};
use crate::draw::Field;

const WORK: &str = "filter";

/// The settings of `filter.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Settings {
    width: u32,
    height: u32,
    axis: u32,
    is_rectified: u32,
    first_weight: u32,
    weight_count: u32,
}

pub(super) fn apply(filter: &Filter, values: &Lease, size: UVec2) -> Result<Field, Error> {
    let gpu = values.gpu();
    gpu.check()?;
    let program = gpu.program(WORK, || {
        let buffers = [Binding::Read, Binding::Read, Binding::Write];
        Program::new(gpu, include_str!("filter.wgsl"), &buffers, &["plain", "tiled"])
    });
    // A size that only one form can take would fail or not by chance, so both are checked.
    let plain_workgroups = gpu.count_workgroups(size, gpu.workgroups.plain)?;
    let tiled_workgroups = gpu.count_workgroups(size, UVec2::splat(gpu.workgroups.filter_side))?;
    let cells = size.element_product() as usize;
    let pick = gpu.contest().pick(WORK, cells);
    let (entry_point, workgroups) = match pick.shader {
        Shader::Plain => ("plain", plain_workgroups),
        Shader::Tiled => ("tiled", tiled_workgroups),
    };
    let is_timed = pick.is_timed && CAN_WAIT;
    if is_timed {
        // Earlier work must not count.
        gpu.wait_until_idle()?;
    }

    let started = Instant::now();
    let kernels = [&filter.down[..], &filter.across[..]].concat();
    let weights = gpu.lease_storage(size_of_val(&kernels[..]));
    gpu.write(&weights, 0, &kernels);
    let halfway = gpu.lease_storage(4 * cells);
    let filtered = gpu.lease_storage(4 * cells);
    let [down, across] = passes(filter, size);
    let mut commands = Commands::new(gpu);
    commands.dispatch(&program, entry_point, &down, &[&weights, values, &halfway], workgroups);
    commands.dispatch(&program, entry_point, &across, &[&weights, &halfway, &filtered], workgroups);
    let submission = commands.submit();

    if is_timed {
        gpu.wait(submission)?;
        let cost_per_weight = started.elapsed().as_secs_f64() / kernels.len() as f64;
        gpu.contest().record(WORK, cells, pick.shader, cost_per_weight);
    }
    gpu.check()?;
    Ok(Field::on_device(filtered, size))
}

/// The settings of the pass down the columns, and of the pass along the rows.
fn passes(filter: &Filter, size: UVec2) -> [Settings; 2] {
    let down = Settings {
        width: size.x,
        height: size.y,
        axis: 1,
        is_rectified: filter.is_rectified.into(),
        first_weight: 0,
        weight_count: filter.down.len() as u32,
    };
    let across = Settings {
        axis: 0,
        is_rectified: 0,
        first_weight: down.weight_count,
        weight_count: filter.across.len() as u32,
        ..down
    };
    [down, across]
}

#[cfg(test)]
mod tests {
    use desk_core::Pool;

    use super::*;
    use crate::device::for_test;

    #[test]
    fn filtering_frame_after_frame_makes_no_new_buffers_and_spoils_no_result_that_is_kept() {
        let Some(gpu) = for_test(|limits| limits) else { return };
        let pool = Pool::new(1);
        let frame = |slope: f32| {
            let ramp = (0..64 * 64).map(|cell| slope * (cell % 64) as f32).collect();
            let field = Field::new(ramp, 64).unwrap().upload(&gpu).unwrap();
            // A new filter each time, as a game's drawing code makes it.
            Filter::sobel_x().apply(&field, &pool).unwrap()
        };
        let kept = frame(1.0);
        frame(2.0);
        let buffers = gpu.handles.counts.buffers_made();
        for slope in 3..20 {
            frame(slope as f32);
        }
        let last = frame(20.0);
        assert_eq!(gpu.handles.counts.buffers_made(), buffers);
        assert_eq!(kept.to_vec().unwrap()[100], 8.0);
        assert_eq!(last.to_vec().unwrap()[100], 160.0);
    }
}
