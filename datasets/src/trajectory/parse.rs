//! The text of trajectory files.

use super::{ICL_FORMAT, IN_SECONDS, mirrored};
use crate::table::{self, Clock, FRAMES_PER_S, Row, Table};
use depthloom_pipeline::Pose;
use nalgebra::{Matrix3, Matrix4, Quaternion, Rotation3, UnitQuaternion, Vector3};

/// How far rounding may have taken a rotation from being one.
const ROTATION_TOLERANCE: f64 = 0.05;
const MAX_COORDINATE_M: f64 = 1e9;

/// Each stamp with its pose, or `None` where that is not valid.
type Listed = Vec<(f64, Option<Pose>)>;

/// Returns the format's name too.
pub(super) fn parse(text: &str, may_be_icl: bool) -> Result<(&'static str, Listed), String> {
    let table = Table::numeric(text);
    if is_log(&table) {
        return Ok(("log", parse_log(&table.rows)?));
    }
    let header = table.heading.last().copied().unwrap_or_default();
    let width = table.rows.first().map_or(0, |row| row.fields().count());
    let order = column_order(header).filter(|order| order.iter().all(|&column| column < width));
    let values = |row: &Row| match (order, row.fields().collect::<Vec<_>>()) {
        (None, _) => row.numbers::<8>("time tx ty tz qx qy qz qw"),
        (Some(_), fields) if fields.len() != width => {
            Err(row.problem(format!("expected {width} columns as in the first row, found {}", fields.len())))
        }
        (Some(order), fields) => {
            let mut values = [0.0; 8];
            for (value, column) in values.iter_mut().zip(order) {
                *value = row.number(fields[column])?;
            }
            Ok(values)
        }
    };
    let rows = table.rows.iter().map(values).collect::<Result<Vec<_>, _>>()?;

    let stamps = table.rows.iter().filter_map(|row| row.fields().nth(order.map_or(0, |order| order[0])));
    let clock = match Clock::of(stamps) {
        Clock::FrameNumbers if header.contains(IN_SECONDS) => Clock::TicksPerSecond(1.0),
        _ if !header.contains(IN_SECONDS) && counts_frames(&rows) => Clock::FrameNumbers,
        clock => clock,
    };
    let is_icl = may_be_icl && clock == Clock::FrameNumbers;
    let stamped = |[stamp, tx, ty, tz, qx, qy, qz, qw]: [f64; 8]| {
        let pose = pose_from_parts(Vector3::new(tx, ty, tz), Quaternion::new(qw, qx, qy, qz));
        (clock.time_s(stamp), if is_icl { pose.as_ref().map(mirrored) } else { pose })
    };
    Ok((if is_icl { ICL_FORMAT } else { "tum" }, rows.into_iter().map(stamped).collect()))
}

/// Many programs write frame numbers as `1.000000`. No real clock lands on whole seconds for this long.
fn counts_frames(rows: &[[f64; 8]]) -> bool {
    rows.len() >= 30 && rows.iter().all(|&[stamp, ..]| stamp.fract() == 0.0 && (0.0..1e6).contains(&stamp))
}

pub(crate) fn is_log(table: &Table) -> bool {
    table.rows.iter().take(2).map(|row| row.fields().count()).eq([3, 4])
}

/// Where each of TUM's columns stands, if the header names them all.
fn column_order(header: &str) -> Option<[usize; 8]> {
    let header = header.to_lowercase().replace(['#', '%', '_'], "");
    let is_name = |word: &&str| !word.is_empty() && !word.starts_with(['(', '[']);
    let names: Vec<_> = header.split(table::is_padding).filter(is_name).collect();
    let order: Option<Vec<_>> = (0..8).map(|own| names.iter().position(|name| column_of(name) == Some(own))).collect();
    order?.try_into().ok()
}

/// The column of TUM's that a name means, such as `tx`, EuRoC's `q_RS_w` or ROS's `pose.orientation.w`.
fn column_of(name: &str) -> Option<usize> {
    if ["t", "frame"].contains(&name) || name.contains("time") || name.ends_with("stamp") {
        return Some(0);
    }
    let (axis, stem) =
        "xyzw".chars().enumerate().find_map(|(axis, letter)| Some((axis, name.strip_suffix(letter)?)))?;
    let says =
        |initial: char, words: &[&str]| stem.starts_with(initial) || words.iter().any(|word| stem.contains(word));
    if says('q', &["orient", "quat", "rot"]) {
        return Some(4 + axis);
    }
    (axis < 3 && (["", "t"].contains(&stem) || says('p', &["pos", "trans"]))).then_some(1 + axis)
}

/// A line of three integers, then a matrix. The first integer is the frame, in files that keep to that.
fn parse_log(rows: &[Row]) -> Result<Listed, String> {
    let parse_entry = |rows: &[Row]| {
        let [frame, ..] = rows[0].numbers::<3>("the integers above a pose")?;
        match rows.len() {
            5 => Ok((frame, pose_from_matrix(&table::matrix(&rows[1..])?))),
            _ => Err(rows[0].problem("the file ends within this pose")),
        }
    };
    let entries = rows.chunks(5).map(parse_entry).collect::<Result<Vec<_>, _>>()?;
    let numbered = entries.iter().all(|entry| entry.0 >= 0.0) && entries.is_sorted_by(|a, b| a.0 < b.0);
    let stamp = |(row, (frame, pose))| (if numbered { frame } else { row as f64 } / FRAMES_PER_S, pose);
    Ok(entries.into_iter().enumerate().map(stamp).collect())
}

/// `None` unless the matrix is finite and rigid.
pub(crate) fn pose_from_matrix(matrix: &Matrix4<f64>) -> Option<Pose> {
    let rotation: Matrix3<f64> = matrix.fixed_view::<3, 3>(0, 0).into();
    let is_rotation = (rotation.transpose() * rotation - Matrix3::identity()).norm() < ROTATION_TOLERANCE;
    // Positions in the last row mean a transposed matrix.
    let is_affine = matrix.fixed_view::<1, 3>(3, 0).norm() < 1e-4;
    if !(is_rotation && is_affine && rotation.determinant() > 0.0) {
        return None;
    }
    let rotation = UnitQuaternion::from_rotation_matrix(&Rotation3::from_matrix_unchecked(rotation));
    pose_from_parts(matrix.fixed_view::<3, 1>(0, 3).into(), *rotation)
}

fn pose_from_parts(position_m: Vector3<f64>, rotation: Quaternion<f64>) -> Option<Pose> {
    let valid = position_m.norm() < MAX_COORDINATE_M && (rotation.norm() - 1.0).abs() < ROTATION_TOLERANCE;
    valid.then(|| Pose::from_parts(position_m.into(), UnitQuaternion::new_normalize(rotation)))
}
