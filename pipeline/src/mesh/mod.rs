//! The surface as triangles.

mod cases;
mod extract;

/// An indexed triangle mesh in the world frame. Triangles wind counter-clockwise seen from free space.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Mesh {
    /// Vertex positions.
    pub positions_m: Vec<[f32; 3]>,
    /// A unit normal for each vertex, pointing into free space.
    pub normals: Vec<[f32; 3]>,
    /// An sRGB colour for each vertex; empty if the map has none.
    pub colours: Vec<[u8; 3]>,
    /// Indices into the vertices.
    pub triangles: Vec<[u32; 3]>,
}
