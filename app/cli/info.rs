//! `depthloom info`.

use super::{
    console,
    options::{SOURCE_HELP, Setup},
};
use crate::feed::Feed;
use anyhow::Result;
use depthloom_datasets::median_depth_m;
use serde_json::json;

/// Describe a source: format, frames, size, intrinsics, depth scale, and where each came from
#[derive(clap::Args)]
#[command(after_help = "Example:\n  depthloom info rgbd_dataset_freiburg1_xyz --json")]
pub struct Info {
    #[arg(help = SOURCE_HELP)]
    source: String,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    setup: Setup,
}

impl Info {
    pub fn run(self) -> Result<()> {
        let mut feed = Feed::open(&self.source, &self.setup.config()?)?;
        let first = console::FeedProgress::new(&feed).frames(&mut feed).next().transpose()?;
        let (info, calibration) = (&feed.info, &feed.info.calibration);
        let median_m = first.and_then(|frame| median_depth_m(&frame, calibration));
        let (lens, colour) = (calibration.depth, calibration.colour);
        let true_poses = info.truth.as_ref().map_or(0, Vec::len);
        if self.json {
            return console::print_json(&json!({
                "name": info.name, "format": info.format, "frames": info.frame_count,
                "width": lens.width, "height": lens.height,
                "fx": lens.fx, "fy": lens.fy, "cx": lens.cx, "cy": lens.cy, "distortion": lens.distortion,
                "intrinsics_from": info.origins.intrinsics,
                "depth_scale": calibration.units_per_m, "depth_scale_from": info.origins.depth_scale,
                "median_depth_m": median_m, "colour": colour.map(|colour| colour.lens),
                "true_poses": true_poses, "warnings": info.warnings,
            }));
        }
        let none = || "none".to_owned();
        let [near_m, far_m] = calibration.range_m;
        let intrinsics =
            format!("fx {}, fy {}, cx {}, cy {}", lens.fx as f32, lens.fy as f32, lens.cx as f32, lens.cy as f32);
        console::print_rows(&[
            ("source", info.name.clone()),
            ("format", info.format.into()),
            ("frames", info.frame_count.map_or("live".into(), |count| count.to_string())),
            ("depth", format!("{}x{}, used from {near_m} to {far_m} m", lens.width, lens.height)),
            ("intrinsics", format!("{intrinsics} ({})", info.origins.intrinsics)),
            ("depth scale", format!("{} units a metre ({})", calibration.units_per_m as f32, info.origins.depth_scale)),
            ("median depth", median_m.map_or_else(none, |median_m| format!("{median_m:.3} m in the first frame"))),
            ("colour", colour.map_or_else(none, |colour| format!("{}x{}", colour.lens.width, colour.lens.height))),
            ("true poses", true_poses.to_string()),
        ])
    }
}
