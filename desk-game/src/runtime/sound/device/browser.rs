//! A browser's sound. The page asks for samples between frames, from the player's first gesture on.

use wasm_bindgen::prelude::*;

use super::Failure;
use crate::app::sound::SAMPLE_RATE;
use crate::runtime::sound::SoundOutput;

/// Gives this many frames, each a left and then a right sample.
type Mix = Closure<dyn FnMut(usize) -> Vec<f32>>;

// `desk-web/page/sound.js` is the other side.
#[wasm_bindgen(js_namespace = ["desk", "sound"])]
extern "C" {
    #[wasm_bindgen(catch)]
    fn play(rate: u32, mix: &Mix) -> Result<(), JsValue>;
    fn stop();
}

pub(crate) struct Device {
    _mix: Mix,
}

impl Device {
    /// The browser converts from the mixer's own rate to the device's.
    pub fn open(_title: &str, output: impl FnOnce(u32) -> SoundOutput) -> Result<Self, Failure> {
        let mut output = output(SAMPLE_RATE);
        let mix = Mix::new(move |count| {
            let mut frames = vec![[0.0; 2]; count];
            output.fill(&mut frames);
            frames.into_flattened()
        });
        play(SAMPLE_RATE, &mix).map_err(|_| "this page has no Web Audio")?;
        Ok(Self { _mix: mix })
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        stop();
    }
}
