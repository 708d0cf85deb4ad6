//! The thread that puts pictures on the screen: with the GPU, or without once that is missing or lost.

use std::num::NonZeroU32;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use desk_gpu::draw::{Picture, Screen};
use desk_gpu::{Error as GpuError, Gpu};
use winit::window::Window;

use super::{AtEnd, Signals};
use crate::base::{Error, Result};
use crate::runtime::session::Feed;
use crate::runtime::{Control, Signal};

type Plain = softbuffer::Surface<Arc<Window>, Arc<Window>>;

enum Output {
    Gpu(Box<Screen>),
    Cpu(Box<Plain>),
}

impl Output {
    fn without_gpu(window: &Arc<Window>, cause: &GpuError) -> Result<Self> {
        eprintln!("warning: {cause}; drawing on the CPU");
        let surface = softbuffer::Context::new(Arc::clone(window))
            .and_then(|context| Plain::new(&context, Arc::clone(window)));
        surface
            .map(|surface| Self::Cpu(Box::new(surface)))
            .map_err(|error| Error::other(format!("the window cannot be drawn on: {error}")))
    }
}

pub(super) fn start(
    window: Arc<Window>,
    gpu: Result<Gpu, GpuError>,
    pictures: Feed,
    signals: Signals,
) -> Result<JoinHandle<Result>> {
    // Some systems make surfaces only on the main thread.
    let screen = gpu.and_then(|gpu| Screen::new(&gpu, Arc::clone(&window)));
    let first = screen
        .map(|screen| Output::Gpu(Box::new(screen)))
        .or_else(|cause| Output::without_gpu(&window, &cause))?;
    let present = move || {
        let (_quit, mut output) = (AtEnd(|| signals.send(Signal::Control(Control::Quit))), first);
        while let Some(picture) = pictures.next() {
            let shown = match &mut output {
                Output::Gpu(screen) => screen.show(&picture),
                Output::Cpu(surface) => Ok(blit(surface, &picture)),
            };
            pictures.shown();
            match shown {
                Ok(took) => signals.send(took.map_or(Signal::Exposed, Signal::Shown)),
                Err(cause) => {
                    drop(output);
                    output = Output::without_gpu(&window, &cause)?;
                    signals.send(Signal::Exposed);
                }
            }
        }
        Ok(())
    };
    let thread = std::thread::Builder::new().name("desk-screen".to_owned()).spawn(present);
    thread.map_err(|error| Error::other(format!("the screen's thread cannot start: {error}")))
}

fn blit(surface: &mut Plain, picture: &Picture) -> Option<Duration> {
    let (started, image) = (Instant::now(), picture.render(None).ok()?);
    surface.resize(NonZeroU32::new(image.width())?, NonZeroU32::new(image.height())?).ok()?;
    let mut buffer = surface.buffer_mut().ok()?;
    for (pixel, colour) in buffer.iter_mut().zip(image.pixels()) {
        *pixel = u32::from_be_bytes(colour.to_premultiplied()) >> 8;
    }
    buffer.present().ok().map(|()| started.elapsed())
}
