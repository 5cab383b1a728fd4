// The open keyframe's corners: a minimum-eigenvalue response, the strongest local maximum of each cell of a grid,
// compacted in the grid's order, each with a binary descriptor that allows for distance and roll.

const GRID = vec2i(32, 24);
const CELLS = 768u;
const CELLS_PER_THREAD = 3u;
// A mean squared gradient of about 1.5 levels a pixel along the weaker direction.
const LEAST_RESPONSE = 3.5e-5;
const PATCH_RADIUS_M = 0.12;

struct Corner {
    position_m: vec3f,
    response: f32,
    descriptor: array<u32, 8>,
}

struct Corners {
    count: u32,
    list: array<Corner, CELLS>,
}

// Brightness, and depth where there is colour too.
@group(0) @binding(32) var shrunk_out: texture_storage_2d<rg32float, write>;
@group(0) @binding(33) var shrunk: texture_2d<f32>;
// The response, and blurred brightness.
@group(0) @binding(34) var responses_out: texture_storage_2d<rg32float, write>;
@group(0) @binding(35) var responses: texture_2d<f32>;
// A position and its response, which is 0 in a cell without a corner.
@group(0) @binding(36) var<storage, read_write> cells: array<vec4f, CELLS>;
@group(0) @binding(37) var<storage, read_write> corners: Corners;

var<workgroup> counts: array<u32, 256>;

fn shrunk_level() -> Level {
    let block = f32(canvas.corner_block);
    let size = max(canvas.level.size / canvas.corner_block, vec2i(1));
    return Level(canvas.level.focal / block, (canvas.level.centre + 0.5) / block - 0.5, size, vec2i(0));
}

fn load_clamped(image: texture_2d<f32>, pixel: vec2i) -> vec2f {
    return textureLoad(image, clamp(pixel, vec2i(0), shrunk_level().size - 1), 0).xy;
}

@compute @workgroup_size(32, 4)
fn shrink(@builtin(global_invocation_id) id: vec3u) {
    let pixel = vec2i(id.xy);
    if !contains(shrunk_level().size, pixel) {
        return;
    }
    var sum = vec3f(0.0);
    for (var i = 0; i < canvas.corner_block * canvas.corner_block; i++) {
        let offset = vec2i(i % canvas.corner_block, i / canvas.corner_block);
        let value = load_merged(min(pixel * canvas.corner_block + offset, canvas.level.size - 1));
        sum += vec3f(luma_of(value.colour.rgb), value.depth_m, 1.0) * f32(value.colour.a > 0.0);
    }
    textureStore(shrunk_out, pixel, vec4f(sum.xy / max(sum.z, 1.0), 0.0, 0.0));
}

// The smaller eigenvalue of the structure tensor over 5x5 pixels; 0 unless they all lie on one surface.
@compute @workgroup_size(32, 4)
fn respond(@builtin(global_invocation_id) id: vec3u) {
    let pixel = vec2i(id.xy);
    if !contains(shrunk_level().size, pixel) {
        return;
    }
    let centre = load_clamped(shrunk, pixel);
    var tensor = vec3f(0.0);
    var blurred = 0.0;
    var largest_step_m = 0.0;
    for (var row = -2; row < 2; row++) {
        var left = vec4f(load_clamped(shrunk, pixel + vec2i(-2, row)), load_clamped(shrunk, pixel + vec2i(-2, row + 1)));
        for (var column = -1; column <= 2; column++) {
            let at = pixel + vec2i(column, row);
            let right = vec4f(load_clamped(shrunk, at), load_clamped(shrunk, at + vec2i(0, 1)));
            let gradient = 0.5 * vec2f(right.x + right.z - left.x - left.z, left.z + right.z - left.x - right.x);
            tensor += gradient.xyx * gradient.xyy / 16.0;
            blurred += (left.x + left.z + right.x + right.z) / 64.0;
            let steps_m = abs(vec4f(left.yw, right.yw) - centre.y);
            largest_step_m = max(largest_step_m, max(max(steps_m.x, steps_m.y), max(steps_m.z, steps_m.w)));
            left = right;
        }
    }
    let smaller = 0.5 * (tensor.x + tensor.y - length(vec2f(tensor.x - tensor.y, 2.0 * tensor.z)));
    let is_valid = largest_step_m < (0.02 + 10.0 / shrunk_level().focal.x) * centre.y;
    textureStore(responses_out, pixel, vec4f(select(0.0, smaller, is_valid), blurred, 0.0, 0.0));
}

