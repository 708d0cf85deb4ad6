//! `cargo shaders`: the speed of every form of the wave and of a blur, by size.

use std::time::{Duration, Instant};

use desk_game::draw::Field;
use desk_game::wave::{Region, Wave};
use desk_game::{Backend, Filter, Gpu, GpuError, Pool, Shader};

/// The CPU, and then each form of the shader.
const FORMS: [Option<Shader>; 3] = [None, Some(Shader::Plain), Some(Shader::Tiled)];
const SUBSTEPS_PER_FRAME: u32 = 10;

/// The median rate in millions of cells a second, over at least a second and at least three runs.
fn rate(cells: u32, mut run: impl FnMut() -> Result<(), GpuError>) -> Result<f64, GpuError> {
    let mut rates = Vec::new();
    let started = Instant::now();
    while rates.len() < 3 || started.elapsed() < Duration::from_secs(1) {
        let run_started = Instant::now();
        run()?;
        rates.push(f64::from(cells) / run_started.elapsed().as_secs_f64() / 1e6);
    }
    rates.sort_by(f64::total_cmp);
    Ok(rates[rates.len() / 2])
}

fn wave_rate(gpu: &Gpu, pool: &Pool, backend: Backend, side: u32) -> Result<f64, GpuError> {
    let builder = Wave::builder(Region::square(side)).gpu(gpu.clone()).pool(pool.clone());
    let mut wave = builder.backend(backend).build()?;
    rate(SUBSTEPS_PER_FRAME * side * side, || {
        wave.advance(SUBSTEPS_PER_FRAME.into());
        wave.wait();
        wave.take_warning().map_or(Ok(()), Err)
    })
}

fn blur_rate(gpu: &Gpu, pool: &Pool, backend: Backend, side: u32) -> Result<f64, GpuError> {
    let blur = Filter::gaussian(3.0, 8)?;
    let mut field = Field::new(vec![1.0; (side * side) as usize], side)?;
    if backend == Backend::Gpu {
        field = field.upload(gpu)?;
    }
    rate(side * side, || {
        blur.apply(&field, pool)?;
        gpu.finish()
    })
}

fn main() -> Result<(), GpuError> {
    let gpu = Gpu::open()?;
    let pool = Pool::default();
    println!("Millions of cells a second, on {} threads and on {}.\n", pool.threads(), gpu.name());
    println!("| Side | Wave: CPU | plain | tiled | Blur: CPU | plain | tiled |");
    println!("|---:|---:|---:|---:|---:|---:|---:|");
    for side in [128, 256, 512, 1024, 2048, 4096] {
        let mut row = format!("| {side} |");
        for measure in [wave_rate, blur_rate] {
            for shader in FORMS {
                gpu.set_shader(shader);
                let backend = if shader.is_some() { Backend::Gpu } else { Backend::Cpu };
                row += &format!(" {:.0} |", measure(&gpu, &pool, backend, side)?);
            }
        }
        println!("{row}");
    }
    Ok(())
}
