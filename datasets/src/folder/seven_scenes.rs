//! 7-Scenes and 3DMatch folders: `frame-N.depth.png`, with `.color.png` and `.pose.txt` beside each.

use super::{contents::Contents, draft::Draft, intrinsics};
use crate::{
    Result, input,
    open::ASSUMED,
    table::{self, Table},
    trajectory::pose_from_matrix,
};

const INTRINSICS: [f64; 4] = [585.0, 585.0, 320.0, 240.0];

pub(super) fn is_layout(contents: &Contents) -> bool {
    let mut names = contents.with_extension(&["png"]).map(|path| input::file_name(path));
    names.any(|name| name.starts_with("frame-") && name.ends_with(".depth.png"))
}

pub(super) fn apply(draft: &mut Draft) -> Result<()> {
    draft.format = "7-scenes";
    draft.default_scale(1000.0, "the millimetres of 7-Scenes and 3DMatch");
    let shared = draft.contents.folder.join("..").join(intrinsics::MATRIX_NAME);
    if !draft.has_intrinsics() && shared.is_file() {
        intrinsics::apply_matrix(&shared, draft)?;
    }
    let origin = format!("{ASSUMED} from the 7-Scenes camera, as there is no {}", intrinsics::MATRIX_NAME);
    draft.default_intrinsics(INTRINSICS, &origin);
    if let Some(colour) = &mut draft.calibration.colour {
        colour.calibrated = false;
    }
    draft.read_pose_files(
        |depth| depth.with_extension("").with_extension("pose.txt"),
        |text| Ok(pose_from_matrix(&table::matrix(&Table::numeric(text).rows)?)),
    )
}
