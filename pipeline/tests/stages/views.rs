//! The renders.

use super::rig::*;
use super::tracking::{associate, one_iteration};
use crate::{Outcome, Pose, Preset, Shading, View, ViewTexture};

fn draw(rig: &Rig, view: View) -> Image<[u8; 4]> {
    let target = ViewTexture::new(&GPU, LENS.width, LENS.height);
    rig.odometry.render(&GPU, &view, &target).unwrap();
    Image { lens: LENS, values: GPU.read_texture(target.view()).unwrap() }
}

#[test]
fn the_depth_view_follows_its_scale() {
    let mut rig = Rig::plain(&textbook());
    let frame = spoil(frame(&LENS, 0, &Pose::identity(), hit_corner));
    rig.track(&frame);
    for (raw, found) in frame.depth.iter().zip(draw(&rig, View::Depth).values) {
        let along = (f64::from(*raw) / UNITS_PER_M - 0.2) / 3.8 * 5.0;
        let stop = |index: f64| Vector::from(View::DEPTH_SCALE[index as usize].map(f64::from));
        let expected = if [0, u16::MAX].contains(raw) {
            Vector::zeros()
        } else {
            stop(along).lerp(&stop(along + 1.0), along.fract())
        };
        assert!(
            (0..3).all(|channel| (f64::from(found[channel]) - expected[channel]).abs() <= 1.0),
            "{found:?} for {raw}"
        );
    }
}

#[test]
fn the_track_view_and_the_probe_show_each_pixels_outcome() {
    let (rig, report) = one_iteration();
    let (input, reference) = (rig.surfels("surface", LENS, [0, 0]), rig.surfels("reference", LENS, [0, 0]));
    let picture = draw(&rig, View::Track);
    let mut agreed = 0;
    for (u, v) in pixels(&LENS) {
        // The view shows the final pose, so move the pixel there, into an image of its own.
        let surfel = input.get(u, v).unwrap();
        let point = transform(&report.world_from_camera, &(surfel.depth_m * ray(&LENS, u, v)));
        let moved =
            Surfel { depth_m: point.z, normal: surfel.normal.map(|normal| report.world_from_camera.rotation * normal) };
        let lens = crate::Lens::pinhole(1, 1, [1.0, 1.0, -point.x / point.z, -point.y / point.z]);
        let outcome =
            associate(&Image { lens, values: vec![moved] }, &reference, 0, 0).err().unwrap_or(Outcome::Matched);
        agreed += usize::from(picture.get(u, v).unwrap()[..3] == outcome.rgb());
    }
    assert!(agreed + 5 >= LENS.pixels(), "{agreed} pixels agree");
    let probe = rig.odometry.probe(&GPU, [0.5, 0.5]).unwrap();
    assert_eq!(probe.outcome.rgb(), picture.get(65, 48).unwrap()[..3]);
    approx::assert_abs_diff_eq!(f64::from(probe.depth_m.unwrap()), input.get(65, 48).unwrap().depth_m, epsilon = 0.01);
}

#[test]
fn the_volume_view_shows_a_ball_from_ten_metres() {
    let mut rig = Rig::plain(&Preset::Fast.settings());
    let near = pose([-0.2, 0.1, 0.4], [0.0; 3]);
    rig.fuse(&frame(&LENS, 0, &near, hit_ball), near);
    let (far, lens) = (pose([-0.2, 0.1, -8.8], [0.0; 3]), crate::Lens { fx: 1500.0, fy: 1500.0, ..LENS });
    let picture = draw(&rig, View::Volume { world_from_camera: far, lens, shading: Shading::Normals });
    let mut on_ball = 0;
    for (u, v) in pixels(&lens) {
        let (found, direction) = (picture.get(u, v).unwrap(), ray(&lens, u, v));
        let normal = (far.translation.vector + direction * hit_ball(&far.translation.vector, &direction) - BALL_CENTRE)
            / BALL_RADIUS_M;
        if normal.z < -0.75 {
            let shown =
                Vector::new(f64::from(found[0]) - 127.5, 127.5 - f64::from(found[1]), 127.5 - f64::from(found[2]));
            assert!(found[3] == 255 && shown.angle(&normal) < 0.1, "{found:?} at {u}, {v}");
            on_ball += 1;
        } else if normal.z.is_nan() {
            assert_eq!(found, [0; 4]);
        }
    }
    assert!(on_ball > 1000);
}
