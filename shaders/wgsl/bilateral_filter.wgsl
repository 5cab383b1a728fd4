// The 5x5 bilateral filter. An invocation filters a 2x2 block, whose windows share most of their pixels.

const SPACE_SIGMA = 4.0;

// The exponents of a 6-pixel span's weights for the block's two rows or columns; very low outside their windows.
fn space_exponents(offset: i32) -> vec2f {
    let apart = vec2f(f32(offset), f32(offset - 1));
    return select(apart * apart / (-2.0 * SPACE_SIGMA * SPACE_SIGMA), vec2f(-1e3), abs(apart) > vec2f(2.0));
}

fn range_factor(depth_m: f32) -> f32 {
    let sigma = range_sigma_m(depth_m);
    return -0.5 / (sigma * sigma);
}

@compute @workgroup_size(16, 4)
fn bilateral_filter(@builtin(global_invocation_id) id: vec3u) {
    let block = vec2i(id.xy);
    let corner = 2 * block;
    let centres_m = vec4f(
        input_depth_m(corner),
        input_depth_m(corner + vec2i(1, 0)),
        input_depth_m(corner + vec2i(0, 1)),
        input_depth_m(corner + vec2i(1, 1)),
    );
    let factors = vec4f(range_factor(centres_m.x), range_factor(centres_m.y), range_factor(centres_m.z), range_factor(centres_m.w));
    var shifts_m = vec4f(0.0);
    var weights = vec4f(0.0);
    for (var y = -2; y <= 3; y++) {
        for (var x = -2; x <= 3; x++) {
            let depth_m = input_depth_m(corner + vec2i(x, y));
            let apart_m = depth_m - centres_m;
            let exponents = space_exponents(x).xyxy + space_exponents(y).xxyy + factors * apart_m * apart_m;
            // Stopping short of denormals, which are slow on a CPU.
            let weight = select(vec4f(0.0), exp(max(exponents, vec4f(-40.0))), depth_m > 0.0);
            shifts_m += weight * apart_m;
            weights += weight;
        }
    }
    let filtered_m = select(vec4f(0.0), centres_m + shifts_m / weights, centres_m > vec4f(0.0));
    store_pyramid(block, filtered_m);
}
