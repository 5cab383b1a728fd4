// The open keyframe: an ideal pinhole image, somewhat wider than the camera's, that frames are merged into.

struct Canvas {
    units_per_m: f32,
    corner_block: i32, // corners are found on the means of blocks this wide
    @align(16) level: Level,
}

struct Merged {
    depth_m: f32, // 0 if missing
    weight: f32,
    colour: vec4f, // RGB, then its weight
}

@group(0) @binding(30) var<uniform> canvas: Canvas;
@group(0) @binding(31) var<storage, read_write> merged: array<vec4u>;

fn load_merged(pixel: vec2i) -> Merged {
    let words = merged[pixel.y * canvas.level.size.x + pixel.x];
    return Merged(bitcast<f32>(words.x), bitcast<f32>(words.y), vec4f(unpack2x16float(words.z), unpack2x16float(words.w)));
}

fn store_merged(pixel: vec2i, value: Merged) {
    let colour = vec2u(pack2x16float(value.colour.rg), pack2x16float(value.colour.ba));
    merged[pixel.y * canvas.level.size.x + pixel.x] = vec4u(bitcast<u32>(value.depth_m), bitcast<u32>(value.weight), colour);
}
