//! What a source states about its cameras.

use crate::{Error, Pose, Result};
use serde::{Deserialize, Serialize};

/// The longest side of an image that the pipeline accepts.
pub const MAX_IMAGE_SIDE: u32 = 4096;

/// A pinhole camera with Brown-Conrady distortion. Pixel centres lie at whole coordinates.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lens {
    /// Image width in pixels.
    pub width: u32,
    /// Image height in pixels.
    pub height: u32,
    /// Horizontal focal length in pixels.
    pub fx: f64,
    /// Vertical focal length in pixels.
    pub fy: f64,
    /// The principal point's column.
    pub cx: f64,
    /// The principal point's row.
    pub cy: f64,
    /// k1, k2, p1, p2, k3, from ideal to observed coordinates, as in OpenCV.
    #[serde(default)]
    pub distortion: [f64; 5],
    /// The time from the first row to the last; 0 for a global shutter. Stamps refer to the middle row.
    #[serde(default)]
    pub readout_s: f64,
}

impl Lens {
    /// A lens with a global shutter and no distortion, from `[fx, fy, cx, cy]`.
    pub const fn pinhole(width: u32, height: u32, [fx, fy, cx, cy]: [f64; 4]) -> Self {
        Self { width, height, fx, fy, cx, cy, distortion: [0.0; 5], readout_s: 0.0 }
    }

    /// The number of pixels in an image.
    pub fn pixels(&self) -> usize {
        self.width as usize * self.height as usize
    }

    /// The lens of an image that keeps every `n`-th pixel.
    pub fn subsampled(&self, n: u32) -> Self {
        let [fx, fy, cx, cy] = [self.fx, self.fy, self.cx, self.cy].map(|value| value / f64::from(n));
        Self { width: self.width.div_ceil(n), height: self.height.div_ceil(n), fx, fy, cx, cy, ..*self }
    }

    /// The lens of an image that averages 2x2 blocks.
    pub fn halved(&self) -> Self {
        self.averaged(2)
    }

    /// The lens of an image that averages blocks of `n` x `n` pixels. Rows and columns left over are dropped.
    pub fn averaged(&self, n: u32) -> Self {
        let [cx, cy] = [self.cx, self.cy].map(|centre| (centre + 0.5) / f64::from(n) - 0.5);
        let [width, height] = [self.width, self.height].map(|side| (side / n).max(1));
        Self { width, height, cx, cy, ..self.subsampled(n) }
    }

    fn validate(&self, name: &str) -> Result<()> {
        let Self { width, height, fx, fy, cx, cy, distortion, readout_s } = *self;
        require([width, height].iter().all(|side| (1..=MAX_IMAGE_SIDE).contains(side)), || {
            format!("the {name} image is {width}x{height}; sides of 1 to {MAX_IMAGE_SIDE} pixels are supported")
        })?;
        let focal = [fx, fy].iter().all(|focal| (1.0..1e6).contains(focal));
        require(focal && [cx, cy].iter().all(|centre| centre.abs() < 1e6), || {
            format!("the {name} intrinsics {fx},{fy},{cx},{cy} must be in pixels, with positive focal lengths")
        })?;
        require(distortion.iter().all(|k| k.is_finite()) && (0.0..1.0).contains(&readout_s), || {
            format!("the {name} lens has an impossible distortion or readout time")
        })
    }
}

/// A depth sensor's noise: σ(z) = `base_m` + `growth_per_m` · (z − `best_depth_m`)².
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DepthNoise {
    /// σ at the best depth.
    pub base_m: f32,
    /// How fast σ grows with the squared distance from it.
    pub growth_per_m: f32,
    /// Where σ is least.
    pub best_depth_m: f32,
}

impl DepthNoise {
    /// A structured-light sensor such as the Kinect; the choice when the sensor is unknown.
    pub const KINECT: Self = Self { base_m: 0.0012, growth_per_m: 0.0019, best_depth_m: 0.4 };
    /// An active stereo sensor such as the D435.
    pub const STEREO: Self = Self { base_m: 0.0005, growth_per_m: 0.007, best_depth_m: 0.0 };

    /// The standard deviation of a measurement at `depth_m`.
    pub fn sigma_m(&self, depth_m: f32) -> f32 {
        self.base_m + self.growth_per_m * (depth_m - self.best_depth_m).powi(2)
    }
}

