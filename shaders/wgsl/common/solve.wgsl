// Symmetric 6x6 matrices as 3x3 blocks, which keeps them in registers.

// [[tt, tr], [trᵀ, rr]], acting on (linear, angular).
struct Symmetric6 {
    tt: mat3x3f,
    tr: mat3x3f,
    rr: mat3x3f,
}

// With A = L Lᵀ and L = [[P, 0], [Fᵀ, Q]].
struct Cholesky6 {
    p_inverse: mat3x3f,
    f: mat3x3f,
    q_inverse: mat3x3f,
}

fn diagonal6(value: f32) -> Symmetric6 {
    let block = mat3x3f(value, 0.0, 0.0, 0.0, value, 0.0, 0.0, 0.0, value);
    return Symmetric6(block, mat3x3f(), block);
}

fn add6(a: Symmetric6, b: Symmetric6) -> Symmetric6 {
    return Symmetric6(a.tt + b.tt, a.tr + b.tr, a.rr + b.rr);
}

fn scale6(a: Symmetric6, factor: f32) -> Symmetric6 {
    return Symmetric6(a.tt * factor, a.tr * factor, a.rr * factor);
}

fn square6(a: Symmetric6) -> Symmetric6 {
    let rt = transpose(a.tr);
    return Symmetric6(a.tt * a.tt + a.tr * rt, a.tt * a.tr + a.tr * a.rr, rt * a.tr + a.rr * a.rr);
}

fn trace6(a: Symmetric6) -> f32 {
    return a.tt[0].x + a.tt[1].y + a.tt[2].z + a.rr[0].x + a.rr[1].y + a.rr[2].z;
}

fn apply6(a: Symmetric6, x: Twist) -> Twist {
    return Twist(a.tt * x.linear + a.tr * x.angular, x.linear * a.tr + a.rr * x.angular);
}

// Raising small pivots keeps a singular or slightly indefinite matrix solvable.
fn inverse_cholesky3(a: mat3x3f, min_pivot: f32) -> mat3x3f {
    let i0 = inverseSqrt(max(a[0].x, min_pivot));
    let l = a[0].yz * i0;
    let i1 = inverseSqrt(max(a[1].y - l.x * l.x, min_pivot));
    let m = (a[1].z - l.x * l.y) * i1;
    let i2 = inverseSqrt(max(a[2].z - l.y * l.y - m * m, min_pivot));
    let i10 = -l.x * i0 * i1;
    return mat3x3f(i0, i10, -(l.y * i0 + m * i10) * i2, 0.0, i1, -m * i1 * i2, 0.0, 0.0, i2);
}

fn cholesky6(a: Symmetric6, min_pivot: f32) -> Cholesky6 {
    let p_inverse = inverse_cholesky3(a.tt, min_pivot);
    let f = p_inverse * a.tr;
    return Cholesky6(p_inverse, f, inverse_cholesky3(a.rr - transpose(f) * f, min_pivot));
}

fn solve6(a: Cholesky6, b: Twist) -> Twist {
    let y = a.p_inverse * b.linear;
    let angular = (a.q_inverse * (b.angular - y * a.f)) * a.q_inverse;
    return Twist((y - a.f * angular) * a.p_inverse, angular);
}

fn inverse6(a: Cholesky6) -> Symmetric6 {
    let k = transpose(a.p_inverse) * a.f * transpose(a.q_inverse);
    let tt = transpose(a.p_inverse) * a.p_inverse + k * transpose(k);
    return Symmetric6(tt, k * a.q_inverse * -1.0, transpose(a.q_inverse) * a.q_inverse);
}
