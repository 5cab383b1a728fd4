// Reading the map as a continuous field. Positions are in voxels.

override COLOURED: bool = false;

@group(0) @binding(3) var<uniform> map_counts: MapCounts;
@group(0) @binding(4) var page_keys: texture_2d<u32>;
@group(0) @binding(5) var page_entries: texture_3d<u32>;
@group(0) @binding(6) var distances: texture_3d<u32>;
@group(0) @binding(7) var colours: texture_3d<u32>;

const NO_PAGE = 0xffffffffu;

fn find_page(key: u32) -> u32 {
    var page = first_page(key) - 1u;
    var found = 0u;
    var tries = 0u;
    loop {
        page = (page + 1u) & map_layout.page_mask;
        found = textureLoad(page_keys, key_texel(page), 0).x;
        tries++;
        if found == key || found == 0u || tries > map_layout.page_mask {
            break;
        }
    }
    return select(NO_PAGE, page, found == key);
}

// The brick's slot plus one, or 0.
fn find_brick(page: u32, brick: vec3i) -> u32 {
    return select(0u, textureLoad(page_entries, atlas_texel(page & map_layout.page_mask, brick), 0).x, page != NO_PAGE);
}

fn load_voxel(slot_plus_one: u32, voxel: vec3i) -> Voxel {
    let bits = textureLoad(distances, atlas_texel(max(slot_plus_one, 1u) - 1u, voxel), 0).x;
    return unpack_voxel(select(0u, bits, slot_plus_one != 0u));
}

// 2x2x2 bricks, looked up once for the many reads around a point.
struct Neighbourhood {
    first_brick: vec3i,
    low: vec4u,
    high: vec4u,
}

const X = vec3i(1, 0, 0);
const Y = vec3i(0, 1, 0);
const Z = vec3i(0, 0, 1);

fn layer_keys(brick: vec3i) -> vec4u {
    return vec4u(page_key(brick), page_key(brick + X), page_key(brick + Y), page_key(brick + X + Y));
}

fn find_layer(pages: vec4u, brick: vec3i) -> vec4u {
    return vec4u(find_brick(pages.x, brick), find_brick(pages.y, brick + X), find_brick(pages.z, brick + Y), find_brick(pages.w, brick + X + Y));
}

fn neighbourhood_from(first_brick: vec3i) -> Neighbourhood {
    var low_keys = layer_keys(first_brick);
    var high_keys = layer_keys(first_brick + Z);
    var low_pages = vec4u();
    var high_pages = vec4u();
    // Most often all eight are in one page. Each turn settles those of one key, and clears it.
    for (var key = low_keys.x; key != 0u;) {
        let page = vec4u(find_page(key));
        low_pages = select(low_pages, page, low_keys == vec4u(key));
        high_pages = select(high_pages, page, high_keys == vec4u(key));
        low_keys = select(low_keys, vec4u(), low_keys == vec4u(key));
        high_keys = select(high_keys, vec4u(), high_keys == vec4u(key));
        let left = max(low_keys, high_keys);
        key = max(max(left.x, left.y), max(left.z, left.w));
    }
    return Neighbourhood(first_brick, find_layer(low_pages, first_brick), find_layer(high_pages, first_brick + Z));
}

// Reaches at least 3 voxels below the position's cell and 4 above.
fn neighbourhood_around(position: vec3f) -> Neighbourhood {
    return neighbourhood_from((vec3i(floor(position)) - 3) >> vec3u(3u));
}

fn slot_in(near: Neighbourhood, voxel: vec3i) -> u32 {
    let upper = (voxel >> vec3u(3u)) > near.first_brick;
    let layer = select(near.low, near.high, upper.z);
    let row = select(layer.xy, layer.zw, upper.y);
    return select(row.x, row.y, upper.x);
}

fn voxel_in(near: Neighbourhood, voxel: vec3i) -> Voxel {
    return load_voxel(slot_in(near, voxel), voxel);
}

