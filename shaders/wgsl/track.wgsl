// ICP, one dispatch an iteration. Every workgroup first sums and solves the previous iteration for itself,
// then sums its share of the pixels for the next. `check` takes the last step and grades the frame.

override PHOTOMETRIC: bool = false;

struct Iteration {
    level: u32,
    purpose: u32,
    is_first: u32,
}

@group(0) @binding(1) var<storage, read_write> camera: Camera;
@group(0) @binding(3) var<uniform> map_counts: MapCounts;
@group(0) @binding(16) var<uniform> iteration: Iteration;
@group(0) @binding(17) var<uniform> estimate_in: Estimate;
@group(0) @binding(18) var<storage, read> partials_in: array<vec4f>;
@group(0) @binding(19) var<storage, read_write> estimate_out: Estimate;
@group(0) @binding(20) var<storage, read_write> partials_out: array<vec4f>;

var<workgroup> shared_estimate: Estimate;

fn current_estimate(thread: u32, is_first: bool) -> Estimate {
    if is_first {
        return first_estimate();
    }
    if estimate_in.purpose == NOTHING {
        return estimate_in;
    }
    for (var group = thread; group < estimate_in.groups; group += THREADS) {
        for (var row = 0u; row < ROWS; row++) {
            sums[row] += partials_in[row * estimate_in.groups + group];
        }
    }
    reduce(thread, estimate_in.groups);
    if thread == 0u {
        shared_estimate = improve(estimate_in);
    }
    return workgroupUniformLoad(&shared_estimate);
}

@compute @workgroup_size(THREADS)
fn iterate(@builtin(local_invocation_index) thread: u32, @builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u) {
    var estimate = current_estimate(thread, iteration.is_first != 0u);
    let converged = estimate.converged_level == iteration.level && iteration.purpose == SOLVING;
    estimate.purpose = select(iteration.purpose, NOTHING, converged);
    estimate.level = iteration.level;
    estimate.groups = groups.x;
    if thread == 0u && group.x == 0u {
        estimate_out = estimate;
    }
    if converged {
        return;
    }
    let first = i32(group.x * THREADS + thread);
    let count = i32(groups.x * THREADS);
    add_depth_residuals(estimate, first, count);
    if PHOTOMETRIC && params.has_colour != 0u {
        add_colour_residuals(estimate, first, count);
        add_edge_contrast(estimate, first, count);
    }
    reduce(thread, THREADS);
    if thread < ROWS {
        partials_out[thread * groups.x + group.x] = totals[thread];
    }
}

struct Verdict {
    reason: u32,
    lost: bool,
}

fn judge(estimate: Estimate) -> Verdict {
    let size = params.levels[estimate.level].size;
    let pixels = f32(size.x * size.y);
    let inputs = estimate.matched + dot(estimate.failures, vec4f(1.0));
    if inputs < max(0.02 * pixels, 6.0) {
        return Verdict(NO_DEPTH, true);
    }
    // The first view defines the world.
    if map_counts.bricks == 0u {
        return Verdict(GOOD, false);
    }
    if !ROBUST {
        if estimate.matched < params.min_match_fraction * pixels {
            return Verdict(FEW_MATCHES, true);
        }
        let bad = estimate.residual_m > params.max_residual_m;
        return Verdict(select(GOOD, BAD_FIT, bad), bad);
    }
    // Resuming at a wrong pose would spoil the map, so a lost tracker needs more evidence.
    let was_lost = camera.lost != 0u;
    if estimate.matched < params.min_match_fraction * select(1.0, 2.0, was_lost) * inputs {
        return Verdict(FEW_MATCHES, true);
    }
    let contradicted = estimate.failures.z / (estimate.failures.z + estimate.matched);
    let badness = max(estimate.misfit / params.max_misfit, contradicted / 0.75);
    if badness > select(0.66, 0.4, was_lost) {
        return Verdict(BAD_FIT, was_lost || badness > 1.0);
    }
    let weak = estimate.weakness > 0.25;
    return Verdict(select(GOOD, WEAK_GEOMETRY, weak), weak && was_lost);
}

@compute @workgroup_size(THREADS)
fn check(@builtin(local_invocation_index) thread: u32) {
    let estimate = current_estimate(thread, false);
    if thread != 0u || map_counts.overflowed != 0u {
        return;
    }
    var verdict = judge(estimate);
    let world_from_camera = compose(camera.world_from_camera, estimate.reference_from_camera);
    let reach_m = 2.0 * params.depth_range_m.y + abs(world_from_camera.translation);
    if !in_map_range(brick_of(reach_m / map_layout.voxel_size_m)) {
        verdict = Verdict(OUT_OF_RANGE, true);
    }
    var next = Camera(
        estimate.matched, estimate.residual_m, estimate.misfit, estimate.weakness,
        camera.world_from_camera, estimate.reference_from_camera, Twist(), estimate.failures,
        camera.gain, estimate.iterations, verdict.reason, u32(verdict.lost), estimate.edge_contrast,
    );
    if !verdict.lost {
        next.world_from_camera = world_from_camera;
        next.velocity = alignment_at(0u, estimate.reference_from_camera).velocity;
        next.gain = estimate.gain;
    }
    camera = next;
}
