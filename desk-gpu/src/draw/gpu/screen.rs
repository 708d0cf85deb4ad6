//! A window's surface.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use desk_core::platform::{CAN_WAIT, Instant};
use wgpu::CurrentSurfaceTexture;
use wgpu::rwh::{HasDisplayHandle, HasWindowHandle, RawWindowHandle};

use super::painter::Painter;
use crate::base::Error;
use crate::base::waiting::block_on;
use crate::device::{Gpu, Handles};
use crate::draw::Picture;

/// Makes a new surface for the window.
type Connect = Box<dyn Fn() -> Result<wgpu::Surface<'static>, Error> + Send>;

/// Shows pictures in a window.
pub struct Screen {
    gpu: Arc<Handles>,
    connect: Connect,
    surface: Option<wgpu::Surface<'static>>,
    config: wgpu::SurfaceConfiguration,
    is_configured: bool,
    painter: Painter,
}

/// What the surface needs before the next frame.
#[derive(Debug, PartialEq)]
enum Repair {
    None,
    Configure,
    Connect,
}

impl Screen {
    /// Attaches to a window of any windowing library.
    ///
    /// If `gpu` cannot present to the window, as on a machine whose screen is wired to another card, the
    /// screen opens an adapter that can. Fields on `gpu` are then copied across as they are drawn.
    pub fn new<W>(gpu: &Gpu, window: Arc<W>) -> Result<Self, Error>
    where
        W: HasWindowHandle + HasDisplayHandle + Send + Sync + 'static,
    {
        let handle = window.window_handle().map_err(cannot_draw)?;
        let is_wayland = matches!(handle.as_raw(), RawWindowHandle::Wayland(_));
        let instance = gpu.handles.instance.clone();
        let connect: Connect =
            Box::new(move || instance.create_surface(Arc::clone(&window)).map_err(cannot_draw));
        let surface = connect()?;
        let gpu = if gpu.handles.adapter.is_surface_supported(&surface) {
            Arc::clone(&gpu.handles)
        } else {
            gpu.handles.open_for_surface(&surface)?.handles
        };
        let config = configuration(&surface, &gpu.adapter, is_wayland)?;
        let painter = Painter::new(&gpu, config.format)?;
        Ok(Self { gpu, connect, surface: Some(surface), config, is_configured: false, painter })
    }

    /// Draws a picture of the window's size, and returns the time that the drawing took, not counting the
    /// wait for the refresh. In a browser that is only the time on this thread.
    ///
    /// `None` means that the frame was skipped: the window is hidden, or its surface has to be rebuilt. The
    /// next call rebuilds the surface, unless [`reconnect`](Self::reconnect) has.
    pub fn show(&mut self, picture: &Picture) -> Result<Option<Duration>, Error> {
        self.gpu.check()?;
        super::check_size(&self.gpu, picture.size)?;
        let Some(frame) = self.next_frame(picture.size)? else { return Ok(None) };

        let started = Instant::now();
        let encoder = self.painter.paint(picture, &frame.texture.create_view(&Default::default()))?;
        let submission = self.gpu.submit([encoder.finish()]);
        if CAN_WAIT {
            self.gpu.wait(submission)?;
        }
        let took = started.elapsed();
        self.gpu.queue.present(frame);
        self.gpu.check()?;
        Ok(Some(took))
    }

    /// Whether the window's surface has been lost, so that the next frame needs a new one.
    pub fn is_disconnected(&self) -> bool {
        self.surface.is_none()
    }

    /// Makes a new surface if the last one has been lost. Windows and macOS allow this only on the main thread, so
    /// a program that shows its frames on another thread must bring the screen there to call it.
    pub fn reconnect(&mut self) -> Result<(), Error> {
        if self.is_disconnected() {
            self.surface = Some((self.connect)()?);
        }
        Ok(())
    }

    /// Makes any repair that the surface needs, and asks it for a texture to draw on.
    fn next_frame(&mut self, [width, height]: [u32; 2]) -> Result<Option<wgpu::SurfaceTexture>, Error> {
        self.reconnect()?;
        let Some(surface) = &self.surface else { return Ok(None) };
        if !self.is_configured || self.config.width != width || self.config.height != height {
            self.config.width = width;
            self.config.height = height;
            // A window can change or close at any moment. That error must not mark the device as lost.
            let scope = self.gpu.device.push_error_scope(wgpu::ErrorFilter::Validation);
            // This waits for the device to be idle, and fails if another thread gives it work meanwhile.
            self.gpu.without_submissions(|| surface.configure(&self.gpu.device, &self.config));
            // A browser's answer comes too late to be of use, and its canvas cannot close.
            if let Ok(Some(_)) = block_on(async { Ok(scope.pop().await) }) {
                self.surface = None;
                self.is_configured = false;
                return Ok(None);
            }
        }
        let (frame, repair) = triage(surface.get_current_texture());
        self.is_configured = repair == Repair::None;
        if repair == Repair::Connect {
            self.surface = None;
        }
        Ok(frame)
    }
}

fn cannot_draw(cause: impl fmt::Display) -> Error {
    Error::no_gpu(format!("it cannot draw on this window: {cause}"))
}

fn configuration(
    surface: &wgpu::Surface,
    adapter: &wgpu::Adapter,
    is_wayland: bool,
) -> Result<wgpu::SurfaceConfiguration, Error> {
    let mut config =
        surface.get_default_config(adapter, 1, 1).ok_or_else(|| cannot_draw("they share no format"))?;
    // Colours are blended without linearising, so a format that is not sRGB is preferred.
    let offered = surface.get_capabilities(adapter);
    let preferred = [wgpu::TextureFormat::Bgra8Unorm, wgpu::TextureFormat::Rgba8Unorm];
    if let Some(format) = offered.formats.into_iter().find(|format| preferred.contains(format)) {
        config.format = format;
    }
    // Wayland gives a hidden window no refreshes, so waiting for one would hold the device's queue for ever. Its
    // compositors show whole frames in either mode.
    let must_not_wait = is_wayland && offered.present_modes.contains(&wgpu::PresentMode::Mailbox);
    config.present_mode = if must_not_wait { wgpu::PresentMode::Mailbox } else { wgpu::PresentMode::Fifo };
    Ok(config)
}

fn triage(answer: CurrentSurfaceTexture) -> (Option<wgpu::SurfaceTexture>, Repair) {
    match answer {
        CurrentSurfaceTexture::Success(frame) => (Some(frame), Repair::None),
        CurrentSurfaceTexture::Suboptimal(frame) => (Some(frame), Repair::Configure),
        CurrentSurfaceTexture::Timeout | CurrentSurfaceTexture::Occluded => (None, Repair::None),
        CurrentSurfaceTexture::Outdated => (None, Repair::Configure),
        CurrentSurfaceTexture::Lost | CurrentSurfaceTexture::Validation => (None, Repair::Connect),
    }
}

impl fmt::Debug for Screen {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Screen of {} x {} pixels", self.config.width, self.config.height)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_outdated_or_lost_surface_skips_the_frame_and_is_rebuilt() {
        assert!(matches!(triage(CurrentSurfaceTexture::Outdated), (None, Repair::Configure)));
        assert!(matches!(triage(CurrentSurfaceTexture::Lost), (None, Repair::Connect)));
        assert!(matches!(triage(CurrentSurfaceTexture::Occluded), (None, Repair::None)));
    }
}
