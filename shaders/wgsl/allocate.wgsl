// Gives a slot to every brick near the frame's surface. Which brick gets which slot varies; no result depends on it.

struct AtomicMapCounts {
    bricks: atomic<u32>,
    pages: atomic<u32>,
    overflowed: atomic<u32>,
}

@group(0) @binding(3) var<storage, read_write> map_counts: AtomicMapCounts;
@group(0) @binding(4) var page_keys: texture_storage_2d<r32uint, write>;
@group(0) @binding(5) var page_entries: texture_storage_3d<r32uint, write>;
// Textures have no atomics, so races are settled here. For each page: its key, then a bit for each of its bricks.
@group(0) @binding(6) var<storage, read_write> claims: array<array<atomic<u32>, 17>>;
@group(0) @binding(8) var<storage, read_write> bricks: array<vec4i>;

// The brick's page, claimed if need be; -1 if the table is full.
fn claim_page(brick: vec3i) -> i32 {
    let key = page_key(brick);
    var page = first_page(key);
    for (var tries = 0u; tries <= map_layout.page_mask; tries++) {
        var found = atomicLoad(&claims[page][0]);
        if found == 0u {
            let attempt = atomicCompareExchangeWeak(&claims[page][0], 0u, key);
            found = select(attempt.old_value, key, attempt.exchanged);
            if attempt.exchanged {
                textureStore(page_keys, key_texel(page), vec4u(key));
                if atomicAdd(&map_counts.pages, 1u) > map_layout.page_mask / 2u {
                    atomicStore(&map_counts.overflowed, 1u);
                }
            }
        }
        if found == key {
            return i32(page);
        }
        page = (page + u32(found != 0u)) & map_layout.page_mask;
    }
    return -1;
}

// Whether this call is the first for the brick.
fn claim_brick(page: i32, brick: vec3i) -> bool {
    let inner = vec3u(brick) & vec3u(7u);
    let word = 1u + 2u * inner.z + inner.y / 4u;
    let bit = 1u << (inner.y % 4u * 8u + inner.x);
    return page >= 0 && (atomicLoad(&claims[page][word]) & bit) == 0u && (atomicOr(&claims[page][word], bit) & bit) == 0u;
}

fn allocate_brick(brick: vec3i) {
    let page = claim_page(brick);
    if !claim_brick(page, brick) {
        return;
    }
    let slot = atomicAdd(&map_counts.bricks, 1u);
    if slot >= map_layout.capacity {
        atomicStore(&map_counts.overflowed, 1u);
        return;
    }
    bricks[slot] = vec4i(brick, 0);
    textureStore(page_entries, atlas_texel(u32(page), brick), vec4u(slot + 1u));
}

// Bricks are many pixels wide, so a grid of pixels that shifts from frame to frame finds them all.
@compute @workgroup_size(8, 8)
fn allocate(@builtin(global_invocation_id) id: vec3u) {
    let level = params.levels[0];
    let pixel = vec2i(id.xy) * params.allocation_stride + params.allocation_offset;
    let surfel = load_surfel(samples, level, pixel);
    if !contains(level.size, pixel) || surfel.weight == 0.0 || !may_fuse() || atomicLoad(&map_counts.overflowed) != 0u {
        return;
    }
    let vertex = at_stamp(camera.velocity, depth2vertex(level, pixel, surfel.depth_m));
    let centre = transform(camera.world_from_camera, vertex) / map_layout.voxel_size_m;
    // Rays and meshes need only the middle of the band.
    let reach = max(0.6 * truncation_m(surfel.depth_m) / map_layout.voxel_size_m, 2.0);
    let half_span = rotate(camera.world_from_camera.rotation, surfel.normal) * reach;
    let steps = ceil(reach / 4.0);
    for (var i = -steps; i <= steps; i += 1.0) {
        let brick = brick_of(centre + half_span * (i / steps));
        if in_map_range(brick) {
            allocate_brick(brick);
        }
    }
}

// Enters the bricks of a map that has just grown into its new, empty table.
@compute @workgroup_size(64)
fn reindex(@builtin(global_invocation_id) id: vec3u) {
    if id.x < atomicLoad(&map_counts.bricks) {
        let brick = bricks[id.x].xyz;
        let page = claim_page(brick);
        if claim_brick(page, brick) {
            textureStore(page_entries, atlas_texel(u32(page), brick), vec4u(id.x + 1u));
        }
    }
}