// Four voxels at corner, +u, +v and +u+v.
struct Face {
    distances: vec4f,
    weight: f32, // the least
}

fn load_face(near: Neighbourhood, corner: vec3i, u: vec3i, v: vec3i) -> Face {
    let a = voxel_in(near, corner);
    let b = voxel_in(near, corner + u);
    let c = voxel_in(near, corner + v);
    let d = voxel_in(near, corner + u + v);
    let weight = min(min(abs(a.weight), abs(b.weight)), min(abs(c.weight), abs(d.weight)));
    return Face(vec4f(a.distance, b.distance, c.distance, d.distance), weight);
}

fn bilinear_weights(at: vec2f) -> vec4f {
    return vec4f(1.0 - at.x, at.x, 1.0 - at.x, at.x) * vec4f(1.0 - at.y, 1.0 - at.y, at.y, at.y);
}

// The trilinear field in one cell.
struct FieldSample {
    distance: f32,
    slope: vec3f,
    weight: f32, // 0 if a corner is unseen
}

fn sample_field(near: Neighbourhood, position: vec3f) -> FieldSample {
    let corner = vec3i(floor(position));
    let at = fract(position);
    let low = load_face(near, corner, X, Y);
    let high = load_face(near, corner + Z, X, Y);
    let d = mix(low.distances, high.distances, at.z);
    let weights = bilinear_weights(at.xy);
    let slope = vec3f(mix(d.y - d.x, d.w - d.z, at.y), mix(d.z - d.x, d.w - d.y, at.x), dot(high.distances - low.distances, weights));
    return FieldSample(dot(d, weights), slope, min(low.weight, high.weight));
}

// The central difference over ±1 voxel along one axis; one-sided next to unseen space.
fn central_difference(near: Neighbourhood, corner: vec3i, axis: vec3i, u: vec3i, v: vec3i, at: vec3f, distance: f32, slope: f32) -> f32 {
    let below = load_face(near, corner - axis, u, v);
    let above = load_face(near, corner + 2 * axis, u, v);
    let weights = bilinear_weights(at.yz);
    let first = distance - at.x * slope;
    let slope_below = select(slope, first - dot(below.distances, weights), below.weight > 0.0);
    let slope_above = select(slope, dot(above.distances, weights) - first - slope, above.weight > 0.0);
    return 0.5 * (slope + mix(slope_below, slope_above, at.x));
}

fn field_gradient(near: Neighbourhood, position: vec3f, cell: FieldSample) -> vec3f {
    let corner = vec3i(floor(position));
    let at = fract(position);
    return vec3f(
        central_difference(near, corner, X, Y, Z, at.xyz, cell.distance, cell.slope.x),
        central_difference(near, corner, Y, X, Z, at.yxz, cell.distance, cell.slope.y),
        central_difference(near, corner, Z, X, Y, at.zxy, cell.distance, cell.slope.z),
    );
}

fn colour_in(near: Neighbourhood, voxel: vec3i) -> vec4f {
    let slot_plus_one = slot_in(near, voxel);
    let bits = textureLoad(colours, atlas_texel(max(slot_plus_one, 1u) - 1u, voxel), 0).x;
    return unpack_voxel_colour(select(0u, bits, slot_plus_one != 0u));
}

fn colour_face(near: Neighbourhood, corner: vec3i) -> mat4x4f {
    return mat4x4f(colour_in(near, corner), colour_in(near, corner + X), colour_in(near, corner + Y), colour_in(near, corner + X + Y));
}

// Trilinear over the corners that have colour. Alpha is their share.
fn sample_colour(near: Neighbourhood, position: vec3f) -> vec4f {
    if !COLOURED {
        return vec4f(0.0);
    }
    let corner = vec3i(floor(position));
    let at = fract(position);
    let weights = bilinear_weights(at.xy);
    let sum = mix(colour_face(near, corner) * weights, colour_face(near, corner + Z) * weights, at.z);
    return vec4f(sum.rgb / max(sum.a, 1e-6), sum.a);
}
