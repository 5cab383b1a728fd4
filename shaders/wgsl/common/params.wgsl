// What the host says about a frame: its cameras, its noise and the settings.

// False selects textbook KFusion: unit weights and fixed gates.
override ROBUST: bool = true;

// An ideal image, stored with the other levels of its pyramid in one texture.
struct Level {
    focal: vec2f,
    centre: vec2f,
    size: vec2i,
    origin: vec2i,
}

// An image as its camera delivers it.
struct Sensor {
    focal: vec2f,
    centre: vec2f,
    size: vec2i,
    tangential: vec2f,
    radial: vec3f,
    readout_s: f32,
}

struct Params {
    interval_s: f32, // since the previous frame; 0 if that says nothing about the motion
    has_colour: u32,
    colour_delay_s: f32,
    colour_stride_bytes: u32,
    levels: array<Level, 4>,
    luma_levels: array<Level, 3>,
    reference: Level,
    depth_sensor: Sensor,
    colour_sensor: Sensor,
    colour_from_depth: Rigid,
    noise: vec3f, // base, growth, best depth
    metres_per_unit: f32,
    depth_range_m: vec2f,
    raycast_range_m: vec2f,
    allocation_offset: vec2i,
    allocation_stride: i32,
    subsample: i32,
    luma_block: i32,
    occlusion_steps: i32,
    match_distance_m: f32,
    min_normal_dot: f32,
    min_match_fraction: f32,
    max_residual_m: f32,
    max_misfit: f32,
    outlier_sigmas: f32,
    colour_weight: f32,
    motion_carry: f32,
    weak_threshold: f32,
    confident_frames: f32,
    truncation_m: f32,
    truncation_sigmas: f32,
    max_weight: f32,
    frame_weight: f32,
    fade: f32,
    colour_rate: f32,
    row_step: i32, // only every n-th row of raw depth is uploaded
}

@group(0) @binding(0) var<uniform> params: Params;

// The source's σ(z), with a floor for what the map itself cannot resolve.
fn sigma_m(depth_m: f32) -> f32 {
    let offset_m = depth_m - params.noise.z;
    return params.noise.x + params.noise.y * offset_m * offset_m;
}

// The fusion weight of a head-on measurement: 1 at the sensor's best depth.
fn noise_weight(depth_m: f32) -> f32 {
    let ratio = params.noise.x / sigma_m(depth_m);
    return max(ratio * ratio, 0.002);
}

fn contains(size: vec2i, pixel: vec2i) -> bool {
    return all(vec2u(pixel) < vec2u(size));
}

fn ray_through(level: Level, pixel: vec2i) -> vec3f {
    return vec3f((vec2f(pixel) - level.centre) / level.focal, 1.0);
}

fn depth2vertex(level: Level, pixel: vec2i, depth_m: f32) -> vec3f {
    return depth_m * ray_through(level, pixel);
}

// Points behind the camera land outside the image.
fn nearest_pixel(level: Level, point: vec3f) -> vec2i {
    let position = point.xy / point.z * level.focal + level.centre;
    return select(vec2i(-1), vec2i(floor(clamp(position, vec2f(-1.0), vec2f(1e5)) + 0.5)), point.z > 1e-3);
}

// From ideal coordinates on the plane z = 1 to those that the lens gives.
fn distort(sensor: Sensor, ideal: vec2f) -> vec2f {
    let r2 = dot(ideal, ideal);
    let radial = 1.0 + r2 * (sensor.radial.x + r2 * (sensor.radial.y + r2 * sensor.radial.z));
    let p = sensor.tangential.yx;
    return ideal * (radial + 2.0 * dot(p, ideal)) + p * r2;
}

// How long after the frame's stamp a rolling shutter reads the row that sees `point`.
fn row_delay_s(sensor: Sensor, point: vec3f) -> f32 {
    let row = point.y / max(point.z, 1e-3) * sensor.focal.y + sensor.centre.y;
    return clamp(row / f32(sensor.size.y) - 0.5, -0.5, 0.5) * sensor.readout_s;
}
