//! The open keyframe on the GPU: starting it, merging frames into it, and bringing it to the host with its corners.

use super::nudge::{FrameMark, MARK_GRID, MARKED_FRAMES, MARKS_PER_FRAME, nudges};
use super::store::{Content, ImageTask};
use super::tasks::{Task, Workers};
use super::{Corner, KeyframeCamera, KeyframeImage, MAX_CORNERS};
use crate::compute::layout::{Rigid, gpu_structs};
use crate::compute::{Bindings, Dispatch, Kernel, Readback};
use crate::odometry::{Level, Odometry};
use crate::{Calibration, ColourCamera, ColourImage, Frame, Gpu, Lens, Pose, Result};
use crossbeam_channel::{Receiver, Sender};
use depthloom_shaders::{self as wgsl, Shader};
use rayon::prelude::*;
use std::sync::Arc;

/// The grid of `corners.wgsl`, and the offset of the list in its `Corners`.
const CORNER_GRID: [u32; 3] = [32, 24, 1];
const CORNER_LIST_AT: usize = 16;
const CORNER_BYTES: usize = CORNER_LIST_AT + MAX_CORNERS * size_of::<Corner>();

const FRAME_MARK_BYTES: usize = MARKS_PER_FRAME * size_of::<FrameMark>();

gpu_structs! {
    struct Canvas in KEYFRAME_MERGE {
        units_per_m: f32,
        corner_block: u32,
        _pad: [u32; 2],
        level: Level,
    }
    struct Opened in KEYFRAME_MERGE {
        world_from_keyframe: Rigid,
        frames: u32,
        _pad: [u32; 3],
    }
}

