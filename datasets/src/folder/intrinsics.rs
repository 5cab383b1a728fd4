//! Other programs' intrinsics files: Open3D's JSON and 3DMatch's matrix.

use super::{contents::Contents, draft::Draft};
use crate::{
    Error, Result,
    error::AtPath,
    input,
    table::{self, Table},
};
use nalgebra::Matrix3;
use std::path::Path;

pub(super) const MATRIX_NAME: &str = "camera-intrinsics.txt";

#[derive(serde::Deserialize)]
struct Open3dCamera {
    width: u32,
    height: u32,
    /// Column by column.
    intrinsic_matrix: [f64; 9],
    /// Open3D's RealSense recorder adds this.
    depth_scale: Option<f64>,
}

/// Uses the folder's intrinsics file, if it has one.
pub(super) fn apply(contents: &Contents, draft: &mut Draft) -> Result<()> {
    if let Some(file) = contents.file(&[MATRIX_NAME]) {
        return apply_matrix(file, draft);
    }
    let texts = contents.with_extension(&["json"]).filter_map(|file| Some((file, input::read_text(file).ok()?)));
    // A trajectory in JSON repeats the key under `parameters`.
    let mut cameras =
        texts.filter(|(_, text)| text.contains("\"intrinsic_matrix\"") && !text.contains("\"parameters\""));
    cameras.next().map_or(Ok(()), |(file, text)| apply_json(file, &text, draft))
}

pub(super) fn apply_matrix(file: &Path, draft: &mut Draft) -> Result<()> {
    let matrix = table::matrix(&Table::numeric(&input::read_text(file)?).rows).at(file)?;
    draft.set_intrinsics(pinhole(&matrix, "row").at(file)?, &input::file_name(file));
    Ok(())
}

fn apply_json(file: &Path, text: &str, draft: &mut Draft) -> Result<()> {
    let camera: Open3dCamera = serde_json::from_str(text).map_err(|error| Error::file(file, error.to_string()))?;
    expect_size(file, [camera.width, camera.height], draft)?;
    let name = input::file_name(file);
    draft.set_intrinsics(pinhole(&Matrix3::from_column_slice(&camera.intrinsic_matrix), "column").at(file)?, &name);
    if let Some(units_per_m) = camera.depth_scale {
        draft.default_scale(units_per_m, &name);
    }
    Ok(())
}

/// Fails unless a calibration file is for the size of the depth images.
pub(super) fn expect_size(file: &Path, stated: [u32; 2], draft: &Draft) -> Result<()> {
    let ([width, height], [found_width, found_height]) = (stated, draft.size());
    let problem = format!("is for {width}x{height} images, but the depth images are {found_width}x{found_height}");
    if stated == draft.size() { Ok(()) } else { Err(Error::file(file, problem)) }
}

fn pinhole(k: &Matrix3<f64>, order: &str) -> std::result::Result<[f64; 4], String> {
    match [k.m21, k.m31, k.m32, k.m33] == [0.0, 0.0, 0.0, 1.0] && k.iter().all(|value| value.is_finite()) {
        true => Ok([k.m11, k.m22, k.m13, k.m23]),
        false => Err(format!("expected the matrix [fx 0 cx; 0 fy cy; 0 0 1], written {order} by {order}")),
    }
}
