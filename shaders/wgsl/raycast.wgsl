// The map as the camera now sees it: the reference for the next frame.

@group(0) @binding(10) var<storage, read> visibility: array<u32>;
@group(0) @binding(12) var depth_pyramid: texture_2d<f32>;
@group(0) @binding(11) var next_reference: texture_storage_2d<rgba32uint, write>;

@compute @workgroup_size(8, 8)
fn raycast(@builtin(global_invocation_id) id: vec3u) {
    let pixel = vec2i(id.xy);
    if !contains(params.reference.size, pixel) || map_counts.overflowed != 0u {
        return;
    }
    let word = 1 + tile_word(pixel / TILE);
    let far_m = min(bitcast<f32>(visibility[word + 1]), params.raycast_range_m.y);
    let near_m = max(select(0.0, bitcast<f32>(~visibility[word]), far_m > 0.0), params.raycast_range_m.x);

    let ray = ray_through(params.reference, pixel);
    let voxels_per_m = length(ray) / map_layout.voxel_size_m;
    let world_from_camera = rotation_matrix(camera.world_from_camera.rotation);
    let origin = camera.world_from_camera.translation / map_layout.voxel_size_m;
    // The frame that was just tracked shows where most rays will end.
    let level = params.levels[u32(params.reference.size.x != params.levels[0].size.x)];
    let measured_m = textureLoad(depth_pyramid, level.origin + pixel, 0).x * f32(camera.lost == 0u);
    let hit = cast_ray(Ray(origin, world_from_camera * normalize(ray), near_m * voxels_per_m, far_m * voxels_per_m, measured_m * voxels_per_m));

    var surfel = Surfel();
    if hit.weight > 0.0 {
        let depth_m = hit.length / voxels_per_m;
        // Surface that few frames agree on counts less: it is noisy, or it is moving.
        let confidence = clamp(hit.weight / (params.confident_frames * noise_weight(depth_m)), 0.01, 1.0);
        surfel = Surfel(depth_m, hit.normal * world_from_camera, select(1.0, confidence, ROBUST), hit.colour);
    }
    textureStore(next_reference, pixel, pack_surfel(surfel));
}
