//! The shapes that scenes are made of. A scene's z axis points up.

use super::pattern::Pattern;
use super::random::Random;
use super::texture::{Canvas, Rgb, Texture};
use nalgebra::{Isometry3, Point3, Vector3};
use std::sync::OnceLock;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Shape {
    Block,
    Ball,
    /// Upright.
    Cylinder,
}

/// How a solid is painted. Round solids take only the colour.
#[derive(Debug, Clone, Copy)]
pub(super) struct Finish(pub Pattern, pub Rgb);

pub(super) struct Solid {
    pub shape: Shape,
    pub scene_from_solid: Isometry3<f32>,
    pub half_size_m: Vector3<f32>,
    pub finish: Finish,
    pub seed: u64,
    pub texel_m: f32,
    /// A block's faces, each painted when first seen.
    pub textures: [OnceLock<Texture>; 6],
}

/// One of a block's six faces.
#[derive(Debug, Clone, Copy)]
pub(super) struct Face {
    pub axis: usize,
    pub positive: bool,
}

impl Face {
    /// The solid's axes along the texture's width and height.
    pub fn texture_axes(self) -> [usize; 2] {
        [[1, 2], [0, 2], [0, 1]][self.axis]
    }

    pub fn sign(self) -> f32 {
        if self.positive { 1.0 } else { -1.0 }
    }
}

impl Solid {
    /// The distance to its surface; negative inside.
    pub fn signed_distance_m(&self, point_in_scene: &Point3<f32>) -> f32 {
        let point = self.scene_from_solid.inverse_transform_point(point_in_scene).coords;
        let half = self.half_size_m;
        let beyond = match self.shape {
            Shape::Ball => return point.norm() - half.x,
            Shape::Block => point.abs() - half,
            Shape::Cylinder => Vector3::new(point.xy().norm() - half.x, f32::MIN, point.z.abs() - half.z),
        };
        beyond.sup(&Vector3::zeros()).norm() + beyond.max().min(0.0)
    }

    /// How brightly a surface with this normal, in the solid's frame, is lit. It does not depend on the viewer.
    pub fn light(&self, normal: Vector3<f32>) -> f32 {
        0.85 + 0.15 * (self.scene_from_solid * normal).dot(&Vector3::new(0.3, -0.6, 0.74))
    }

    pub fn texture(&self, face: Face) -> &Texture {
        let index = 2 * face.axis + usize::from(face.positive);
        self.textures[index].get_or_init(|| {
            let Finish(pattern, colour) = self.finish;
            let size_m = face.texture_axes().map(|axis| 2.0 * self.half_size_m[axis]);
            let mut canvas = Canvas::new(size_m, if pattern == Pattern::Plain { 1e3 } else { self.texel_m }, colour);
            pattern.paint(&mut canvas, &mut Random::new(self.seed.wrapping_add(index as u64)));
            canvas.finish(self.light(Vector3::ith(face.axis, face.sign())))
        })
    }

    /// For a round solid, how many times `direction` a ray from `origin` travels to enter it, in the solid's frame.
    pub fn round_hit(&self, origin: Vector3<f32>, direction: Vector3<f32>) -> Option<f32> {
        let height = if self.shape == Shape::Ball { 1.0 } else { 0.0 };
        let dot = |a: Vector3<f32>, b: Vector3<f32>| a.x * b.x + a.y * b.y + height * a.z * b.z;
        let (a, b) = (dot(direction, direction), dot(origin, direction));
        let discriminant = b * b - a * (dot(origin, origin) - self.half_size_m.x.powi(2));
        if discriminant < 0.0 {
            return None;
        }
        let (middle, half_chord) = (-b / a, discriminant.sqrt() / a);
        let (level, half_slab) = (-origin.z / direction.z, self.half_size_m.z / direction.z.abs());
        let enter = (middle - half_chord).max(level - half_slab);
        (0.0 < enter && enter <= (middle + half_chord).min(level + half_slab)).then_some(enter)
    }

    /// The normal at a point of a round solid's surface, in the solid's frame.
    pub fn round_normal(&self, point: Vector3<f32>) -> Vector3<f32> {
        match self.shape {
            Shape::Ball => point / self.half_size_m.x,
            _ if point.z.abs() > self.half_size_m.z - 1e-4 => Vector3::z() * point.z.signum(),
            _ => point.xy().push(0.0) / self.half_size_m.x,
        }
    }
}
