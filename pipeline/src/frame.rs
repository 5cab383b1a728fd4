//! What goes in, and the poses that come out.

/// A rigid transform in metres. Names say which way it maps, as in `world_from_camera`.
pub type Pose = nalgebra::Isometry3<f64>;

/// Where the depth camera was at one time.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct StampedPose {
    /// The frame's stamp.
    pub time_s: f64,
    /// The depth camera's pose.
    pub world_from_camera: Pose,
}

/// One depth image, and the colour image nearest to it in time.
#[derive(Debug, Clone, PartialEq)]
pub struct Frame {
    /// The depth image's stamp.
    pub time_s: f64,
    /// Planar depth, row by row without padding, in the calibration's units. 0 and 65535 are missing.
    pub depth: Vec<u16>,
    /// Any frame may lack colour.
    pub colour: Option<ColourImage>,
}

/// Colour pixels, laid out as [`crate::ColourCamera`] states.
#[derive(Debug, Clone, PartialEq)]
pub struct ColourImage {
    /// When it was taken, on the clock of [`Frame::time_s`], with any known offset between the two removed.
    pub time_s: f64,
    /// At least [`crate::ColourCamera::image_bytes`] long.
    pub bytes: Vec<u8>,
}
