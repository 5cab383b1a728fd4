// Reading one depth image, and building the pyramid of its filtered form in the filter's own dispatch.

// A filter's workgroup is 16x4, and an invocation filters a 2x2 block.

@group(0) @binding(10) var depth_in: texture_2d<f32>;
@group(0) @binding(11) var depth_pyramid: texture_storage_2d<r32float, write>;

var<workgroup> level_1_m: array<array<f32, 16>, 4>;
var<workgroup> level_2_m: array<array<f32, 8>, 2>;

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

// Returns what the next level should see.
fn store_depth(level: Level, pixel: vec2i, depth_m: f32) -> f32 {
    let inside = contains(level.size, pixel);
    if inside {
        textureStore(depth_pyramid, level.origin + pixel, vec4f(depth_m));
    }
    return select(0.0, depth_m, inside);
}

// Every invocation must call this.
fn store_pyramid(block: vec2i, block_m: vec4f) {
    store_depth(params.levels[0], 2 * block, block_m.x);
    store_depth(params.levels[0], 2 * block + vec2i(1, 0), block_m.y);
    store_depth(params.levels[0], 2 * block + vec2i(0, 1), block_m.z);
    store_depth(params.levels[0], 2 * block + vec2i(1, 1), block_m.w);
    let x = block.x % 16;
    let y = block.y % 4;
    level_1_m[y][x] = store_depth(params.levels[1], block, pyramid(block_m));
    workgroupBarrier();
    if (x | y) % 2 == 0 {
        let four_m = vec4f(level_1_m[y][x], level_1_m[y][x + 1], level_1_m[y + 1][x], level_1_m[y + 1][x + 1]);
        level_2_m[y / 2][x / 2] = store_depth(params.levels[2], block / 2, pyramid(four_m));
    }
    workgroupBarrier();
    if (x | y) % 4 == 0 {
        let four_m = vec4f(level_2_m[0][x / 2], level_2_m[0][x / 2 + 1], level_2_m[1][x / 2], level_2_m[1][x / 2 + 1]);
        store_depth(params.levels[3], block / 4, pyramid(four_m));
    }
}
