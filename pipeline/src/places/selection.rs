//! Choosing keyframes, so that their number follows the space covered and not the time spent.

use super::motion::distance_m;
use super::nudge::MARKED_FRAMES;
use super::search::NEARBY_M;
use super::store::Store;
use crate::{Pose, Reason, Report, Settings, StampedPose, Status};

/// A camera returns to a keyframe when it is within this share of the spacing.
const RETURN_SHARE: f64 = 0.8;
/// New surface earns a keyframe unless one is within this share of the spacing.
const NEW_SURFACE_SHARE: f64 = 0.4;
/// Surface is new when the map has grown by this share of the squared depth, in brick faces.
const NEW_SURFACE_AREA: f64 = 0.15;
/// Where loops cannot be verified, a viewpoint still gets no more keyframes than this.
const MOST_DUPLICATES: usize = 3;

/// The keyframe that is on the GPU; it is the newest in the store.
#[derive(Debug)]
pub struct Open {
    pub time_s: f64,
    pub merged_frames: u32,
    /// The indices of the first of those.
    pub marked_frames: Vec<usize>,
}

/// What the latest frame calls for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Plan {
    Stay,
    /// Go on with an older keyframe.
    Return(usize),
    Start,
}

#[derive(Debug, Default)]
pub struct Selector {
    pub open: Option<Open>,
    /// The keyframe that carries the frames now.
    pub anchor: Option<usize>,
    /// The latest report taken in.
    pub latest: Option<Report>,
    poor_frames: u32,
    /// The size of the map when the keyframes last held all of it.
    bricks_held: Option<u32>,
}

impl Selector {
    pub fn observe(&mut self, report: Report, store: &mut Store) {
        let Report { index, time_s, world_from_camera, .. } = report;
        self.poor_frames += u32::from(report.status == Status::Poor);
        if let Some(open) = self.open.as_mut().filter(|_| report.fused) {
            open.merged_frames = open.merged_frames.saturating_add(1);
            open.marked_frames.extend((open.marked_frames.len() < MARKED_FRAMES).then_some(index));
        }
        if self.open.is_some() || self.bricks_held.is_none() {
            self.bricks_held = Some(report.map.bricks);
        }
        if report.status != Status::Lost {
            self.anchor = self.anchor.or_else(|| nearest(separations(store, &world_from_camera)));
            store.trajectory.push(index, StampedPose { time_s, world_from_camera }, self.anchor.unwrap_or(0));
        }
        self.latest = Some(report);
    }

    pub fn is_lost(&self) -> bool {
        self.latest.as_ref().is_some_and(|report| report.status == Status::Lost)
    }

    /// Makes the latest frame a keyframe, and returns how that stands if it is kept open.
    pub fn start(&mut self, store: &mut Store, depth_m: f64) -> Option<Open> {
        let report = self.latest.as_ref()?;
        self.anchor =
            Some(store.add(report.world_from_camera, depth_m, self.anchor, std::mem::take(&mut self.poor_frames)));
        Some(Open { time_s: report.time_s, merged_frames: 1, marked_frames: vec![report.index] })
    }

    /// Follows the swap to a map that was made from the keyframes.
    pub fn follow_correction(&mut self, new_from_old: &Pose) {
        self.latest.iter_mut().for_each(|report| report.world_from_camera = new_from_old * report.world_from_camera);
        self.bricks_held = None;
    }

    pub fn plan(&self, store: &Store, settings: &Settings, closes_loops: bool) -> Plan {
        let fits = |report: &&Report| report.status != Status::Lost && report.reason != Some(Reason::BadFit);
        let Some(report) = self.latest.as_ref().filter(fits) else { return Plan::Stay };
        let Some(anchor) = self.anchor else { return Plan::Start };
        let (pose, spacing) = (&report.world_from_camera, f64::from(settings.keyframe_spacing));
        let within = |share: f64| separations(store, pose).filter(move |(_, separation)| *separation < share * spacing);
        if separation(store, anchor, pose) < spacing {
            let new_bricks = report.map.bricks.saturating_sub(self.bricks_held.unwrap_or(u32::MAX));
            let new_m2 = f64::from(new_bricks) * f64::from(8.0 * settings.voxel_size_m).powi(2);
            let is_new = settings.merges_depth() && new_m2 > NEW_SURFACE_AREA * store.depths_m[anchor].powi(2);
            return if is_new && within(NEW_SURFACE_SHARE).next().is_none() { Plan::Start } else { Plan::Stay };
        }
        // A keyframe that is near only by way of drift does not count: a new one is needed to close the loop with.
        let mut near: Vec<_> = within(RETURN_SHARE).collect();
        if closes_loops && (1..MOST_DUPLICATES).contains(&near.len()) {
            let ways_m = store.adjacency.ways_m(anchor, store.poses.len(), NEARBY_M);
            near.retain(|(index, _)| ways_m[*index].is_finite());
        }
        nearest(near.into_iter()).map_or(Plan::Start, Plan::Return)
    }
}

/// How much the view from `pose` differs from a keyframe's, in radians.
fn separation(store: &Store, index: usize, pose: &Pose) -> f64 {
    distance_m(&store.poses[index], pose, store.depths_m[index]) / store.depths_m[index]
}

fn separations(store: &Store, pose: &Pose) -> impl Iterator<Item = (usize, f64)> {
    (0..store.poses.len()).map(|index| (index, separation(store, index, pose)))
}

fn nearest(separations: impl Iterator<Item = (usize, f64)>) -> Option<usize> {
    separations.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(index, _)| index)
}
