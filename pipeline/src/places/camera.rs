//! The ideal camera of a scan's keyframes, and a keyframe that is just one frame seen through it.

use super::{KeyframeCamera, KeyframeImage};
use crate::{Calibration, Frame, Lens, MAX_IMAGE_SIDE, Settings};
use std::sync::Arc;

/// A keyframe that frames are merged into is this share wider than they are, on each side.
const MARGIN: f64 = 0.1;
const MOST_PIXELS: usize = 1 << 22;
/// The far end of the depth range is this many units: 0.2 mm each at 4 m, with room for the range to be raised.
const UNITS_IN_RANGE: f64 = 20_000.0;

impl KeyframeCamera {
    /// The sensor's pixel grid, without its distortion, and with a margin for what later frames see beside it.
    pub(super) fn of(sensor: &Calibration, settings: &Settings) -> Self {
        let margin = if settings.merges_depth() { MARGIN } else { 0.0 };
        let widened = |subsample: u32| {
            let Lens { width, height, fx, fy, cx, cy, .. } = sensor.depth.subsampled(subsample);
            let [left, top] = [width, height].map(|side| (f64::from(side) * margin) as u32);
            let [width, height] = [width + 2 * left, height + 2 * top].map(|side| side.next_multiple_of(2));
            Lens::pinhole(width, height, [fx.max(1.0), fy.max(1.0), cx + f64::from(left), cy + f64::from(top)])
        };
        let fits = |lens: &Lens| lens.pixels() <= MOST_PIXELS && lens.width.max(lens.height) <= MAX_IMAGE_SIDE;
        let range_m = settings.depth_range_m(sensor);
        Self {
            lens: (settings.subsample..).map(widened).find(fits).expect("a small enough image"),
            units_per_m: UNITS_IN_RANGE / f64::from(range_m[1].max(sensor.range_m[1])),
            noise: sensor.noise,
            range_m,
            colour_is_calibrated: sensor.colour.is_some_and(|colour| colour.calibrated),
        }
    }

    /// Takes in a depth range that the user has set since.
    pub(super) fn widen_range(&mut self, [near_m, far_m]: [f32; 2]) {
        self.range_m = [near_m.min(self.range_m[0]), far_m.max(self.range_m[1])];
    }

    /// A frame's depth as a keyframe. This needs nothing of the GPU, so it never holds up the frames in flight.
    pub(super) fn view(self, sensor: &Calibration, frame: &Frame) -> KeyframeImage {
        let (ideal, real) = (self.lens, sensor.depth);
        let [k1, k2, p1, p2, k3] = real.distortion;
        let range = f64::from(self.range_m[0])..=f64::from(self.range_m[1]);
        let depth_at = |column: u32, row: u32| {
            let (x, y) = ((f64::from(column) - ideal.cx) / ideal.fx, (f64::from(row) - ideal.cy) / ideal.fy);
            let r2 = x * x + y * y;
            let stretch = 1.0 + r2 * (k1 + r2 * (k2 + r2 * k3)) + 2.0 * (p2 * x + p1 * y);
            let nearest =
                |at: f64, side: u32| (-0.5..f64::from(side) - 0.5).contains(&at).then_some((at + 0.5) as usize);
            let column = nearest((x * stretch + p2 * r2) * real.fx + real.cx, real.width)?;
            let row = nearest((y * stretch + p1 * r2) * real.fy + real.cy, real.height)?;
            let raw = *frame.depth.get(row * real.width as usize + column).filter(|&&raw| raw != u16::MAX)?;
            let depth_m = f64::from(raw) / sensor.units_per_m;
            range.contains(&depth_m).then_some((depth_m * self.units_per_m + 0.5) as u16)
        };
        let mut depth = Vec::with_capacity(ideal.pixels());
        for row in 0..ideal.height {
            depth.extend((0..ideal.width).map(|column| depth_at(column, row).unwrap_or(0)));
        }
        let frame = Arc::new(Frame { time_s: frame.time_s, depth, colour: None });
        KeyframeImage { camera: self, frame, merged_frames: 1, corners: Vec::new() }
    }
}
