// What fusion takes from each pixel: unfiltered depth, a normal, a weight and the colour registered to it.

override COLOURED: bool = false;

const INTRUDER_WEIGHT = 0.03;

@group(0) @binding(10) var depth_in: texture_2d<f32>;
@group(0) @binding(13) var surface: texture_2d<u32>;
@group(0) @binding(14) var reference: texture_2d<u32>;
@group(0) @binding(15) var samples: texture_storage_2d<rgba32uint, write>;

// Walks from the point towards the colour camera, in even steps across the depth image, looking for a nearer surface.
fn hidden_from_colour_camera(point: vec3f) -> bool {
    let level = params.levels[0];
    let eye = invert(params.colour_from_depth).translation;
    let inverse_step = 1.0 / (params.depth_range_m.x * f32(max(params.occlusion_steps, 1)));
    let margin_m = 0.02 + 3.0 * sigma_m(point.z);
    var hidden = false;
    var depth_m = point.z;
    for (var i = 0; i < params.occlusion_steps; i++) {
        let limit_m = depth_m - margin_m;
        depth_m = 1.0 / (1.0 / depth_m + inverse_step);
        let pixel = nearest_pixel(level, mix(eye, point, depth_m / point.z));
        let measured_m = textureLoad(depth_in, clamp(pixel, vec2i(0), level.size - 1), 0).x;
        hidden = hidden || (measured_m > 0.0 && measured_m < limit_m);
    }
    return hidden;
}

// A keyframe marks missing colour with a YUYV pair of zeros, which no camera gives.
fn is_blank(position: vec2i) -> bool {
    let pixel = vec2u(clamp(position, vec2i(0), params.colour_sensor.size - 1));
    return PIXEL_FORMAT == YUYV && all(colour_bytes(pixel.y * params.colour_stride_bytes + pixel.x / 2u * 4u) == vec4f(0.0));
}

fn register_colour(vertex: vec3f) -> vec4f {
    let sensor = params.colour_sensor;
    let in_colour = in_colour_camera(camera.velocity, at_stamp(camera.velocity, vertex));
    let pixel = vec2i(floor(colour_position(sensor.focal, sensor.centre, in_colour) + 0.5));
    // Dividing out most of the gain keeps exposure changes from leaving seams, and the rest keeps it from drifting.
    let rgb = load_rgb(pixel) * pow(camera.gain, -0.9);
    return vec4f(rgb, f32(contains(sensor.size, pixel) && !is_blank(pixel) && !hidden_from_colour_camera(vertex)));
}

// Whether the vertex lies in space that the map has seen to be free. It may be moving, and should not be trusted soon.
fn intrudes(vertex: vec3f) -> bool {
    let point = transform(camera.previous_from_camera, vertex);
    let landing = nearest_pixel(params.reference, point);
    let seen = load_surfel(reference, params.reference, landing);
    let gap_m = dot(seen.normal, point - depth2vertex(params.reference, landing, seen.depth_m));
    return contains(params.reference.size, landing) && gap_m > 4.0 * sigma_m(vertex.z);
}

@compute @workgroup_size(32, 4)
fn sample_frame(@builtin(global_invocation_id) id: vec3u) {
    let level = params.levels[0];
    let pixel = vec2i(id.xy);
    if !contains(level.size, pixel) {
        return;
    }
    let depth_m = textureLoad(depth_in, pixel, 0).x;
    let towards_camera = -normalize(ray_through(level, pixel));
    var surfel = Surfel(depth_m, towards_camera, f32(depth_m > 0.0), vec4f(0.0));
    if ROBUST {
        // The coarser normal is steadier. Where only the finer one exists the pixel is near an edge.
        let fine = load_surfel(surface, level, pixel);
        let coarse = load_surfel(surface, params.levels[1], pixel / 2);
        let interior = coarse.weight > 0.0 && abs(coarse.depth_m - depth_m) < 0.02 + 4.0 * sigma_m(depth_m);
        let normal = select(fine.normal, coarse.normal, interior);
        let facing = dot(normal, towards_camera);
        surfel.normal = normalize(normal + max(0.15 - facing, 0.0) * towards_camera);
        surfel.weight *= select(0.25 * fine.weight, 1.0, interior) * max(facing, 0.1) * noise_weight(depth_m);
        surfel.weight *= select(1.0, INTRUDER_WEIGHT, intrudes(depth2vertex(level, pixel, depth_m)));
    }
    if COLOURED && params.has_colour != 0u && depth_m > 0.0 {
        surfel.colour = register_colour(depth2vertex(level, pixel, depth_m));
    }
    textureStore(samples, pixel, pack_surfel(surfel));
}