/// The layout of colour pixels. The YUV forms are BT.601 with limited range; `Y8` is full-range grey.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum PixelFormat {
    Rgb8,
    Bgr8,
    Rgba8,
    Bgra8,
    Y8,
    Yuyv,
    Uyvy,
    /// A luma plane, then interleaved U and V rows whose stride is luma's, rounded up to even.
    Nv12,
    /// A luma plane, then U and V planes whose stride is half of luma's, rounded up.
    I420,
}

impl PixelFormat {
    /// The bytes in an unpadded row of the first plane.
    pub fn row_bytes(self, width: u32) -> u32 {
        match self {
            Self::Rgb8 | Self::Bgr8 => width * 3,
            Self::Rgba8 | Self::Bgra8 => width * 4,
            Self::Yuyv | Self::Uyvy => width.div_ceil(2) * 4,
            Self::Y8 | Self::Nv12 | Self::I420 => width,
        }
    }
}

/// The colour camera of a source.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ColourCamera {
    /// Its own size and lens.
    pub lens: Lens,
    /// The layout of its pixels.
    pub format: PixelFormat,
    /// The bytes from one row of the first plane to the next.
    pub stride_bytes: u32,
    /// Its pose; the identity where depth is registered to colour.
    pub colour_from_depth: Pose,
    /// False if lens and pose are only approximate: colour then paints the map but does not steer tracking.
    pub calibrated: bool,
}

impl ColourCamera {
    /// Unpadded RGB8 seen through the depth camera's own lens.
    pub fn registered(lens: Lens) -> Self {
        let format = PixelFormat::Rgb8;
        let stride_bytes = format.row_bytes(lens.width);
        Self { lens, format, stride_bytes, colour_from_depth: Pose::identity(), calibrated: true }
    }

    /// The bytes in one image.
    pub fn image_bytes(&self) -> usize {
        let (stride, height) = (self.stride_bytes as usize, self.lens.height as usize);
        let planar = matches!(self.format, PixelFormat::Nv12 | PixelFormat::I420);
        stride * height + if planar { 2 * stride.div_ceil(2) * height.div_ceil(2) } else { 0 }
    }
}

/// Everything the pipeline must know about a source's frames.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Calibration {
    /// The depth camera.
    pub depth: Lens,
    /// Raw depth units in a metre.
    pub units_per_m: f64,
    /// The depth camera's noise.
    pub noise: DepthNoise,
    /// The nearest and farthest depth worth using.
    pub range_m: [f32; 2],
    /// The colour camera, if there is one.
    pub colour: Option<ColourCamera>,
}

impl Calibration {
    /// A Kinect-like depth camera without colour.
    pub fn new(depth: Lens, units_per_m: f64) -> Self {
        Self { depth, units_per_m, noise: DepthNoise::KINECT, range_m: [0.2, 4.0], colour: None }
    }

    /// Checks that it describes a camera within the pipeline's limits.
    pub fn validate(&self) -> Result<()> {
        self.depth.validate("depth")?;
        require((1e-3..1e7).contains(&self.units_per_m), || {
            format!("the depth scale {} must be a positive number of units a metre", self.units_per_m)
        })?;
        let [near_m, far_m] = self.range_m;
        require(0.0 < near_m && near_m < far_m && far_m <= 100.0, || {
            format!("the depth range {near_m} to {far_m} m must rise, from above 0 to at most 100")
        })?;
        let DepthNoise { base_m, growth_per_m, best_depth_m } = self.noise;
        require([base_m, growth_per_m, best_depth_m].iter().all(|term| (0.0..100.0).contains(term)), || {
            "the depth noise must be finite and not negative".into()
        })?;
        let Some(colour) = &self.colour else { return Ok(()) };
        colour.lens.validate("colour")?;
        let strides = colour.format.row_bytes(colour.lens.width)..=MAX_IMAGE_SIDE * 4;
        require(strides.contains(&colour.stride_bytes), || {
            format!("a colour row of {} bytes does not suit {} pixels", colour.stride_bytes, colour.lens.width)
        })?;
        require(colour.colour_from_depth.to_matrix().iter().all(|value| value.is_finite()), || {
            "the colour camera's pose is not finite".into()
        })
    }
}

fn require(holds: bool, problem: impl FnOnce() -> String) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::Calibration(problem())) }
}
