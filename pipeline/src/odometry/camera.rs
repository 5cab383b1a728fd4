//! The tracker's state and verdict: the twin of `common/camera.wgsl`.

use crate::compute::layout::{Rigid, gpu_structs};
use crate::{Pose, Reason, Status};

gpu_structs! {
    struct Twist in TRACK {
        linear: [f32; 3],
        _pad: f32,
        angular: [f32; 3],
        _end: f32,
    }
    struct Camera in TRACK {
        matched: f32,
        residual_m: f32,
        misfit: f32,
        weakness: f32,
        world_from_camera: Rigid,
        previous_from_camera: Rigid,
        velocity: Twist,
        outcomes: [f32; 4],
        gain: f32,
        iterations: u32,
        reason: u32,
        lost: u32,
        edge_contrast: [f32; 2],
        _pad: [f32; 2],
    }
}

impl Camera {
    /// A camera at rest.
    pub(super) fn at(world_from_camera: Pose) -> Self {
        let previous_from_camera = Pose::identity().into();
        Self { world_from_camera: world_from_camera.into(), previous_from_camera, gain: 1.0, ..Default::default() }
    }

    /// A camera that was at `world_from_previous` an interval ago; 0 if that says nothing about its motion.
    pub(super) fn moving(world_from_camera: Pose, world_from_previous: Pose, interval_s: f32) -> Self {
        let motion = world_from_previous.inv_mul(&world_from_camera);
        let per_s = if interval_s == 0.0 { 0.0 } else { interval_s.recip() };
        let [linear, angular] =
            [motion.translation.vector, motion.rotation.scaled_axis()].map(|part| (part.cast::<f32>() * per_s).into());
        let velocity = Twist { linear, angular, ..Default::default() };
        Self { previous_from_camera: motion.into(), velocity, ..Self::at(world_from_camera) }
    }

    pub(super) fn reason(&self) -> Option<Reason> {
        use Reason::{BadFit, FewMatches, NoDepth, OutOfRange, WeakGeometry};
        [NoDepth, FewMatches, BadFit, WeakGeometry, OutOfRange].get((self.reason as usize).checked_sub(1)?).copied()
    }

    pub(super) fn status(&self) -> Status {
        match (self.lost, self.reason) {
            (0, 0) => Status::Good,
            (0, _) => Status::Poor,
            _ => Status::Lost,
        }
    }

    pub(super) fn may_fuse(&self) -> bool {
        self.lost == 0 && self.reason() != Some(Reason::BadFit)
    }

    /// The counts of [`crate::Outcome::ALL`] in an image of `pixels`.
    pub(super) fn outcome_counts(&self, pixels: u32) -> [u32; 6] {
        let [outside, unreferenced, far, turned] = self.outcomes.map(|count| count as u32);
        let matched = self.matched as u32;
        [
            matched,
            pixels.saturating_sub(matched + outside + unreferenced + far + turned),
            outside,
            unreferenced,
            far,
            turned,
        ]
    }
}
