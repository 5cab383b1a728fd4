// The two kinds of residual. Each adds an invocation's share of the pixels to `sums`.

// Brightness that changes by less than this from pixel to pixel may be noise.
const MIN_LUMA_SLOPE = 1.5 / 255.0;
const MIN_COLOUR_SIGMA = 1.5 / 255.0;
// The map's colour is blurred, so its residuals have longer tails than those of depth.
const COLOUR_OUTLIER_SHARE = 0.7;

@group(0) @binding(15) var luma: texture_2d<f32>;

// Geman and McClure's weight, over the variance.
fn robust_weight(residual: f32, sigma: f32, k: f32) -> f32 {
    let tolerated = residual / k;
    let root = sigma / (sigma * sigma + tolerated * tolerated);
    return root * root;
}

// Rows first, without a division in the loop.
fn step_pixel(pixel: vec2i, stride: vec2i, width: i32) -> vec2i {
    let next = pixel + stride;
    return select(next, next + vec2i(-width, 1), next.x >= width);
}

fn as_pixel(index: i32, width: i32) -> vec2i {
    return vec2i(index % width, index / width);
}

// The scale follows the residuals down, but stays wide on coarse levels: the few pixels that disagree
// with a large wall may be the ones that show the motion.
fn depth_sigma_scale(estimate: Estimate) -> f32 {
    return max(estimate.misfit, 0.04 * pow(5.0, f32(estimate.level)));
}

fn add_depth_residuals(estimate: Estimate, first: i32, count: i32) {
    let level = params.levels[estimate.level];
    let alignment = alignment_at(estimate.level, estimate.reference_from_camera);
    let assessing = ROBUST && estimate.purpose == ASSESSING;
    let sigma_scale = depth_sigma_scale(estimate);
    let stride = as_pixel(count, level.size.x);
    let per_s = frames_per_s();
    var next = as_pixel(first, level.size.x);
    var next_texel = load_texel(surface, level, next);
    while next.y < level.size.y {
        let pixel = next;
        let input = unpack_surfel(next_texel);
        // Read a turn ahead: few threads run, so nothing else hides the wait.
        next = step_pixel(pixel, stride, level.size.x);
        next_texel = load_texel(surface, level, next);
        let pair = track(level, pixel, input, alignment);
        let matched = f32(pair.outcome == MATCHED);
        var weight = matched;
        var t = pair.reference_normal;
        if ROBUST {
            let facing = saturate(-2.0 * dot(t, pair.point) * inverseSqrt(dot(pair.point, pair.point) + 1e-9));
            weight *= facing * select(pair.confidence * robust_weight(pair.residual_m, sigma_scale * pair.sigma_m, params.outlier_sigmas), 1.0, assessing);
            // With a rolling shutter, a change of pose is also a change of velocity.
            t *= 1.0 + row_delay_s(params.depth_sensor, pair.point) * per_s;
        }
        let other_t = select(t, pair.normal, assessing);
        accumulate(t, cross(pair.point, t), other_t, cross(pair.point, other_t), pair.residual_m, weight);
        sums[TR].w += matched;
        sums[TR + 1u].w += weight;
        sums[TR + 2u].w += matched * pair.point.z;
        sums[FAILURES] += vec4f(vec4u(pair.outcome) == vec4u(OUTSIDE_IMAGE, NO_REFERENCE, TOO_FAR, WRONG_NORMAL));
        sums[ERRORS] += matched * vec4f(pair.residual_m * pair.residual_m, abs(pair.residual_m) / pair.sigma_m, 0.0, 0.0);
    }
}

// Bilinear brightness, and its slope for each pixel.
fn sample_luma(level: Level, position: vec2f) -> vec3f {
    let corner = level.origin + max(min(vec2i(floor(position)), level.size - 2), vec2i(0));
    let at = fract(position);
    let top = vec2f(textureLoad(luma, corner, 0).x, textureLoad(luma, corner + vec2i(1, 0), 0).x);
    let bottom = vec2f(textureLoad(luma, corner + vec2i(0, 1), 0).x, textureLoad(luma, corner + vec2i(1, 1), 0).x);
    let row = mix(top, bottom, at.y);
    return vec3f(mix(row.x, row.y, at.x), row.y - row.x, mix(bottom.x - top.x, bottom.y - top.y, at.x));
}

