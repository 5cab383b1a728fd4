//! From what a RealSense states, live or in a recording, to a calibration and frames.

use crate::Origins;
use depthloom_pipeline::{Calibration, ColourCamera, DepthNoise, Lens, PixelFormat, Pose};
use nalgebra::{Matrix3, Rotation3, UnitQuaternion, Vector3};

/// Stamps of two streams that differ by more than this are on different clocks.
pub(super) const OTHER_CLOCK_S: f64 = 1.0;

/// Part of a model's name, its stereo baseline and its depth range, in metres. The last entry serves the D435
/// and any model that is not listed.
const STEREO_MODELS: [(&str, f32, [f32; 2]); 5] = [
    ("D405", 0.018, [0.07, 0.5]),
    ("D41", 0.055, [0.3, 4.0]),
    ("D45", 0.095, [0.4, 6.0]),
    ("D55", 0.095, [0.3, 6.0]),
    ("", 0.05, [0.2, 4.0]),
];
/// The focal length times the baseline of the D435 at 848x480, which [`DepthNoise::STEREO`] describes.
const D435_DISPARITY_PX_M: f32 = 425.0 * 0.05;

/// One stream's camera.
#[derive(Debug, Clone, Copy)]
pub(super) struct Optics {
    pub lens: Lens,
    /// False for a fisheye model, which `lens` cannot hold.
    exact: bool,
}

impl Optics {
    /// `model` is the SDK's name for the distortion. The SDK projects all its Brown-Conrady models forwards.
    pub fn new([width, height]: [u32; 2], intrinsics: [f64; 4], model: &str, coefficients: [f64; 5]) -> Self {
        let brown = model.contains("Brown");
        let distortion = if brown { coefficients } else { [0.0; 5] };
        Self { lens: Lens { distortion, ..Lens::pinhole(width, height, intrinsics) }, exact: brown || model == "None" }
    }
}

/// What a camera states about itself.
pub(super) struct Statement<'a> {
    pub model: &'a str,
    pub unit_m: f32,
    pub depth: Optics,
    /// With its pose from the depth camera, if that is known.
    pub colour: Option<(Optics, PixelFormat, Option<Pose>)>,
}

impl Statement<'_> {
    pub fn calibration(&self, warnings: &mut Vec<String>) -> depthloom_pipeline::Result<Calibration> {
        let (noise, range_m) = noise_and_range(self.model, self.depth.lens.fx as f32);
        // Through its shortest decimal form, so that the f32 0.001 gives exactly 1000.
        let units_per_m = 1.0 / self.unit_m.to_string().parse().unwrap_or(f64::NAN);
        let mut calibration = Calibration { depth: self.depth.lens, units_per_m, noise, range_m, colour: None };
        if !self.depth.exact {
            warnings.push("the depth camera's distortion model is not supported, and is ignored".into());
        }
        if let Some((Optics { lens, exact }, format, pose)) = self.colour {
            let calibrated = exact && pose.is_some();
            if !calibrated {
                warnings.push("the colour camera is not fully calibrated: colour will not steer tracking".into());
            }
            // A width past the limit is refused below, and must not overflow first.
            let stride_bytes = format.row_bytes(lens.width.min(u16::MAX.into()));
            let colour_from_depth = pose.unwrap_or_default();
            calibration.colour = Some(ColourCamera { lens, format, stride_bytes, colour_from_depth, calibrated });
        }
        calibration.validate().map(|()| calibration)
    }
}

fn noise_and_range(model: &str, focal_px: f32) -> (DepthNoise, [f32; 2]) {
    if model.contains("L51") {
        return (DepthNoise { base_m: 0.0025, growth_per_m: 0.0002, best_depth_m: 0.0 }, [0.25, 6.0]);
    }
    if model.contains("SR30") {
        return (DepthNoise::KINECT, [0.2, 1.5]);
    }
    let [.., any] = STEREO_MODELS;
    let (_, baseline_m, range_m) = STEREO_MODELS.into_iter().find(|(name, ..)| model.contains(name)).unwrap_or(any);
    // A fixed error in disparity is an error in depth of z² / (focal length · baseline).
    let growth_per_m = DepthNoise::STEREO.growth_per_m * (D435_DISPARITY_PX_M / (focal_px * baseline_m));
    (DepthNoise { growth_per_m, ..DepthNoise::STEREO }, range_m)
}

