// Whether colour is where the calibration puts it. If it is, brightness changes more across depth edges than beside them.

fn luma_step(position: vec2f, axis: vec2f) -> f32 {
    let level = params.luma_levels[1];
    let before = clamp(vec2i(floor(position - 0.5 * axis + 0.5)), vec2i(0), level.size - 1);
    let after = clamp(vec2i(floor(position + 0.5 * axis + 0.5)), vec2i(0), level.size - 1);
    return abs(textureLoad(luma, level.origin + after, 0).x - textureLoad(luma, level.origin + before, 0).x);
}

// The change of brightness across and beside a depth edge that follows the pixel along `axis`, if there is one.
fn edge_contrast(level: Level, pixel: vec2i, axis: vec2i, velocity: Twist) -> vec2f {
    let depths_m = vec4f(
        load_surfel(surface, level, pixel - axis).depth_m,
        load_surfel(surface, level, pixel).depth_m,
        load_surfel(surface, level, pixel + axis).depth_m,
        load_surfel(surface, level, pixel + 2 * axis).depth_m,
    );
    let steps_m = abs(depths_m.yzw - depths_m.xyz);
    let near_m = min(depths_m.y, depths_m.z);
    let is_edge = all(depths_m > vec4f(0.0)) && steps_m.y > 0.05 * near_m + 4.0 * max(steps_m.x, steps_m.z);
    let vertex = 0.5 * (depth2vertex(level, pixel, near_m) + depth2vertex(level, pixel + axis, near_m));
    let lens = params.luma_levels[1];
    let position = colour_position(lens.focal, lens.centre, in_colour_camera(velocity, at_stamp(velocity, vertex)));
    // Sensors fatten near objects, so the edge may lie a pixel inside, and only the far side is clear of it.
    let outward = vec2f(axis) * sign(depths_m.z - depths_m.y);
    let across = luma_step(position, outward) + luma_step(position - outward, outward);
    let beside = luma_step(position + 3.0 * outward, outward) + luma_step(position + 5.0 * outward, outward);
    return select(vec2f(0.0), vec2f(across, beside), is_edge && contains(lens.size, vec2i(position)));
}

fn add_edge_contrast(estimate: Estimate, first: i32, count: i32) {
    let level = params.levels[estimate.level];
    let velocity = alignment_at(estimate.level, estimate.reference_from_camera).velocity;
    let stride = as_pixel(count, level.size.x);
    let rows = select(0, level.size.y, estimate.purpose == ASSESSING);
    for (var pixel = as_pixel(first, level.size.x); pixel.y < rows; pixel = step_pixel(pixel, stride, level.size.x)) {
        sums[ERRORS] += vec4f(0.0, 0.0, edge_contrast(level, pixel, vec2i(1, 0), velocity) + edge_contrast(level, pixel, vec2i(0, 1), velocity));
    }
}
