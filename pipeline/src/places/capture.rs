//! The open keyframe on the GPU: starting it, merging frames into it, and bringing it to the host with its corners.

use super::selection::Open;
use super::store::ImageTask;
use super::tasks::Workers;
use super::{Corner, KeyframeCamera, KeyframeImage, MAX_CORNERS};
use crate::compute::layout::{Rigid, gpu_structs};
use crate::compute::{Bindings, Dispatch, Kernel, Readback};
use crate::odometry::{Level, Odometry};
use crate::{Calibration, ColourImage, Frame, Gpu, Lens};
use crossbeam_channel::{Receiver, Sender};
use depthloom_shaders::{self as wgsl, Shader};
use rayon::prelude::*;
use std::sync::Arc;

/// The grid of `corners.wgsl`, and the offset of the list in its `Corners`.
const CORNER_GRID: [u32; 3] = [32, 24, 1];
const CORNER_LIST_AT: usize = 16;
const CORNER_BYTES: usize = CORNER_LIST_AT + MAX_CORNERS * size_of::<Corner>();

gpu_structs! {
    struct Canvas in KEYFRAME_MERGE {
        level: Level,
 units_per_m: f32,
        corner_block: u32,
    }
}

pub struct Capture {
    gpu: Gpu,
    size: [u32; 3],
    is_coloured: bool,
    is_merging: bool,
    merge: Kernel,
    bindings: Bindings,
    exported: wgpu::Buffer,
    corners: wgpu::Buffer,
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
        };
        let shrunk = [width, height, 1].map(|side| (side / canvas.corner_block).max(1));
        let texture =
            |label| gpu.texture(label, if is_coloured { shrunk } else { [1; 3] }, wgpu::TextureFormat::Rg32Float);
        let (shrunk_image, responses) = (texture("shrunk keyframe"), texture("corner responses"));
        let pose = gpu.buffer("keyframe pose", size_of::<Rigid>());
        let exported = gpu.buffer("exported keyframe", 4 * camera.lens.pixels());
        let corners = gpu.buffer("corners", CORNER_BYTES);
        let bindings = Bindings::default()
            .buffer("canvas", &gpu.buffer_of("canvas", &[canvas]))
            .buffer("merged", &gpu.buffer("merged keyframe", 16 * camera.lens.pixels()))
            .buffer("world_from_keyframe", &pose)
            .buffer("world_from_keyframe_out", &pose)
            .buffer("exported", &exported)
            .texture("shrunk", &shrunk_image)
            .texture("shrunk_out", &shrunk_image)
            .texture("responses", &responses)
            .texture("responses_out", &responses)
            .buffer("cells", &gpu.buffer("corner cells", 16 * MAX_CORNERS))
            .buffer("corners", &corners);

        let frame = calibration.depth.subsampled(odometry.settings().subsample);
        let mut steps: Vec<(Shader, &str, [u32; 3])> = vec![
            // A frame that is not due to be fused has not been sampled.
            (wgsl::SAMPLE, "sample_frame", [frame.width, frame.height, 1]),
            (wgsl::KEYFRAME_MERGE, "open_keyframe", [width, height, 1]),
            (wgsl::KEYFRAME_EXPORT, "export_keyframe", [width / 2, height, 1]),
        ];
        if is_coloured {
            steps.extend([
                (wgsl::CORNERS, "shrink", shrunk),
                (wgsl::CORNERS, "respond", shrunk),
                (wgsl::CORNERS, "suppress", CORNER_GRID),
                (wgsl::CORNERS, "compact", [1; 3]),
                (wgsl::CORNERS, "describe", [8, MAX_CORNERS as u32, 1]),
            ]);
        }
        let (all, constants) = (odometry.bindings().and(bindings.clone()), odometry.constants());
        let bind = |(shader, entry, size)| gpu.kernel(&shader, entry, &constants).over(gpu, &all, size);
        let (mut opening, merge): (Vec<_>, _) = rayon::join(
            || steps.into_par_iter().with_max_len(1).map(bind).collect(),
            || gpu.kernel(&wgsl::KEYFRAME_MERGE, "merge_frame", &constants),
        );
        let exporting = opening.split_off(2);
        let spare_readbacks = crossbeam_channel::unbounded();
        Self {
            gpu: gpu.clone(),
            size: [width, height, 1],
            is_coloured,
            is_merging: false,
            merge,
            bindings,
            exported,
            corners,
            opening,
            exporting,
            spare_readbacks,
        }
    }

    /// Has each frame merged into the keyframe, or not. It must be off while the odometry's map is swapped.
    pub fn set_merging(&mut self, odometry: &mut Odometry, on: bool) {
        // Changing the epilogue throws away the commands that were recorded ahead.
        if std::mem::replace(&mut self.is_merging, on) != on {
            let merging =
                on.then(|| self.merge.over(&self.gpu, &odometry.bindings().and(self.bindings.clone()), self.size));
            odometry.set_epilogue(merging.into_iter().collect());
        }
    }

    /// Starts afresh from the latest frame. No frame may be in flight.
    pub fn open(&self) {
        self.gpu.run(&self.opening);
    }

    /// Copies the keyframe as it stands to the host. No frame may be in flight.
    pub fn export(&self, workers: &Workers, camera: KeyframeCamera, Open { time_s, merged_frames }: Open) -> ImageTask {
        let (gpu, is_coloured) = (self.gpu.clone(), self.is_coloured);
        let depth_bytes = 2 * camera.lens.pixels();
        let image_bytes = depth_bytes * (1 + usize::from(is_coloured));
        let (spare, spares) = (self.spare_readbacks.0.clone(), &self.spare_readbacks.1);
        let mut readback = spares.try_recv().unwrap_or_else(|_| Readback::new(&gpu, CORNER_BYTES + image_bytes));
        let mut encoder = gpu.encoder();
        Dispatch::record_all(&self.exporting, &mut encoder);
        encoder.copy_buffer_to_buffer(&self.corners, 0, readback.buffer(), 0, CORNER_BYTES as u64);
        encoder.copy_buffer_to_buffer(&self.exported, 0, readback.buffer(), CORNER_BYTES as u64, image_bytes as u64);
        readback.request(gpu.submit(encoder.finish()));
        workers.start(move || {
            let image = readback.read(&gpu, |bytes| {
                let (corners, pixels) = bytes.split_at(CORNER_BYTES);
                let count = bytemuck::pod_read_unaligned::<u32>(&corners[..4]) as usize;
                let corners = &corners[CORNER_LIST_AT..][..count.min(MAX_CORNERS) * size_of::<Corner>()];
                let (depth, yuyv) = pixels[..image_bytes].split_at(depth_bytes);
                let colour = yuyv.iter().any(|&byte| byte != 0).then(|| ColourImage { time_s, bytes: yuyv.to_vec() });
                let frame = Arc::new(Frame { time_s, depth: bytemuck::pod_collect_to_vec(depth), colour });
                KeyframeImage { camera, frame, merged_frames, corners: bytemuck::pod_collect_to_vec(corners) }
            })?;
            // The capture may be gone.
            let _ = spare.send(readback);
            Ok(Arc::new(image))
        })
    }
}