/// A kernel, and the invocations that it needs.
type Step = (Shader, &'static str, [u32; 3]);

pub struct Capture {
    gpu: Gpu,
    is_coloured: bool,
    is_merging: bool,
    merging: Vec<(Kernel, [u32; 3])>,
    bindings: Bindings,
    exported: wgpu::Buffer,
    corners: wgpu::Buffer,
    /// There are none unless colour can refine the frames' poses.
    frame_marks: Option<wgpu::Buffer>,
    opening: Vec<Dispatch>,
    exporting: Vec<Dispatch>,
    spare_readbacks: (Sender<Readback>, Receiver<Readback>),
}

impl Capture {
    pub fn new(gpu: &Gpu, calibration: &Calibration, camera: &KeyframeCamera, odometry: &Odometry) -> Self {
        let is_coloured = calibration.colour.is_some() && odometry.settings().uses_colour();
        let Lens { width, height, fx, fy, cx, cy, .. } = camera.lens;
        let canvas = Canvas {
            level: Level {
                focal: [fx as f32, fy as f32],
                centre: [cx as f32, cy as f32],
                size: [width, height],
                origin: [0; 2],
            },
            units_per_m: camera.units_per_m as f32,
            corner_block: width.div_ceil(512),
            _pad: [0; 2],
        };
        let shrunk = [width, height, 1].map(|side| (side / canvas.corner_block).max(1));
        let texture =
            |label| gpu.texture(label, if is_coloured { shrunk } else { [1; 3] }, wgpu::TextureFormat::Rg32Float);
        let (shrunk_image, responses) = (texture("shrunk keyframe"), texture("corner responses"));
        // A rolling shutter's colour is placed by the tracker's velocity, which jitters more than its poses.
        let is_exact = |colour: ColourCamera| colour.calibrated && colour.lens.readout_s == 0.0;
        let is_marked = is_coloured && calibration.colour.is_some_and(is_exact) && odometry.settings().loop_closure;
        let frame_marks = gpu.buffer("frame marks", usize::from(is_marked) * MARKED_FRAMES * FRAME_MARK_BYTES);
        let exported = gpu.buffer("exported keyframe", 4 * camera.lens.pixels());
        let corners = gpu.buffer("corners", CORNER_BYTES);
        let bindings = Bindings::default()
            .buffer("canvas", &gpu.buffer_of("canvas", &[canvas]))
            .buffer("merged", &gpu.buffer("merged keyframe", 16 * camera.lens.pixels()))
            .buffer("opened", &gpu.buffer("opened keyframe", size_of::<Opened>()))
            .buffer("frame_marks", &frame_marks)
            .buffer("exported", &exported)
            .texture("shrunk", &shrunk_image)
            .texture("shrunk_out", &shrunk_image)
            .texture("responses", &responses)
            .texture("responses_out", &responses)
            .buffer("cells", &gpu.buffer("corner cells", 16 * MAX_CORNERS))
            .buffer("corners", &corners);

        let frame = calibration.depth.subsampled(odometry.settings().subsample);
        let marking = |entry| is_marked.then_some((wgsl::FRAME_MARKS, entry, MARK_GRID));
        let opening = [
            // A frame that is not due to be fused has not been sampled.
            (wgsl::SAMPLE, "sample_frame", [frame.width, frame.height, 1]),
            (wgsl::KEYFRAME_MERGE, "open_keyframe", [width, height, 1]),
        ];
        let merging = [(wgsl::KEYFRAME_MERGE, "merge_frame", [width, height, 1])];
        let exporting = [
            (wgsl::KEYFRAME_EXPORT, "export_keyframe", [width / 2, height, 1]),
            (wgsl::CORNERS, "shrink", shrunk),
            (wgsl::CORNERS, "respond", shrunk),
            (wgsl::CORNERS, "suppress", CORNER_GRID),
            (wgsl::CORNERS, "compact", [1; 3]),
            (wgsl::CORNERS, "describe", [8, MAX_CORNERS as u32, 1]),
        ];
        let constants = odometry.constants();
        // In parallel, since the first use of a kernel compiles it.
        let compile = |steps: &[Step], last: Option<Step>| -> Vec<_> {
            let steps = steps.par_iter().copied().chain(last);
            steps.map(|(shader, entry, size)| (gpu.kernel(&shader, entry, &constants), size)).collect()
        };
        let ((opening, merging), exporting) = rayon::join(
            || {
                rayon::join(
                    || compile(&opening, marking("mark_first_frame")),
                    || compile(&merging, marking("mark_frame")),
                )
            },
            || compile(if is_coloured { &exporting } else { &exporting[..1] }, None),
        );
        Self {
            gpu: gpu.clone(),
            is_coloured,
            is_merging: false,
            merging,
            opening: bind(gpu, &opening, odometry, &bindings),
            exporting: bind(gpu, &exporting, odometry, &bindings),
            bindings,
            exported,
            corners,
            frame_marks: is_marked.then_some(frame_marks),
            spare_readbacks: crossbeam_channel::unbounded(),
        }
    }

    /// Has each frame merged into the keyframe, or not. It must be off while the odometry's map is swapped.
    pub fn set_merging(&mut self, odometry: &mut Odometry, on: bool) {
        // Changing the epilogue throws away the commands that were recorded ahead.
        if std::mem::replace(&mut self.is_merging, on) != on {
            odometry.set_epilogue(bind(&self.gpu, if on { &self.merging } else { &[] }, odometry, &self.bindings));
        }
    }

    /// Starts afresh from the latest frame. No frame may be in flight.
    pub fn open(&self) {
        self.gpu.run(&self.opening);
    }

    /// Copies the keyframe as it stands to the host. No frame may be in flight.
    pub fn export(&self, workers: &Workers, camera: KeyframeCamera, time_s: f64, merged_frames: u32) -> ImageTask {
        let depth_bytes = 2 * camera.lens.pixels();
        let parts =
            [(&self.corners, CORNER_BYTES), (&self.exported, depth_bytes * (1 + usize::from(self.is_coloured)))];
        self.read_back(workers, &self.exporting, &parts, move |bytes| {
            let (corners, pixels) = bytes.split_at(CORNER_BYTES);
            let count = bytemuck::pod_read_unaligned::<u32>(&corners[..4]) as usize;
            let corners = &corners[CORNER_LIST_AT..][..count.min(MAX_CORNERS) * size_of::<Corner>()];
            let (depth, yuyv) = pixels.split_at(depth_bytes);
            let colour = yuyv.iter().any(|&byte| byte != 0).then(|| ColourImage { time_s, bytes: yuyv.to_vec() });
            let frame = Arc::new(Frame { time_s, depth: bytemuck::pod_collect_to_vec(depth), colour });
            Arc::new(KeyframeImage { camera, frame, merged_frames, corners: bytemuck::pod_collect_to_vec(corners) })
        })
    }

    /// Measures the keyframe's first `frames` against what it has just been exported as, if they were marked.
    pub fn nudges(&self, workers: &Workers, keyframe: Content, frames: usize) -> Option<Task<Result<Vec<Pose>>>> {
        Some(self.read_back(workers, &[], &[(self.frame_marks.as_ref()?, frames * FRAME_MARK_BYTES)], move |bytes| {
            keyframe.place().map(|place| nudges(place, &bytemuck::pod_collect_to_vec(bytes))).unwrap_or_default()
        }))
    }

    /// Runs `dispatches`, and has a worker decode the first bytes of some buffers, laid end to end.
    fn read_back<T: Send + Sync + 'static>(
        &self,
        workers: &Workers,
        dispatches: &[Dispatch],
        parts: &[(&wgpu::Buffer, usize)],
        decode: impl FnOnce(&[u8]) -> T + Send + 'static,
    ) -> Task<Result<T>> {
        let (gpu, spare) = (self.gpu.clone(), self.spare_readbacks.0.clone());
        let capacity =
            (self.corners.size() + self.exported.size()).max(self.frame_marks.as_ref().map_or(0, wgpu::Buffer::size));
        let mut readback = self.spare_readbacks.1.try_recv().unwrap_or_else(|_| Readback::new(&gpu, capacity as usize));
        let mut encoder = gpu.encoder();
        Dispatch::record_all(dispatches, &mut encoder);
        let mut end = 0;
        for (buffer, bytes) in parts {
            encoder.copy_buffer_to_buffer(buffer, 0, readback.buffer(), end as u64, *bytes as u64);
            end += bytes;
        }
        readback.request(gpu.submit(encoder.finish()));
        workers.start(move || {
            let value = readback.read(&gpu, |bytes| decode(&bytes[..end]))?;
            // The capture may be gone.
            let _ = spare.send(readback);
            Ok(value)
        })
    }
}

fn bind(gpu: &Gpu, kernels: &[(Kernel, [u32; 3])], odometry: &Odometry, own: &Bindings) -> Vec<Dispatch> {
    let bindings = odometry.bindings().and(own.clone());
    kernels.iter().map(|(kernel, size)| kernel.over(gpu, &bindings, *size)).collect()
}