pub(super) fn origins(from: &str) -> Origins {
    Origins { intrinsics: from.into(), depth_scale: from.into() }
}

/// The SDK's extrinsics: a column-major rotation and a translation.
pub(super) fn pose(rotation: [f64; 9], translation_m: [f64; 3]) -> Pose {
    let rotation = Rotation3::from_matrix_unchecked(Matrix3::from_column_slice(&rotation));
    let rotation = UnitQuaternion::new_normalize(*UnitQuaternion::from_rotation_matrix(&rotation));
    Pose::from_parts(Vector3::from(translation_m).into(), rotation)
}

/// The format behind the SDK's or ROS's name for it.
pub(super) fn pixel_format(name: &str) -> Option<PixelFormat> {
    Some(match name.to_ascii_lowercase().as_str() {
        "rgb8" => PixelFormat::Rgb8,
        "bgr8" => PixelFormat::Bgr8,
        "rgba8" => PixelFormat::Rgba8,
        "bgra8" => PixelFormat::Bgra8,
        "y8" | "8uc1" => PixelFormat::Y8,
        "yuyv" => PixelFormat::Yuyv,
        "uyvy" | "yuv422" => PixelFormat::Uyvy,
        _ => return None,
    })
}

/// An image as the SDK holds it: rows that may be padded.
pub(super) struct Rows<'a> {
    pub bytes: &'a [u8],
    pub size: [usize; 2],
    pub stride: usize,
}

impl Rows<'_> {
    pub fn depth(&self, lens: &Lens) -> Result<Vec<u16>, String> {
        let mut depth = Vec::with_capacity(lens.pixels());
        for row in self.unpadded(lens, 2 * lens.width as usize)? {
            depth.extend(row.as_chunks().0.iter().map(|pair| u16::from_le_bytes(*pair)));
        }
        Ok(depth)
    }

    pub fn colour(&self, camera: &ColourCamera) -> Result<Vec<u8>, String> {
        Ok(self.unpadded(&camera.lens, camera.stride_bytes as usize)?.collect::<Vec<_>>().concat())
    }

    fn unpadded(&self, lens: &Lens, row_bytes: usize) -> Result<impl Iterator<Item = &[u8]>, String> {
        let [width, height] = self.size;
        if self.size != [lens.width, lens.height].map(|side| side as usize) {
            return Err(format!("an image is {width}x{height}, but its stream is {}x{}", lens.width, lens.height));
        }
        if self.stride < row_bytes || self.bytes.len() / self.stride < height {
            return Err(format!("a {width}x{height} image has too few bytes"));
        }
        Ok(self.bytes.chunks(self.stride).take(height).map(move |row| &row[..row_bytes]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn calibration(model: &str, unit_m: f32) -> Calibration {
        let depth = Optics::new([848, 480], [425.0, 425.0, 424.0, 240.0], "Brown Conrady", [0.0; 5]);
        Statement { model, unit_m, depth, colour: None }.calibration(&mut Vec::new()).unwrap()
    }

    #[test]
    fn range_and_noise_follow_the_model() {
        let [near, usual, far] = ["Intel RealSense D405", "D435I", "D455"].map(|model| calibration(model, 0.001));
        assert_eq!((near.range_m, usual.noise), ([0.07, 0.5], DepthNoise::STEREO));
        assert!(near.noise.sigma_m(0.5) > usual.noise.sigma_m(0.5));
        assert!(far.noise.sigma_m(3.0) < 0.6 * usual.noise.sigma_m(3.0));
    }

    #[test]
    fn depth_units_come_out_whole() {
        assert_eq!([0.001, 0.00025, 0.0001].map(|unit_m| calibration("", unit_m).units_per_m), [1e3, 4e3, 1e4]);
    }

    #[test]
    fn row_padding_is_removed() {
        let rows = Rows { bytes: &[1, 0, 9, 2, 1, 9], size: [1, 2], stride: 3 };
        assert_eq!(rows.depth(&Lens::pinhole(1, 2, [1.0; 4])), Ok(vec![1, 258]));
        assert!(Rows { stride: 4, ..rows }.depth(&Lens::pinhole(1, 2, [1.0; 4])).is_err());
    }
}
