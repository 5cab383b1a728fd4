//! The host-visible memory of one frame in flight: its upload, its result and its timestamps.

use super::camera::Camera;
use super::params::Params;
use crate::compute::{Mapping, Readback};
use crate::map::MapCounts;
use crate::{Error, Gpu, Result, Stage};
use wgpu::BufferUsages;

/// Offsets in the upload. Colour follows depth.
pub(super) const CAMERA_AT: usize = size_of::<Params>();
pub(super) const DEPTH_AT: usize = 1024;
const _: () = assert!(CAMERA_AT + size_of::<Camera>() <= DEPTH_AT);
/// Offsets in the result, after the camera.
pub(super) const COUNTS_AT: usize = size_of::<Camera>();
pub(super) const TIMESTAMPS_AT: usize = COUNTS_AT + 16;
/// One before the first stage, and one after each.
pub(super) const TIMESTAMPS: usize = Stage::ALL.len() + 1;

/// The handles that a frame's commands refer to.
#[derive(Debug, Clone)]
pub(super) struct SlotHandles {
    pub upload: wgpu::Buffer,
    pub colour_at: usize,
    pub result: wgpu::Buffer,
    /// The queries, and the buffer that they are resolved into.
    pub timestamps: Option<(wgpu::QuerySet, wgpu::Buffer)>,
}

pub(super) struct Slot {
    pub handles: SlotHandles,
    upload_mapping: Option<Mapping>,
    result: Readback,
}

/// What the GPU says about a frame.
pub(super) struct FrameResult {
    pub camera: Camera,
    pub counts: MapCounts,
    pub stages_ms: Option<[f32; Stage::ALL.len()]>,
}

impl Slot {
    pub fn new(gpu: &Gpu, depth_bytes: usize, colour_bytes: usize) -> Self {
        let buffer = |label, bytes: usize, usage: BufferUsages| {
            let mapped_at_creation = usage.contains(BufferUsages::MAP_WRITE);
            let usage = usage | BufferUsages::COPY_SRC;
            gpu.device.create_buffer(&wgpu::BufferDescriptor {
                label: Some(label),
                size: bytes as u64,
                usage,
                mapped_at_creation,
            })
        };
        let timestamps = gpu.device.features().contains(wgpu::Features::TIMESTAMP_QUERY).then(|| {
            let queries =
                wgpu::QuerySetDescriptor { label: None, ty: wgpu::QueryType::Timestamp, count: TIMESTAMPS as u32 };
            (gpu.device.create_query_set(&queries), buffer("timestamps", 8 * TIMESTAMPS, BufferUsages::QUERY_RESOLVE))
        });
        let colour_at = DEPTH_AT + depth_bytes.next_multiple_of(16);
        let upload = buffer("upload", colour_at + colour_bytes.next_multiple_of(16), BufferUsages::MAP_WRITE);
        let result = Readback::new(gpu, TIMESTAMPS_AT + 8 * TIMESTAMPS);
        Self {
            handles: SlotHandles { upload, colour_at, result: result.buffer().clone(), timestamps },
            upload_mapping: None,
            result,
        }
    }

    /// Fills the upload, which must be done before each submission.
    pub fn fill(&mut self, gpu: &Gpu, params: &Params, camera: &Camera, depth: &[u16], colour: &[u8]) -> Result<()> {
        self.upload_mapping.take().map_or(Ok(()), |mapping| mapping.wait(gpu))?;
        let mut mapped = self.handles.upload.get_mapped_range_mut(..).map_err(|error| Error::Gpu(error.to_string()))?;
        let row_bytes = 2 * params.depth_sensor.size[0] as usize;
        let rows = bytemuck::cast_slice(depth).chunks(row_bytes).step_by(params.row_step as usize);
        let others = [
            (0, bytemuck::bytes_of(params)),
            (CAMERA_AT, bytemuck::bytes_of(camera)),
            (self.handles.colour_at, colour),
        ];
        for (offset, bytes) in (DEPTH_AT..).step_by(row_bytes).zip(rows).chain(others) {
            mapped.slice(offset..offset + bytes.len()).copy_from_slice(bytes);
        }
        drop(mapped);
        self.handles.upload.unmap();
        Ok(())
    }

    pub fn submit(&mut self, gpu: &Gpu, commands: wgpu::CommandBuffer) {
        let submission = gpu.submit(commands);
        self.upload_mapping = Some(Mapping::request(&self.handles.upload, wgpu::MapMode::Write, submission.clone()));
        self.result.request(submission);
    }

    pub fn is_done(&self) -> bool {
        self.result.is_ready()
    }

    /// Waits for the frame.
    pub fn result(&mut self, gpu: &Gpu) -> Result<FrameResult> {
        let timed = self.handles.timestamps.is_some();
        self.result.read(gpu, |bytes| {
            let ticks: [u64; TIMESTAMPS] = bytemuck::pod_read_unaligned(&bytes[TIMESTAMPS_AT..]);
            let ms_per_tick = gpu.queue.get_timestamp_period() * 1e-6;
            FrameResult {
                camera: bytemuck::pod_read_unaligned(&bytes[..COUNTS_AT]),
                counts: bytemuck::pod_read_unaligned(&bytes[COUNTS_AT..][..size_of::<MapCounts>()]),
                stages_ms: timed.then(|| {
                    std::array::from_fn(|stage| ticks[stage + 1].saturating_sub(ticks[stage]) as f32 * ms_per_tick)
                }),
            }
        })
    }
}
