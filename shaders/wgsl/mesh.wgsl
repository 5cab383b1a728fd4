// Marching cubes, a workgroup for each brick and an invocation for each row of 8 voxels along x.
// A voxel owns the edges that leave it along +x, +y and +z. Bit 8 · axis + x of a row's mask marks a vertex on one.


struct MeshVertex {
    position_m: vec3f,
    colour: u32,
    normal: vec3f,
}

// Larger stored distances were truncated, and bound no surface.
@group(0) @binding(10) var<uniform> max_distance: f32;
@group(0) @binding(11) var<storage, read> chunk_bricks: array<vec4i>;
// For each of the 256 cases: the number of triangles, then three edges for each, as corner + 8 · axis.
@group(0) @binding(12) var<storage, read> cases: array<array<u32, 16>, 256>;
// A row's vertex mask, with its triangle count in the top byte.
@group(0) @binding(13) var<storage, read_write> row_contents: array<u32>;
// Where in the chunk a row's vertices and triangles start.
@group(0) @binding(14) var<storage, read> row_starts: array<vec2u>;
@group(0) @binding(15) var<storage, read_write> vertices: array<MeshVertex>;
// Each is slot << 11 | row << 5 | bit, which the host turns into an index: the vertex may be in another chunk.
@group(0) @binding(16) var<storage, read_write> corners: array<u32>;

// One bit for each of 9 voxels along x, in the row itself and those at +y, +z and +y+z.
struct Row {
    near: Neighbourhood,
    first: vec3i,
    inside: vec4u,
    known: vec4u,
}

fn load_row(brick: vec3i, row_index: u32) -> Row {
    var row = Row(neighbourhood_from(brick), brick * 8 + vec3i(0, i32(row_index & 7u), i32(row_index >> 3u)), vec4u(), vec4u());
    for (var x = 0u; x <= 8u; x++) {
        let voxel = row.first + i32(x) * X;
        let a = voxel_in(row.near, voxel);
        let b = voxel_in(row.near, voxel + Y);
        let c = voxel_in(row.near, voxel + Z);
        let d = voxel_in(row.near, voxel + Y + Z);
        let distance = vec4f(a.distance, b.distance, c.distance, d.distance);
        let seen = vec4f(a.weight, b.weight, c.weight, d.weight) != vec4f(0.0);
        row.inside |= vec4u(distance < vec4f(0.0)) << vec4u(x);
        row.known |= vec4u(seen & (abs(distance) < vec4f(max_distance))) << vec4u(x);
    }
    return row;
}

fn vertex_mask(row: Row) -> u32 {
    let inside = vec3u(row.inside.x >> 1u, row.inside.yz);
    let known = vec3u(row.known.x >> 1u, row.known.yz);
    let crossed = (inside ^ vec3u(row.inside.x)) & known & vec3u(row.known.x & 255u);
    return crossed.x | (crossed.y << 8u) | (crossed.z << 16u);
}

// Corner x + 2 y + 4 z gives that bit. A cell with an unknown corner is empty.
fn cell_case(row: Row, x: u32) -> u32 {
    let pairs = (row.inside >> vec4u(x)) & vec4u(3u);
    let known = all(((row.known >> vec4u(x)) & vec4u(3u)) == vec4u(3u));
    return select(0u, pairs.x | (pairs.y << 2u) | (pairs.z << 4u) | (pairs.w << 6u), known);
}

@compute @workgroup_size(64)
fn count_rows(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) row_index: u32) {
    let row = load_row(chunk_bricks[group.x].xyz, row_index);
    var triangles = 0u;
    for (var x = 0u; x < 8u; x++) {
        triangles += cases[cell_case(row, x)][0];
    }
    row_contents[group.x * 64u + row_index] = vertex_mask(row) | (triangles << 24u);
}

fn edge_vertex(row: Row, bit: u32) -> MeshVertex {
    let voxel = row.first + i32(bit & 7u) * X;
    let axis = vec3i(vec3u(bit >> 3u) == vec3u(0u, 1u, 2u));
    let start = voxel_in(row.near, voxel).distance;
    let end = voxel_in(row.near, voxel + axis).distance;
    // Clear of both ends, so that no triangle is degenerate.
    let along = clamp(start / (start - end), 0.002, 0.998);
    let position = vec3f(voxel) + along * vec3f(axis);
    let near = neighbourhood_around(position);
    let gradient = mix(voxel_gradient(near, voxel, start), voxel_gradient(near, voxel + axis, end), along);
    // On its own edge the field's slope is known exactly, which also keeps the normal from vanishing.
    let normal = normalize(select(gradient, vec3f(end - start), axis == vec3i(1)));
    var colour = vec4f(0.0);
    if COLOURED {
        colour = mix(colour_in(near, voxel), colour_in(near, voxel + axis), along);
    }
    let rgb = select(vec3f(0.7), colour.rgb / colour.a, colour.a > 0.0);
    return MeshVertex(position * map_layout.voxel_size_m, pack4x8unorm(vec4f(rgb, 1.0)), normal);
}

fn voxel_slope(near: Neighbourhood, voxel: vec3i, axis: vec3i, distance: f32) -> f32 {
    let below = voxel_in(near, voxel - axis);
    let above = voxel_in(near, voxel + axis);
    let seen = vec2f(vec2f(below.weight, above.weight) != vec2f(0.0));
    return dot(seen, vec2f(distance - below.distance, above.distance - distance)) / max(seen.x + seen.y, 1.0);
}

fn voxel_gradient(near: Neighbourhood, voxel: vec3i, distance: f32) -> vec3f {
    return vec3f(voxel_slope(near, voxel, X, distance), voxel_slope(near, voxel, Y, distance), voxel_slope(near, voxel, Z, distance));
}

fn edge_name(row: Row, x: u32, edge: u32) -> u32 {
    let voxel = row.first + vec3i(vec3u(x + (edge & 1u), (edge >> 1u) & 1u, (edge >> 2u) & 1u));
    let inner = vec3u(voxel) & vec3u(7u);
    return ((slot_in(row.near, voxel) - 1u) << 11u) | (inner.z << 8u) | (inner.y << 5u) | (edge & 24u) | inner.x;
}

@compute @workgroup_size(64)
fn emit_rows(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) row_index: u32) {
    let row = load_row(chunk_bricks[group.x].xyz, row_index);
    var next = row_starts[group.x * 64u + row_index] * vec2u(1u, 3u);
    for (var mask = vertex_mask(row); mask != 0u; mask &= mask - 1u) {
        vertices[next.x] = edge_vertex(row, firstTrailingBit(mask));
        next.x++;
    }
    for (var x = 0u; x < 8u; x++) {
        let index = cell_case(row, x);
        for (var i = 1u; i <= 3u * cases[index][0]; i++) {
            corners[next.y] = edge_name(row, x, cases[index][i]);
            next.y++;
        }
    }
}
