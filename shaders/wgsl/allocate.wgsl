// Gives a slot to every brick near the frame's surface. Which brick gets which slot varies; no result depends on it.

const CLAIMED = 0x80000000u;

struct AtomicMapCounts {
    bricks: atomic<u32>,
    pages: atomic<u32>,
    overflowed: atomic<u32>,
}

@group(0) @binding(3) var<storage, read_write> map_counts: AtomicMapCounts;
@group(0) @binding(4) var<storage, read_write> page_keys: array<atomic<u32>>;
@group(0) @binding(5) var<storage, read_write> page_entries: array<atomic<u32>>;
@group(0) @binding(8) var<storage, read_write> bricks: array<vec4i>;

// The index of the brick's entry, in a page that is claimed if need be; -1 if the table is too full.
fn claim_entry(brick: vec3i) -> i32 {
    let key = page_key(brick);
    var page = first_page(key);
    for (var tries = 0u; tries <= map_layout.page_mask; tries++) {
        var found = atomicLoad(&page_keys[page]);
        if found == 0u {
            let attempt = atomicCompareExchangeWeak(&page_keys[page], 0u, key);
            found = select(attempt.old_value, key, attempt.exchanged);
            if attempt.exchanged && atomicAdd(&map_counts.pages, 1u) > map_layout.page_mask / 2u {
                atomicStore(&map_counts.overflowed, 1u);
            }
        }
        if found == key {
            return i32(page_entry(page, brick));
        }
        page = (page + u32(found != 0u)) & map_layout.page_mask;
    }
    return -1;
}

fn allocate_brick(brick: vec3i) {
    let entry = claim_entry(brick);
    if entry < 0 || atomicLoad(&page_entries[entry]) != 0u || atomicOr(&page_entries[entry], CLAIMED) != 0u {
        return;
    }
    let slot = atomicAdd(&map_counts.bricks, 1u);
    if slot >= map_layout.capacity {
        atomicStore(&map_counts.overflowed, 1u);
        return;
    }
    bricks[slot] = vec4i(brick, 0);
    atomicOr(&page_entries[entry], slot + 1u);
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
        let entry = claim_entry(bricks[id.x].xyz);
        if entry >= 0 {
            atomicStore(&page_entries[entry], CLAIMED | (id.x + 1u));
        }
    }
}
