// The sparse map's layout. Voxel (i, j, k) lies at (i, j, k) · voxel size. 8³ voxels make a brick, stored at a slot of
// a 3D atlas. 8³ bricks make a page: a block in an atlas of its own, which holds each brick's slot plus one, or 0.
// A page is found by hashing its coordinates. All that rays read is in textures, which lavapipe reads far faster than buffers.

struct MapLayout {
    voxel_size_m: f32,
    max_distance_m: f32, // what a stored distance of 1 means
    capacity: u32, // bricks
    page_mask: u32,
}

// Once `overflowed` is set, no stage changes the map, the camera or the reference until the host has grown the map.
struct MapCounts {
    bricks: u32,
    pages: u32,
    overflowed: u32,
}

struct Voxel {
    distance: f32, // over max_distance_m; positive in free space
    weight: f32, // 0 if unseen; negative if only frames with weak geometry have seen it
}

// Ten bits an axis make a page's key.
const BRICK_RANGE = 4096;

@group(0) @binding(2) var<uniform> map_layout: MapLayout;

fn brick_of(position_voxels: vec3f) -> vec3i {
    return vec3i(floor(position_voxels + 0.5)) >> vec3u(3u);
}

fn in_map_range(brick: vec3i) -> bool {
    return all(vec3u(brick + BRICK_RANGE) < vec3u(2u * u32(BRICK_RANGE)));
}

// Never 0, which marks a free page.
fn page_key(brick: vec3i) -> u32 {
    let page = (vec3u(brick) >> vec3u(3u)) & vec3u(1023u);
    return page.x | (page.y << 10u) | (page.z << 20u) | (1u << 30u);
}

fn first_page(key: u32) -> u32 {
    return (((key ^ (key >> 13u)) * 0x9e3779b1u) >> 16u) & map_layout.page_mask;
}

fn key_texel(page: u32) -> vec2u {
    return vec2u(page & 255u, page >> 8u);
}

// An atlas is 64 blocks wide and 32 high, and grows in depth.
fn atlas_texel(slot: u32, voxel: vec3i) -> vec3u {
    return vec3u(slot & 63u, (slot >> 6u) & 31u, slot >> 11u) * 8u + (vec3u(voxel) & vec3u(7u));
}

fn pack_voxel(voxel: Voxel) -> u32 {
    return pack2x16snorm(vec2f(voxel.distance, 0.0)) | pack2x16float(vec2f(0.0, voxel.weight));
}

fn unpack_voxel(bits: u32) -> Voxel {
    return Voxel(unpack2x16snorm(bits).x, unpack2x16float(bits).y);
}

// 11, 11 and 10 bits: a running mean in 8 would stall. Never 0, which marks a voxel without colour.
fn pack_voxel_colour(rgb: vec3f) -> u32 {
    let levels = vec3u(saturate(rgb) * vec3f(2047.0, 2047.0, 1023.0) + 0.5);
    return max(levels.x | (levels.y << 11u) | (levels.z << 22u), 1u);
}

fn unpack_voxel_colour(bits: u32) -> vec4f {
    return vec4f(vec3f(vec3u(bits & 2047u, (bits >> 11u) & 2047u, bits >> 22u)) / vec3f(2047.0, 2047.0, 1023.0), f32(bits != 0u));
}
