//! Poses from a file, looked up at the frames' times.

use super::read_as;
use crate::{Error, Result, Source, atomic::folder_of, input, metrics::PAIRING_TOLERANCE_S, table::nearest_in_time};
use depthloom_pipeline::{Pose, StampedPose};
use std::path::Path;

/// Stamps are written with six decimals.
const SAME_STAMP_S: f64 = 1e-6;
/// Across a longer gap, a hand-held camera may have been anywhere.
const MAX_INTERPOLATED_GAP_S: f64 = 0.11;

/// A camera that is faster than this most of the time has its positions in another unit.
const MAX_SPEED_M_PER_S: f64 = 50.0;

/// A trajectory to fuse a source at.
#[derive(Debug, Clone)]
pub struct KnownPoses {
    poses: Vec<StampedPose>,
    stamp_delay_s: f64,
    /// What was skipped or mended in the file.
    pub warnings: Vec<String>,
}

impl KnownPoses {
    /// Reads the poses of `source`. Frame numbers for stamps mirror them only if source or file is ICL-NUIM's.
    pub fn read(path: &Path, source: &Source) -> Result<Self> {
        let beside_icl_index = path.ends_with("groundtruth.txt") && folder_of(path).join("associations.txt").exists();
        let may_be_icl = source.format.starts_with("icl") || input::extension(path) == "freiburg" || beside_icl_index;
        let trajectory = read_as(path, may_be_icl)?.filled(path)?;
        let is_too_fast = |pair: &&[StampedPose]| {
            let step = pair[0].world_from_camera.inv_mul(&pair[1].world_from_camera);
            step.translation.vector.norm() > MAX_SPEED_M_PER_S * (pair[1].time_s - pair[0].time_s)
        };
        if 2 * trajectory.poses.windows(2).filter(is_too_fast).count() > trajectory.poses.len() {
            return Err(Error::file(
                path,
                format!("the camera moves at over {MAX_SPEED_M_PER_S} m/s; positions must be in metres"),
            ));
        }
        Ok(Self { poses: trajectory.poses, stamp_delay_s: source.stamp_delay_s(), warnings: trajectory.warnings })
    }

    /// The poses, in time order.
    pub fn poses(&self) -> &[StampedPose] {
        &self.poses
    }

    /// The camera's pose for the frame stamped `time_s`; `None` in a gap of the trajectory or outside it.
    pub fn at(&self, time_s: f64) -> Option<Pose> {
        let nearest = |time_s, tolerance_s| {
            let index = nearest_in_time(&self.poses, |pose| pose.time_s, time_s, tolerance_s)?;
            Some(self.poses[index].world_from_camera)
        };
        // A pose with the frame's very stamp was estimated from that frame, so the stamp's delay is already in it.
        let exposed_s = time_s - self.stamp_delay_s;
        nearest(time_s, SAME_STAMP_S)
            .or_else(|| self.interpolated(exposed_s))
            .or_else(|| nearest(exposed_s, PAIRING_TOLERANCE_S))
    }

    fn interpolated(&self, time_s: f64) -> Option<Pose> {
        let next = self.poses.partition_point(|pose| pose.time_s < time_s);
        let (before, after) = (self.poses.get(next.checked_sub(1)?)?, self.poses.get(next)?);
        let gap_s = Some(after.time_s - before.time_s).filter(|&gap_s| gap_s <= MAX_INTERPOLATED_GAP_S)?;
        before.world_from_camera.try_lerp_slerp(&after.world_from_camera, (time_s - before.time_s) / gap_s, 0.0)
    }
}
