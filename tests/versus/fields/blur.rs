//! A Gaussian of radius 8 on one thread, against `libblur`. `libblur` has no AVX-512 code for floats, so DESK
//! does without AVX-512 too.

use desk_game::{Filter, Pool, Random};
use libblur::{
    BlurImage, BlurImageMut, EdgeMode, EdgeMode2D, FastBlurChannels, GaussianBlurParams,
    IeeeBinaryConvolutionMode, ThreadingPolicy,
};

use crate::Result;
use crate::duel::{Contender, Measure, Side};

const SIDE: u32 = 2048;
const DEVIATION: f64 = 3.0;
const RADIUS: u32 = 8;

struct Blur<F> {
    input: Vec<f32>,
    output: Vec<f32>,
    blur: F,
}

impl<F: FnMut(&[f32], &mut [f32]) -> Result<()>> Contender for Blur<F> {
    fn turn(&mut self) -> Result<f64> {
        (self.blur)(&self.input, &mut self.output)?;
        Ok(1.0)
    }

    fn work(&mut self) -> Result<Vec<Measure>> {
        let value = self.output.iter().map(|&value| f64::from(value).powi(2)).sum();
        Ok(vec![Measure { name: "sum of squares", value, tolerance: 1e-5 }])
    }
}

fn side(blur: impl FnMut(&[f32], &mut [f32]) -> Result<()> + 'static) -> Side {
    let mut random = Random::new(1);
    let input: Vec<f32> = (0..SIDE * SIDE).map(|_| random.draw(-1.0..1.0)).collect();
    Box::new(Blur { output: input.clone(), input, blur })
}

fn with_libblur(input: &[f32], output: &mut [f32]) -> Result<()> {
    libblur::gaussian_blur_f32(
        &BlurImage::borrow(input, SIDE, SIDE, FastBlurChannels::Plane),
        &mut BlurImageMut::borrow(output, SIDE, SIDE, FastBlurChannels::Plane),
        GaussianBlurParams::new(2 * RADIUS + 1, DEVIATION),
        EdgeMode2D::new(EdgeMode::Clamp),
        ThreadingPolicy::Single,
        IeeeBinaryConvolutionMode::Normal,
    )?;
    Ok(())
}

pub fn sides() -> Result<[Side; 2]> {
    let filter = Filter::gaussian(DEVIATION, RADIUS)?.without_avx512();
    let pool = Pool::new(1);
    let ours = side(move |input, output| Ok(filter.apply_into(input, SIDE, output, &pool)?));
    Ok([ours, side(with_libblur)])
}
