//! Lines in the world, drawn over the picture of the map.

use super::orbit;
use depthloom_pipeline::{Lens, Pose};
use eframe::egui::{Color32, Painter, Pos2, Rect, Stroke, vec2};
use nalgebra::Point3;

const NEAR_M: f64 = 0.05;
/// Points of a path that lie closer on the screen are left out, which bounds the cost of a long scan.
const SHORTEST_STEP: f32 = 1.5;

/// Projects as the picture under it was drawn.
pub struct Overlay {
    painter: Painter,
    centre: Pos2,
    focal: f64,
    eye_from_world: Pose,
}

impl Overlay {
    /// For a picture that was drawn through `lens` and fills `rect`.
    pub fn new(painter: Painter, rect: Rect, world_from_eye: &Pose, lens: &Lens) -> Self {
        let focal = lens.fy * f64::from(rect.height()) / f64::from(lens.height);
        Self { painter, centre: rect.center(), focal, eye_from_world: world_from_eye.inverse() }
    }

    /// Joins the points, leaving out what lies behind the eye.
    pub fn path(&self, points_m: impl IntoIterator<Item = Point3<f64>>, width: f32, colour: Color32) {
        let mut run: Vec<Pos2> = Vec::new();
        let mut previous: Option<Point3<f64>> = None;
        for point in points_m.into_iter().map(|point| self.eye_from_world * point) {
            if let Some(from) = previous.replace(point).filter(|from| (from.z < NEAR_M) != (point.z < NEAR_M)) {
                run.push(self.project(from.lerp(&point, (NEAR_M - from.z) / (point.z - from.z))));
            }
            if point.z < NEAR_M {
                self.stroke(std::mem::take(&mut run), width, colour);
            } else if run.last().is_none_or(|last| last.distance(self.project(point)) >= SHORTEST_STEP) {
                run.push(self.project(point));
            }
        }
        self.stroke(run, width, colour);
    }

    /// What a camera sees, out to `depth_m`.
    pub fn frustum(&self, world_from_camera: &Pose, lens: &Lens, depth_m: f64, width: f32, colour: Color32) {
        let (right, bottom) = (f64::from(lens.width), f64::from(lens.height));
        let corners = [(0.0, 0.0), (right, 0.0), (right, bottom), (0.0, bottom)].map(|(u, v)| {
            world_from_camera * (Point3::new((u - lens.cx) / lens.fx, (v - lens.cy) / lens.fy, 1.0) * depth_m)
        });
        for (index, corner) in corners.into_iter().enumerate() {
            self.path([position(world_from_camera), corner], width, colour);
            self.path([corner, corners[(index + 1) % 4]], width, colour);
        }
    }

    pub fn cuboid(&self, bounds_m: [[f32; 3]; 2], width: f32, colour: Color32) {
        let corners = orbit::corners(bounds_m);
        for (corner, side) in (0..8).flat_map(|corner| [1, 2, 4].map(|side| (corner, side))) {
            if corner & side == 0 {
                self.path([corners[corner], corners[corner | side]], width, colour);
            }
        }
    }

    fn project(&self, seen: Point3<f64>) -> Pos2 {
        self.centre + vec2((self.focal * seen.x / seen.z) as f32, (self.focal * seen.y / seen.z) as f32)
    }

    fn stroke(&self, points: Vec<Pos2>, width: f32, colour: Color32) {
        if points.len() > 1 {
            // The dark edge keeps a line legible on a bright wall.
            self.painter.line(points.clone(), Stroke::new(width + 1.5, Color32::from_black_alpha(130)));
            self.painter.line(points, Stroke::new(width, colour));
        }
    }
}

pub fn position(pose: &Pose) -> Point3<f64> {
    pose.translation.vector.into()
}
