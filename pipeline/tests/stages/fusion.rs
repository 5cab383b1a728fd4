//! allocate, integrate and raycast.

use super::rig::*;
use crate::{Frame, Pose, Preset, Settings};
use std::collections::HashMap;

const VOXEL_M: f64 = 0.01875;

fn two_views() -> [(Frame, Pose); 2] {
    [pose([0.01, 0.02, 0.0], [0.01, 0.0, 0.02]), pose([-0.05, 0.02, 0.06], [0.02, 0.07, -0.03])]
        .map(|pose| (spoil(frame(&LENS, 0, &pose, hit_corner)), pose))
}

/// The truncated distance that a frame gives a voxel. The outer `None` means that rounding could decide it either way.
fn observe(frame: &Frame, world_from_camera: &Pose, voxel: [i32; 3]) -> Option<Option<f64>> {
    let point = transform(&world_from_camera.inverse(), &(Vector::from(voxel.map(f64::from)) * VOXEL_M));
    let position = project(&LENS, &point);
    let depths = Image { lens: LENS, values: frame.depth.clone() };
    let raw =
        depths.get(position[0].round() as i32, position[1].round() as i32).filter(|raw| ![0, u16::MAX].contains(raw));
    let distance_m = raw.map(|raw| (f64::from(raw) / UNITS_PER_M - point.z) * point.norm() / point.z);
    let doubtful = position.iter().any(|at| (at.fract().abs() - 0.5).abs() < 1e-3)
        || distance_m.is_some_and(|d| (d + 0.1).abs() < 1e-5);
    (!doubtful).then(|| distance_m.filter(|distance_m| *distance_m >= -0.1).map(|distance_m| distance_m.min(0.1)))
}

#[test]
fn integrate_keeps_a_capped_running_mean() {
    let mut rig = Rig::plain(&Settings { max_weight: 2.0, ..textbook() });
    let views = two_views();
    let mut before: HashMap<[i32; 3], Voxel> = HashMap::new();
    for (frame, pose) in [&views[0], &views[1], &views[0], &views[1]] {
        rig.fuse(frame, *pose);
        let after = rig.voxels();
        let mut updated = 0;
        for (position, found) in &after {
            let Some(observed) = observe(frame, pose, *position) else { continue };
            let old = before.get(position).copied().unwrap_or(Voxel { distance_m: 0.0, weight: 0.0 });
            let expected = observed.map_or(old, |distance_m| Voxel {
                distance_m: (old.distance_m * old.weight + distance_m) / (old.weight + 1.0),
                weight: (old.weight + 1.0).min(2.0),
            });
            assert!((found.distance_m - expected.distance_m).abs() < 1e-5, "{position:?}: {found:?}, not {expected:?}");
            assert_eq!(found.weight, expected.weight, "{position:?}");
            updated += usize::from(observed.is_some());
        }
        assert!(updated > 50_000, "only {updated} voxels were updated");
        before = after;
    }
}

#[test]
fn robust_fusion_stores_the_true_distance_to_a_slanted_plane() {
    let normal = Vector::new(0.7, 0.2, -0.6).normalize();
    let mut rig = Rig::plain(&Preset::Fast.settings());
    let plane =
        frame(&LENS, 0, &Pose::identity(), |origin, direction| -(0.6 + normal.dot(origin)) / normal.dot(direction));
    rig.fuse(&plane, Pose::identity());
    let voxels = rig.voxels();
    let errors_m = voxels.iter().filter_map(|(position, voxel)| {
        let true_m = normal.dot(&Vector::from(position.map(f64::from))) * 0.01 + 0.6;
        (voxel.weight > 0.0 && true_m.abs() < 0.02).then(|| (voxel.distance_m - true_m).abs())
    });
    let (count, sum_m) = errors_m.fold((0.0, 0.0), |(count, sum), error| (count + 1.0, sum + error));
    assert!(count > 20_000.0 && sum_m / count < 3e-4, "{count} voxels, off by {} m", sum_m / count);
}

fn trilinear(voxels: &HashMap<[i32; 3], Voxel>, point_m: &Vector) -> Option<f64> {
    let at = point_m / VOXEL_M;
    (0..8)
        .map(|corner| {
            let position = [0, 1, 2].map(|axis| at[axis].floor() as i32 + (corner >> axis & 1));
            let share: f64 = (0..3).map(|axis| 1.0 - (at[axis] - f64::from(position[axis])).abs()).product();
            voxels.get(&position).filter(|voxel| voxel.weight > 0.0).map(|voxel| share * voxel.distance_m)
        })
        .sum()
}

/// The depth of the first fall through zero, in 2 mm steps.
fn raycast(voxels: &HashMap<[i32; 3], Voxel>, pose: &Pose, ray: &Vector) -> Option<f64> {
    let field = |step: i32| trilinear(voxels, &transform(pose, &(ray * f64::from(step) * 0.002)));
    (200..1000).find_map(|step| {
        let before = field(step).filter(|distance_m| *distance_m > 0.0)?;
        let after = field(step + 1).filter(|distance_m| *distance_m <= 0.0)?;
        Some((f64::from(step) + before / (before - after)) * 0.002)
    })
}

#[test]
fn raycast_finds_the_zero_crossing_and_the_gradient() {
    // Rays that graze a silhouette may differ. So may those in a hole's shadow, or on the steps that
    // textbook fusion leaves on slanted surfaces.
    let smooth = Settings { voxel_size_m: VOXEL_M as f32, ..Preset::Fast.settings() };
    assert_raycast_agrees(&smooth, two_views().map(|(_, pose)| (frame(&LENS, 0, &pose, hit_corner), pose)), 97);
    assert_raycast_agrees(&textbook(), two_views(), 90);
}

fn assert_raycast_agrees(settings: &Settings, views: [(Frame, Pose); 2], percent: usize) {
    let mut rig = Rig::plain(settings);
    for (frame, pose) in &views {
        rig.fuse(frame, *pose);
    }
    let (voxels, pose) = (rig.voxels(), views[1].1);
    let found = rig.surfels("next_reference", LENS, [0, 0]);

    let (mut rays, mut agreed, mut normals) = (0, 0, 0);
    for (u, v) in pixels(&LENS).step_by(5) {
        let (found, expected_m) = (found.get(u, v).unwrap(), raycast(&voxels, &pose, &ray(&LENS, u, v)));
        rays += 1;
        let facing = found.normal.map_or(1.0, |normal| normal.dot(&ray(&LENS, u, v)));
        agreed += usize::from(((found.depth_m - expected_m.unwrap_or(0.0)) * facing).abs() < VOXEL_M / 20.0);
        let point = transform(&pose, &(ray(&LENS, u, v) * found.depth_m));
        let slope = |axis| {
            Some(
                trilinear(&voxels, &(point + Vector::ith(axis, VOXEL_M)))?
                    - trilinear(&voxels, &(point - Vector::ith(axis, VOXEL_M)))?,
            )
        };
        if let (Some(normal), Some(x), Some(y), Some(z)) = (found.normal, slope(0), slope(1), slope(2)) {
            normals += usize::from((pose.rotation * normal).angle(&Vector::new(x, y, z)) < 0.01);
        }
    }
    assert!(
        agreed * 100 >= rays * percent && normals * 100 >= rays * 75,
        "of {rays} rays, {agreed} depths and {normals} normals agree"
    );
}
