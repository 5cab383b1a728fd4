//! Taking things that moved out of the keyframes, so that a map made from them has no trail.

use super::KeyframeImage;
use super::align::Transfer;
use super::place::Detail;
use super::search::{Known, by_pose};
use crate::Frame;
use nalgebra::Vector3;
use std::sync::Arc;

const WITNESSES: usize = 8;
const LEAST_OVERLAP: f32 = 0.1;
/// The rim of a thing cannot be judged at the level used, so it goes with the thing: this many of that level's pixels.
const RIM: usize = 3;

/// The keyframe without what the others see through, unless there is nothing of the kind.
pub fn without_moved_things(keyframe: &Known, all: &[Known]) -> Option<KeyframeImage> {
    let mut witnesses = by_pose(all, keyframe, LEAST_OVERLAP, WITNESSES + 1);
    witnesses.retain(|(other, _)| other.index != keyframe.index);
    witnesses.sort_by_key(|(other, _)| other.index);

    let transfers: Vec<_> = witnesses
        .iter()
        .map(|(other, pose)| {
            let [transfer, _] = Transfer::both_ways(other.place, keyframe.place, pose);
            (other.index > keyframe.index, transfer)
        })
        .collect();
    let level = keyframe.place.level(Detail::Medium);
    let [width, height] = level.size().map(|side| side as usize);
    let moved_depth_m = |at| {
        level.point_m(at % width, at / width).filter(|point_m| has_moved(point_m, &transfers)).map(|point_m| point_m.z)
    };
    let moved_m: Vec<_> = (0..width * height).map(moved_depth_m).collect();

    // Along a silhouette a slight misalignment looks the same, so only patches count.
    let is_inside = |at: usize| {
        [at - width, at, at + width].iter().all(|middle| moved_m[middle - 1..=middle + 1].iter().all(Option::is_some))
    };
    let interior = (1..height - 1).flat_map(|row| (1..width - 1).map(move |column| (column, row)));
    let mut patches = interior.filter(|(column, row)| is_inside(row * width + column)).peekable();
    patches.peek()?;
    log::debug!("keyframe {} shows something that moved", keyframe.index);
    let image = &*keyframe.place.image;
    let (mut depth, full_width) = (image.frame.depth.clone(), image.camera.lens.width as usize);
    let scale = full_width / width;
    let span = |at: usize, side: usize| at.saturating_sub(RIM) * scale..((at + RIM + 1) * scale).min(side);
    for (column, row) in patches {
        let back = moved_m[row * width + column]
            .map_or(0.0, |depth_m| 1.1 * f64::from(depth_m) * image.camera.units_per_m) as u16;
        for line in span(row, image.camera.lens.height as usize) {
            depth[line * full_width..][span(column, full_width)]
                .iter_mut()
                .filter(|depth| **depth < back)
                .for_each(|depth| *depth = 0);
        }
    }
    let frame = Arc::new(Frame { depth, time_s: image.frame.time_s, colour: image.frame.colour.clone() });
    Some(KeyframeImage { frame, ..image.clone() })
}

/// A point has moved if it was gone when last looked at, or if it was once missing and nothing else has seen it.
/// The witnesses are in order of age, each with whether it is newer than the point's keyframe.
fn has_moved(position_m: &Vector3<f32>, witnesses: &[(bool, Transfer)]) -> bool {
    let (mut is_gone, mut was_missing, mut was_seen) = (false, false, false);
    for (is_newer, transfer) in witnesses {
        let point_m = transfer.carry(position_m);
        let Some(seen) = transfer.target.level(Detail::Medium).look(&point_m) else { continue };
        let gap =
            (seen.depth_m.value - point_m.z) / (3.0 * transfer.sigma_m(position_m.z, point_m.z) + 0.02 * point_m.z);
        let (is_there, is_missing) = (gap.abs() < 1.0, gap > 1.5);
        is_gone = *is_newer && (is_missing || is_gone && !is_there);
        was_missing |= is_missing;
        was_seen |= is_there;
    }
    is_gone || was_missing && !was_seen
}
