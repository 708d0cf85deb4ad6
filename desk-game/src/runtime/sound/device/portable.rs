//! The default device of Windows or macOS, through cpal. Both take samples as floats.

use cpal::traits::{DeviceTrait, HostTrait, StreamTrait};
use cpal::{ErrorKind, OutputCallbackInfo, Stream, StreamConfig};

use super::Failure;
use crate::runtime::sound::SoundOutput;

pub(crate) struct Device {
    _stream: Stream,
}

impl Device {
    /// Plays the output that `output` makes for the device's sample rate.
    pub fn open(_title: &str, output: impl FnOnce(u32) -> SoundOutput) -> Result<Self, Failure> {
        let device = cpal::default_host().default_output_device().ok_or("the system has no output")?;
        let config: StreamConfig = device.default_output_config()?.into();
        let channels = usize::from(config.channels);
        let mut output = output(config.sample_rate);

        let mut frames = Vec::new();
        let fill = move |samples: &mut [f32], _: &OutputCallbackInfo| {
            frames.resize(samples.len() / channels, [0.0; 2]);
            output.fill(&mut frames);
            for (slots, &[left, right]) in samples.chunks_exact_mut(channels).zip(&frames) {
                if let [only] = slots {
                    *only = (left + right) / 2.0;
                } else {
                    slots.fill(0.0);
                    slots[..2].copy_from_slice(&[left, right]);
                }
            }
        };
        let mut has_noticed = false;
        let on_error = move |error: cpal::Error| {
            let plays_on = matches!(
                error.kind(),
                ErrorKind::DeviceChanged | ErrorKind::Xrun | ErrorKind::RealtimeDenied
            );
            if !plays_on && !std::mem::replace(&mut has_noticed, true) {
                super::notice_lost(error);
            }
        };
        let stream = device.build_output_stream(config, fill, on_error, None)?;
        stream.play()?;
        Ok(Self { _stream: stream })
    }
}
