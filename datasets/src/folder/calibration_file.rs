//! Our own calibration file, which makes any folder of images replay with no options.

use super::{OWN_FORMAT, draft::Draft, intrinsics};
use crate::{Error, Result, atomic, error::AtPath, input};
use depthloom_pipeline::{Calibration, ColourCamera, DepthNoise, Lens, PixelFormat, Pose};
use nalgebra::{Quaternion, UnitQuaternion};
use serde::{Deserialize, Serialize};
use std::path::Path;

pub(super) const NAME: &str = "calibration.toml";

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    units_per_m: f64,
    range_m: Option<[f32; 2]>,
    #[serde(default)]
    stamp_delay_s: f64,
    depth: Lens,
    noise: Option<DepthNoise>,
    /// Without it, colour images are taken as registered to depth.
    colour: Option<Colour>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Colour {
    format: PixelFormat,
    calibrated: bool,
    /// Colour from depth.
    translation_m: [f64; 3],
    rotation_xyzw: [f64; 4],
    lens: Lens,
}

pub(super) fn write(folder: &Path, calibration: &Calibration, stamp_delay_s: f64) -> Result<()> {
    let Calibration { depth, units_per_m, noise, range_m, colour } = *calibration;
    let colour = colour.map(|ColourCamera { lens, format, colour_from_depth, calibrated, .. }| Colour {
        format,
        calibrated,
        translation_m: colour_from_depth.translation.into(),
        rotation_xyzw: colour_from_depth.rotation.coords.into(),
        lens,
    });
    let file = File { units_per_m, range_m: Some(range_m), stamp_delay_s, depth, noise: Some(noise), colour };
    let path = folder.join(NAME);
    atomic::write_bytes(&path, toml::to_string(&file).map_err(|error| error.to_string()).at(&path)?.as_bytes())
}

pub(super) fn apply(path: &Path, draft: &mut Draft) -> Result<()> {
    let file: File = toml::from_str(&input::read_text(path)?).map_err(|error| error.to_string()).at(path)?;
    let Lens { width, height, fx, fy, cx, cy, distortion, .. } = file.depth;
    intrinsics::expect_size(path, [width, height], draft)?;
    if !(-1.0..1.0).contains(&file.stamp_delay_s) {
        return Err(Error::file(path, "stamp_delay_s must be under a second"));
    }
    draft.format = OWN_FORMAT;
    draft.stamp_delay_s = file.stamp_delay_s;
    draft.set_intrinsics([fx, fy, cx, cy], NAME);
    draft.lenses().for_each(|lens| lens.distortion = distortion);
    draft.default_scale(file.units_per_m, NAME);

    let calibration = &mut draft.calibration;
    calibration.depth = file.depth;
    calibration.range_m = file.range_m.unwrap_or(calibration.range_m);
    calibration.noise = file.noise.unwrap_or(calibration.noise);
    if let (Some(camera), Some(colour)) = (&mut calibration.colour, file.colour) {
        *camera = colour.camera().at(path)?;
    }
    calibration.validate().map_err(|error| error.to_string()).at(path)
}

impl Colour {
    fn camera(self) -> std::result::Result<ColourCamera, String> {
        let Self { format, calibrated, translation_m, rotation_xyzw, lens } = self;
        crate::image::within_limit([lens.width, lens.height])?;
        let rotation = Quaternion::from(rotation_xyzw);
        let rotation = match (rotation.norm() - 1.0).abs() {
            // Normalising again would change the last bits of what we wrote.
            ..1e-12 => UnitQuaternion::new_unchecked(rotation),
            ..0.01 => UnitQuaternion::new_normalize(rotation),
            _ => return Err("rotation_xyzw is not a unit quaternion".into()),
        };
        let colour_from_depth = Pose::from_parts(translation_m.into(), rotation);
        let stride_bytes = super::stored_colour::stride_bytes(format, lens.width);
        Ok(ColourCamera { lens, format, stride_bytes, colour_from_depth, calibrated })
    }
}
