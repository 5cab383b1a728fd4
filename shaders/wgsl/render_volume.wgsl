// The map from any viewpoint.

// In the order of the host's `Shading`.
const NORMALS = 1u;
const COLOUR = 2u;

struct Viewpoint {
    shading: u32,
    range_m: f32,
    world_from_camera: Rigid,
    focal: vec2f,
    centre: vec2f,
}

@group(0) @binding(10) var<uniform> viewpoint: Viewpoint;
@group(0) @binding(11) var picture: texture_storage_2d<rgba8unorm, write>;

@compute @workgroup_size(8, 8)
fn render_volume(@builtin(global_invocation_id) id: vec3u) {
    if any(id.xy >= textureDimensions(picture)) {
        return;
    }
    let direction = normalize(vec3f((vec2f(id.xy) - viewpoint.centre) / viewpoint.focal, 1.0));
    let world_from_camera = rotation_matrix(viewpoint.world_from_camera.rotation);
    let origin = viewpoint.world_from_camera.translation / map_layout.voxel_size_m;
    var ray = Ray(origin, world_from_camera * direction, 2.0, viewpoint.range_m / map_layout.voxel_size_m, 0.0);
    var hit = Hit();
    var is_shown = false;
    // A ray that only grazes a silhouette goes on to what is behind it, and keeps the silhouette if it finds nothing.
    for (var tries = 0; tries < 3 && hit.weight == 0.0; tries++) {
        let next = cast_ray(ray);
        if next.length == 0.0 {
            break;
        }
        hit = next;
        is_shown = hit.weight > 0.0 || dot(hit.normal, ray.direction) < 0.0;
        ray.start = hit.length + 2.0;
    }

    let normal = hit.normal * world_from_camera;
    var rgb = clay(normal, direction);
    if viewpoint.shading == NORMALS {
        rgb = 0.5 + vec3f(0.5, -0.5, -0.5) * hit.normal;
    } else if viewpoint.shading == COLOUR && hit.colour.a > 0.0 {
        rgb = hit.colour.rgb * (0.8 + 0.25 * brightness(normal, direction));
    }
    textureStore(picture, id.xy, select(vec4f(0.0), vec4f(rgb, 1.0), is_shown));
}
