// The brightness pyramid of the colour image. Its first level has about the resolution of the raycast.

@group(0) @binding(10) var luma: texture_storage_2d<r32float, read_write>;

@compute @workgroup_size(32, 4)
fn first_luma_level(@builtin(global_invocation_id) id: vec3u) {
    let pixel = vec2i(id.xy);
    let block = params.luma_block;
    if !contains(params.luma_levels[0].size, pixel) {
        return;
    }
    var sum = vec3f(0.0);
    for (var y = 0; y < block; y++) {
        for (var x = 0; x < block; x++) {
            sum += load_rgb(pixel * block + vec2i(x, y));
        }
    }
    textureStore(luma, pixel, vec4f(luma_of(sum) / f32(block * block)));
}

fn first_level_luma(pixel: vec2i) -> f32 {
    return textureLoad(luma, min(pixel, params.luma_levels[0].size - 1)).x;
}

fn store_luma(level: Level, pixel: vec2i, value: f32) {
    if contains(level.size, pixel) {
        textureStore(luma, level.origin + pixel, vec4f(value));
    }
}

@compute @workgroup_size(8, 8)
fn coarse_luma_levels(@builtin(global_invocation_id) id: vec3u) {
    var mean = 0.0;
    for (var i = 0; i < 4; i++) {
        let pixel = 2 * vec2i(id.xy) + vec2i(i & 1, i >> 1u);
        let top = first_level_luma(2 * pixel) + first_level_luma(2 * pixel + vec2i(1, 0));
        let bottom = first_level_luma(2 * pixel + vec2i(0, 1)) + first_level_luma(2 * pixel + vec2i(1, 1));
        store_luma(params.luma_levels[1], pixel, 0.25 * (top + bottom));
        mean += 0.0625 * (top + bottom);
    }
    store_luma(params.luma_levels[2], vec2i(id.xy), mean);
}
