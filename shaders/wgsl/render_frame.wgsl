// The views of the latest frame, and the values behind one of their pixels.

// In the order of the host's `View`.
const COLOUR_VIEW = 0u;
const DEPTH_VIEW = 1u;
const SURFACE_VIEW = 2u;
const REFERENCE_VIEW = 3u;

struct FrameView {
    kind: u32,
    probe_position: vec2f,
    palette: array<vec4f, 6>, // the depth scale, or the outcomes' colours
}

struct Probe {
    colour: vec4f,
    normal: vec3f,
    depth_m: f32,
    reference_depth_m: f32,
    outcome: u32,
}

@group(0) @binding(10) var depth_in: texture_2d<f32>;
@group(0) @binding(15) var next_reference: texture_2d<u32>;
@group(0) @binding(16) var<uniform> view: FrameView;
@group(0) @binding(17) var picture: texture_storage_2d<rgba8unorm, write>;
@group(0) @binding(18) var<storage, read_write> probed: Probe;

fn pixel_at(size: vec2i, position: vec2f) -> vec2i {
    return clamp(vec2i(position * vec2f(size)), vec2i(0), size - 1);
}

fn colour_at(position: vec2f) -> vec4f {
    return select(vec4f(0.0), vec4f(load_rgb(pixel_at(params.colour_sensor.size, position)), 1.0), params.has_colour != 0u);
}

fn depth_at(position: vec2f) -> f32 {
    return textureLoad(depth_in, pixel_at(params.levels[0].size, position), 0).x;
}

fn outcome_at(position: vec2f) -> u32 {
    let level = params.levels[0];
    let pixel = pixel_at(level.size, position);
    return track(level, pixel, load_surfel(surface, level, pixel), alignment_at(0u, camera.previous_from_camera)).outcome;
}

fn render_depth(depth_m: f32) -> vec3f {
    let along = 5.0 * saturate((depth_m - params.depth_range_m.x) / (params.depth_range_m.y - params.depth_range_m.x));
    let stop = min(u32(along), 4u);
    return select(vec3f(0.0), mix(view.palette[stop].rgb, view.palette[stop + 1u].rgb, along - f32(stop)), depth_m > 0.0);
}

fn render_surface(image: texture_2d<u32>, level: Level, position: vec2f) -> vec3f {
    let pixel = pixel_at(level.size, position);
    let surfel = load_surfel(image, level, pixel);
    return select(vec3f(0.0), clay(surfel.normal, normalize(ray_through(level, pixel))), surfel.weight > 0.0);
}

fn render_track(position: vec2f) -> vec3f {
    return view.palette[outcome_at(position)].rgb;
}

@compute @workgroup_size(16, 4)
fn render_frame(@builtin(global_invocation_id) id: vec3u) {
    let size = textureDimensions(picture);
    if any(id.xy >= size) {
        return;
    }
    let position = (vec2f(id.xy) + 0.5) / vec2f(size);
    var rgb: vec3f;
    switch view.kind {
        case COLOUR_VIEW: { rgb = colour_at(position).rgb; }
        case DEPTH_VIEW: { rgb = render_depth(depth_at(position)); }
        case SURFACE_VIEW: { rgb = render_surface(surface, params.levels[0], position); }
        case REFERENCE_VIEW: { rgb = render_surface(next_reference, params.reference, position); }
        default: { rgb = render_track(position); }
    }
    textureStore(picture, id.xy, vec4f(rgb, 1.0));
}

@compute @workgroup_size(1)
fn probe() {
    let position = view.probe_position;
    let normal = load_surfel(surface, params.levels[0], pixel_at(params.levels[0].size, position)).normal;
    let seen = load_surfel(next_reference, params.reference, pixel_at(params.reference.size, position));
    probed = Probe(colour_at(position), normal, depth_at(position), seen.depth_m, outcome_at(position));
}
