//! From what the user typed to a source that is ready to play.

use crate::{
    Error, OpenOptions, Result, Source, depth_scale, error::AtPath, folder, input, realsense, scenes, slambench,
};
use depthloom_pipeline::Lens;
use std::path::Path;

/// What a reader states for intrinsics or a depth scale that its files do not give.
pub(crate) const UNKNOWN: f64 = f64::NAN;
/// How the origin of a value starts if only a folder's layout speaks for it. The user is warned of those.
pub(crate) const ASSUMED: &str = "assumed";

/// Opens a folder, a file, `demo[:SCENE]` or `realsense[:SERIAL]`.
///
/// The format is recognised from the path. What neither the source nor `options` states gives
/// [`Error::Unstated`], or a warning if the layout has a convention for it.
pub fn open(spec: impl AsRef<Path>, options: &OpenOptions) -> Result<Source> {
    let path = spec.as_ref();
    let text = path.to_string_lossy();
    let text = text.strip_prefix("demo@").map_or(text.to_string(), |size| format!("demo:@{size}"));
    let (scheme, detail) = text.split_once(':').map_or((&*text, None), |(scheme, detail)| (scheme, Some(detail)));
    let (mut source, scale_is_certain) = match scheme {
        "demo" => (scenes::open(detail)?, true),
        "realsense" => (realsense::open_camera(detail, &options.camera)?, true),
        _ => open_path(path)?,
    };
    let own_units_per_m = source.calibration.units_per_m;
    apply(options, &mut source);
    require_stated(path, &source)?;
    source.calibration.validate()?;
    check_centre(path, &mut source)?;
    if options.units_per_m.is_some() || !scale_is_certain {
        depth_scale::check(&source, own_units_per_m)?;
    }
    warn_of_assumptions(&mut source);
    Ok(source)
}

/// Also returns whether the camera itself gave the depth scale.
fn open_path(path: &Path) -> Result<(Source, bool)> {
    let path = &if path.metadata().at(path)?.is_dir() { folder::locate(path)? } else { path.into() };
    let source = match input::extension(path).as_str() {
        _ if path.is_dir() => folder::open(path)?,
        _ if !path.is_file() => return Err(Error::file(path, "is neither a folder nor a regular file")),
        "bag" | "db3" => return Ok((Source { path: Some(path.into()), ..realsense::open_recording(path)? }, true)),
        "raw" => slambench::open(path)?,
        "dlmap" => return Err(Error::file(path, "is a saved map: give it to `depthloom mesh`, or to `--map`")),
        "tgz" | "gz" | "tar" | "zip" | "xz" => return Err(Error::file(path, "is an archive: unpack it first")),
        _ => folder::open_member(path)?,
    };
    let scale_is_certain = source.format == folder::OWN_FORMAT;
    Ok((source, scale_is_certain))
}

fn apply(options: &OpenOptions, source: &mut Source) {
    let calibration = &mut source.calibration;
    if let Some([fx, fy, cx, cy]) = options.intrinsics {
        let before = calibration.depth;
        calibration.depth = Lens { fx, fy, cx, cy, ..before };
        source.origins.intrinsics = "--intrinsics".into();
        if let Some(colour) = &mut calibration.colour {
            let shares_lens = colour.lens.fx.is_nan() || colour.lens == resized(&colour.lens, &before);
            if shares_lens {
                colour.lens = resized(&colour.lens, &calibration.depth);
            }
        }
    }
    if let Some(units_per_m) = options.units_per_m {
        calibration.units_per_m = units_per_m;
        source.origins.depth_scale = "--depth-scale".into();
    }
    let [near_m, far_m] = calibration.range_m;
    calibration.range_m = [options.near_m.unwrap_or(near_m), options.far_m.unwrap_or(far_m)];
}

/// `lens` with the horizontal field of view and the axis of `model`.
pub(crate) fn resized(lens: &Lens, model: &Lens) -> Lens {
    if (lens.width, lens.height) == (model.width, model.height) {
        return Lens { fx: model.fx, fy: model.fy, cx: model.cx, cy: model.cy, ..*lens };
    }
    let scale = f64::from(lens.width) / f64::from(model.width);
    let middle = |side: u32| f64::from(side - 1) / 2.0;
    let cx = middle(lens.width) + (model.cx - middle(model.width)) * scale;
    let cy = middle(lens.height) + (model.cy - middle(model.height)) * scale;
    Lens { fx: model.fx * scale, fy: model.fy * scale, cx, cy, ..*lens }
}

fn require_stated(path: &Path, source: &Source) -> Result<()> {
    let intrinsics = source.calibration.depth.fx.is_nan();
    let depth_scale = source.calibration.units_per_m.is_nan();
    if !(intrinsics || depth_scale) {
        return Ok(());
    }
    let Lens { width, height, .. } = source.calibration.depth;
    let suggested_units_per_m = depth_scale.then(|| depth_scale::suggest(source)).flatten();
    Err(Error::Unstated { path: path.into(), intrinsics, depth_scale, size: [width, height], suggested_units_per_m })
}

/// Intrinsics for another image size, or in another order, show in a principal point far from the middle.
fn check_centre(path: &Path, source: &mut Source) -> Result<()> {
    let Lens { width, height, cx, cy, .. } = source.calibration.depth;
    let offset = (cx / f64::from(width) - 0.5).abs().max((cy / f64::from(height) - 0.5).abs());
    let problem = |place: &str| {
        let origin = &source.origins.intrinsics;
        format!(
            "the principal point {cx},{cy} from {origin} lies {place} the {width}x{height} depth images; are the intrinsics fx,fy,cx,cy, and for this size?"
        )
    };
    if offset > 0.5 {
        return Err(Error::file(path, problem("outside")));
    }
    source.warnings.extend((offset > 0.2).then(|| problem("far from the middle of")));
    Ok(())
}

fn warn_of_assumptions(Source { calibration, origins, warnings, .. }: &mut Source) {
    let Lens { fx, fy, cx, cy, .. } = calibration.depth;
    let values = [
        ("intrinsics", format!("{fx},{fy},{cx},{cy}"), &origins.intrinsics),
        ("depth-scale", calibration.units_per_m.to_string(), &origins.depth_scale),
    ];
    for (option, value, origin) in values.iter().filter(|(.., origin)| origin.starts_with(ASSUMED)) {
        warnings.push(format!("--{option} {value} is {origin}; give the option if that is wrong"));
    }
}
