//! The thread that puts pictures on the screen. It draws on the GPU, or on the CPU if the GPU is missing or lost.

use std::num::NonZeroU32;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use desk_gpu::draw::{Picture, Screen};
use desk_gpu::{Error as GpuError, Gpu};
use winit::window::Window;

use super::{OnDrop, Signals};
use crate::base::{Error, Result};
use crate::runtime::Signal;
use crate::runtime::session::Feed;

type CpuSurface = softbuffer::Surface<Arc<Window>, Arc<Window>>;

enum Output {
    Gpu(Box<Screen>),
    Cpu(Box<CpuSurface>),
}

impl Output {
    fn without_gpu(window: &Arc<Window>, cause: &GpuError) -> Result<Self> {
        eprintln!("warning: {cause}; drawing on the CPU");
        let surface = softbuffer::Context::new(Arc::clone(window))
            .and_then(|context| CpuSurface::new(&context, Arc::clone(window)))
            .map_err(|error| Error::other(format!("the window cannot be drawn on: {error}")))?;
        Ok(Self::Cpu(Box::new(surface)))
    }

    /// Shows a picture, and returns the time that drawing it took. `None` means that the frame was skipped.
    fn show(&mut self, picture: &Picture) -> Result<Option<Duration>, GpuError> {
        match self {
            Self::Gpu(screen) => screen.show(picture),
            Self::Cpu(surface) => Ok(show_on_cpu(surface, picture)),
        }
    }
}

/// Starts the screen's thread, which runs until the session ends.
pub(super) fn start(
    window: Arc<Window>,
    gpu: Result<Gpu, GpuError>,
    pictures: Feed,
    signals: Signals,
) -> Result<JoinHandle<Result>> {
    // Some systems make surfaces only on the main thread.
    let output = match gpu.and_then(|gpu| Screen::new(&gpu, Arc::clone(&window))) {
        Ok(screen) => Output::Gpu(Box::new(screen)),
        Err(cause) => Output::without_gpu(&window, &cause)?,
    };
    std::thread::Builder::new()
        .name("desk-screen".to_owned())
        .spawn(move || present(output, &window, &pictures, &signals))
        .map_err(|error| Error::other(format!("the screen's thread cannot start: {error}")))
}

fn present(mut output: Output, window: &Arc<Window>, pictures: &Feed, signals: &Signals) -> Result {
    // A game must not go on unseen after this thread has failed.
    let _quit = OnDrop { action: || signals.quit() };
    while let Some(picture) = pictures.next() {
        let result = output.show(&picture);
        pictures.shown();
        match result {
            Ok(Some(took)) => signals.send(Signal::Shown(took)),
            Ok(None) => signals.send(Signal::Exposed),
            Err(cause) => {
                // A window can have only one surface at a time.
                drop(output);
                output = Output::without_gpu(window, &cause)?;
                signals.send(Signal::Exposed);
            }
        }
    }
    Ok(())
}

fn show_on_cpu(surface: &mut CpuSurface, picture: &Picture) -> Option<Duration> {
    let started = Instant::now();
    let image = picture.render(None).ok()?;
    surface.resize(NonZeroU32::new(image.width())?, NonZeroU32::new(image.height())?).ok()?;
    let mut buffer = surface.buffer_mut().ok()?;
    for (pixel, colour) in buffer.iter_mut().zip(image.pixels()) {
        // The surface wants 0x00RRGGBB.
        *pixel = u32::from_be_bytes(colour.to_premultiplied()) >> 8;
    }
    buffer.present().ok()?;
    Some(started.elapsed())
}
