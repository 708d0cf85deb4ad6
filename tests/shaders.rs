//! `cargo shaders`: every form of the wave and of a blur, by size.

use std::time::{Duration, Instant};

use desk_game::draw::Field;
use desk_game::wave::{Region, Wave};
use desk_game::{Backend, Filter, Gpu, GpuError, Pool, Shader};

/// The median rate in millions of cells a second, over a second or three runs.
fn rate(cells: u32, mut run: impl FnMut() -> Result<(), GpuError>) -> Result<f64, GpuError> {
    let (mut rates, started) = (Vec::new(), Instant::now());
    while rates.len() < 3 || started.elapsed() < Duration::from_secs(1) {
        let began = Instant::now();
        run()?;
        rates.push(f64::from(cells) / began.elapsed().as_secs_f64() / 1e6);
    }
    rates.sort_by(f64::total_cmp);
    Ok(rates[rates.len() / 2])
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (gpu, pool, blur) = (Gpu::open()?, Pool::default(), Filter::gaussian(3.0, 8)?);
    println!("Millions of cells a second, on {} threads and on {}.\n", pool.threads(), gpu.name());
    println!(
        "| Side | Wave: CPU | plain | tiled | Blur: CPU | plain | tiled |\n|---:|---:|---:|---:|---:|---:|---:|"
    );
    for side in (7..=12).map(|power| 1 << power) {
        let (mut waves, mut blurs) = (String::new(), String::new());
        for shader in [None, Some(Shader::Plain), Some(Shader::Tiled)] {
            gpu.set_shader(shader);
            let builder = Wave::builder(Region::square(side)).gpu(gpu.clone()).pool(pool.clone());
            let mut wave = builder.backend(shader.map_or(Backend::Cpu, |_| Backend::Gpu)).build()?;
            let frame = || {
                wave.advance(10);
                wave.wait();
                wave.take_warning().map_or(Ok(()), Err)
            };
            waves += &format!(" {:.0} |", rate(10 * side * side, frame)?);
            let field = Field::new(vec![1.0; (side * side) as usize], side)?;
            let field = shader.map_or(Ok(field.clone()), |_| field.upload(&gpu))?;
            blurs += &format!(
                " {:.0} |",
                rate(side * side, || blur.apply(&field, &pool).and_then(|_| gpu.finish()))?
            );
        }
        println!("| {side} |{waves}{blurs}");
    }
    Ok(())
}
