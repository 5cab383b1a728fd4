// A view as planar YUV 4:2:0 with unpadded rows: luma, then U and V at half size, rounded up.

@group(0) @binding(0) var picture: texture_2d<f32>;
@group(0) @binding(1) var<storage, read_write> planes: array<u32>;

// Shows where a view is transparent.
const BACKDROP = vec3f(0.1, 0.11, 0.13);

fn pixel(at: vec2u) -> vec3f {
    let rgba = textureLoad(picture, min(at, textureDimensions(picture) - 1u), 0);
    return mix(BACKDROP, rgba.rgb, rgba.a);
}

fn plane_byte(index: u32) -> f32 {
    let size = textureDimensions(picture);
    if index < size.x * size.y {
        return rgb_to_yuv(pixel(vec2u(index % size.x, index / size.x))).x;
    }
    let blocks = (size + 1u) / 2u;
    let chroma_index = index - size.x * size.y;
    let row = chroma_index / blocks.x;
    let corner = 2u * vec2u(chroma_index % blocks.x, row % blocks.y);
    let sum = pixel(corner) + pixel(corner + vec2u(1u, 0u)) + pixel(corner + vec2u(0u, 1u)) + pixel(corner + 1u);
    let yuv = rgb_to_yuv(0.25 * sum);
    return select(yuv.z, yuv.y, row < blocks.y);
}

@compute @workgroup_size(256)
fn rgba_to_yuv(@builtin(global_invocation_id) id: vec3u) {
    if id.x < arrayLength(&planes) {
        let first = 4u * id.x;
        let bytes = vec4f(plane_byte(first), plane_byte(first + 1u), plane_byte(first + 2u), plane_byte(first + 3u));
        planes[id.x] = pack4x8unorm(bytes);
    }
}
