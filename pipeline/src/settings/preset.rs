//! Named sets of values.

use super::Settings;

/// A named set of values for the one pipeline.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Preset {
    /// Textbook KFusion at half size, comparable with SLAMBench.
    Kfusion,
    /// Robust tracking on depth alone, without loops.
    Fast,
    /// Tracking on depth and colour, with loops.
    #[default]
    Default,
}

impl Preset {
    /// From the lightest to the most accurate.
    pub const ALL: [Self; 3] = [Self::Kfusion, Self::Fast, Self::Default];

    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        ["kfusion", "fast", "default"][self as usize]
    }

    /// Its values.
    pub fn settings(self) -> Settings {
        let fast = Settings { colour: false, merge_depth: false, loop_closure: false, ..Settings::default() };
        match self {
            Self::Default => Settings::default(),
            Self::Fast => fast,
            Self::Kfusion => Settings {
                subsample: 2,
                undistort: false,
                rolling_shutter: 0.0,
                robust: false,
                iterations_full: 10,
                iterations_half: 5,
                iterations_quarter: 4,
                iterations_eighth: 0,
                half_size_raycast: false,
                match_distance_m: 0.1,
                min_normal_dot: 0.8,
                voxel_size_m: 0.01875,
                truncation_m: 0.1,
                truncation_sigmas: 0.0,
                fuse_every: 2,
                keyframes: false,
                ..fast
            },
        }
    }
}
