//! Finding where a view belongs among the keyframes: to link a new keyframe, or to relocalise a lost frame.

use super::graph::{Adjacency, CALIBRATION_ERROR, LEVER_M};
use super::matching::{FEWEST_MATCHES, Query, consensus};
use super::motion::{Quadratic, distance_m};
use super::place::Place;
use super::verify::{Verified, confirm, prove};
use super::{Link, LinkKind};
use crate::Pose;
use rayon::prelude::*;

/// Keyframes within this way along the graph have not drifted apart.
pub const NEARBY_M: f64 = 2.0;
/// The error that tracking may have on however short a way, as when it jumps to an old part of the map.
const LEAST_DRIFT_M: f64 = 0.25;
const MOST_OVERLAP_LINKS: usize = 3;
const MOST_LOOP_LINKS: usize = 2;

/// A keyframe that can be searched.
#[derive(Clone, Copy)]
pub struct Known<'a> {
    pub index: usize,
    pub world_from_camera: Pose,
    pub place: &'a Place,
}

/// A keyframe, and a rough pose of the query in its frame.
type Guess<'a> = (Known<'a>, Pose);

/// The `count` items with the highest scores, best first; earlier ones win ties.
pub fn best_of<T>(scored: impl Iterator<Item = (f32, T)>, count: usize) -> Vec<T> {
    let mut scored: Vec<_> = scored.collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    scored.into_iter().take(count).map(|(_, item)| item).collect()
}

/// The keyframes that would see most of the query, if their poses are right.
pub fn by_pose<'a>(known: &[Known<'a>], query: &Known, least_overlap: f32, count: usize) -> Vec<Guess<'a>> {
    let scored = known.iter().filter_map(|other| {
        let guess = other.world_from_camera.inv_mul(&query.world_from_camera);
        let within_sight = guess.translation.vector.norm() < other.place.depth_m + query.place.depth_m;
        let overlap = within_sight.then(|| query.place.overlap(other.place, &guess))?;
        (overlap >= least_overlap).then_some((overlap, (*other, guess)))
    });
    best_of(scored, count)
}

fn by_corners<'a>(known: &[Known<'a>], query: &Place, count: usize) -> Vec<Guess<'a>> {
    let index = Query::new(&query.image.corners);
    let matched = known.iter().map(|other| (*other, index.matches(&other.place.image.corners)));
    let scored = matched.filter(|(_, pairs)| pairs.len() >= FEWEST_MATCHES).map(|found| (found.1.len() as f32, found));
    let agreed = |(other, pairs): (Known<'a>, Vec<_>)| Some((other, consensus(&pairs, &query.image.camera.noise)?));
    best_of(scored, 2 * count).into_iter().filter_map(agreed).take(count).collect()
}

fn by_thumbnail<'a>(known: &[Known<'a>], query: &Place, count: usize) -> Vec<Guess<'a>> {
    let scored = known.iter().map(|other| {
        let (score, guess) = other.place.thumbnail.compare(&query.thumbnail, other.place.depth_m);
        (score, (*other, guess))
    });
    best_of(scored.filter(|(score, _)| *score > 0.25), count)
}

/// Measures a new keyframe against its neighbours, and against places from longer ago that it shows again.
pub fn link(older: &[Known], new: &Known, adjacency: &Adjacency, max_drift: f64) -> Vec<Link> {
    let ways_m = adjacency.ways_m(new.index, new.index + 1, f64::INFINITY);
    // Places that look alike are told apart by this: tracking cannot have been wrong by more.
    let drift_m = |other: &Known| LEAST_DRIFT_M + max_drift * ways_m[other.index];
    let to_link = |other: &Known, kind, Verified { older_from_newer, information, .. }| {
        let astray_m = distance_m(&(other.world_from_camera * older_from_newer), &new.world_from_camera, LEVER_M);
        let information = Quadratic { hessian: information, ..Default::default() }
            .humbled(CALIBRATION_ERROR * new.place.depth_m, new.place.depth_m)
            .hessian;
        let link = Link { older: other.index, newer: new.index, kind, older_from_newer, information };
        log::debug!(
            "keyframes {} and {}: {kind:?}, {:.3} m astray of {:.3} allowed",
            other.index,
            new.index,
            astray_m,
            drift_m(other)
        );
        (astray_m < drift_m(other)).then_some(link)
    };

    let (near, mut far): (Vec<Known>, Vec<Known>) = older.iter().partition(|other| ways_m[other.index] <= NEARBY_M);
    let mut links: Vec<_> = by_pose(&near, new, 0.25, MOST_OVERLAP_LINKS)
        .iter()
        .filter_map(|(other, guess)| to_link(other, LinkKind::Overlap, confirm(other.place, new.place, *guess)?))
        .collect();

    far.retain(|other| {
        distance_m(&other.world_from_camera, &new.world_from_camera, 0.0) < drift_m(other) + new.place.depth_m
    });
    if far.is_empty() {
        return links;
    }
    let guesses =
        [by_corners(&far, new.place, 3), by_pose(&far, new, 0.4, 2), by_thumbnail(&far, new.place, 2)].concat();
    let enough = links.len() + MOST_LOOP_LINKS;
    for (other, guess) in guesses {
        if links.len() < enough && links.iter().all(|link| link.older != other.index) {
            links.extend(prove(other.place, new.place, guess).and_then(|found| to_link(&other, LinkKind::Loop, found)));
        }
    }
    links
}

/// Where a lost frame was taken.
#[derive(Debug, Clone, Copy)]
pub struct Found {
    pub keyframe: usize,
    pub keyframe_from_camera: Pose,
}

/// Finds a view among the keyframes. If it fits two places equally, only one near `last_pose` is accepted.
pub fn relocalise(known: &[Known], query: &Place, last_pose: Option<Pose>) -> Option<Found> {
    let guesses = [by_corners(known, query, 4), by_thumbnail(known, query, 12)].concat();
    let proofs: Vec<_> =
        guesses.par_iter().filter_map(|(other, guess)| Some((other, prove(other.place, query, *guess)?))).collect();
    let proofs = best_of(proofs.into_iter().map(|proof| (proof.1.agreement.score(), proof)), usize::MAX);
    let pose = |(other, found): &(&Known, Verified)| other.world_from_camera * found.older_from_newer;
    let is_near = |a: &Pose, b: &Pose| distance_m(a, b, LEVER_M) < 0.5 * query.depth_m;
    let best = proofs.first()?;
    let rivals = || proofs.iter().filter(|proof| proof.1.agreement.score() > 0.6 * best.1.agreement.score());
    let (other, found) = match rivals().all(|rival| is_near(&pose(rival), &pose(best))) {
        true => best,
        false => rivals().find(|rival| last_pose.is_some_and(|last| is_near(&pose(rival), &last)))?,
    };
    Some(Found { keyframe: other.index, keyframe_from_camera: found.older_from_newer })
}
