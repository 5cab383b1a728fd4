// Raw depth to metres, on the grid of an ideal lens.

@group(0) @binding(10) var<storage, read> depth_words: array<u32>;
@group(0) @binding(11) var depth_out: texture_storage_2d<r32float, write>;

@compute @workgroup_size(32, 4)
fn mm2meters(@builtin(global_invocation_id) id: vec3u) {
    let pixel = vec2i(id.xy);
    let sensor = params.depth_sensor;
    if !contains(params.levels[0].size, pixel) {
        return;
    }
    let ideal = ray_through(params.levels[0], pixel).xy;
    let shift = clamp((distort(sensor, ideal) - ideal) * sensor.focal, vec2f(-1e5), vec2f(1e5));
    let source = pixel * params.subsample + vec2i(floor(shift + 0.5));
    let inside = contains(sensor.size, source);
    let index = select(0u, u32(source.y / params.row_step * sensor.size.x + source.x), inside);
    let raw = (depth_words[index / 2u] >> (index % 2u * 16u)) & 0xffffu;
    let depth_m = f32(raw) * params.metres_per_unit;
    let valid = inside && raw != 0xffffu && depth_m >= params.depth_range_m.x && depth_m <= params.depth_range_m.y;
    textureStore(depth_out, pixel, vec4f(select(0.0, depth_m, valid)));
}
