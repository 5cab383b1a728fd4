// Merges the tracked frame into the open keyframe. Each pixel looks for its own surface in the frame, so none races another.

// Past this the mean follows the scene, and a 16-bit colour weight still counts.
const MAX_MERGED_WEIGHT = 64.0;

// What the frame shows in the direction of a point on one of the keyframe's rays.
struct Sighting {
    value: Merged, // its depth is the keyframe's, along that ray
    beyond_m: f32, // how far past the point the frame sees
    is_on_ray: bool,
}

fn sight(keyframe_from_camera: Rigid, ray: vec3f, depth_m: f32) -> Sighting {
    let level = params.levels[0];
    let point = as_scanned(transform(invert(keyframe_from_camera), ray * depth_m));
    let pixel = nearest_pixel(level, point);
    let surfel = load_surfel(samples, level, pixel);
    let vertex = transform(keyframe_from_camera, at_stamp(camera.velocity, depth2vertex(level, pixel, surfel.depth_m)));
    let normal = rotate(keyframe_from_camera.rotation, surfel.normal);
    let aside = vertex - ray * vertex.z;
    let is_on_ray = length(aside) * canvas.level.focal.x < 1.2 * vertex.z;
    // The sample lies up to a pixel beside the ray; its plane says where the ray meets the surface.
    let slide_m = select(0.0, dot(normal, aside) / min(dot(normal, ray), -0.15), is_on_ray);
    let is_seen = contains(level.size, pixel) && surfel.depth_m > 0.0;
    let weight = select(0.0, clamp(surfel.weight / noise_weight(surfel.depth_m), 0.1, 1.0), is_seen);
    let value = Merged(select(0.0, vertex.z + slide_m, surfel.depth_m > 0.0), weight, surfel.colour);
    return Sighting(value, surfel.depth_m - point.z, is_on_ray);
}

// An empty pixel follows the frame's depth from a guess on to its ray; any other knows where to look.
fn merge(keyframe_from_camera: Rigid, pixel: vec2i, old: Merged) -> Merged {
    let ray = ray_through(canvas.level, pixel);
    let is_empty = old.depth_m <= 0.0;
    var sighting = Sighting();
    var depth_m = select(old.depth_m, 0.5 * params.depth_range_m.y, is_empty);
    var tries = 0;
    loop {
        sighting = sight(keyframe_from_camera, ray, depth_m);
        depth_m = sighting.value.depth_m;
        tries++;
        // Parallax may put a first guess outside the frame, but hardly a second.
        if !is_empty || sighting.is_on_ray || depth_m <= 0.0 || tries >= select(3, 2, sighting.value.weight == 0.0) {
            break;
        }
    }
    if !is_empty {
        return update(old, sighting);
    }
    if sighting.is_on_ray && sighting.value.weight > 0.0 {
        return sighting.value;
    }
    return Merged();
}

fn update(old: Merged, sighting: Sighting) -> Merged {
    let seen = sighting.value;
    let tolerance_m = 3.0 * sigma_m(old.depth_m) + 0.01 * old.depth_m;
    var next = old;
    if seen.weight == 0.0 {
        return old;
    } else if abs(sighting.beyond_m) < tolerance_m {
        next.depth_m = mix(old.depth_m, seen.depth_m, seen.weight / (old.weight + seen.weight));
        next.weight = min(old.weight + seen.weight, MAX_MERGED_WEIGHT);
        let rgb = mix(old.colour.rgb, seen.colour.rgb, seen.colour.a / max(old.colour.a + seen.colour.a, 1.0));
        next.colour = vec4f(rgb, min(old.colour.a + seen.colour.a, MAX_MERGED_WEIGHT));
    } else if sighting.beyond_m > 0.0 {
        // Seen through: it was an outlier, or it has moved.
        next.weight = 0.75 * old.weight - 0.5 * seen.weight;
    } else if sighting.is_on_ray {
        // Hidden on its own ray: it was an outlier, or something is passing in front, which must not win soon.
        next.weight = old.weight - 0.2 * seen.weight;
    }
    if next.weight <= 0.0 {
        return Merged();
    }
    return next;
}

// Starts a keyframe from this frame, even from a lost one, which relocalisation then looks up.
@compute @workgroup_size(32, 4)
fn open_keyframe(@builtin(global_invocation_id) id: vec3u) {
    let pixel = vec2i(id.xy);
    if all(pixel == vec2i(0)) {
        opened = Opened(camera.world_from_camera, 1u);
    }
    if contains(canvas.level.size, pixel) {
        store_merged(pixel, merge(IDENTITY, pixel, Merged()));
    }
}

@compute @workgroup_size(32, 4)
fn merge_frame(@builtin(global_invocation_id) id: vec3u) {
    let pixel = vec2i(id.xy);
    if !contains(canvas.level.size, pixel) || !is_merged() {
        return;
    }
    if all(pixel == vec2i(0)) {
        opened.frames++;
    }
    store_merged(pixel, merge(keyframe_from_tracked(), pixel, load_merged(pixel)));
}
