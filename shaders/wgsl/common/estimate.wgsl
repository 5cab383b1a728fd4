// The pose estimate that passes from one iteration to the next, and the Gauss-Newton step that improves it.

// What the partial sums that come with an estimate are for.
const NOTHING = 0u;
const SOLVING = 1u;
// Their Hessian pairs the frame's normals with the map's. The two carry independent noise, which cancels,
// where in JᵀJ it would pass for structure and hide a flat wall.
const ASSESSING = 2u;

// The pull towards the predicted pose along a weak direction, against 1 for all matches together.
const HOLD = 0.1;
// The same in every direction, until the weak ones are known.
const EARLY_HOLD = 1e-4;
// Large errors of prediction are turns, so the coarsest level is slow to explain them by a shift.
const COARSEST_POSITION_HOLD = 0.01;

struct Estimate {
    matched: f32,
    residual_m: f32,
    misfit: f32,
    weakness: f32,
    reference_from_camera: Rigid,
    hold: Symmetric6,
    failures: vec4f,
    edge_contrast: vec2f,
    colour_misfit: f32,
    gain: f32,
    iterations: u32,
    converged_level: u32,
    purpose: u32,
    level: u32,
    groups: u32,
}

fn predicted_motion() -> Rigid {
    return exp_twist(scale_twist(camera.velocity, params.motion_carry * params.interval_s));
}

fn first_estimate() -> Estimate {
    var estimate = Estimate();
    estimate.reference_from_camera = predicted_motion();
    estimate.hold = diagonal6(select(0.0, EARLY_HOLD, ROBUST));
    estimate.misfit = 4.0;
    estimate.colour_misfit = 0.05;
    estimate.gain = camera.gain;
    estimate.edge_contrast = camera.edge_contrast;
    estimate.converged_level = 4u;
    return estimate;
}

// Takes in `totals`. Rotations are scaled by the mean depth, so that all six unknowns are lengths.
fn improve(previous: Estimate) -> Estimate {
    var estimate = previous;
    let matched = totals[TR].w;
    let per_match = 1.0 / max(matched, 1.0);
    let lever_m = max(totals[TR + 2u].w * per_match, 0.01);
    let t = 1.0 / max(totals[TR + 1u].w, 1e-9);
    let r = t / lever_m;
    let hessian = Symmetric6(
        mat3x3f(totals[TT].xyz, totals[TT + 1u].xyz, totals[TT + 2u].xyz) * t,
        mat3x3f(totals[TR].xyz, totals[TR + 1u].xyz, totals[TR + 2u].xyz) * r,
        mat3x3f(totals[RR].xyz, totals[RR + 1u].xyz, totals[RR + 2u].xyz) * (r / lever_m),
    );
    if ROBUST && previous.purpose == ASSESSING {
        // (τ / (λ + τ))⁴ for each eigenvalue λ: a soft projector onto the directions under the threshold τ.
        let tau = params.weak_threshold;
        let symmetric = Symmetric6((hessian.tt + transpose(hessian.tt)) * 0.5, hessian.tr, (hessian.rr + transpose(hessian.rr)) * 0.5);
        let weak = square6(square6(scale6(inverse6(cholesky6(add6(symmetric, diagonal6(tau)), tau)), tau)));
        estimate.weakness = trace6(weak);
        estimate.edge_contrast = 0.99 * previous.edge_contrast + totals[ERRORS].zw;
        estimate.hold = scale6(weak, HOLD / max(estimate.weakness / 6.0, 1.0));
        return estimate;
    }

    var gradient = Twist(
        vec3f(totals[TT].w, totals[TT + 1u].w, totals[TT + 2u].w) * t,
        vec3f(totals[RR].w, totals[RR + 1u].w, totals[RR + 2u].w) * r,
    );
    var hold = previous.hold;
    if ROBUST {
        hold.tt += diagonal6(select(0.0, COARSEST_POSITION_HOLD, previous.level == 3u)).tt;
        let astray = log_rigid(compose(previous.reference_from_camera, invert(predicted_motion())));
        let pull = apply6(hold, Twist(astray.linear, astray.angular * lever_m));
        gradient = Twist(gradient.linear - pull.linear, gradient.angular - pull.angular);
    }
    let scaled = solve6(cholesky6(add6(hessian, hold), 1e-6), gradient);
    var step = Twist(scaled.linear, scaled.angular / lever_m);
    var size = sqrt(dot(step.linear, step.linear) + dot(step.angular, step.angular));
    // Written so that NaN fails too.
    if !(size < 0.5 && matched >= 6.0) {
        step = Twist();
        size = 0.0;
    }
    estimate.reference_from_camera = compose(exp_twist(step), previous.reference_from_camera);
    // A coarse level need only get within a fraction of its own pixel.
    if size < select(1e-5, 5e-5 * f32(1u << previous.level), ROBUST) {
        estimate.converged_level = previous.level;
    }

    estimate.iterations += 1u;
    estimate.failures = totals[FAILURES];
    estimate.matched = matched;
    estimate.residual_m = sqrt(totals[ERRORS].x * per_match);
    estimate.misfit = totals[ERRORS].y * per_match;
    let colour = totals[COLOUR];
    if colour.x > 50.0 {
        estimate.colour_misfit = colour.y / colour.x;
        estimate.gain = clamp(colour.z / max(colour.w, 1e-3), 0.25, 4.0);
    }
    return estimate;
}
