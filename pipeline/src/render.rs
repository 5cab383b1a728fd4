//! Draws the views.

use crate::compute::Bindings;
use crate::compute::layout::{Rigid, gpu_structs};
use crate::odometry::Odometry;
use crate::{Gpu, Outcome, PixelProbe, Result, View, ViewTexture};

gpu_structs! {
    struct Viewpoint in RENDER_VOLUME {
        shading: u32,
        range_m: f32,
        _pad: [f32; 2],
        world_from_camera: Rigid,
        focal: [f32; 2],
        centre: [f32; 2],
    }
    struct FrameView in RENDER_FRAME {
        kind: u32,
        _pad: u32,
        probe_position: [f32; 2],
        palette: [[f32; 4]; 6],
    }
    struct Probe in RENDER_FRAME {
        colour: [f32; 4],
        normal: [f32; 3],
        depth_m: f32,
        reference_depth_m: f32,
        outcome: u32,
        _pad: [u32; 2],
    }
}

/// How far the volume view reaches: 30 m with 1 cm voxels.
const VIEW_RANGE_VOXELS: f32 = 3000.0;

impl Odometry {
    pub(crate) fn render(&self, gpu: &Gpu, view: &View, target: &ViewTexture) -> Result<()> {
        let [width, height] = target.size();
        let frame_view = |kind, palette: [[u8; 3]; 6]| {
            let palette = palette.map(|[r, g, b]| [r, g, b, 255].map(|level| f32::from(level) / 255.0));
            let view = gpu.buffer_of("view", &[FrameView { palette, kind, ..Default::default() }]);
            (depthloom_shaders::RENDER_FRAME, Bindings::default().buffer("view", &view))
        };
        let (shader, bindings) = match *view {
            View::Colour => frame_view(0, View::DEPTH_SCALE),
            View::Depth => frame_view(1, View::DEPTH_SCALE),
            View::Surface => frame_view(2, View::DEPTH_SCALE),
            View::Reference => frame_view(3, View::DEPTH_SCALE),
            View::Track => frame_view(4, Outcome::ALL.map(Outcome::rgb)),
            View::Volume { world_from_camera, lens, shading } => {
                let scale = [f64::from(width) / f64::from(lens.width), f64::from(height) / f64::from(lens.height)];
                let viewpoint = Viewpoint {
                    world_from_camera: world_from_camera.into(),
                    focal: [lens.fx * scale[0], lens.fy * scale[1]].map(|focal| focal as f32),
                    centre: [(lens.cx + 0.5) * scale[0], (lens.cy + 0.5) * scale[1]].map(|centre| centre as f32 - 0.5),
                    shading: shading as u32,
                    range_m: VIEW_RANGE_VOXELS * self.settings().voxel_size_m,
                    ..Default::default()
                };
                (
                    depthloom_shaders::RENDER_VOLUME,
                    Bindings::default().buffer("viewpoint", &gpu.buffer_of("viewpoint", &[viewpoint])),
                )
            }
        };
        let bindings = self.bindings().and(bindings).texture("picture", target.view());
        gpu.run(&[gpu.kernel(&shader, shader.name, &self.constants()).over(gpu, &bindings, [width, height, 1])]);
        gpu.check()
    }

    pub(crate) fn probe(&self, gpu: &Gpu, probe_position: [f32; 2]) -> Result<PixelProbe> {
        let probed = gpu.buffer("probe", size_of::<Probe>());
        let view = gpu.buffer_of("view", &[FrameView { probe_position, ..Default::default() }]);
        let bindings = self.bindings().buffer("view", &view).buffer("probed", &probed);
        gpu.run(&[gpu
            .kernel(&depthloom_shaders::RENDER_FRAME, "probe", &self.constants())
            .in_groups(gpu, &bindings, [1; 3])]);
        let Probe { colour: [r, g, b, present], normal, depth_m, reference_depth_m, outcome, .. } =
            gpu.read_buffer(&probed, 1)?[0];
        Ok(PixelProbe {
            rgb: (present > 0.0).then(|| [r, g, b].map(|level| (level * 255.0).round() as u8)),
            depth_m: (depth_m > 0.0).then_some(depth_m),
            normal: (normal != [0.0; 3]).then_some(normal),
            reference_depth_m: (reference_depth_m > 0.0).then_some(reference_depth_m),
            outcome: Outcome::ALL[outcome as usize],
        })
    }
}