// Of equal neighbours, the first in row order wins.
fn is_local_maximum(pixel: vec2i, response: f32) -> bool {
    var is_maximum = true;
    for (var i = 0; i < 9; i++) {
        let other = load_clamped(responses, pixel + vec2i(i % 3 - 1, i / 3 - 1)).x;
        is_maximum = is_maximum && select(response >= other, response > other, i < 4);
    }
    return is_maximum;
}

@compute @workgroup_size(8, 8)
fn suppress(@builtin(global_invocation_id) id: vec3u) {
    let level = shrunk_level();
    let cell = vec2i(id.xy);
    let first = cell * level.size / GRID;
    let end = (cell + 1) * level.size / GRID;
    var best = vec4f(0.0);
    for (var row = first.y; row < end.y; row++) {
        for (var column = first.x; column < end.x; column++) {
            let pixel = vec2i(column, row);
            let response = load_clamped(responses, pixel).x;
            if response > max(best.w, LEAST_RESPONSE) && is_local_maximum(pixel, response) {
                best = vec4f(depth2vertex(level, pixel, load_clamped(shrunk, pixel).y), response);
            }
        }
    }
    cells[cell.y * GRID.x + cell.x] = best;
}

@compute @workgroup_size(256)
fn compact(@builtin(local_invocation_index) thread: u32) {
    let first = thread * CELLS_PER_THREAD;
    counts[thread] = u32(cells[first].w > 0.0) + u32(cells[first + 1u].w > 0.0) + u32(cells[first + 2u].w > 0.0);
    workgroupBarrier();
    var index = 0u;
    for (var earlier = 0u; earlier < thread; earlier++) {
        index += counts[earlier];
    }
    for (var cell = first; cell < first + CELLS_PER_THREAD; cell++) {
        if cells[cell].w > 0.0 {
            corners.list[index].position_m = cells[cell].xyz;
            corners.list[index].response = cells[cell].w;
            index++;
        }
    }
    if thread == 255u {
        corners.count = index;
    }
}

// The sampling pattern: points in the unit square, denser at its centre. Saved maps hold descriptors made with it.
fn pattern_point(index: u32) -> vec2f {
    var bits = (index + 1u) * 0x9e3779b9u;
    bits = (bits ^ bits >> 15u) * 0x85ebca6bu;
    bits = (bits ^ bits >> 13u) * 0xc2b2ae35u;
    let even = unpack4x8unorm(bits ^ bits >> 16u);
    return even.xy + even.zw - 1.0;
}

fn blurred_at(position: vec2f) -> f32 {
    return load_clamped(responses, vec2i(floor(position + 0.5))).y;
}

// An invocation makes one word of one corner's descriptor.
@compute @workgroup_size(8, 8)
fn describe(@builtin(global_invocation_id) id: vec3u) {
    if id.y >= corners.count {
        return;
    }
    let level = shrunk_level();
    let position_m = corners.list[id.y].position_m;
    let centre = position_m.xy / position_m.z * level.focal + level.centre;
    let radius = level.focal.x * clamp(PATCH_RADIUS_M / position_m.z, 0.035, 0.1);
    var brighter_side = vec2f(1e-6, 0.0);
    for (var i = 0; i < 49; i++) {
        let offset = vec2f(vec2i(i % 7, i / 7) - 3) / 4.0;
        brighter_side += offset * max(0.8 - dot(offset, offset), 0.0) * blurred_at(centre + radius * offset);
    }
    let axis = normalize(brighter_side) * radius;
    let image_from_patch = mat2x2f(axis, vec2f(-axis.y, axis.x));
    var word = 0u;
    for (var bit = 0u; bit < 32u; bit++) {
        let pair = 2u * (32u * id.x + bit);
        let first = blurred_at(centre + image_from_patch * pattern_point(pair));
        word |= u32(first < blurred_at(centre + image_from_patch * pattern_point(pair + 1u))) << bit;
    }
    corners.list[id.y].descriptor[id.x] = word;
}
