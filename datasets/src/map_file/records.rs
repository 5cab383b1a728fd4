//! The fixed-size records of a map file, and its settings.

use super::Problem;
use bytemuck::{Pod, Zeroable};
use depthloom_pipeline::places::{Keyframe, KeyframeCamera, Link, LinkKind};
use depthloom_pipeline::settings::Value;
use depthloom_pipeline::{DepthNoise, Lens, Pose, Settings};
use nalgebra::{Quaternion, UnitQuaternion};

const _: () = assert!(cfg!(target_endian = "little"), "records are written as they lie in memory");

const LINK_KINDS: [LinkKind; 3] = [LinkKind::Tracked, LinkKind::Overlap, LinkKind::Loop];

/// tx, ty, tz, qx, qy, qz, qw.
type PoseRecord = [f64; 7];

fn record_pose(pose: &Pose) -> PoseRecord {
    let (t, q) = (pose.translation, pose.rotation);
    [t.x, t.y, t.z, q.i, q.j, q.k, q.w]
}

/// Takes the numbers as they are, so that a reloaded map is the saved one to the last bit.
fn to_pose([x, y, z, i, j, k, w]: PoseRecord) -> Pose {
    Pose::from_parts([x, y, z].into(), UnitQuaternion::new_unchecked(Quaternion::new(w, i, j, k)))
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct KeyframeRecord {
    pub time_s: f64,
    world_from_camera: PoseRecord,
    intrinsics: [f64; 4],
    units_per_m: f64,
    size: [u32; 2],
    noise: [f32; 3],
    range_m: [f32; 2],
    pub merged_frames: u32,
    flags: u64,
}

impl KeyframeRecord {
    pub fn of(Keyframe { world_from_camera, image }: &Keyframe) -> Self {
        let KeyframeCamera { lens, units_per_m, noise, range_m, colour_is_calibrated } = image.camera;
        Self {
            time_s: image.frame.time_s,
            world_from_camera: record_pose(world_from_camera),
            intrinsics: [lens.fx, lens.fy, lens.cx, lens.cy],
            units_per_m,
            size: [lens.width, lens.height],
            noise: [noise.base_m, noise.growth_per_m, noise.best_depth_m],
            range_m,
            merged_frames: image.merged_frames,
            flags: colour_is_calibrated.into(),
        }
    }

    pub fn pose(&self) -> Pose {
        to_pose(self.world_from_camera)
    }

    pub fn camera(&self) -> KeyframeCamera {
        let [base_m, growth_per_m, best_depth_m] = self.noise;
        KeyframeCamera {
            lens: Lens::pinhole(self.size[0], self.size[1], self.intrinsics),
            units_per_m: self.units_per_m,
            noise: DepthNoise { base_m, growth_per_m, best_depth_m },
            range_m: self.range_m,
            colour_is_calibrated: self.flags & 1 != 0,
        }
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct LinkRecord {
    older: u32,
    newer: u32,
    kind: u64,
    older_from_newer: PoseRecord,
    information: [[f64; 6]; 6],
}

impl LinkRecord {
    pub fn of(link: &Link) -> Self {
        Self {
            older: link.older as u32,
            newer: link.newer as u32,
            kind: link.kind as u64,
            older_from_newer: record_pose(&link.older_from_newer),
            information: link.information.into(),
        }
    }

    pub fn link(&self) -> Result<Link, Problem> {
        let kind = LINK_KINDS.into_iter().find(|kind| *kind as u64 == self.kind);
        Ok(Link {
            older: self.older as usize,
            newer: self.newer as usize,
            kind: kind.ok_or("the map is damaged: a link is of an unknown kind")?,
            older_from_newer: to_pose(self.older_from_newer),
            information: self.information.into(),
        })
    }
}

pub fn parse_list<T: Pod>(bytes: &[u8]) -> Result<Vec<T>, Problem> {
    match bytes.len() % size_of::<T>() {
        0 => Ok(bytemuck::pod_collect_to_vec(bytes)),
        _ => Err("the map is damaged: a section ends inside a record".into()),
    }
}

pub fn settings_text(settings: &Settings) -> String {
    Settings::FIELDS.iter().map(|field| format!("{} = {}\n", field.key, field.get(settings))).collect()
}

/// Settings come and go between releases: unknown ones are skipped and missing ones keep their default.
pub fn parse_settings(bytes: &[u8]) -> Result<Settings, Problem> {
    let table: toml::Table = toml::from_slice(bytes)?;
    let mut settings = Settings::default();
    for (field, value) in Settings::FIELDS.iter().filter_map(|field| Some((field, table.get(field.key)?))) {
        let value = match value {
            toml::Value::Boolean(flag) => Value::Flag(*flag),
            toml::Value::Integer(number) => Value::Number(*number as f64),
            toml::Value::Float(number) => Value::Number(*number),
            other => Value::Choice(other.as_str().unwrap_or_default().into()),
        };
        field.set(&mut settings, &value)?;
    }
    Ok(settings)
}
