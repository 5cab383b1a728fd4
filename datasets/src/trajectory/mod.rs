//! Trajectory files: TUM's, ICL-NUIM's and Redwood's `.log`.

mod known;
mod parse;

pub use known::KnownPoses;
pub(crate) use parse::{is_log, pose_from_matrix};

use crate::{Error, Result, atomic, error::AtPath, input, table};
use depthloom_pipeline::{Pose, StampedPose};
use nalgebra::{Quaternion, UnitQuaternion};
use std::path::Path;

const ICL_FORMAT: &str = "icl";
/// In a header, this says that even whole stamps are times.
const IN_SECONDS: &str = "(s)";

/// The content of a trajectory file.
#[derive(Debug, Clone)]
pub struct Trajectory {
    /// Right-handed, in time order, with no stamp twice.
    pub poses: Vec<StampedPose>,
    /// `tum`, `icl` or `log`.
    pub format: &'static str,
    /// What was skipped or mended.
    pub warnings: Vec<String>,
}

/// Reads a trajectory, recognising its format from its content.
///
/// Whole-number stamps mark an ICL-NUIM file: frame N is put at N/30 s, and its left-handed poses are mirrored.
pub fn read(path: &Path) -> Result<Trajectory> {
    read_as(path, true)?.filled(path)
}

/// Writes TUM's format, or Redwood's if the name ends in `.log`.
pub fn write(path: &Path, poses: &[StampedPose]) -> Result<()> {
    atomic::write(path, |out| {
        if input::extension(path) == "log" {
            return poses.iter().enumerate().try_for_each(|(index, pose)| {
                writeln!(out, "{index} {index} {}", index + 1)?;
                let matrix = pose.world_from_camera.to_matrix();
                matrix.row_iter().try_for_each(|r| writeln!(out, "{:.9} {:.9} {:.9} {:.9}", r[0], r[1], r[2], r[3]))
            });
        }
        writeln!(out, "# timestamp {IN_SECONDS} tx ty tz qx qy qz qw")?;
        poses.iter().try_for_each(|&StampedPose { time_s, world_from_camera: Pose { rotation: q, translation: t } }| {
            writeln!(out, "{time_s:.6} {:.7} {:.7} {:.7} {:.9} {:.9} {:.9} {:.9}", t.x, t.y, t.z, q.i, q.j, q.k, q.w)
        })
    })
}

/// The count and the times of poses in time order, for a message: `300 from 0.00 to 9.97 s`.
pub fn span(poses: &[StampedPose]) -> String {
    let ends = poses.first().zip(poses.last());
    ends.map_or("no pose".into(), |(first, last)| {
        format!("{} from {:.2} to {:.2} s", poses.len(), first.time_s, last.time_s)
    })
}

/// The same pose with y reversed in the world and in the camera.
pub fn mirrored(pose: &Pose) -> Pose {
    let (t, q) = (pose.translation, pose.rotation);
    Pose::from_parts([t.x, -t.y, t.z].into(), UnitQuaternion::new_unchecked(Quaternion::new(q.w, -q.i, q.j, -q.k)))
}

/// Reads a file that may hold no pose. Frame numbers for stamps mean ICL-NUIM only if `may_be_icl`.
pub(crate) fn read_as(path: &Path, may_be_icl: bool) -> Result<Trajectory> {
    let (format, poses) = parse::parse(&input::read_text(path)?, may_be_icl).at(path)?;
    Ok(Trajectory::new(path, format, poses))
}

impl Trajectory {
    /// The poses as they were written, if frame numbers for stamps were the only reason to mirror them.
    pub fn unmirrored(&self, path: &Path) -> Option<Vec<StampedPose>> {
        let undo = |pose: &StampedPose| StampedPose { world_from_camera: mirrored(&pose.world_from_camera), ..*pose };
        (self.format == ICL_FORMAT && input::extension(path) != "freiburg")
            .then(|| self.poses.iter().map(undo).collect())
    }

    /// Keeps the valid poses, and counts the others.
    pub(crate) fn new(path: &Path, format: &'static str, listed: Vec<(f64, Option<Pose>)>) -> Self {
        let valid = |&(time_s, pose): &(f64, Option<Pose>)| {
            Some(StampedPose { time_s, world_from_camera: pose.filter(|_| table::is_time(time_s))? })
        };
        let mut poses: Vec<_> = listed.iter().filter_map(valid).collect();
        let skipped = listed.len() - poses.len();
        let mut warnings = table::order_by_time(&mut poses, |pose| pose.time_s, "poses");
        if skipped > 0 {
            warnings.push(format!("skipped {skipped} of {} poses that are not finite or not rigid", listed.len()));
        }
        let warnings = warnings.iter().map(|warning| format!("{}: {warning}", path.display())).collect();
        Self { poses, format, warnings }
    }

    fn filled(self, path: &Path) -> Result<Self> {
        match (self.poses.is_empty(), self.warnings.is_empty()) {
            (false, _) => Ok(self),
            (true, true) => Err(Error::file(path, "holds no poses; expected lines of `time tx ty tz qx qy qz qw`")),
            (true, false) => Err(Error::file(path, "none of its poses is finite and rigid (a unit quaternion)")),
        }
    }
}
