// Rigid transforms and their velocities.

struct Rigid {
    rotation: vec4f, // unit quaternion, xyzw
    translation: vec3f,
}

struct Twist {
    linear: vec3f,
    angular: vec3f,
}

const IDENTITY = Rigid(vec4f(0.0, 0.0, 0.0, 1.0), vec3f(0.0));

fn rotate(q: vec4f, v: vec3f) -> vec3f {
    return v + 2.0 * cross(q.xyz, cross(q.xyz, v) + q.w * v);
}

fn rotation_matrix(q: vec4f) -> mat3x3f {
    return mat3x3f(rotate(q, vec3f(1.0, 0.0, 0.0)), rotate(q, vec3f(0.0, 1.0, 0.0)), rotate(q, vec3f(0.0, 0.0, 1.0)));
}

fn transform(a_from_b: Rigid, point: vec3f) -> vec3f {
    return rotate(a_from_b.rotation, point) + a_from_b.translation;
}

fn compose(a_from_b: Rigid, b_from_c: Rigid) -> Rigid {
    let p = a_from_b.rotation;
    let q = b_from_c.rotation;
    let product = vec4f(p.w * q.xyz + q.w * p.xyz + cross(p.xyz, q.xyz), p.w * q.w - dot(p.xyz, q.xyz));
    return Rigid(normalize(product), transform(a_from_b, b_from_c.translation));
}

fn invert(a_from_b: Rigid) -> Rigid {
    let conjugate = vec4f(-a_from_b.rotation.xyz, a_from_b.rotation.w);
    return Rigid(conjugate, -rotate(conjugate, a_from_b.translation));
}

fn scale_twist(twist: Twist, factor: f32) -> Twist {
    return Twist(twist.linear * factor, twist.angular * factor);
}

// Series throughout, since WGSL's sin and cos promise little near zero. Good to 1e-5 at half a radian.
fn exp_twist(twist: Twist) -> Rigid {
    let w = twist.angular;
    let a2 = dot(w, w);
    let rotation = vec4f(w * (0.5 - a2 / 48.0 + a2 * a2 / 3840.0), 1.0 - a2 / 8.0 + a2 * a2 / 384.0);
    let once = cross(w, twist.linear);
    let translation = twist.linear + (0.5 - a2 / 24.0) * once + (1.0 / 6.0 - a2 / 120.0) * cross(w, once);
    return Rigid(normalize(rotation), translation);
}

fn log_rigid(motion: Rigid) -> Twist {
    let v = motion.rotation.xyz * select(1.0, -1.0, motion.rotation.w < 0.0);
    let s2 = dot(v, v);
    let w = v * (2.0 + s2 / 3.0 + 0.15 * s2 * s2);
    let once = cross(w, motion.translation);
    return Twist(motion.translation - 0.5 * once + cross(w, once) / 12.0, w);
}

// Where a point that a moving camera sees `elapsed_s` from now lies in its present frame, to first order.
fn advance(velocity: Twist, elapsed_s: f32, point: vec3f) -> vec3f {
    return point + elapsed_s * (velocity.linear + cross(velocity.angular, point));
}
