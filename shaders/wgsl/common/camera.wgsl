// The tracker's verdict on the latest frame. It stays on the GPU from frame to frame, in the variable `camera`.

// In the order of the host's `Reason`, after "no reason".
const GOOD = 0u;
const NO_DEPTH = 1u;
const FEW_MATCHES = 2u;
const BAD_FIT = 3u;
const WEAK_GEOMETRY = 4u;
const OUT_OF_RANGE = 5u;

struct Camera {
    matched: f32,
    residual_m: f32,
    misfit: f32, // mean |residual| / σ
    weakness: f32, // about the number of directions that the view does not fix
    world_from_camera: Rigid,
    previous_from_camera: Rigid,
    velocity: Twist, // per second, in the camera's frame
    outcomes: vec4f, // outside the image, no reference, too far, wrong normal
    gain: f32, // the colour image's brightness over the map's
    iterations: u32,
    reason: u32,
    lost: u32,
    edge_contrast: vec2f, // running sums of the contrast across and beside depth edges
}

fn may_fuse() -> bool {
    return camera.lost == 0u && camera.reason != BAD_FIT;
}

// Where the depth image shows a point given in the camera's frame at the stamp, allowing for a rolling shutter.
fn as_scanned(point: vec3f) -> vec3f {
    return advance(camera.velocity, -row_delay_s(params.depth_sensor, point), point);
}

// The inverse: from a vertex of the depth image to the camera's frame at the stamp.
fn at_stamp(velocity: Twist, vertex: vec3f) -> vec3f {
    return advance(velocity, row_delay_s(params.depth_sensor, vertex), vertex);
}
