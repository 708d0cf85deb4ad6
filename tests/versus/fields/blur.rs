//! A Gaussian of radius 8 on one thread, against `libblur`.

use desk_game::{Filter, Pool, Random};
use libblur::{
    BlurImage, BlurImageMut, EdgeMode, EdgeMode2D, FastBlurChannels, GaussianBlurParams,
    IeeeBinaryConvolutionMode, ThreadingPolicy,
};

use crate::Result;
use crate::duel::{Contender, Measure, Side};

const SIDE: u32 = 2048;
const DEVIATION: f64 = 3.0;

struct Blur<F>(Vec<f32>, Vec<f32>, F);

impl<F: FnMut(&[f32], &mut [f32]) -> Result<()>> Contender for Blur<F> {
    fn turn(&mut self) -> Result<f64> {
        (self.2)(&self.0, &mut self.1).map(|()| 1.0)
    }

    fn work(&mut self) -> Result<Vec<Measure>> {
        let value = self.1.iter().map(|&value| f64::from(value).powi(2)).sum();
        Ok(vec![Measure { name: "sum of squares", value, tolerance: 1e-5 }])
    }
}

pub fn sides() -> Result<[Side; 2]> {
    let mut random = Random::new(1);
    let values: Vec<f32> = (0..SIDE * SIDE).map(|_| random.draw(-1.0..1.0)).collect();
    let (filter, pool) = (Filter::gaussian(DEVIATION, 8)?, Pool::new(1));
    let ours = move |from: &[f32], to: &mut [f32]| Ok(filter.apply_into(from, SIDE, to, &pool)?);
    let theirs = |from: &[f32], to: &mut [f32]| {
        Ok(libblur::gaussian_blur_f32(
            &BlurImage::borrow(from, SIDE, SIDE, FastBlurChannels::Plane),
            &mut BlurImageMut::borrow(to, SIDE, SIDE, FastBlurChannels::Plane),
            GaussianBlurParams::new(17, DEVIATION),
            EdgeMode2D::new(EdgeMode::Clamp),
            ThreadingPolicy::Single,
            IeeeBinaryConvolutionMode::Normal,
        )?)
    };
    Ok([Box::new(Blur(values.clone(), values.clone(), ours)), Box::new(Blur(values.clone(), values, theirs))])
}
