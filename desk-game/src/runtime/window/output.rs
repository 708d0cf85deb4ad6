//! Puts pictures on a window. It draws on the GPU, or on the CPU if the GPU is missing or lost.

use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Duration;

use desk_core::platform::Instant;
use desk_gpu::draw::{Picture, Screen};
use desk_gpu::{Error as GpuError, Gpu};
use winit::window::Window;

use crate::base::{Error, Result};

type CpuSurface = softbuffer::Surface<Arc<Window>, Arc<Window>>;

/// Windows and macOS make surfaces only on the main thread, so [`new`](Self::new) and [`repair`](Self::repair) must
/// be called there. Any thread may [`show`](Self::show).
pub(super) struct Output {
    window: Arc<Window>,
    surface: Surface,
}

enum Surface {
    Gpu(Box<Screen>),
    Cpu(Box<CpuSurface>),
    /// The GPU cannot be used, and the CPU has yet to take over.
    Failed(GpuError),
}

impl Output {
    pub fn new(window: Arc<Window>, gpu: Result<Gpu, GpuError>) -> Result<Self> {
        let surface = match gpu.and_then(|gpu| Screen::new(&gpu, Arc::clone(&window))) {
            Ok(screen) => Surface::Gpu(Box::new(screen)),
            Err(cause) => Surface::Failed(cause),
        };
        let mut output = Self { window, surface };
        output.repair()?;
        Ok(output)
    }

    /// Whether nothing can be shown before a [`repair`](Self::repair).
    pub fn needs_repair(&self) -> bool {
        match &self.surface {
            Surface::Gpu(screen) => screen.is_disconnected(),
            Surface::Cpu(_) => false,
            Surface::Failed(_) => true,
        }
    }

    pub fn repair(&mut self) -> Result {
        if let Surface::Gpu(screen) = &mut self.surface
            && let Err(cause) = screen.reconnect()
        {
            self.surface = Surface::Failed(cause);
        }
        if let Surface::Failed(cause) = &self.surface {
            eprintln!("warning: {cause}; drawing on the CPU");
            let surface = softbuffer::Context::new(Arc::clone(&self.window))
                .and_then(|context| CpuSurface::new(&context, Arc::clone(&self.window)))
                .map_err(|error| {
                    Error::other(format!("{cause}, and the CPU cannot draw on the window: {error}"))
                })?;
            self.surface = Surface::Cpu(Box::new(surface));
        }
        Ok(())
    }

    /// Shows a picture, and returns the time that drawing it took. `None` means that the frame was skipped.
    pub fn show(&mut self, picture: &Picture) -> Option<Duration> {
        if self.needs_repair() {
            return None;
        }
        match &mut self.surface {
            Surface::Gpu(screen) => screen.show(picture).unwrap_or_else(|cause| {
                self.surface = Surface::Failed(cause);
                None
            }),
            Surface::Cpu(surface) => show_on_cpu(surface, picture),
            Surface::Failed(_) => None,
        }
    }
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
