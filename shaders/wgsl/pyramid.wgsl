// Levels 2 and 3 of the depth pyramid. The filter has already written levels 0 and 1.

fn level_1_depth_m(pixel: vec2i) -> f32 {
    let level = params.levels[1];
    return textureLoad(depth_pyramid, level.origin + min(pixel, level.size - 1)).x;
}

fn level_2_depth_m(pixel: vec2i) -> f32 {
    let corner = 2 * pixel;
    return pyramid(vec4f(
        level_1_depth_m(corner),
        level_1_depth_m(corner + vec2i(1, 0)),
        level_1_depth_m(corner + vec2i(0, 1)),
        level_1_depth_m(corner + vec2i(1, 1)),
    ));
}

@compute @workgroup_size(8, 8)
fn coarse_levels(@builtin(global_invocation_id) id: vec3u) {
    let block = vec2i(id.xy);
    let corner = 2 * block;
    let block_m = vec4f(
        level_2_depth_m(corner),
        level_2_depth_m(corner + vec2i(1, 0)),
        level_2_depth_m(corner + vec2i(0, 1)),
        level_2_depth_m(corner + vec2i(1, 1)),
    );
    store_block(params.levels[2], params.levels[3], block, block_m);
}
