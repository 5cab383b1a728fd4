//! Choosing an adapter, and the device that all GPU work goes through.

use crate::{Error, Result, compute::KernelCache};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

/// A wgpu device and its queue. Clones share them.
#[derive(Debug, Clone)]
pub struct Gpu {
    /// The device.
    pub device: wgpu::Device,
    /// Its queue. Use [`Gpu::submit`] to submit.
    pub queue: wgpu::Queue,
    is_software: bool,
    pub(crate) kernels: Arc<KernelCache>,
    shared: Arc<Shared>,
}

#[derive(Debug, Default)]
struct Shared {
    submitting: Mutex<()>,
    failure: OnceLock<String>,
}

impl Gpu {
    /// Opens the best adapter, or the best whose name contains `adapter_name` in any letter case.
    pub fn open(adapter_name: Option<&str>) -> Result<Self> {
        let adapter = Self::choose_adapter(&Self::adapters(), adapter_name)?;
        let (device, queue) = pollster::block_on(adapter.request_device(&Self::device_descriptor(&adapter)))
            .map_err(|error| Error::Gpu(error.to_string()))?;
        Ok(Self::from_device(device, queue).catching_errors())
    }

    /// Uses the caller's device. WebGPU's default limits suffice; [`Gpu::device_descriptor`] adds timestamps.
    pub fn from_device(device: wgpu::Device, queue: wgpu::Queue) -> Self {
        let is_software = device.adapter_info().device_type == wgpu::DeviceType::Cpu;
        Self { device, queue, is_software, kernels: Arc::default(), shared: Arc::default() }
    }

    /// Replaces the device's error handlers, so that its failures come back as [`Error::Gpu`] and not as panics.
    pub fn catching_errors(self) -> Self {
        let (on_error, on_loss) = (self.shared.clone(), Arc::downgrade(&self.shared));
        self.device.on_uncaptured_error(Arc::new(move |error| drop(on_error.failure.set(error.to_string()))));
        self.device.set_device_lost_callback(move |_, message| {
            if let Some(shared) = on_loss.upgrade() {
                shared.failure.get_or_init(|| format!("the device was lost. {message}"));
            }
        });
        self
    }

    /// Every adapter on this machine.
    pub fn adapters() -> Vec<wgpu::Adapter> {
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
        pollster::block_on(instance.enumerate_adapters(wgpu::Backends::PRIMARY))
    }

    /// Prefers a discrete GPU, then an integrated one, then software, among those whose name contains `name`.
    pub fn choose_adapter(adapters: &[wgpu::Adapter], name: Option<&str>) -> Result<wgpu::Adapter> {
        use wgpu::DeviceType::{Cpu, DiscreteGpu, IntegratedGpu, Other, VirtualGpu};
        let order = [DiscreteGpu, IntegratedGpu, VirtualGpu, Other, Cpu];
        let wanted = name.unwrap_or_default().to_lowercase();
        let best = adapters
            .iter()
            .filter(|adapter| adapter.get_info().name.to_lowercase().contains(&wanted))
            .min_by_key(|adapter| order.iter().position(|kind| *kind == adapter.get_info().device_type));
        best.cloned().ok_or_else(|| {
            let names: Vec<_> = adapters.iter().map(|adapter| adapter.get_info().name).collect();
            Error::NoAdapter(if names.is_empty() {
                "no GPU was found: install your GPU's Vulkan driver, or `mesa-vulkan-drivers` to run in software".into()
            } else {
                format!("no adapter's name contains `{wanted}`; this machine has: {}", names.join(", "))
            })
        })
    }

    /// What to ask of `adapter`: WebGPU's default limits, and timestamps if it has them.
    pub fn device_descriptor(adapter: &wgpu::Adapter) -> wgpu::DeviceDescriptor<'static> {
        wgpu::DeviceDescriptor {
            label: Some("depthloom"),
            required_features: adapter.features()
                & (wgpu::Features::TIMESTAMP_QUERY | wgpu::Features::TIMESTAMP_QUERY_INSIDE_PASSES),
            memory_hints: wgpu::MemoryHints::MemoryUsage,
            ..Default::default()
        }
    }

    /// The adapter's name.
    pub fn name(&self) -> String {
        self.device.adapter_info().name
    }

    /// Whether shaders run on the CPU.
    pub fn is_software(&self) -> bool {
        self.is_software
    }

    /// Keeps other threads from submitting while the guard lives, as configuring a surface requires.
    pub fn hold_submits(&self) -> MutexGuard<'_, ()> {
        self.shared.submitting.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Submits commands, once nobody holds submits.
    pub fn submit(&self, commands: wgpu::CommandBuffer) -> wgpu::SubmissionIndex {
        let _turn = self.hold_submits();
        self.queue.submit([commands])
    }

    /// Waits until a submission is done and the buffers that it maps are mapped.
    pub fn wait(&self, submission: wgpu::SubmissionIndex) -> Result<()> {
        let polled = self.device.poll(wgpu::PollType::Wait { submission_index: Some(submission), timeout: None });
        self.check()?;
        polled.map(drop).map_err(|error| Error::Gpu(error.to_string()))
    }

    /// Returns the device's first failure, if it has had one.
    pub fn check(&self) -> Result<()> {
        self.shared.failure.get().map_or(Ok(()), |failure| Err(Error::Gpu(failure.clone())))
    }
}
