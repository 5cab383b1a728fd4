// Lighting for the views.

// A key light above and left of the viewer, and a fill from the viewer. Both vectors are in the camera's frame.
fn brightness(normal: vec3f, direction: vec3f) -> f32 {
    let key = max(dot(normal, vec3f(-0.36, -0.72, -0.6)), 0.0);
    return 0.2 + 0.4 * key + 0.4 * max(-dot(normal, direction), 0.0);
}

fn clay(normal: vec3f, direction: vec3f) -> vec3f {
    return vec3f(0.95, 0.94, 0.91) * brightness(normal, direction);
}
