//! Opens a device, and keeps track of whether it has been lost.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, RwLock};
use std::time::Duration;

use super::contest::Contest;
use super::lease::Spares;
use super::program::Workgroups;
use super::{Gpu, Program};
use crate::base::Error;
use crate::base::waiting::{block_on, check_can_wait};

/// A device that takes longer than this has hung.
const TIMEOUT: Duration = Duration::from_secs(120);

/// wgpu's handles to one device, and what its users share.
#[derive(Debug)]
pub(crate) struct Handles {
    pub instance: wgpu::Instance,
    pub adapter: wgpu::Adapter,
    pub device: wgpu::Device,
    /// Work goes in by [`submit`](Self::submit).
    pub queue: wgpu::Queue,
    /// Read by each submission, and written while no submission may be made.
    submissions: RwLock<()>,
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

fn name_of(adapter: &wgpu::Adapter) -> String {
    let info = adapter.get_info();
    // Browsers tell little or nothing about their hardware.
    match info.backend {
        wgpu::Backend::BrowserWebGpu => "WebGPU".to_owned(),
        wgpu::Backend::Gl if cfg!(target_family = "wasm") => "WebGL2".to_owned(),
        _ => info.name,
    }
}

/// The fastest adapter, among those that can present to `surface` if there is one.
async fn best_adapter(
    instance: &wgpu::Instance,
    surface: Option<&wgpu::Surface<'_>>,
    if_none: &str,
) -> Result<wgpu::Adapter, Error> {
    let options = wgpu::RequestAdapterOptions {
        power_preference: wgpu::PowerPreference::from_env().unwrap_or(wgpu::PowerPreference::HighPerformance),
        compatible_surface: surface,
        ..Default::default()
    };
    instance.request_adapter(&options).await.map_err(|_| Error::no_gpu(if_none))
}

impl Handles {
    /// Opens the fastest adapter. `choose_limits` turns the adapter's limits into those that are asked for.
    pub fn open(choose_limits: impl FnOnce(wgpu::Limits) -> wgpu::Limits) -> Result<Gpu, Error> {
        check_can_wait()?;
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
        let adapter =
            block_on(best_adapter(&instance, None, "no Vulkan, Metal or DirectX 12 adapter was found"))?;
        let limits = choose_limits(adapter.limits());
        block_on(Self::open_adapter(instance, adapter, limits))
    }

    /// Opens WebGPU, or else WebGL2, which belongs to one canvas.
    #[cfg(target_family = "wasm")]
    pub async fn open_in_browser(canvas: wgpu::SurfaceTarget<'static>) -> Result<Gpu, Error> {
        let descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
        let instance = wgpu::util::new_instance_with_webgpu_detection(descriptor).await;
        let surface = instance.create_surface(canvas).map_err(Error::no_gpu)?;
        let adapter =
            best_adapter(&instance, Some(&surface), "this browser has neither WebGPU nor WebGL2").await?;
        let limits = adapter.limits();
        Self::open_adapter(instance, adapter, limits).await
    }

    /// Opens the fastest adapter that can present to `surface`.
    pub fn open_for_surface(&self, surface: &wgpu::Surface) -> Result<Gpu, Error> {
        self.open_beside(block_on(best_adapter(
            &self.instance,
            Some(surface),
            "no adapter can present to it",
        ))?)
    }

    /// Opens the `number`th device after this one. Those are on each other real adapter in turn, and then on
    /// all of the adapters again.
    pub fn open_sibling(&self, number: usize) -> Result<Gpu, Error> {
        check_can_wait()?;
        let own = self.adapter.get_info();
        let mut adapters = vec![self.adapter.clone()];
        for adapter in block_on(async { Ok(self.instance.enumerate_adapters(own.backend.into()).await) })? {
            let info = adapter.get_info();
            if info != own && info.device_type != wgpu::DeviceType::Cpu {
                adapters.push(adapter);
            }
        }
        self.open_beside(adapters.swap_remove(number % adapters.len()))
    }

    fn open_beside(&self, adapter: wgpu::Adapter) -> Result<Gpu, Error> {
        let limits = adapter.limits();
        block_on(Self::open_adapter(self.instance.clone(), adapter, limits))
    }

    async fn open_adapter(
        instance: wgpu::Instance,
        adapter: wgpu::Adapter,
        limits: wgpu::Limits,
    ) -> Result<Gpu, Error> {
        let workgroups = Workgroups::within(&limits);
        let descriptor = wgpu::DeviceDescriptor { required_limits: limits, ..Default::default() };
        let (device, queue) = adapter.request_device(&descriptor).await.map_err(Error::no_gpu)?;
        let name = name_of(&adapter);
        let handles = Self {
            loss: watch_for_loss(&device),
            instance,
            adapter,
            device,
            queue,
            submissions: RwLock::default(),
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

    pub fn submit(&self, commands: impl IntoIterator<Item = wgpu::CommandBuffer>) -> wgpu::SubmissionIndex {
        let _turn = self.submissions.read().unwrap_or_else(PoisonError::into_inner);
        self.queue.submit(commands)
    }

    /// Keeps other threads from submitting while `work` runs.
    pub fn without_submissions<T>(&self, work: impl FnOnce() -> T) -> T {
        let _turn = self.submissions.write().unwrap_or_else(PoisonError::into_inner);
        work()
    }

    /// Whether shaders can read buffers of any length. Those of WebGL2 cannot.
    pub fn has_storage(&self) -> bool {
        self.device.limits().max_storage_buffers_per_shader_stage > 0
    }

    pub fn wait(&self, submission: wgpu::SubmissionIndex) -> Result<(), Error> {
        check_can_wait()?;
        self.check()?;
        let wait = wgpu::PollType::Wait { submission_index: Some(submission), timeout: Some(TIMEOUT) };
        self.device.poll(wait).map_err(|error| self.lose(error))?;
        Ok(())
    }

    pub fn wait_until_idle(&self) -> Result<(), Error> {
        self.wait(self.submit([]))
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
