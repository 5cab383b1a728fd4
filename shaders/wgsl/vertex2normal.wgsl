// Normals for every level of the pyramid at once.

// The steepest surface, as depth over width, that is not taken for an edge: about 83 degrees.
const MAX_SLOPE = 8.0;

@group(0) @binding(10) var depth_pyramid: texture_2d<f32>;
@group(0) @binding(11) var surface: texture_storage_2d<rgba32uint, write>;

fn level_holding(texel: vec2i) -> Level {
    var level = params.levels[0];
    if texel.x >= params.levels[1].origin.x {
        level = params.levels[1];
        if texel.y >= params.levels[2].origin.y {
            level = params.levels[2];
        }
        if texel.y >= params.levels[3].origin.y {
            level = params.levels[3];
        }
    }
    return level;
}

fn vertex_at(level: Level, pixel: vec2i) -> vec3f {
    let inside = clamp(pixel, vec2i(0), level.size - 1);
    return depth2vertex(level, inside, textureLoad(depth_pyramid, level.origin + inside, 0).x);
}

@compute @workgroup_size(32, 4)
fn vertex2normal(@builtin(global_invocation_id) id: vec3u) {
    let level = level_holding(vec2i(id.xy));
    let pixel = vec2i(id.xy) - level.origin;
    if !contains(level.size, pixel) {
        return;
    }
    let depth_m = vertex_at(level, pixel).z;
    let left = vertex_at(level, pixel - vec2i(1, 0));
    let right = vertex_at(level, pixel + vec2i(1, 0));
    let up = vertex_at(level, pixel - vec2i(0, 1));
    let down = vertex_at(level, pixel + vec2i(0, 1));
    let around_m = vec4f(left.z, right.z, up.z, down.z);
    let normal = cross(down - up, right - left);
    let max_step_m = MAX_SLOPE * depth_m / level.focal.x + 3.0 * sigma_m(depth_m);
    let on_edge = ROBUST && any(abs(around_m - depth_m) > vec4f(max_step_m));
    let valid = depth_m > 0.0 && all(around_m > vec4f(0.0)) && !on_edge && dot(normal, normal) > 1e-30;
    let surfel = Surfel(depth_m, select(vec3f(0.0), normalize(normal), valid), f32(valid), vec4f(0.0));
    textureStore(surface, id.xy, pack_surfel(surfel));
}
