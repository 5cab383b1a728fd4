//! The final refinement: bundle adjustment of all keyframes on their depth and brightness.

use super::align::linearise;
use super::graph::{self, Factor, Solver};
use super::motion::distance_m;
use super::place::{Detail, Place};
use super::residuals::median;
use super::search::{Known, by_pose};
use super::verify::Agreement;
use super::{Link, LinkKind};
use crate::Pose;
use rayon::prelude::*;

/// About how well alignment places a keyframe, in its pixels.
const RESOLUTION_PX: f64 = 0.15;
/// More pairs add ones that overlap less, and those fit worse.
const PAIRS_PER_KEYFRAME: usize = 4;
const LEAST_OVERLAP: f32 = 0.25;
const SCHEDULE: [(Detail, usize); 2] = [(Detail::Medium, 2), (Detail::Fine, 8)];

/// Moves `poses` until the places agree, and brings the measured links up to date. `progress` goes from 0 to 1.
pub fn refine(places: &[&Place], poses: &mut [Pose], links: &mut Vec<Link>, progress: &mut dyn FnMut(f32)) {
    let tracked = poses.to_vec();
    let wrong = graph::optimise(poses, links);
    graph::remove(links, &wrong);

    let pairs = overlapping_pairs(places, poses, links);
    let solver = Solver::new(poses.len(), links);
    let (mut done, total) = (0, SCHEDULE.iter().map(|(_, iterations)| iterations).sum::<usize>());
    for (detail, iterations) in SCHEDULE {
        for _ in 0..iterations {
            let dense = pairs.par_iter().map(|&(older, newer)| {
                let pose = poses[older].inv_mul(&poses[newer]);
                let cost = linearise(places[older], places[newer], &pose, detail);
                Factor { older, newer, cost }
            });
            let mut factors: Vec<_> = dense.collect();
            allow_for_calibration(places, &mut factors);
            let tracked = links.iter().filter(|link| link.kind == LinkKind::Tracked);
            factors.extend(tracked.map(|link| link.factor(poses, graph::SETTLED_WIDTH_M)));
            done += 1;
            progress(done as f32 / total as f32);
            if solver.step(poses, &factors).is_none_or(|moved_m| moved_m < 5e-5) {
                break;
            }
        }
    }
    temper(places, &tracked, poses);
    for link in links.iter_mut().filter(|link| link.kind != LinkKind::Tracked) {
        link.older_from_newer = poses[link.older].inv_mul(&poses[link.newer]);
    }
}

/// Trusts no pair more than the pairs typically fit, which is far worse than each claims if the calibration is off.
fn allow_for_calibration(places: &[&Place], factors: &mut [Factor]) {
    let depth_m = |factor: &Factor| places[factor.newer].depth_m;
    let misfits =
        factors.iter().filter_map(|factor| Some((factor.cost.misfit_m(depth_m(factor))? / depth_m(factor)) as f32));
    let typical = median(misfits.collect::<Vec<_>>().into_iter()).map_or(0.0, f64::from).min(graph::CALIBRATION_ERROR);

    for factor in factors {
        factor.cost = factor.cost.humbled(typical * depth_m(factor), depth_m(factor));
    }
}

/// Takes back the part of a refinement that is too small to be told from its own error: tracking may be as good.
fn temper(places: &[&Place], tracked: &[Pose], refined: &mut [Pose]) {
    let moves_px = places
        .iter()
        .zip(tracked.iter().zip(&*refined))
        .map(|(place, (from, to))| distance_m(from, to, place.depth_m) / place.depth_m * place.image.camera.lens.fx);
    let mean_square = moves_px.map(|moved| moved * moved).sum::<f64>() / places.len() as f64;
    let share = mean_square / (mean_square + RESOLUTION_PX.powi(2));
    log::debug!("refinement moved the keyframes by {:.3} pixels", mean_square.sqrt());
    refined.iter_mut().zip(tracked).for_each(|(to, from)| *to = from.lerp_slerp(to, share));
}

/// The linked pairs, and for each keyframe the older ones that share most of its view.
fn overlapping_pairs(places: &[&Place], poses: &[Pose], links: &[Link]) -> Vec<(usize, usize)> {
    let known = |index: usize| Known { index, world_from_camera: poses[index], place: places[index] };
    let known: Vec<_> = (0..places.len()).map(known).collect();
    let overlapping = known.par_iter().flat_map_iter(|new| {
        by_pose(&known[..new.index], new, LEAST_OVERLAP, PAIRS_PER_KEYFRAME)
            .into_iter()
            .filter(|(other, pose)| Agreement::measure(other.place, new.place, pose).is_plausible())
            .map(|(other, _)| (other.index, new.index))
    });
    let mut pairs: Vec<_> = overlapping.collect();
    pairs.extend(links.iter().filter(|link| link.kind != LinkKind::Tracked).map(|link| (link.older, link.newer)));
    pairs.sort_unstable();
    pairs.dedup();
    pairs
}
