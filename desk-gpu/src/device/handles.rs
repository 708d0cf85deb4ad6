//! wgpu's handles.
//!
//! Invariant: wgpu never panics here. Any error of the device marks it as lost, and its users fall
//! back to the CPU.

use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use super::Program;
use super::contest::Contest;
use crate::base::Error;
use crate::device::Gpu;

/// A device that takes longer than this has hung.
const PATIENCE: Duration = Duration::from_secs(120);

#[derive(Debug)]
pub(crate) struct Handles {
    pub instance: wgpu::Instance,
    pub adapter: wgpu::Adapter,
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub filter: OnceLock<Program>,
    contest: Mutex<Contest>,
    loss: Arc<OnceLock<String>>,
}

fn none(cause: impl ToString) -> Error {
    Error::NoGpu { cause: cause.to_string() }
}

impl Handles {
    /// `limits` turns what the adapter offers into what is asked for.
    pub fn open(limits: impl FnOnce(wgpu::Limits) -> wgpu::Limits) -> Result<Gpu, Error> {
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
        let power_preference =
            wgpu::PowerPreference::from_env().unwrap_or(wgpu::PowerPreference::HighPerformance);
        let options = wgpu::RequestAdapterOptions { power_preference, ..Default::default() };
        let adapter = pollster::block_on(instance.request_adapter(&options))
            .map_err(|_| none("no Vulkan, Metal or DirectX 12 adapter was found"))?;
        let limits = limits(adapter.limits());
        Self::on(instance, adapter, limits)
    }

    /// The `number`th device after this one: each other real adapter in turn, and then all of them again.
    pub fn sibling(&self, number: usize) -> Result<Gpu, Error> {
        let own = self.adapter.get_info();
        let mut adapters = pollster::block_on(self.instance.enumerate_adapters(own.backend.into()));
        adapters
            .retain(|other| other.get_info() != own && other.get_info().device_type != wgpu::DeviceType::Cpu);
        adapters.insert(0, self.adapter.clone());
        let adapter = adapters.swap_remove(number % adapters.len());
        let limits = adapter.limits();
        Self::on(self.instance.clone(), adapter, limits)
    }

    fn on(instance: wgpu::Instance, adapter: wgpu::Adapter, limits: wgpu::Limits) -> Result<Gpu, Error> {
        let (filter, contest) = Default::default();
        let wanted = wgpu::DeviceDescriptor { required_limits: limits, ..Default::default() };
        let (device, queue) = pollster::block_on(adapter.request_device(&wanted)).map_err(none)?;
        let loss = Arc::new(OnceLock::new());
        let (on_error, on_loss) = (Arc::clone(&loss), Arc::clone(&loss));
        device.on_uncaptured_error(Arc::new(move |error| drop(on_error.set(error.to_string()))));
        device.set_device_lost_callback(move |reason, text| drop(on_loss.set(format!("{reason:?} {text}"))));
        Ok(Gpu {
            name: adapter.get_info().name,
            handles: Arc::new(Self { instance, adapter, device, queue, filter, contest, loss }),
        })
    }

    pub fn contest(&self) -> MutexGuard<'_, Contest> {
        self.contest.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn close(&self) {
        self.lose("it was closed");
        self.device.destroy();
    }

    pub fn check(&self) -> Result<(), Error> {
        self.loss.get().map_or(Ok(()), |cause| Err(self.lose(cause)))
    }

    pub fn lose(&self, cause: impl ToString) -> Error {
        Error::GpuLost { cause: self.loss.get_or_init(|| cause.to_string()).clone() }
    }

