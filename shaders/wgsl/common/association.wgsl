// Projective association: which point of the last raycast a vertex belongs to.

// In the order of the host's `Outcome`.
const MATCHED = 0u;
const NO_INPUT = 1u;
const OUTSIDE_IMAGE = 2u;
const NO_REFERENCE = 3u;
const TOO_FAR = 4u;
const WRONG_NORMAL = 5u;

@group(0) @binding(13) var surface: texture_2d<u32>;
@group(0) @binding(14) var reference: texture_2d<u32>;

// A guess at the camera's motion since the reference, in the form that loops over pixels want.
struct Alignment {
    rotation: mat3x3f,
    translation: vec3f,
    velocity: Twist,
    gate_scale: f32,
}

// Points and normals are in the reference's frame.
struct Association {
    outcome: u32,
    point: vec3f,
    normal: vec3f,
    reference_normal: vec3f,
    residual_m: f32,
    sigma_m: f32,
    confidence: f32,
}

fn frames_per_s() -> f32 {
    return select(1.0 / params.interval_s, 0.0, params.interval_s == 0.0 || camera.lost != 0u);
}

fn alignment_at(level_index: u32, reference_from_camera: Rigid) -> Alignment {
    let velocity = scale_twist(log_rigid(reference_from_camera), frames_per_s());
    let gate_scale = select(1.0, 0.5 * f32(level_index + 1u), ROBUST);
    return Alignment(rotation_matrix(reference_from_camera.rotation), reference_from_camera.translation, velocity, gate_scale);
}

fn distance_gate_m(alignment: Alignment, sigma: f32) -> f32 {
    return (params.match_distance_m + select(0.0, 4.0 * sigma, ROBUST)) * alignment.gate_scale;
}

fn track(level: Level, pixel: vec2i, input: Surfel, alignment: Alignment) -> Association {
    var vertex = depth2vertex(level, pixel, input.depth_m);
    if ROBUST {
        vertex = at_stamp(alignment.velocity, vertex);
    }
    let point = alignment.rotation * vertex + alignment.translation;
    let normal = alignment.rotation * input.normal;
    let landing = nearest_pixel(params.reference, point);
    let seen = load_surfel(reference, params.reference, landing);
    let offset = depth2vertex(params.reference, landing, seen.depth_m) - point;

    let sigma = sigma_m(input.depth_m);
    let gate_m = distance_gate_m(alignment, sigma);
    // Noise tilts a normal by about σ over the size of a pixel.
    let tilt = select(0.0, 0.1 * sigma * level.focal.x / max(input.depth_m, 1e-3), ROBUST);
    var outcome = select(MATCHED, WRONG_NORMAL, dot(normal, seen.normal) < params.min_normal_dot - tilt);
    outcome = select(outcome, TOO_FAR, dot(offset, offset) > gate_m * gate_m);
    outcome = select(outcome, NO_REFERENCE, seen.weight == 0.0);
    outcome = select(OUTSIDE_IMAGE, outcome, contains(params.reference.size, landing));
    outcome = select(outcome, NO_INPUT, input.weight == 0.0);
    return Association(outcome, point, normal, seen.normal, dot(seen.normal, offset), sigma, seen.weight);
}
