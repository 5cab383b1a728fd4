// Notes a merged frame's sharpest changes of brightness, one in each cell of a grid, in the open keyframe's frame.
// With these the host checks the frame's pose against the finished keyframe.

const MARK_GRID = vec2i(40, 30);
const MARKED_FRAMES = 96u;

struct FrameMark {
    position_m: vec3f,
    luma_and_gradient: u32, // 0 in a cell without a mark
}

@group(0) @binding(35) var<storage, read_write> frame_marks: array<FrameMark>;

// Brightness and depth; both are 0 without colour.
fn load_luma(pixel: vec2i) -> vec2f {
    let surfel = load_surfel(samples, params.levels[0], pixel);
    return vec2f(luma_of(surfel.colour.rgb), surfel.depth_m) * surfel.colour.a;
}

fn mark_cell(cell: vec2i) {
    if opened.frames > MARKED_FRAMES {
        return;
    }
    let level = params.levels[0];
    let block = canvas.corner_block;
    var best = vec2i(0);
    var steepest = 0.0;
    for (var i = 0; i < 16; i++) {
        let pixel = (4 * cell + vec2i(i % 4, i / 4)) * level.size / (4 * MARK_GRID);
        let across = vec4f(load_luma(pixel - vec2i(block, 0)), load_luma(pixel + vec2i(block, 0)));
        let down = vec4f(load_luma(pixel - vec2i(0, block)), load_luma(pixel + vec2i(0, block)));
        let depths_m = vec4f(across.yw, down.yw);
        let gradient = 0.5 * length(vec2f(across.z - across.x, down.z - down.x));
        if gradient > steepest && all(abs(depths_m - depths_m.wxyz) < 0.03 * depths_m) {
            steepest = gradient;
            best = pixel;
        }
    }
    // The mean of a block, as the keyframe's finest level on the host is.
    var mean = vec2f(0.0);
    var is_whole = true;
    for (var i = 0; i < block * block; i++) {
        let value = load_luma(best + vec2i(i % block, i / block));
        mean += value / f32(block * block);
        is_whole = is_whole && value.y > 0.0;
    }
    let vertex = mean.y * (ray_through(level, best) + vec3f(0.5 * f32(block - 1) / level.focal, 0.0));
    let position_m = transform(keyframe_from_tracked(), at_stamp(camera.velocity, vertex));
    let is_marked = is_whole && steepest > 2.0 / 255.0;
    let index = (i32(opened.frames - 1u) * MARK_GRID.y + cell.y) * MARK_GRID.x + cell.x;
    frame_marks[index] = FrameMark(position_m, select(0u, pack2x16unorm(vec2f(mean.x, steepest)), is_marked));
}

@compute @workgroup_size(8, 2)
fn mark_first_frame(@builtin(global_invocation_id) id: vec3u) {
    mark_cell(vec2i(id.xy));
}

@compute @workgroup_size(8, 2)
fn mark_frame(@builtin(global_invocation_id) id: vec3u) {
    if is_merged() {
        mark_cell(vec2i(id.xy));
    }
}
