//! The marching-cubes table, derived rather than listed.
//!
//! Corner x + 2y + 4z of a cell is inside if that bit of the case is set. An edge is named by its lower corner + 8 · axis.

/// For each case: the number of triangles, then three edges for each.
pub(super) fn table() -> Vec<[u32; 16]> {
    (0..256)
        .map(|case| {
            let edges: Vec<u32> = outlines(case).iter().flat_map(|outline| triangulate(outline)).collect();
            let mut row = [0; 16];
            row[0] = edges.len() as u32 / 3;
            row[1..=edges.len()].copy_from_slice(&edges);
            row
        })
        .collect()
}

/// The corners of each face, counter-clockwise seen from outside the cell.
fn faces() -> impl Iterator<Item = [u32; 4]> {
    (0..3).flat_map(|axis| {
        let [w, u, v] = [0, 1, 2].map(|turn| 1 << ((axis + turn) % 3));
        [[0, v, u | v, u], [w, w | u, w | u | v, w | v]]
    })
}

fn face_edge(face: [u32; 4], side: usize) -> u32 {
    let (a, b) = (face[side % 4], face[(side + 1) % 4]);
    (a & b) + 8 * (a ^ b).trailing_zeros()
}

/// The closed lines in which the surface meets the cell's faces.
///
/// On each face a segment cuts off each run of inside corners. That depends on the face alone, so neighbours agree.
fn outlines(case: u32) -> Vec<Vec<u32>> {
    let mut following = [None; 24];
    for face in faces() {
        let inside = |corner: usize| case >> face[corner % 4] & 1 == 1;
        for entry in (0..4).filter(|side| !inside(*side) && inside(side + 1)) {
            let exit = (entry + 1..).find(|side| !inside(side + 1));
            following[face_edge(face, entry) as usize] = exit.map(|side| face_edge(face, side));
        }
    }
    (0..24)
        .map(|mut edge| std::iter::from_fn(|| following[edge as usize].take().inspect(|next| edge = *next)).collect())
        .filter(|outline: &Vec<u32>| !outline.is_empty())
        .collect()
}

/// A fan with no diagonal in a face of the cell, where the neighbour might put the same one.
fn triangulate(outline: &[u32]) -> Vec<u32> {
    let at = |index: usize| outline[index % outline.len()];
    let share_face =
        |a, b| faces().any(|face| [a, b].iter().all(|edge| (0..4).any(|side| face_edge(face, side) == *edge)));
    let apex = (0..outline.len())
        .min_by_key(|apex| (2..outline.len() - 1).filter(|i| share_face(at(*apex), at(apex + i))).count());
    let apex = apex.unwrap_or(0);
    (1..outline.len() - 1).flat_map(|i| [at(apex), at(apex + i), at(apex + i + 1)]).collect()
}
