//! Compiled entry points, bound to resources by the names that the WGSL gives them.

use crate::Gpu;
use depthloom_shaders::Shader;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use wgpu::naga;

/// The kernels that a device has compiled, by shader, entry point and constants.
#[derive(Debug, Default)]
pub(crate) struct KernelCache(Mutex<HashMap<String, Arc<OnceLock<Kernel>>>>);

/// One compiled entry point.
#[derive(Debug, Clone)]
pub struct Kernel {
    pipeline: wgpu::ComputePipeline,
    /// The name and binding number of each resource that the entry point uses, all in group 0.
    resources: Vec<(String, u32)>,
    workgroup_size: [u32; 3],
}

impl Gpu {
    /// Compiles an entry point with values for its `override`s, or returns the one compiled before.
    /// Constants that the shader does not declare are ignored.
    pub fn kernel(&self, shader: &Shader, entry: &str, constants: &[(&str, f64)]) -> Kernel {
        let constants: Vec<_> = constants.iter().copied().filter(|(name, _)| shader.has_override(name)).collect();
        let key = format!("{}::{entry}{constants:?}", shader.name);
        let cell = self.kernels.0.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default().clone();
        cell.get_or_init(|| Kernel::compile(self, shader, entry, &constants)).clone()
    }
}

impl Kernel {
    fn compile(gpu: &Gpu, shader: &Shader, entry: &str, constants: &[(&str, f64)]) -> Self {
        let source = shader.source();
        // The WGSL is embedded, and a test validates all of it, so these cannot fail on a user's machine.
        let module = naga::front::wgsl::parse_str(&source)
            .unwrap_or_else(|error| panic!("{}", error.emit_to_string_with_path(&source, shader.name)));
        let info = naga::valid::Validator::new(naga::valid::ValidationFlags::all(), naga::valid::Capabilities::all())
            .validate(&module)
            .unwrap_or_else(|error| panic!("{}", error.emit_to_string_with_path(&source, shader.name)));
        let index = module.entry_points.iter().position(|point| point.name == entry).expect("a known entry point");
        let resources = module
            .global_variables
            .iter()
            .filter(|(handle, _)| !info.get_entry_point(index)[*handle].is_empty())
            .filter_map(|(_, global)| Some((global.name.clone()?, global.binding.as_ref()?.binding)))
            .collect();

        let descriptor = wgpu::ShaderModuleDescriptor {
            label: Some(shader.name),
            source: wgpu::ShaderSource::Wgsl(source.as_str().into()),
        };
        // SAFETY: the embedded shaders bound their own loops, indices and divisors. The checks cost a quarter of tracking.
        let compiled =
            unsafe { gpu.device.create_shader_module_trusted(descriptor, wgpu::ShaderRuntimeChecks::unchecked()) };
        let pipeline = gpu.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some(entry),
            layout: None,
            module: &compiled,
            entry_point: Some(entry),
            compilation_options: wgpu::PipelineCompilationOptions {
                constants,
                zero_initialize_workgroup_memory: false,
            },
            cache: None,
        });
        Self { pipeline, resources, workgroup_size: module.entry_points[index].workgroup_size }
    }

    /// A dispatch with at least this many invocations along each axis. The workgroup size must be a constant.
    pub fn over(&self, gpu: &Gpu, bindings: &Bindings, invocations: [u32; 3]) -> Dispatch {
        self.in_groups(gpu, bindings, [0, 1, 2].map(|axis| invocations[axis].div_ceil(self.workgroup_size[axis])))
    }

    /// A dispatch of this many workgroups.
    ///
    /// # Panics
    /// If `bindings` lacks a resource that the entry point uses.
    pub fn in_groups(&self, gpu: &Gpu, bindings: &Bindings, groups: [u32; 3]) -> Dispatch {
        let entries: Vec<_> = self
            .resources
            .iter()
            .map(|(name, binding)| {
                let resource = match bindings.0.get(name.as_str()).unwrap_or_else(|| panic!("`{name}` is not bound")) {
                    Resource::Buffer(buffer) => buffer.as_entire_binding(),
                    Resource::Texture(view) => wgpu::BindingResource::TextureView(view),
                    Resource::Sampler(sampler) => wgpu::BindingResource::Sampler(sampler),
                };
                wgpu::BindGroupEntry { binding: *binding, resource }
            })
            .collect();
        let layout = &self.pipeline.get_bind_group_layout(0);
        let bind_group =
            gpu.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries });
        Dispatch { pipeline: self.pipeline.clone(), bind_group, groups }
    }
}

#[derive(Debug, Clone)]
enum Resource {
    Buffer(wgpu::Buffer),
    Texture(wgpu::TextureView),
    Sampler(wgpu::Sampler),
}

/// Resources under their WGSL names. A kernel takes those that it uses.
#[derive(Debug, Clone, Default)]
pub struct Bindings(HashMap<&'static str, Resource>);

impl Bindings {
    /// Adds or replaces a buffer.
    pub fn buffer(mut self, name: &'static str, buffer: &wgpu::Buffer) -> Self {
        self.0.insert(name, Resource::Buffer(buffer.clone()));
        self
    }

    /// Adds or replaces a texture.
    pub fn texture(mut self, name: &'static str, view: &wgpu::TextureView) -> Self {
        self.0.insert(name, Resource::Texture(view.clone()));
        self
    }

    /// Adds or replaces a sampler.
    pub fn sampler(mut self, name: &'static str, sampler: &wgpu::Sampler) -> Self {
        self.0.insert(name, Resource::Sampler(sampler.clone()));
        self
    }

    /// Adds all of `other`.
    pub fn and(mut self, other: Self) -> Self {
        self.0.extend(other.0);
        self
    }
}

#[cfg(test)]
impl Bindings {
    pub(crate) fn texture_named(&self, name: &str) -> wgpu::TextureView {
        let Resource::Texture(view) = &self.0[name] else { panic!("{name} is no texture") };
        view.clone()
    }

    pub(crate) fn buffer_named(&self, name: &str) -> wgpu::Buffer {
        let Resource::Buffer(buffer) = &self.0[name] else { panic!("{name} is no buffer") };
        buffer.clone()
    }
}

/// A kernel with its resources and size, ready to be recorded any number of times.
#[derive(Debug, Clone)]
pub struct Dispatch {
    pipeline: wgpu::ComputePipeline,
    bind_group: wgpu::BindGroup,
    groups: [u32; 3],
}

impl Dispatch {
    /// Records it into a pass.
    pub fn record(&self, pass: &mut wgpu::ComputePass) {
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.bind_group, &[]);
        pass.dispatch_workgroups(self.groups[0], self.groups[1], self.groups[2]);
    }

    /// Records several, in order, as one pass.
    pub fn record_all(dispatches: &[Self], encoder: &mut wgpu::CommandEncoder) {
        let mut pass = encoder.begin_compute_pass(&Default::default());
        dispatches.iter().for_each(|dispatch| dispatch.record(&mut pass));
    }
}

impl Gpu {
    /// Submits dispatches, in order, without waiting for them.
    pub fn run(&self, dispatches: &[Dispatch]) -> wgpu::SubmissionIndex {
        let mut encoder = self.encoder();
        Dispatch::record_all(dispatches, &mut encoder);
        self.submit(encoder.finish())
    }
}