    pub fn buffer(&self, bytes: usize, usage: wgpu::BufferUsages) -> wgpu::Buffer {
        let size = bytes.max(16) as u64;
        self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size,
            usage,
            mapped_at_creation: false,
        })
    }

    /// A buffer for shaders, that can be copied to and from.
    pub fn storage(&self, bytes: usize) -> wgpu::Buffer {
        self.buffer(
            bytes,
            wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC | wgpu::BufferUsages::COPY_DST,
        )
    }

    pub fn uniform(&self, bytes: usize) -> wgpu::Buffer {
        self.buffer(bytes, wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST)
    }

    /// A buffer to read results from.
    pub fn staging(&self, bytes: usize) -> wgpu::Buffer {
        self.buffer(bytes, wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST)
    }

    pub fn check_storage(&self, what: &'static str, bytes: usize) -> Result<(), Error> {
        let limits = self.device.limits();
        let (needed, allowed) =
            (bytes as u64, limits.max_buffer_size.min(limits.max_storage_buffer_binding_size));
        if needed <= allowed { Ok(()) } else { Err(Error::PastDeviceLimit { what, needed, allowed }) }
    }

    pub fn write<T: bytemuck::Pod>(&self, buffer: &wgpu::Buffer, first: usize, values: &[T]) {
        self.queue.write_buffer(buffer, (first * size_of::<T>()) as u64, bytemuck::cast_slice(values));
    }

    /// Binds `resources` in order, from 0.
    pub fn bind<'a>(
        &self,
        layout: &wgpu::BindGroupLayout,
        resources: impl IntoIterator<Item = wgpu::BindingResource<'a>>,
    ) -> wgpu::BindGroup {
        let entries: Vec<_> = (0..)
            .zip(resources)
            .map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource })
            .collect();
        self.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries })
    }

    /// Binds `types` in order, from 0.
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

    pub fn wait(&self, submission: wgpu::SubmissionIndex) -> Result<(), Error> {
        self.check()?;
        let wait = wgpu::PollType::Wait { submission_index: Some(submission), timeout: Some(PATIENCE) };
        self.device.poll(wait).map(drop).map_err(|error| self.lose(error))
    }

    /// Waits for `submission`, then reads `len` values from a staging buffer.
    pub fn read<T: bytemuck::Pod>(
        &self,
        submission: wgpu::SubmissionIndex,
        staging: &wgpu::Buffer,
        len: usize,
    ) -> Result<Vec<T>, Error> {
        self.check()?;
        let (done, mapped) = std::sync::mpsc::channel();
        staging.map_async(wgpu::MapMode::Read, .., move |outcome| drop(done.send(outcome)));
        self.wait(submission)?;
        mapped.recv_timeout(PATIENCE).map_err(|error| self.lose(error))?.map_err(|error| self.lose(error))?;
        let bytes = staging.get_mapped_range(..).map_err(|error| self.lose(error))?;
        let values = bytemuck::pod_collect_to_vec(&bytes[..len * size_of::<T>()]);
        drop(bytes);
        staging.unmap();
        self.check().map(|()| values)
    }

    /// Waits for all work so far, and copies a whole buffer to the host.
    pub fn download(&self, buffer: &wgpu::Buffer) -> Result<Vec<f32>, Error> {
        self.download_part(buffer, 0..buffer.size() as usize / 4)
    }

    pub fn download_part(&self, buffer: &wgpu::Buffer, values: Range<usize>) -> Result<Vec<f32>, Error> {
        self.check()?;
        let staging = self.staging(4 * values.len());
        let mut encoder = self.device.create_command_encoder(&Default::default());
        encoder.copy_buffer_to_buffer(buffer, 4 * values.start as u64, &staging, 0, 4 * values.len() as u64);
        self.read(self.queue.submit([encoder.finish()]), &staging, values.len())
    }
}

/// A device with lowered limits, or `None` with a printed reason. Under CI a device must be there.
#[cfg(test)]
pub(crate) fn for_test(limits: impl FnOnce(wgpu::Limits) -> wgpu::Limits) -> Option<Gpu> {
    use std::io::Write;
    let skip = |error: &Error| {
        assert!(std::env::var_os("DESK_NO_SKIPS").is_none(), "{error}");
        let _ = writeln!(std::io::stderr(), "skipped: {error}");
    };
    Handles::open(limits).inspect_err(skip).ok()
}
