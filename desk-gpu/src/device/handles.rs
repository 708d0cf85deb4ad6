//! Opens a device, and keeps track of whether it has been lost.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use super::contest::Contest;
use super::lease::Spares;
use super::program::Workgroups;
use super::{Gpu, Program};
use crate::base::Error;

/// A device that takes longer than this has hung.
pub(super) const TIMEOUT: Duration = Duration::from_secs(120);

/// wgpu's handles to one device, and what its users share.
#[derive(Debug)]
pub(crate) struct Handles {
    pub instance: wgpu::Instance,
    pub adapter: wgpu::Adapter,
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub workgroups: Workgroups,
    programs: Mutex<HashMap<&'static str, Arc<Program>>>,
    contest: Mutex<Contest>,
    spares: Mutex<Spares>,
    /// Why the device was lost, once it has been.
    loss: Arc<OnceLock<String>>,
    #[cfg(test)]
    pub counts: super::buffers::Counts,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The fastest adapter, among those that can present to `surface` if there is one.
fn best_adapter(
    instance: &wgpu::Instance,
    surface: Option<&wgpu::Surface>,
) -> Result<wgpu::Adapter, wgpu::RequestAdapterError> {
    let options = wgpu::RequestAdapterOptions {
        power_preference: wgpu::PowerPreference::from_env().unwrap_or(wgpu::PowerPreference::HighPerformance),
        compatible_surface: surface,
        ..Default::default()
    };
    pollster::block_on(instance.request_adapter(&options))
}

impl Handles {
    /// Opens the fastest adapter. `choose_limits` turns the adapter's limits into those that are asked for.
    pub fn open(choose_limits: impl FnOnce(wgpu::Limits) -> wgpu::Limits) -> Result<Gpu, Error> {
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
        let adapter = best_adapter(&instance, None)
            .map_err(|_| Error::no_gpu("no Vulkan, Metal or DirectX 12 adapter was found"))?;
        let limits = choose_limits(adapter.limits());
        Self::open_adapter(instance, adapter, limits)
    }

    /// Opens the fastest adapter that can present to `surface`.
    pub fn open_for_surface(&self, surface: &wgpu::Surface) -> Result<Gpu, String> {
        let adapter =
            best_adapter(&self.instance, Some(surface)).map_err(|_| "no adapter can present to it")?;
        self.open_beside(adapter).map_err(|error| error.to_string())
    }

    /// Opens the `number`th device after this one. Those are on each other real adapter in turn, and then on
    /// all of the adapters again.
    pub fn open_sibling(&self, number: usize) -> Result<Gpu, Error> {
        let own = self.adapter.get_info();
        let mut adapters = vec![self.adapter.clone()];
        for adapter in pollster::block_on(self.instance.enumerate_adapters(own.backend.into())) {
            let info = adapter.get_info();
            if info != own && info.device_type != wgpu::DeviceType::Cpu {
                adapters.push(adapter);
            }
        }
        self.open_beside(adapters.swap_remove(number % adapters.len()))
    }

    fn open_beside(&self, adapter: wgpu::Adapter) -> Result<Gpu, Error> {
        let limits = adapter.limits();
        Self::open_adapter(self.instance.clone(), adapter, limits)
    }

    fn open_adapter(
        instance: wgpu::Instance,
        adapter: wgpu::Adapter,
        limits: wgpu::Limits,
    ) -> Result<Gpu, Error> {
        let workgroups = Workgroups::within(&limits);
        let descriptor = wgpu::DeviceDescriptor { required_limits: limits, ..Default::default() };
        let (device, queue) =
            pollster::block_on(adapter.request_device(&descriptor)).map_err(Error::no_gpu)?;
        let name = adapter.get_info().name;
        let handles = Self {
            loss: watch_for_loss(&device),
            instance,
            adapter,
            device,
            queue,
            workgroups,
            programs: Mutex::default(),
            contest: Mutex::default(),
            spares: Mutex::default(),
            #[cfg(test)]
            counts: Default::default(),
        };
        Ok(Gpu { name, handles: Arc::new(handles) })
    }

    /// The program of this name, which is compiled the first time that it is asked for.
    pub fn program(&self, name: &'static str, compile: impl FnOnce() -> Program) -> Arc<Program> {
        let mut programs = lock(&self.programs);
        let program = programs.entry(name).or_insert_with(|| Arc::new(compile()));
        Arc::clone(program)
    }

    pub fn contest(&self) -> MutexGuard<'_, Contest> {
        lock(&self.contest)
    }

    pub(super) fn spares(&self) -> MutexGuard<'_, Spares> {
        lock(&self.spares)
    }

    pub fn close(&self) {
        self.lose("it was closed");
        self.device.destroy();
    }

    /// Fails if the device has been lost.
    pub fn check(&self) -> Result<(), Error> {
        match self.loss.get() {
            Some(cause) => Err(Error::GpuLost { cause: cause.clone() }),
            None => Ok(()),
        }
    }

    /// Marks the device as lost. The error names the first cause that was given.
    pub fn lose(&self, cause: impl ToString) -> Error {
        Error::GpuLost { cause: self.loss.get_or_init(|| cause.to_string()).clone() }
    }

    pub fn wait(&self, submission: wgpu::SubmissionIndex) -> Result<(), Error> {
        self.check()?;
        let wait = wgpu::PollType::Wait { submission_index: Some(submission), timeout: Some(TIMEOUT) };
        self.device.poll(wait).map_err(|error| self.lose(error))?;
        Ok(())
    }

    pub fn wait_until_idle(&self) -> Result<(), Error> {
        self.wait(self.queue.submit([]))
    }
}

/// Has the device report its first error, or its loss, to the returned cell instead of panicking.
fn watch_for_loss(device: &wgpu::Device) -> Arc<OnceLock<String>> {
    let loss = Arc::new(OnceLock::new());
    let on_error = Arc::clone(&loss);
    device.on_uncaptured_error(Arc::new(move |error| {
        on_error.get_or_init(|| error.to_string());
    }));
    let on_loss = Arc::clone(&loss);
    device.set_device_lost_callback(move |reason, text| {
        on_loss.get_or_init(|| format!("{reason:?} {text}"));
    });
    loss
}

/// A device with the chosen limits, or `None` with a printed reason. Under CI a device must be there.
#[cfg(test)]
pub(crate) fn for_test(choose_limits: impl FnOnce(wgpu::Limits) -> wgpu::Limits) -> Option<Gpu> {
    use std::io::Write;
    let skip = |error: &Error| {
        assert!(std::env::var_os("DESK_NO_SKIPS").is_none(), "{error}");
        let _ = writeln!(std::io::stderr(), "skipped: {error}");
    };
    Handles::open(choose_limits).inspect_err(skip).ok()
}
