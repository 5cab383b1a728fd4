//! A frame's stages, as a list of dispatches.

use super::images::Images;
use super::params::{Params, extent};
use super::tracker;
use crate::compute::{Bindings, Dispatch};
use crate::{Calibration, DepthFilter, Gpu, Settings, Stage, map::Map};
use depthloom_shaders as wgsl;
use rayon::prelude::*;

const SRAD_STEPS: usize = 4;

/// Which of the steps a frame needs.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Plan {
    /// Take in a new frame and its parameters.
    pub input: bool,
    pub colour: bool,
    pub track: bool,
    /// Take the camera's state from the host.
    pub place: bool,
    pub fuse: bool,
    pub raycast: bool,
}

type Condition = fn(&Plan) -> bool;

/// A dispatch, before it is compiled and bound.
pub(super) struct Step {
    stage: Stage,
    wanted: Condition,
    shader: wgsl::Shader,
    entry: &'static str,
    size: Size,
    bindings: Bindings,
}

pub(super) enum Size {
    Threads([u32; 3]),
    Groups(u32),
}

impl Step {
    pub fn new(stage: Stage, wanted: Condition, shader: wgsl::Shader, entry: &'static str, size: Size) -> Self {
        Self { stage, wanted, shader, entry, size, bindings: Bindings::default() }
    }

    /// Overrides some of the common resources.
    pub fn with(self, bindings: Bindings) -> Self {
        Self { bindings, ..self }
    }
}

/// The list of a frame's stages.
fn steps(
    gpu: &Gpu,
    params: &Params,
    settings: &Settings,
    images: &Images,
    map: &Map,
    photometric: bool,
    tracks: bool,
) -> Vec<Step> {
    use Stage::{Allocate, Filter, Integrate, Normals, Raycast};
    let per = |[width, height]: [u32; 2], n: u32| Size::Threads([width.div_ceil(n), height.div_ceil(n), 1]);
    let (finest, luma) = (params.levels[0].size, params.luma_levels[0].size);
    let (input, fuse): (Condition, Condition) = (|plan| plan.input, |plan| plan.fuse);
    let track_colour: Condition = |plan| plan.track && plan.colour;

    let mut steps = vec![Step::new(Filter, input, wgsl::MM2METERS, "mm2meters", per(finest, 1))];
    steps.extend(photometric.then(|| Step::new(Filter, track_colour, wgsl::LUMA, "first_luma_level", per(luma, 1))));
    match settings.depth_filter {
        DepthFilter::Bilateral => {
            steps.push(Step::new(Filter, input, wgsl::BILATERAL_FILTER, "bilateral_filter", per(finest, 2)))
        }
        DepthFilter::Srad => steps.extend(
            srad_bindings(gpu, params, images)
                .map(|step| Step::new(Filter, input, wgsl::SRAD, "srad", per(finest, 2)).with(step)),
        ),
    }
    steps.extend(photometric.then(|| Step::new(Normals, track_colour, wgsl::LUMA, "coarse_luma_levels", per(luma, 4))));
    steps.push(Step::new(Normals, input, wgsl::VERTEX2NORMAL, "vertex2normal", Size::Threads(extent(&params.levels))));
    if tracks {
        steps.extend(tracker::steps(gpu, params, settings));
    }
    steps.push(Step::new(Allocate, fuse, wgsl::SAMPLE, "sample_frame", per(finest, 1)));
    steps.push(Step::new(Allocate, fuse, wgsl::ALLOCATE, "allocate", per(finest, params.allocation_stride)));
    steps.push(Step::new(
        Allocate,
        |_| true,
        wgsl::CULL,
        "cull",
        Size::Threads([map.capacity() * cull_sharers(gpu), 1, 1]),
    ));
    steps.push(Step::new(
        Integrate,
        fuse,
        wgsl::INTEGRATE,
        "integrate",
        Size::Groups(if gpu.is_software() { 256 } else { 16_384 }),
    ));
    steps.extend(
        tracks
            .then(|| Step::new(Raycast, |plan| plan.raycast, wgsl::RAYCAST, "raycast", per(params.reference.size, 1))),
    );
    steps
}

/// Passes the depth back and forth between two pyramids, ending in the real one.
fn srad_bindings(gpu: &Gpu, params: &Params, images: &Images) -> [Bindings; SRAD_STEPS] {
    let spare = gpu.texture("diffused depth", extent(&params.levels), wgpu::TextureFormat::R32Float);
    let output = |step: usize| if (SRAD_STEPS - step) % 2 == 1 { &images.depth_pyramid } else { &spare };
    std::array::from_fn(|step| {
        let input = step.checked_sub(1).map_or(&images.unfiltered_depth, output);
        Bindings::default().texture("depth_in", input).texture("depth_pyramid", output(step))
    })
}

/// The values of the shaders' overridable constants.
pub(super) fn constants(
    gpu: &Gpu,
    calibration: &Calibration,
    settings: &Settings,
    map: &Map,
) -> Vec<(&'static str, f64)> {
    vec![
        ("ROBUST", settings.robust.into()),
        ("PHOTOMETRIC", is_photometric(calibration, settings, map).into()),
        ("PIXEL_FORMAT", calibration.colour.map_or(0, |colour| colour.format as u8).into()),
        ("THREADS", tracker::threads(gpu).into()),
        ("SHARERS", cull_sharers(gpu).into()),
        map.constant(),
    ]
}

fn cull_sharers(gpu: &Gpu) -> u32 {
    if gpu.is_software() { 1 } else { 8 }
}

fn is_photometric(calibration: &Calibration, settings: &Settings, map: &Map) -> bool {
    settings.robust && map.is_coloured() && calibration.colour.is_some_and(|colour| colour.calibrated)
}

/// The stages, compiled and bound to one map.
#[derive(Debug, Clone)]
pub(super) struct Stages(Vec<(Stage, Condition, Dispatch)>);

impl Stages {
    /// Without `tracks`, only the stages that fuse at known poses.
    pub fn new(
        gpu: &Gpu,
        calibration: &Calibration,
        settings: &Settings,
        images: &Images,
        map: &Map,
        tracks: bool,
    ) -> Self {
        let constants = constants(gpu, calibration, settings, map);
        let common = images.bindings.clone().and(map.bindings());
        let photometric = tracks && is_photometric(calibration, settings, map);
        let steps = steps(gpu, &Params::new(calibration, settings), settings, images, map, photometric, tracks);
        let bind = |step: Step| {
            let (kernel, bindings) =
                (gpu.kernel(&step.shader, step.entry, &constants), common.clone().and(step.bindings));
            let dispatch = match step.size {
                Size::Threads(threads) => kernel.over(gpu, &bindings, threads),
                Size::Groups(groups) => kernel.in_groups(gpu, &bindings, [groups, 1, 1]),
            };
            (step.stage, step.wanted, dispatch)
        };
        // In parallel, since the first use of a kernel compiles it.
        Self(steps.into_par_iter().with_max_len(1).map(bind).collect())
    }

    /// The dispatches of one stage that a plan needs.
    pub fn of(&self, stage: Stage, plan: Plan) -> impl Iterator<Item = &Dispatch> {
        self.0.iter().filter(move |(of, wanted, _)| *of == stage && wanted(&plan)).map(|(.., dispatch)| dispatch)
    }
}
