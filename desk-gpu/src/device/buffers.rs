//! Makes and binds buffers, and moves values between them and the host.

use std::ops::Range;
use std::sync::Arc;
#[cfg(test)]
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use bytemuck::Pod;
use desk_core::platform::CAN_WAIT;
use futures_channel::oneshot;
use wgpu::BufferUsages;

use super::Handles;
use crate::base::Error;
use crate::base::waiting::block_on;

pub(super) const STORAGE: BufferUsages =
    BufferUsages::STORAGE.union(BufferUsages::COPY_SRC).union(BufferUsages::COPY_DST);
pub(super) const UNIFORM: BufferUsages = BufferUsages::UNIFORM.union(BufferUsages::COPY_DST);
pub(super) const STAGING: BufferUsages = BufferUsages::MAP_READ.union(BufferUsages::COPY_DST);

/// What a device has been asked to do, for tests of what it must not be asked.
#[cfg(test)]
#[derive(Debug, Default)]
pub(crate) struct Counts {
    buffers_made: AtomicUsize,
    /// The bytes that each thread has waited for.
    bytes_read: std::sync::Mutex<std::collections::HashMap<std::thread::ThreadId, usize>>,
}

#[cfg(test)]
impl Counts {
    pub fn buffers_made(&self) -> usize {
        self.buffers_made.load(Relaxed)
    }

    pub fn bytes_read_by_this_thread(&self) -> usize {
        self.add_bytes_read(0)
    }

    pub fn bytes_read(&self) -> usize {
        self.bytes_read.lock().unwrap().values().sum()
    }

    fn add_bytes_read(&self, bytes: usize) -> usize {
        let mut by_thread = self.bytes_read.lock().unwrap();
        let total = by_thread.entry(std::thread::current().id()).or_default();
        *total += bytes;
        *total
    }
}

/// Values that are on their way to the host. Later work on the device does not change them.
pub(crate) struct Download {
    gpu: Arc<Handles>,
    submission: wgpu::SubmissionIndex,
    staging: wgpu::Buffer,
    len: usize,
    mapped: oneshot::Receiver<Result<(), wgpu::BufferAsyncError>>,
}

impl Download {
    /// The values, once they have come. Any thread may await them.
    pub async fn values<T: Pod>(self) -> Result<Vec<T>, Error> {
        let Self { gpu, submission, staging, len, mapped } = self;
        gpu.check()?;
        let bytes = len * size_of::<T>();
        #[cfg(test)]
        gpu.counts.add_bytes_read(bytes);
        // A browser maps buffers by itself. Anywhere else, that is done by a thread that waits.
        if CAN_WAIT {
            gpu.wait(submission)?;
        }
        let outcome = mapped.await.map_err(|error| gpu.lose(error))?;
        outcome.map_err(|error| gpu.lose(error))?;

        let view = staging.get_mapped_range(..).map_err(|error| gpu.lose(error))?;
        let values = bytemuck::pod_collect_to_vec(&view[..bytes]);
        drop(view);
        staging.unmap();
        gpu.check()?;
        Ok(values)
    }

    /// Waits for the values.
    pub fn wait<T: Pod>(self) -> Result<Vec<T>, Error> {
        block_on(self.values())
    }
}

impl Handles {
    /// A new buffer, filled with zeros.
    pub fn buffer(&self, bytes: usize, usage: BufferUsages) -> wgpu::Buffer {
        #[cfg(test)]
        self.counts.buffers_made.fetch_add(1, Relaxed);
        let size = bytes.max(16) as u64;
        self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size,
            usage,
            mapped_at_creation: false,
        })
    }

    /// A buffer for shaders, which can also be copied to and from.
    pub fn storage(&self, bytes: usize) -> wgpu::Buffer {
        self.buffer(bytes, STORAGE)
    }

    pub fn uniform(&self, bytes: usize) -> wgpu::Buffer {
        self.buffer(bytes, UNIFORM)
    }

    /// A buffer that the host can read.
    pub fn staging(&self, bytes: usize) -> wgpu::Buffer {
        self.buffer(bytes, STAGING)
    }

    /// Refuses a size that one storage buffer cannot have.
    pub fn check_storage(&self, what: &'static str, bytes: usize) -> Result<(), Error> {
        Error::check_limit(what, bytes as u64, self.largest_storage())
    }

    pub(super) fn largest_storage(&self) -> u64 {
        let limits = self.device.limits();
        limits.max_buffer_size.min(limits.max_storage_buffer_binding_size)
    }

    /// Writes `values` from index `first` on, ahead of the next submission.
    pub fn write<T: Pod>(&self, buffer: &wgpu::Buffer, first: usize, values: &[T]) {
        self.queue.write_buffer(buffer, (first * size_of::<T>()) as u64, bytemuck::cast_slice(values));
    }

    /// A layout that numbers `types` in order, from 0.
    pub fn layout(
        &self,
        visibility: wgpu::ShaderStages,
        types: &[wgpu::BindingType],
    ) -> wgpu::BindGroupLayout {
        let entry = |(binding, &ty)| wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None };
        let entries: Vec<_> = (0..).zip(types).map(entry).collect();
        self.device
            .create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries })
    }

    /// Binds `resources` in order, from 0.
    pub fn bind<'a>(
        &self,
        layout: &wgpu::BindGroupLayout,
        resources: impl IntoIterator<Item = wgpu::BindingResource<'a>>,
    ) -> wgpu::BindGroup {
        let entry = |(binding, resource)| wgpu::BindGroupEntry { binding, resource };
        let entries: Vec<_> = (0..).zip(resources).map(entry).collect();
        self.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries })
    }

    /// Starts to read the `len` values that `submission` puts in a staging buffer.
    pub fn start_reading(
        self: &Arc<Self>,
        submission: wgpu::SubmissionIndex,
        staging: &wgpu::Buffer,
        len: usize,
    ) -> Download {
        let (sender, mapped) = oneshot::channel();
        staging.map_async(wgpu::MapMode::Read, .., move |outcome| sender.send(outcome).unwrap_or_default());
        Download { gpu: Arc::clone(self), submission, staging: staging.clone(), len, mapped }
    }

    /// Starts to copy some of a buffer's values, as they are after the work submitted so far.
    pub fn start_download(
        self: &Arc<Self>,
        buffer: &wgpu::Buffer,
        values: Range<usize>,
    ) -> Result<Download, Error> {
        self.check()?;
        let len = values.len();
        let staging = self.staging(4 * len);
        let mut encoder = self.device.create_command_encoder(&Default::default());
        encoder.copy_buffer_to_buffer(buffer, 4 * values.start as u64, &staging, 0, 4 * len as u64);
        let submission = self.submit([encoder.finish()]);
        Ok(self.start_reading(submission, &staging, len))
    }

    /// Waits for the work submitted so far, and copies some of a buffer's values to the host.
    pub fn download(
        self: &Arc<Self>,
        buffer: &wgpu::Buffer,
        values: Range<usize>,
    ) -> Result<Vec<f32>, Error> {
        self.start_download(buffer, values)?.wait()
    }
}
