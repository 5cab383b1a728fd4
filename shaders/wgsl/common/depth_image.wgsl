// Reading one depth image, and writing its filtered form into the first two levels of a pyramid.

@group(0) @binding(10) var depth_in: texture_2d<f32>;
@group(0) @binding(11) var depth_pyramid: texture_storage_2d<r32float, read_write>;

// Missing outside the image.
fn input_depth_m(pixel: vec2i) -> f32 {
    let size = params.levels[0].size;
    return select(0.0, textureLoad(depth_in, clamp(pixel, vec2i(0), size - 1), 0).x, contains(size, pixel));
}

// The depth difference that still counts as one surface.
fn range_sigma_m(depth_m: f32) -> f32 {
    return select(0.1, 3.0 * sigma_m(depth_m), ROBUST);
}

// One pixel of the next level, from a 2x2 block in row order.
fn pyramid(block_m: vec4f) -> f32 {
    let close = abs(block_m - block_m.x) < vec4f(3.0 * range_sigma_m(block_m.x));
    let taken = select(vec4f(0.0), vec4f(1.0), close & (block_m > vec4f(0.0)));
    return select(0.0, dot(block_m, taken) / dot(taken, vec4f(1.0)), block_m.x > 0.0);
}

fn store_depth(level: Level, pixel: vec2i, depth_m: f32) {
    if contains(level.size, pixel) {
        textureStore(depth_pyramid, level.origin + pixel, vec4f(depth_m));
    }
}

// Stores a 2x2 block of one level and the pixel that it becomes in the next.
fn store_block(fine: Level, coarse: Level, block: vec2i, block_m: vec4f) {
    store_depth(fine, 2 * block, block_m.x);
    store_depth(fine, 2 * block + vec2i(1, 0), block_m.y);
    store_depth(fine, 2 * block + vec2i(0, 1), block_m.z);
    store_depth(fine, 2 * block + vec2i(1, 1), block_m.w);
    store_depth(coarse, block, pyramid(block_m));
}
