//! Recognising a place by its corners. Each 16 bits of a descriptor serve as a word, so no vocabulary is needed.

use super::Corner;
use crate::{DepthNoise, Pose};
use nalgebra::{Point3, Translation3, UnitQuaternion};

const WORDS: usize = 16;
const NO_CORNER: u16 = u16::MAX;
/// Of 256 bits.
const MOST_DIFFERING_BITS: u32 = 56;
const TRIALS: usize = 400;
/// Fewer matches than this can agree on a pose by chance.
pub const FEWEST_MATCHES: usize = 8;

/// One point, as a stored keyframe and the query see it.
#[derive(Debug, Clone, Copy)]
pub struct Match {
    stored_m: Point3<f64>,
    query_m: Point3<f64>,
}

/// The corners of one view, indexed by their words.
pub struct Query<'a> {
    corners: &'a [Corner],
    corner_of_word: Vec<u16>,
}

fn words(corner: &Corner) -> impl Iterator<Item = usize> {
    let words: [u16; WORDS] = bytemuck::cast(corner.descriptor);
    words.into_iter().enumerate().map(|(table, word)| table << 16 | usize::from(word))
}

impl<'a> Query<'a> {
    pub fn new(corners: &'a [Corner]) -> Self {
        let mut corner_of_word = if corners.is_empty() { Vec::new() } else { vec![NO_CORNER; WORDS << 16] };
        for (index, corner) in corners.iter().enumerate() {
            words(corner).for_each(|word| corner_of_word[word] = index as u16);
        }
        Self { corners, corner_of_word }
    }

    /// Pairs corners one to one, among those that share a word.
    pub fn matches(&self, stored: &[Corner]) -> Vec<Match> {
        let mut best = vec![(MOST_DIFFERING_BITS + 1, None); self.corners.len()];
        for corner in stored {
            let sharing = words(corner).filter_map(|word| self.corner_of_word.get(word)).filter(|&&at| at != NO_CORNER);
            let distances = sharing.map(|&at| {
                let other = &self.corners[usize::from(at)].descriptor;
                (corner.descriptor.iter().zip(other).map(|(a, b)| (a ^ b).count_ones()).sum::<u32>(), usize::from(at))
            });
            if let Some((bits, at)) = distances.min().filter(|&(bits, at)| bits < best[at].0) {
                best[at] = (bits, Some(corner));
            }
        }
        let point = |corner: &Corner| Point3::from(corner.position_m).cast();
        let pairs = best.iter().zip(self.corners);
        pairs
            .filter_map(|((_, stored), query)| Some(Match { stored_m: point((*stored)?), query_m: point(query) }))
            .collect()
    }
}

/// The pose `stored_from_query` that most matches agree on, by RANSAC with a fixed seed.
pub fn consensus(matches: &[Match], noise: &DepthNoise) -> Option<Pose> {
    let tolerance_m = |pair: &Match| 0.015 * pair.query_m.z + 3.0 * f64::from(noise.sigma_m(pair.query_m.z as f32));
    let mut state = 1u64;
    let mut pick = || {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        matches.get((state >> 33) as usize % matches.len().max(1))
    };
    let poses = (0..TRIALS).filter_map(|_| {
        let [a, b, c] = [pick()?, pick()?, pick()?];
        let rigid = [(a, b), (b, c), (c, a)].iter().all(|(from, to)| {
            let (stored_m, query_m) = ((to.stored_m - from.stored_m).norm(), (to.query_m - from.query_m).norm());
            (stored_m - query_m).abs() < tolerance_m(from) && query_m > 3.0 * tolerance_m(from)
        });
        rigid.then(|| {
            triangle_frame([a, b, c].map(|pair| pair.stored_m))
                * triangle_frame([a, b, c].map(|pair| pair.query_m)).inverse()
        })
    });
    let agreeing = |pose: &Pose| {
        matches.iter().filter(|pair| (pose * pair.query_m - pair.stored_m).norm() < tolerance_m(pair)).count()
    };
    let best = poses.take(TRIALS / 8).map(|pose| (agreeing(&pose), pose)).max_by_key(|(count, _)| *count);
    best.filter(|(count, _)| *count >= FEWEST_MATCHES).map(|(_, pose)| pose)
}

fn triangle_frame([a, b, c]: [Point3<f64>; 3]) -> Pose {
    let centre = Translation3::from((a.coords + b.coords + c.coords) / 3.0);
    Pose::from_parts(centre, UnitQuaternion::face_towards(&(b - a), &(c - a)))
}
