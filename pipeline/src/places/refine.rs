//! The final refinement: bundle adjustment of all keyframes on their depth and brightness.

use super::align::linearise;
use super::graph::{self, Factor, Solver};
use super::place::{Detail, Place};
use super::search::{Known, by_pose};
use super::verify::Agreement;
use super::{Link, LinkKind, tune};
use crate::Pose;
use rayon::prelude::*;

const SCHEDULE: [(Detail, usize); 2] = [(Detail::Medium, 2), (Detail::Fine, 8)];

/// Moves `poses` until the places agree, and brings the measured links up to date. `progress` goes from 0 to 1.
pub fn refine(places: &[&Place], poses: &mut [Pose], links: &mut Vec<Link>, progress: &mut dyn FnMut(f32)) {
    let wrong = graph::optimise(poses, links);
    graph::remove(links, &wrong);
    let pairs = overlapping_pairs(places, poses, links);
    let solver = Solver::new(poses.len(), links);
    let (mut done, total) = (0, SCHEDULE.iter().map(|(_, iterations)| iterations).sum::<usize>());
    for (detail, iterations) in SCHEDULE {
        for _ in 0..iterations {
            let dense = pairs.par_iter().map(|&(older, newer)| {
                let cost = linearise(places[older], places[newer], &poses[older].inv_mul(&poses[newer]), detail);
                Factor { older, newer, cost }
            });
            let mut factors: Vec<_> = dense.collect();
            let tracked = links.iter().filter(|link| link.kind == LinkKind::Tracked);
            factors.extend(tracked.map(|link| link.factor(poses, graph::SETTLED_WIDTH_M)));
            done += 1;
            progress(done as f32 / total as f32);
            if solver.step(poses, &factors).is_none_or(|moved_m| moved_m < 5e-5) {
                break;
            }
        }
    }
    for link in links.iter_mut().filter(|link| link.kind != LinkKind::Tracked) {
        link.older_from_newer = poses[link.older].inv_mul(&poses[link.newer]);
    }
}

/// The linked pairs, and for each keyframe the older ones that share most of its view.
fn overlapping_pairs(places: &[&Place], poses: &[Pose], links: &[Link]) -> Vec<(usize, usize)> {
    let known = |index: usize| Known { index, world_from_camera: poses[index], place: places[index] };
    let known: Vec<_> = (0..places.len()).map(known).collect();
    let overlapping = known.par_iter().flat_map_iter(|new| {
        by_pose(&known[..new.index], new, tune("OVERLAP", 0.25) as f32, tune("PAIRS", 10.0) as usize)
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
