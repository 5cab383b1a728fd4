// Following a ray to the surface. Lengths are in voxels.

struct Hit {
    length: f32, // 0 if the ray met nothing
    normal: vec3f,
    weight: f32, // 0 also if what it met is no clear surface
    colour: vec4f,
}

struct Ray {
    origin: vec3f,
    direction: vec3f,
    start: f32,
    end: f32,
    hint: f32, // where the surface is expected, or 0
}

const HINT_REACH = 2.5;

// The length at which nearest-voxel distances fall through zero, or -1: near the hint if they do there, else the first.
fn march(ray: Ray) -> f32 {
    let voxels_per_unit = map_layout.max_distance_m / map_layout.voxel_size_m;
    let inverse = 1.0 / max(abs(ray.direction), vec3f(1e-6));
    var hinted = ray.hint - HINT_REACH > ray.start && ray.hint < ray.end;
    var length = select(ray.start, ray.hint - HINT_REACH, hinted);
    var last_step = 0.0;
    var last_distance = 0.0;
    var crossing = -1.0;
    var key = 0u;
    var page = NO_PAGE;
    // Ends because every step is at least a tenth of a voxel.
    while length < ray.end {
        let position = ray.origin + length * ray.direction + 0.5;
        let cell = vec3i(floor(position));
        let brick = cell >> vec3u(3u);
        // The longest ray holds up the frame, and it crosses mostly empty space: there a step waits for one read.
        if page_key(brick) != key {
            key = page_key(brick);
            page = find_page(key);
        }
        let slot_plus_one = find_brick(page, brick);
        var voxel = Voxel();
        if slot_plus_one != 0u {
            voxel = load_voxel(slot_plus_one, cell);
        }
        let distance = voxel.distance * voxels_per_unit;
        if last_distance > 0.0 && distance <= 0.0 && voxel.weight != 0.0 {
            crossing = length + last_step * distance / (last_distance - distance);
            break;
        }
        let span = select(64, 8, page != NO_PAGE);
        let inside = position - vec3f(cell & vec3i(-span));
        let exits = select(inside, f32(span) - inside, ray.direction >= vec3f(0.0)) * inverse;
        // Past the zero crossing by half a voxel, so that one more step usually brackets it.
        let near_step = select(max(0.9 * abs(distance) + 0.5, 1.0), 2.0, voxel.weight == 0.0);
        let step = select(near_step, min(exits.x, min(exits.y, exits.z)) + 0.1, slot_plus_one == 0u);
        // A crossing may span a short stretch of unseen voxels.
        let bridging = voxel.weight == 0.0 && last_step + step < 5.0;
        last_distance = select(distance, last_distance, bridging);
        last_step = select(0.0, last_step, bridging) + step;
        length += step;
        if hinted && (distance < 0.0 || length > min(ray.hint + 2.0 * HINT_REACH, ray.end)) {
            hinted = false;
            length = ray.start;
            last_distance = 0.0;
        }
    }
    return crossing;
}

// Newton's step along the ray, kept short where the ray grazes the surface.
fn step_to_zero(cell: FieldSample, direction: vec3f) -> f32 {
    let descent = max(-dot(cell.slope, direction), 0.1 * length(cell.slope) + 1e-9);
    return select(0.0, clamp(cell.distance / descent, -1.9, 1.9), cell.weight > 0.0);
}

fn cast_ray(ray: Ray) -> Hit {
    let direction = ray.direction;
    let crossing = march(ray);
    if crossing < 0.0 {
        return Hit();
    }
    let rough = ray.origin + crossing * direction;
    let near = neighbourhood_around(rough);
    let first_step = step_to_zero(sample_field(near, rough), direction);
    let position = rough + first_step * direction;
    let cell = sample_field(near, position);
    let last_step = step_to_zero(cell, direction);
    let gradient = field_gradient(near, position, cell);
    let found = abs(cell.distance) < 0.7 * length(gradient) && dot(gradient, direction) < 0.0;
    let normal = gradient * inverseSqrt(max(dot(gradient, gradient), 1e-20));
    return Hit(crossing + first_step + last_step, normal, select(0.0, cell.weight, found), sample_colour(near, position));
}
