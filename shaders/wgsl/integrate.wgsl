// Fuses the frame into the visible bricks. An invocation takes one column of a brick.

override COLOURED: bool = false;

// A frame with weak geometry counts this much, and only where no good frame has been.
const PROVISIONAL_WEIGHT = 0.25;

@group(0) @binding(6) var distances: texture_storage_3d<r32uint, read_write>;
@group(0) @binding(7) var colours: texture_storage_3d<r32uint, read_write>;
@group(0) @binding(8) var<storage, read> bricks: array<vec4i>;
@group(0) @binding(10) var<storage, read> visibility: array<u32>;
@group(0) @binding(11) var<storage, read> visible_slots: array<u32>;

fn integrate_voxel(level: Level, texel: vec3u, point: vec3f) {
    let pixel = nearest_pixel(level, point);
    let surfel = load_surfel(samples, level, pixel);
    let band_m = truncation_m(surfel.depth_m);
    let along_ray_m = (surfel.depth_m - point.z) * length(point) / point.z;
    // The distance to the pixel's plane does not depend on the viewing angle, nor on where in the pixel the voxel falls.
    let distance_m = select(along_ray_m, dot(surfel.normal, point - depth2vertex(level, pixel, surfel.depth_m)), ROBUST);
    if !contains(level.size, pixel) || surfel.weight == 0.0 || distance_m < -band_m || along_ray_m < -2.0 * band_m {
        return;
    }

    let old = unpack_voxel(textureLoad(distances, texel).x);
    let provisional = ROBUST && camera.reason == WEAK_GEOMETRY;
    if provisional && old.weight > 0.0 {
        return;
    }
    var old_weight = abs(old.weight);
    var weight = params.frame_weight * surfel.weight;
    if ROBUST {
        // Behind the surface the distance is only a guess.
        weight *= select(1.0, PROVISIONAL_WEIGHT, provisional) * clamp(2.0 + 2.0 * distance_m / band_m, 0.1, 1.0);
        weight = max(weight, 1e-4);
        // Seeing through what was solid means that it has moved.
        let seen_through = distance_m > 2.0 * band_m && old.distance * map_layout.max_distance_m < -0.5 * map_layout.voxel_size_m;
        old_weight *= select(1.0, 1.0 - params.fade, seen_through);
    }
    let rate = weight / (old_weight + weight);
    let distance = mix(old.distance, min(distance_m, band_m) / map_layout.max_distance_m, rate);
    let total = min(old_weight + weight, params.max_weight);
    textureStore(distances, texel, vec4u(pack_voxel(Voxel(distance, select(total, -total, provisional)))));

    if COLOURED && surfel.colour.a > 0.0 && distance_m < band_m {
        let colour = unpack_voxel_colour(textureLoad(colours, texel).x);
        let colour_rate = max(max(rate, params.colour_rate * surfel.weight / noise_weight(surfel.depth_m)), 1.0 - colour.a);
        textureStore(colours, texel, vec4u(pack_voxel_colour(mix(colour.rgb, surfel.colour.rgb, colour_rate))));
    }
}

@compute @workgroup_size(8, 8)
fn integrate(@builtin(local_invocation_id) column: vec3u, @builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u) {
    let count = select(0u, visibility[0], may_fuse());
    let world_from_camera = rotation_matrix(camera.world_from_camera.rotation);
    let step = vec3f(0.0, 0.0, map_layout.voxel_size_m) * world_from_camera;
    // A run of slots lies side by side in the atlas, which a CPU's cache needs.
    let run = (count + groups.x - 1u) / groups.x;
    // Read once: lavapipe moves no read of a uniform out of a loop.
    let level = params.levels[0];
    for (var index = group.x * run; index < min(count, (group.x + 1u) * run); index++) {
        let slot = visible_slots[index];
        let voxel = bricks[slot].xyz * 8 + vec3i(column);
        var point = (vec3f(voxel) * map_layout.voxel_size_m - camera.world_from_camera.translation) * world_from_camera;
        if ROBUST {
            point = as_scanned(point + 3.5 * step) - 3.5 * step;
        }
        let texel = atlas_texel(slot, voxel);
        for (var z = 0u; z < 8u; z++) {
            integrate_voxel(level, texel + vec3u(0u, 0u, z), point + f32(z) * step);
        }
    }
}
