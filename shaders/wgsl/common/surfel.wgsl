// A pixel's patch of surface, in its camera's frame, packed into one rgba32uint texel.

struct Surfel {
    depth_m: f32, // 0 if missing
    normal: vec3f, // towards the camera
    weight: f32, // 0 if there is no normal; at most 1
    colour: vec4f, // alpha is 0 if there is none
}

fn pack_surfel(surfel: Surfel) -> vec4u {
    let tail = pack2x16snorm(vec2f(surfel.normal.z, surfel.weight));
    return vec4u(bitcast<u32>(surfel.depth_m), pack2x16snorm(surfel.normal.xy), tail, pack4x8unorm(surfel.colour));
}

fn unpack_surfel(texel: vec4u) -> Surfel {
    let tail = unpack2x16snorm(texel.z);
    return Surfel(bitcast<f32>(texel.x), vec3f(unpack2x16snorm(texel.y), tail.x), tail.y, unpack4x8unorm(texel.w));
}

// Pixels outside the image give the nearest one inside.
fn load_texel(image: texture_2d<u32>, level: Level, pixel: vec2i) -> vec4u {
    return textureLoad(image, level.origin + clamp(pixel, vec2i(0), level.size - 1), 0);
}

fn load_surfel(image: texture_2d<u32>, level: Level, pixel: vec2i) -> Surfel {
    return unpack_surfel(load_texel(image, level, pixel));
}

fn luma_of(rgb: vec3f) -> f32 {
    return dot(rgb, vec3f(0.299, 0.587, 0.114));
}
