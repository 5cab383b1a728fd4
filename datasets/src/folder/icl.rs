//! ICL-NUIM, as PNG images or in its native text form.
//!
//! It is published with fy = −480, in a left-handed world. We use fy = +480 and mirror its poses.

use super::{
    contents::Contents,
    draft::{Draft, VGA},
};
use crate::{
    Result,
    open::ASSUMED,
    table::{self, Row, Table},
    trajectory::{mirrored, pose_from_matrix},
};
use depthloom_pipeline::Pose;
use nalgebra::{Matrix3x4, Vector3};

pub(crate) const FORMAT_PREFIX: &str = "icl";
pub(crate) const RANGE_M: [f32; 2] = [0.2, 8.0];
const INTRINSICS: [f64; 4] = [481.2, 480.0, 319.5, 239.5];
const UNITS_PER_M: f64 = 5000.0;

pub(super) fn is_native(contents: &Contents) -> bool {
    contents.with_extension(&["depth"]).next().is_some()
}

/// Whether a folder of numbered frames is ICL-NUIM's, whose images are `7.png` and never `007.png` or `depth7.png`.
pub(super) fn is_png_form(draft: &Draft, is_indexed: bool) -> bool {
    let is_bare_number = |stem: &str| stem.parse::<u32>().is_ok_and(|number| number.to_string() == stem);
    let mut stems = draft.listing.shots.iter().map(|shot| shot.depth.path.file_stem().and_then(|stem| stem.to_str()));
    draft.contents.with_extension(&["freiburg"]).next().is_some()
        || is_indexed && !draft.has_intrinsics() && stems.all(|stem| stem.is_some_and(is_bare_number))
}

pub(super) fn apply(draft: &mut Draft) -> Result<()> {
    let is_native = draft.listing.is_icl_text();
    draft.format = if is_native { "icl-native" } else { "icl-png" };
    draft.calibration.range_m = RANGE_M;
    // Anyone might number their frames; only the poses beside them leave no doubt.
    let is_certain = is_native || draft.truth_file().is_some();
    let origin = if is_certain { "ICL-NUIM".into() } else { format!("{ASSUMED} from ICL-NUIM, whose layout this is") };
    draft.default_scale(UNITS_PER_M, &origin);
    draft.default_intrinsics(INTRINSICS, &origin);
    if is_native {
        draft.read_pose_files(|path| path.with_extension("txt"), parse_pose)?;
    }
    Ok(())
}

/// Reads lines such as `cam_pos = [x, y, z]';`.
fn parse_pose(text: &str) -> std::result::Result<Option<Pose>, String> {
    let table = Table::new(text, |_| true);
    let vector = |name: &str| {
        let is_named = |row: &&Row| row.text.split('=').next().is_some_and(|key| key.trim().eq_ignore_ascii_case(name));
        let row = table.rows.iter().find(is_named).ok_or_else(|| format!("has no line `{name} = [x, y, z]`"))?;
        let text = row.text.split(['[', ']']).nth(1).unwrap_or_default();
        Row { text, ..*row }.numbers::<3>("x, y, z").map(Vector3::from)
    };
    let [right, up, forward] = [vector("cam_right")?, vector("cam_up")?, vector("cam_dir")?].map(|v| v.normalize());
    let matrix = Matrix3x4::from_columns(&[right, up, forward, vector("cam_pos")?]).insert_row(3, 0.0);
    Ok(pose_from_matrix(&matrix).as_ref().map(mirrored))
}

/// For each pixel, the depth units of z that a metre along its ray makes.
pub(super) struct RayLengths(Vec<f32>);

impl RayLengths {
    pub fn new() -> Self {
        let [fx, fy, cx, cy] = INTRINSICS;
        let units = |u: u32, v: u32| {
            (UNITS_PER_M / Vector3::new((f64::from(u) - cx) / fx, (f64::from(v) - cy) / fy, 1.0).norm()) as f32
        };
        Self((0..VGA[1]).flat_map(|v| (0..VGA[0]).map(move |u| units(u, v))).collect())
    }

    /// Turns distances along the rays into planar depth.
    pub fn parse_depth(&self, text: &[u8]) -> std::result::Result<Vec<u16>, String> {
        let mut depth = Vec::with_capacity(self.0.len());
        let mut rest = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text).trim_ascii();
        for units_per_m in &self.0 {
            let Ok((distance_m, length)) = fast_float2::parse_partial::<f32, _>(rest) else { break };
            // The cast saturates, so whatever is negative, too far or not a number comes out as missing.
            depth.push((distance_m * units_per_m + 0.5) as u16);
            rest = rest[length..].trim_ascii_start();
        }
        let (found, expected) = (depth.len(), self.0.len());
        let word = || table::quoted(&String::from_utf8_lossy(&rest[..rest.len().min(12)]));
        match (found == expected, rest.is_empty()) {
            (true, true) => Ok(depth),
            (true, false) => Err(format!("holds more than the {expected} distances of a 640x480 frame")),
            (false, true) => Err(format!("is cut short: it holds {found} of {expected} distances")),
            (false, false) => Err(format!("distance {} is not a number: {}", found + 1, word())),
        }
    }
}
