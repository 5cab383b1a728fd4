//! What the pipeline says about each frame.

use crate::Pose;

/// How well a frame was tracked.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    /// The pose is well determined.
    Good,
    /// There is a pose, but it may not change established surface.
    Poor,
    /// There is no pose, and nothing is fused.
    Lost,
}

impl Status {
    /// `good`, `poor` or `lost`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Good => "good",
            Self::Poor => "poor",
            Self::Lost => "lost",
        }
    }
}

/// Why a frame is poor or lost.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reason {
    /// Almost no pixel has a usable depth.
    NoDepth,
    /// Too few pixels match the map.
    FewMatches,
    /// The matches leave a large error, or many pixels contradict the map.
    BadFit,
    /// The view does not fix all six degrees of freedom.
    WeakGeometry,
    /// The camera left the map's coordinate range.
    OutOfRange,
}

impl Reason {
    /// The cause in plain words.
    pub fn cause(self) -> &'static str {
        match self {
            Self::NoDepth => "the camera sees no depth",
            Self::FewMatches => "too little of the view matches the map",
            Self::BadFit => "the view does not fit the map",
            Self::WeakGeometry => "the view is too plain to fix the camera's position",
            Self::OutOfRange => "the camera left the range that the map can cover",
        }
    }

    /// What the person scanning should do.
    pub fn advice(self) -> &'static str {
        match self {
            Self::NoDepth => "Uncover the lens and aim at something within range.",
            Self::FewMatches => "Go back to a place that is already scanned.",
            Self::BadFit => "Move more slowly, and keep moving things out of view.",
            Self::WeakGeometry => "Bring a corner, furniture or a pattern into view.",
            Self::OutOfRange => "Go back, or start a new scan with larger voxels.",
        }
    }
}

/// What became of one pixel in tracking.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Outcome {
    Matched,
    NoInput,
    OutsideImage,
    NoReference,
    TooFar,
    WrongNormal,
}

impl Outcome {
    /// In the order of [`Report::outcomes`].
    pub const ALL: [Self; 6] =
        [Self::Matched, Self::NoInput, Self::OutsideImage, Self::NoReference, Self::TooFar, Self::WrongNormal];

    /// A label for a legend.
    pub fn name(self) -> &'static str {
        ["matched", "no input", "outside the image", "no reference", "too far away", "normals differ"][self as usize]
    }

    /// Its colour in [`crate::View::Track`].
    pub fn rgb(self) -> [u8; 3] {
        [[128, 128, 128], [0, 0, 0], [255, 0, 0], [0, 255, 0], [0, 0, 255], [255, 255, 0]][self as usize]
    }
}

/// A span of a frame's GPU time.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Stage {
    Filter,
    Normals,
    Track,
    Allocate,
    Integrate,
    Raycast,
}

impl Stage {
    /// In the order of [`Report::stages_ms`].
    pub const ALL: [Self; 6] =
        [Self::Filter, Self::Normals, Self::Track, Self::Allocate, Self::Integrate, Self::Raycast];

    /// One word, for a column or a JSON key.
    pub fn key(self) -> &'static str {
        ["filter", "normals", "track", "allocate", "integrate", "raycast"][self as usize]
    }

    /// The KFusion stages that the span covers.
    pub fn name(self) -> &'static str {
        match self {
            Self::Filter => "mm2meters, bilateral filter, pyramid",
            Self::Normals => "depth2vertex, vertex2normal",
            Self::Track => "track, reduce, check",
            _ => self.key(),
        }
    }
}

/// The size of the map.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct MapUsage {
    /// The 8x8x8 bricks in use.
    pub bricks: u32,
    /// The GPU memory that the map holds, spare bricks included.
    pub gpu_bytes: u64,
}

/// The result of one frame.
#[derive(Debug, Clone, PartialEq)]
pub struct Report {
    /// The number of frames pushed before it.
    pub index: usize,
    /// The frame's stamp.
    pub time_s: f64,
    /// How well it was tracked.
    pub status: Status,
    /// Why, unless it is good.
    pub reason: Option<Reason>,
    /// Its pose; a lost frame keeps the previous one.
    pub world_from_camera: Pose,
    /// The RMS point-to-plane distance of the matched pixels.
    pub residual_m: f32,
    /// The pixels of each [`Outcome`] in the last iteration.
    pub outcomes: [u32; 6],
    /// The iterations that tracking took, over all levels.
    pub iterations: u32,
    /// Whether it was integrated into the map.
    pub fused: bool,
    /// The map after it.
    pub map: MapUsage,
    /// The GPU time of each [`Stage`], where the adapter has timestamps.
    pub stages_ms: Option<[f32; Stage::ALL.len()]>,
}

impl Report {
    /// The share of all pixels that matched the map.
    pub fn inlier_fraction(&self) -> f32 {
        self.outcomes[Outcome::Matched as usize] as f32 / self.outcomes.iter().sum::<u32>().max(1) as f32
    }
}
