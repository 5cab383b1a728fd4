//! The table of the settings that belong to the application and not to the pipeline.

use super::{Config, number};
use std::{fmt::Debug, ops::RangeInclusive};
use toml::Value;

pub(super) struct AppField {
    pub key: &'static str,
    pub group: &'static str,
    pub meaning: &'static str,
    pub unit: &'static str,
    pub accepts: &'static str,
    /// The value as TOML.
    pub read: fn(&Config) -> String,
    /// `None` if the value is refused.
    pub write: fn(&mut Config, &Value) -> Option<()>,
}

pub(super) const APP_FIELDS: &[AppField] = &[
    AppField {
        key: "crop_m",
        group: "Export",
        meaning: "Box of the mesh to keep, in the trajectory's world frame.",
        unit: "m",
        accepts: "\"none\" or [least x, y, z, greatest x, y, z]",
        read: |config| shown(config.export.crop_m, "none"),
        write: |config, value| optional(value, "none", crop_box).map(|crop| config.export.crop_m = crop),
    },
    AppField {
        key: "smallest_piece_m2",
        group: "Export",
        meaning: "Floating pieces of the mesh with less area are removed.",
        unit: "m²",
        accepts: "a number from 0 to 100",
        read: |config| config.export.smallest_piece_m2.to_string(),
        write: |config, value| within(value, 0.0..=100.0).map(|area| config.export.smallest_piece_m2 = area as f32),
    },
    AppField {
        key: "laser_power_mw",
        group: "Camera",
        meaning: "Power of a RealSense's projector.",
        unit: "mW",
        accepts: "\"auto\" or a number from 0 to 1000",
        read: |config| shown(config.camera.laser_power_mw, "auto"),
        write: |config, value| {
            let power = optional(value, "auto", |value| Some(within(value, 0.0..=1e3)? as f32));
            power.map(|power| config.camera.laser_power_mw = power)
        },
    },
    AppField {
        key: "exposure_us",
        group: "Camera",
        meaning: "Exposure of a RealSense's depth sensor.",
        unit: "µs",
        accepts: "\"auto\" or a number from 1 to 1000000",
        read: |config| shown(config.camera.exposure_us, "auto"),
        write: |config, value| {
            let exposure = optional(value, "auto", |value| Some(within(value, 1.0..=1e6)? as f32));
            exposure.map(|exposure| config.camera.exposure_us = exposure)
        },
    },
    AppField {
        key: "visual_preset",
        group: "Camera",
        meaning: "A RealSense's visual preset.",
        unit: "",
        accepts: "\"auto\" or a name that the camera knows, such as \"High Accuracy\"",
        read: |config| Value::from(config.camera.visual_preset.as_deref().unwrap_or("auto")).to_string(),
        write: |config, value| {
            let name = optional(value, "auto", |value| value.as_str().map(String::from));
            name.map(|name| config.camera.visual_preset = name)
        },
    },
    AppField {
        key: "frames",
        group: "Source",
        meaning: "Frames to use, counted from 0, without the last.",
        unit: "",
        accepts: "a range such as \"0..100\", or \"0..\" for all",
        read: |config| format!("\"{}\"", config.source.frames),
        write: |config, value| value.as_str()?.parse().ok().map(|frames| config.source.frames = frames),
    },
    AppField {
        key: "intrinsics",
        group: "Source",
        meaning: "The depth camera's intrinsics, in place of the source's own.",
        unit: "pixels",
        accepts: "\"auto\" or [fx, fy, cx, cy] with positive focal lengths",
        read: |config| shown(config.source.intrinsics, "auto"),
        write: |config, value| {
            let lens =
                optional(value, "auto", |value| numbers::<4>(value).filter(|[fx, fy, ..]| *fx > 0.0 && *fy > 0.0));
            lens.map(|lens| config.source.intrinsics = lens)
        },
    },
    AppField {
        key: "depth_scale",
        group: "Source",
        meaning: "The depth images' scale, in place of the source's own.",
        unit: "units a metre",
        accepts: "\"auto\" or a number from 1 to 1000000",
        read: |config| shown(config.source.depth_scale, "auto"),
        write: |config, value| {
            optional(value, "auto", |value| within(value, 1.0..=1e6)).map(|scale| config.source.depth_scale = scale)
        },
    },
];

/// The debug form of a finite number, or of an array of them, is TOML that reads back exactly.
fn shown(value: Option<impl Debug>, absent: &str) -> String {
    value.map_or_else(|| format!("{absent:?}"), |value| format!("{value:?}"))
}

fn optional<T>(value: &Value, absent: &str, parse: impl Fn(&Value) -> Option<T>) -> Option<Option<T>> {
    if value.as_str().is_some_and(|word| word.eq_ignore_ascii_case(absent)) {
        Some(None)
    } else {
        parse(value).map(Some)
    }
}

fn within(value: &Value, range: RangeInclusive<f64>) -> Option<f64> {
    number(value).filter(|number| range.contains(number))
}

fn numbers<const N: usize>(value: &Value) -> Option<[f64; N]> {
    value.as_array()?.iter().map(|item| within(item, -1e6..=1e6)).collect::<Option<Vec<_>>>()?.try_into().ok()
}

fn crop_box(value: &Value) -> Option<[f32; 6]> {
    let bounds = numbers::<6>(value)?.map(|bound| bound as f32);
    (0..3).all(|axis| bounds[axis] < bounds[axis + 3]).then_some(bounds)
}
