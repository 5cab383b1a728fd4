//! Making buffers and textures, and reading them back.

use crate::{Error, Gpu, Result};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};
use wgpu::{BufferUsages, TextureUsages};

const LONGEST_POLLING: Duration = Duration::from_millis(1);

impl Gpu {
    /// A zeroed buffer that shaders can use as storage or uniforms, and that can be copied both ways.
    pub fn buffer(&self, label: &str, bytes: usize) -> wgpu::Buffer {
        let usage = BufferUsages::STORAGE | BufferUsages::UNIFORM | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        let size = bytes.max(1).next_multiple_of(16) as u64;
        self.device.create_buffer(&wgpu::BufferDescriptor {
            label: Some(label),
            size,
            usage,
            mapped_at_creation: false,
        })
    }

    /// Such a buffer, holding `values`, whose size must be a multiple of 4 bytes.
    pub fn buffer_of<T: bytemuck::NoUninit>(&self, label: &str, values: &[T]) -> wgpu::Buffer {
        let buffer = self.buffer(label, size_of_val(values));
        self.queue.write_buffer(&buffer, 0, bytemuck::cast_slice(values));
        buffer
    }

    /// A zeroed texture that shaders can read and write; 3D if it is more than 1 deep.
    pub fn texture(&self, label: &str, size: [u32; 3], format: wgpu::TextureFormat) -> wgpu::TextureView {
        let [width, height, depth_or_array_layers] = size;
        let texture = self.device.create_texture(&wgpu::TextureDescriptor {
            label: Some(label),
            size: wgpu::Extent3d { width, height, depth_or_array_layers },
            mip_level_count: 1,
            sample_count: 1,
            dimension: if size[2] > 1 { wgpu::TextureDimension::D3 } else { wgpu::TextureDimension::D2 },
            format,
            usage: TextureUsages::TEXTURE_BINDING
                | TextureUsages::STORAGE_BINDING
                | TextureUsages::COPY_SRC
                | TextureUsages::COPY_DST,
            view_formats: &[],
        });
        texture.create_view(&Default::default())
    }

    /// An empty command encoder.
    pub fn encoder(&self) -> wgpu::CommandEncoder {
        self.device.create_command_encoder(&Default::default())
    }

    /// Waits for all submitted work and returns the first `count` values of a buffer.
    pub fn read_buffer<T: bytemuck::Pod>(&self, buffer: &wgpu::Buffer, count: usize) -> Result<Vec<T>> {
        let bytes = count * size_of::<T>();
        let copied = bytes.next_multiple_of(4);
        self.read_back(
            copied,
            |encoder, target| encoder.copy_buffer_to_buffer(buffer, 0, target, 0, copied as u64),
            |mapped| bytemuck::pod_collect_to_vec(&mapped[..bytes]),
        )
    }

    /// Waits for all submitted work and returns a texture's texels, in unpadded rows.
    pub fn read_texture<T: bytemuck::Pod>(&self, view: &wgpu::TextureView) -> Result<Vec<T>> {
        let texture = view.texture();
        let row_bytes = texture.width() * texture.format().block_copy_size(None).unwrap_or(4);
        let stride = row_bytes.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let layout = wgpu::TexelCopyBufferLayout {
            offset: 0,
            bytes_per_row: Some(stride),
            rows_per_image: Some(texture.height()),
        };
        self.read_back(
            stride as usize * (texture.height() * texture.depth_or_array_layers()) as usize,
            |encoder, buffer| {
                let target = wgpu::TexelCopyBufferInfo { buffer, layout };
                encoder.copy_texture_to_buffer(texture.as_image_copy(), target, texture.size());
            },
            |mapped| {
                let rows: Vec<_> = mapped.chunks(stride as usize).map(|row| &row[..row_bytes as usize]).collect();
                bytemuck::pod_collect_to_vec(&rows.concat())
            },
        )
    }

    fn read_back<T>(
        &self,
        bytes: usize,
        copy: impl FnOnce(&mut wgpu::CommandEncoder, &wgpu::Buffer),
        decode: impl FnOnce(&[u8]) -> T,
    ) -> Result<T> {
        let mut readback = Readback::new(self, bytes);
        let mut encoder = self.encoder();
        copy(&mut encoder, readback.buffer());
        readback.request(self.submit(encoder.finish()));
        readback.read(self, decode)
    }
}

/// A reusable buffer through which results reach the host without a stall: copy into it, request, read later.
#[derive(Debug)]
pub struct Readback {
    buffer: wgpu::Buffer,
    pending: Option<Mapping>,
}

impl Readback {
    /// Makes one of at least `bytes`.
    pub fn new(gpu: &Gpu, bytes: usize) -> Self {
        let buffer = gpu.device.create_buffer(&wgpu::BufferDescriptor {
            label: Some("readback"),
            size: bytes.max(1).next_multiple_of(8) as u64,
            usage: BufferUsages::MAP_READ | BufferUsages::COPY_DST,
            mapped_at_creation: false,
        });
        Self { buffer, pending: None }
    }

    /// The target of copies.
    pub fn buffer(&self) -> &wgpu::Buffer {
        &self.buffer
    }

    /// Asks for the content once `submission`, which fills it, is done.
    pub fn request(&mut self, submission: wgpu::SubmissionIndex) {
        self.pending = Some(Mapping::request(&self.buffer, wgpu::MapMode::Read, submission));
    }

    /// Whether [`Readback::read`] would return at once. Progress is noticed when the device is polled or submitted to.
    pub fn is_ready(&self) -> bool {
        self.pending.as_ref().is_some_and(|mapping| mapping.outcome.get().is_some())
    }

    /// Waits for the requested content and decodes it.
    pub fn read<T>(&mut self, gpu: &Gpu, decode: impl FnOnce(&[u8]) -> T) -> Result<T> {
        self.pending.take().ok_or_else(|| Error::Gpu("nothing was read back".into()))?.wait(gpu)?;
        let value = decode(&self.buffer.get_mapped_range(..).map_err(|error| Error::Gpu(error.to_string()))?);
        self.buffer.unmap();
        Ok(value)
    }
}

/// A buffer on its way to being mapped.
#[derive(Debug)]
pub(crate) struct Mapping {
    submission: wgpu::SubmissionIndex,
    outcome: Arc<OnceLock<std::result::Result<(), wgpu::BufferAsyncError>>>,
}

impl Mapping {
    pub(crate) fn request(buffer: &wgpu::Buffer, mode: wgpu::MapMode, submission: wgpu::SubmissionIndex) -> Self {
        let outcome = Arc::new(OnceLock::new());
        let sender = outcome.clone();
        buffer.map_async(mode, .., move |mapped| drop(sender.set(mapped)));
        Self { submission, outcome }
    }

    pub(crate) fn wait(self, gpu: &Gpu) -> Result<()> {
        // Waking from a blocking wait takes about 0.1 ms, a quarter of a frame on a fast GPU, so a short wait polls.
        let poll_until = Instant::now() + if gpu.is_software() { Duration::ZERO } else { LONGEST_POLLING };
        // Another thread's poll may be the one that runs the callback, a moment after ours returns.
        loop {
            if let Some(outcome) = self.outcome.get() {
                gpu.check()?;
                return outcome.clone().map_err(|error| Error::Gpu(error.to_string()));
            }
            if Instant::now() >= poll_until || gpu.device.poll(wgpu::PollType::Poll).is_err() {
                gpu.wait(self.submission.clone())?;
            }
        }
    }
}
