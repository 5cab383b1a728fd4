// BT.601, limited range.
fn rgb_to_yuv(rgb: vec3f) -> vec3f {
    let weights = mat3x3f(vec3f(65.481, -37.797, 112.0), vec3f(128.553, -74.203, -93.786), vec3f(24.966, 112.0, -18.214));
    return (weights * rgb + vec3f(16.0, 128.0, 128.0)) / 255.0;
}
