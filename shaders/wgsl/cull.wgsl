// Lists the bricks in view, and notes for each tile of the raycast where its rays should start and stop.

// The invocations that share a brick's rows of tiles. On a GPU a near brick would otherwise hold up the frame.
override SHARERS: u32 = 8u;

struct Visibility {
    count: atomic<u32>,
    tile_depths: array<atomic<u32>>,
}

@group(0) @binding(3) var<uniform> map_counts: MapCounts;
@group(0) @binding(8) var<storage, read> bricks: array<vec4i>;
@group(0) @binding(10) var<storage, read_write> visibility: Visibility;
@group(0) @binding(11) var<storage, read_write> visible_slots: array<u32>;

@compute @workgroup_size(128)
fn cull(@builtin(global_invocation_id) id: vec3u) {
    let slot = id.x / SHARERS;
    let share = id.x % SHARERS;
    if slot >= map_counts.bricks || map_counts.overflowed != 0u {
        return;
    }
    let world_from_camera = rotation_matrix(camera.world_from_camera.rotation);
    let in_world = (vec3f(bricks[slot].xyz) * 8.0 + 3.5) * map_layout.voxel_size_m;
    let centre = (in_world - camera.world_from_camera.translation) * world_from_camera;
    let axes = mat3x3f(abs(world_from_camera[0]), abs(world_from_camera[1]), abs(world_from_camera[2]));
    let extent = vec3f(4.0 * map_layout.voxel_size_m) * axes;
    let low = centre - extent;
    let high = centre + extent;
    let near_m = max(low.z, 0.5 * params.depth_range_m.x);
    if high.z < near_m || low.z > params.depth_range_m.y + map_layout.max_distance_m {
        return;
    }
    let lens = params.reference;
    let first = min(low.xy / near_m, low.xy / high.z) * lens.focal + lens.centre;
    let last = max(high.xy / near_m, high.xy / high.z) * lens.focal + lens.centre;
    if any(last < vec2f(-1.0)) || any(first > vec2f(lens.size)) {
        return;
    }
    if share == 0u {
        visible_slots[atomicAdd(&visibility.count, 1u)] = slot;
    }

    let first_tile = vec2i(clamp(first, vec2f(0.0), vec2f(lens.size - 1))) / TILE;
    let last_tile = vec2i(clamp(last, vec2f(0.0), vec2f(lens.size - 1))) / TILE;
    for (var y = first_tile.y + i32(share); y <= last_tile.y; y += i32(SHARERS)) {
        for (var x = first_tile.x; x <= last_tile.x; x++) {
            let word = tile_word(vec2i(x, y));
            atomicMax(&visibility.tile_depths[word], ~bitcast<u32>(near_m));
            atomicMax(&visibility.tile_depths[word + 1], bitcast<u32>(high.z));
        }
    }
}
