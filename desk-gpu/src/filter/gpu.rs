//! A filter as two dispatches of a compute shader.

use std::sync::Arc;
use std::time::Instant;

use super::Filter;
use crate::base::Error;
use crate::device::{Binding, Handles, Program};
use crate::draw::Field;

const WORK: &str = "filter";

fn compile(gpu: &Handles) -> Program {
    let bindings = [Binding::Uniform, Binding::Read, Binding::Read, Binding::Write];
    Program::new(gpu, include_str!("filter.wgsl"), &[&bindings], &[])
}

pub(super) fn apply(
    filter: &Filter,
    gpu: &Arc<Handles>,
    values: &wgpu::Buffer,
    [width, height, stride, first]: [u32; 4],
) -> Result<Field, Error> {
    gpu.check()?;
    let (program, cells) = (gpu.filter.get_or_init(|| compile(gpu)), width as usize * height as usize);
    program.check_size(gpu, [width, height])?;
    let (shader, is_timed) = gpu.contest().pick(WORK, cells);
    if is_timed {
        // Work that came before must not count.
        gpu.wait(gpu.queue.submit([]))?;
    }
    let (began, kernels) = (Instant::now(), [&filter.down[..], &filter.across].concat());
    let [weights, middle, filtered] = [kernels.len(), cells, cells].map(|len| gpu.storage(4 * len));
    gpu.write(&weights, 0, &kernels);
    let (down, across) = (filter.down.len() as u32, filter.across.len() as u32);
    let mut encoder = gpu.device.create_command_encoder(&Default::default());
    for (from, to, settings) in [
        (values, &middle, [width, height, stride, first, 1, filter.is_rectified.into(), 0, down]),
        (&middle, &filtered, [width, height, width, 0, 0, 0, down, across]),
    ] {
        let (uniform, mut pass) =
            (gpu.uniform(size_of_val(&settings)), encoder.begin_compute_pass(&Default::default()));
        gpu.write(&uniform, 0, &settings);
        let buffers = [&uniform, &weights, from, to].map(wgpu::Buffer::as_entire_binding);
        pass.set_bind_group(0, &gpu.bind(&program.layouts[0], buffers), &[]);
        program.dispatch(&mut pass, shader, [width, height]);
    }
    let submission = gpu.queue.submit([encoder.finish()]);
    if is_timed {
        gpu.wait(submission)?;
        gpu.contest().record(WORK, cells, shader, began.elapsed().as_secs_f64() / kernels.len() as f64);
    }
    gpu.check().map(|()| Field::on_device(gpu, &filtered, [width, height, width, 0]))
}