// Colour that is not registered to depth gets only enough weight to steer where depth cannot. Without edges to judge by, it is trusted.
fn colour_trust(estimate: Estimate) -> f32 {
    let contrast = estimate.edge_contrast + vec2f(10.0, 5.0);
    return mix(0.03, 1.0, smoothstep(1.25, 1.6, contrast.x / contrast.y));
}

// Compares the map's colour at the raycast's points with the colour image, through that camera's own lens, pose and time.
fn add_colour_residuals(estimate: Estimate, first: i32, count: i32) {
    let depth_level = params.levels[estimate.level];
    let luma_level = params.luma_levels[max(estimate.level, 1u) - 1u];
    let alignment = alignment_at(estimate.level, estimate.reference_from_camera);
    let assessing = estimate.purpose == ASSESSING;
    let spacing = max(params.reference.size.x / depth_level.size.x, 1);
    let grid = max(params.reference.size / spacing, vec2i(1));
    // So that colour counts the same against depth on every level.
    let share = f32(depth_level.size.x * depth_level.size.y) / f32(grid.x * grid.y);
    let sigma = max(estimate.colour_misfit, MIN_COLOUR_SIGMA);
    let reference_from_colour = alignment.rotation * transpose(rotation_matrix(params.colour_from_depth.rotation));
    // Far from the answer colour has false minima where depth has none, so it gains weight level by level.
    let level_share = array(1.0, 1.0, 0.2, 0.01)[estimate.level];
    // Depth's weights are widened on coarse levels, which should not shift the balance.
    let widening = depth_sigma_scale(estimate) / clamp(estimate.misfit, 0.04, 1.0);
    let colour_weight = params.colour_weight * level_share * colour_trust(estimate) / (widening * widening);
    let stride = as_pixel(count, grid.x);
    let per_s = frames_per_s();
    for (var cell = as_pixel(first, grid.x); cell.y < grid.y; cell = step_pixel(cell, stride, grid.x)) {
        let pixel = cell * spacing + spacing / 2;
        let seen = load_surfel(reference, params.reference, pixel);
        let point = depth2vertex(params.reference, pixel, seen.depth_m);
        let in_camera = (point - alignment.translation) * alignment.rotation;
        let landing = nearest_pixel(depth_level, in_camera);
        let measured = load_surfel(surface, depth_level, landing);
        let in_colour = in_colour_camera(alignment.velocity, in_camera);
        let position = colour_position(luma_level.focal, luma_level.centre, in_colour);
        let image = sample_luma(luma_level, position);
        let map_luma = luma_of(seen.colour.rgb);

        let visible = contains(depth_level.size, landing) && measured.weight > 0.0
            && abs(measured.depth_m - in_camera.z) < 0.5 * distance_gate_m(alignment, sigma_m(seen.depth_m));
        let usable = visible && seen.colour.a > 0.99 && contains(luma_level.size - 1, vec2i(floor(position))) && image.x < 0.98;
        let steepness = length(image.yz);
        let matched = f32(usable && steepness > MIN_LUMA_SLOPE);
        let residual = image.x - estimate.gain * map_luma;

        let slope = image.yz * luma_level.focal / max(in_colour.z, 1e-3);
        let rise = vec3f(slope, -dot(slope, in_colour.xy) / max(in_colour.z, 1e-3));
        let t = reference_from_colour * rise * max(1.0 + colour_delay_s(in_camera) * per_s, 0.0);
        // When assessing, a pixel of clear texture counts as much as a surface across its slope.
        let clarity = saturate(steepness / (6.0 * MIN_LUMA_SLOPE) - 0.25);
        let weight = select(colour_weight * seen.weight * seen.weight * robust_weight(residual, sigma, COLOUR_OUTLIER_SHARE * params.outlier_sigmas), clarity * clarity / (dot(t, t) + 1e-9), assessing);
        let r = cross(point, t);
        accumulate(t, r, t, r, residual, matched * share * weight);
        sums[COLOUR] += vec4f(matched, matched * abs(residual), f32(usable) * vec2f(image.x, map_luma));
    }
}
