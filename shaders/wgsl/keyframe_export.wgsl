// Packs the open keyframe as a frame: 16-bit depth, then YUYV colour. An invocation takes two pixels of a row.

@group(0) @binding(32) var<storage, read_write> exported: array<u32>;

@compute @workgroup_size(32, 4)
fn export_keyframe(@builtin(global_invocation_id) id: vec3u) {
    let size = canvas.level.size;
    let pixel = vec2i(id.xy) * vec2i(2, 1);
    if !contains(size, pixel) {
        return;
    }
    let left = load_merged(pixel);
    let right = load_merged(pixel + vec2i(1, 0));
    let units = vec2u(clamp(vec2f(left.depth_m, right.depth_m) * canvas.units_per_m + 0.5, vec2f(0.0), vec2f(65535.0)));
    let index = (pixel.y * size.x + pixel.x) / 2;
    exported[index] = units.x | units.y << 16u;

    // A pair without colour is four zero bytes, which no real colour gives.
    let first = rgb_to_yuv(select(right.colour.rgb, left.colour.rgb, left.colour.a > 0.0));
    let second = rgb_to_yuv(select(left.colour.rgb, right.colour.rgb, right.colour.a > 0.0));
    let chroma = 0.5 * (first.yz + second.yz);
    let yuyv = pack4x8unorm(vec4f(first.x, chroma.x, second.x, chroma.y));
    exported[size.x * size.y / 2 + index] = select(0u, yuyv, left.colour.a + right.colour.a > 0.0);
}
