//! The schedule of ICP iterations.

use super::params::Params;
use super::stages::{Size, Step};
use crate::compute::{Bindings, layout::gpu_structs};
use crate::{Gpu, Settings, Stage};

gpu_structs! {
    struct Iteration in TRACK {
        level: u32,
        purpose: u32,
        is_first: u32,
    }
}

const SOLVING: u32 = 1;
const ASSESSING: u32 = 2;
/// Room for `Estimate`, and for one workgroup's sums.
const STATE_BYTES: usize = 512;
const SUMS_BYTES: usize = 12 * 16;

/// The invocations in a workgroup. On a CPU each barrier costs by the invocation.
pub(super) fn threads(gpu: &Gpu) -> u32 {
    if gpu.is_software() { 16 } else { 256 }
}

/// Every workgroup sums all workgroups' results, which costs groups², so few groups stride over the pixels.
fn groups(gpu: &Gpu, pixels: u32) -> u32 {
    let most = match gpu.device.adapter_info().device_type {
        wgpu::DeviceType::DiscreteGpu => 128,
        // lavapipe ends a shader's loops after 65,535 turns.
        wgpu::DeviceType::Cpu => pixels.div_ceil(16 * 16_384).max(16),
        _ => 32,
    };
    pixels.div_ceil(threads(gpu)).min(most)
}

/// Coarse to fine. Weak directions are assessed once the coarse levels have brought the frame close.
pub(super) fn steps(gpu: &Gpu, params: &Params, settings: &Settings) -> Vec<Step> {
    let solve = |level, count: u32| std::iter::repeat_n((level, SOLVING), count as usize);
    let schedule = solve(3, settings.iterations_eighth)
        .chain(solve(2, settings.iterations_quarter))
        .chain(settings.robust.then_some((2, ASSESSING)))
        .chain(solve(1, settings.iterations_half))
        .chain(solve(0, settings.iterations_full));

    let groups_at = |level: u32| groups(gpu, params.levels[level as usize].size.iter().product());
    let estimates = [0, 1].map(|_| gpu.buffer("estimate", STATE_BYTES));
    let partials = [0, 1].map(|_| gpu.buffer("partial sums", groups_at(0) as usize * SUMS_BYTES));
    let step = |index: usize, entry, groups, bindings: Bindings| {
        let (read, written) = (index % 2, 1 - index % 2);
        Step::new(Stage::Track, |plan| plan.track, depthloom_shaders::TRACK, entry, Size::Groups(groups)).with(
            bindings
                .buffer("estimate_in", &estimates[read])
                .buffer("partials_in", &partials[read])
                .buffer("estimate_out", &estimates[written])
                .buffer("partials_out", &partials[written]),
        )
    };
    let mut steps: Vec<_> = schedule
        .enumerate()
        .map(|(index, (level, purpose))| {
            let iteration = gpu.buffer_of("iteration", &[Iteration { level, purpose, is_first: (index == 0).into() }]);
            step(index, "iterate", groups_at(level), Bindings::default().buffer("iteration", &iteration))
        })
        .collect();
    steps.push(step(steps.len(), "check", 1, Bindings::default()));
    steps
}
