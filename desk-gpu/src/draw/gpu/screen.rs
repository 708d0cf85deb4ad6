//! A window's surface.

use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

use wgpu::CurrentSurfaceTexture;
use wgpu::rwh::{HasDisplayHandle, HasWindowHandle};

use super::painter::Painter;
use crate::base::Error;
use crate::device::{Gpu, Handles};
use crate::draw::Picture;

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
    pub fn new<W>(gpu: &Gpu, window: Arc<W>) -> Result<Self, Error>
    where
        W: HasWindowHandle + HasDisplayHandle + Send + Sync + 'static,
    {
        let (gpu, instance) = (Arc::clone(&gpu.handles), gpu.handles.instance.clone());
        let unfit = |cause: &dyn fmt::Display| Error::NoGpu {
            cause: format!("it cannot draw on this window: {cause}"),
        };
        let connect = move || instance.create_surface(Arc::clone(&window)).map_err(|error| unfit(&error));
        let surface = connect()?;
        let mut config =
            surface.get_default_config(&gpu.adapter, 1, 1).ok_or_else(|| unfit(&"they share no format"))?;
        let formats = surface.get_capabilities(&gpu.adapter).formats;
        let plain = [wgpu::TextureFormat::Bgra8Unorm, wgpu::TextureFormat::Rgba8Unorm];
        config.format = plain.into_iter().find(|format| formats.contains(format)).unwrap_or(config.format);
        config.present_mode = wgpu::PresentMode::Fifo;
        let painter = Painter::new(&gpu, config.format)?;
        Ok(Self {
            gpu,
            connect: Box::new(connect),
            surface: Some(surface),
            config,
            is_configured: false,
            painter,
        })
    }

    /// Draws a picture of the window's size, and gives the time that took, not counting the wait for
    /// the refresh. `None` means that the frame was skipped, because the window is hidden or its surface
    /// has to be rebuilt, which the next call does.
    pub fn show(&mut self, picture: &Picture) -> Result<Option<Duration>, Error> {
        self.gpu.check()?;
        super::check_size(&self.gpu, picture.size)?;
        let surface = match &mut self.surface {
            Some(surface) => surface,
            lost => lost.insert((self.connect)()?),
        };
        if !self.is_configured || [self.config.width, self.config.height] != picture.size {
            [self.config.width, self.config.height] = picture.size;
            // A window can change or close at any moment, and that is no fault of the device's.
            let scope = self.gpu.device.push_error_scope(wgpu::ErrorFilter::Validation);
            surface.configure(&self.gpu.device, &self.config);
            if pollster::block_on(scope.pop()).is_some() {
                (self.surface, self.is_configured) = (None, false);
                return Ok(None);
            }
        }
        let (frame, repair) = triage(surface.get_current_texture());
        self.is_configured = repair == Repair::None;
        self.surface.take_if(|_| repair == Repair::Connect);
        let Some(frame) = frame else { return Ok(None) };

        let started = Instant::now();
        let encoder = self.painter.paint(picture, &frame.texture.create_view(&Default::default()))?;
        self.gpu.wait(self.gpu.queue.submit([encoder.finish()]))?;
        let took = started.elapsed();
        self.gpu.queue.present(frame);
        self.gpu.check().map(|()| Some(took))
    }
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
