// Sums over a workgroup, always in the same order, so that runs repeat.

// A multiple of 16, and of 64 if it is larger.
override THREADS: u32 = 256u;
override LANES: u32 = min(THREADS, 64u);

// Rows of the sums. For i in 0..3, with J = (t, r) and the residual e:
const TT = 0u; // row TT + i: t[i] · (t, e)
const RR = 3u; // row RR + i: r[i] · (r, e)
const TR = 6u; // row TR + i: r[i] · t, and in w: matches, their weight, their depth
const FAILURES = 9u; // outside the image, no reference, too far, wrong normal
const ERRORS = 10u; // e², |e| / σ, and the contrast across and beside depth edges
const COLOUR = 11u; // matches, |e|, the image's luma, the map's luma
const ROWS = 12u;

var<private> sums: array<vec4f, ROWS>;
var<workgroup> lanes: array<vec4f, ROWS * 64u>;
var<workgroup> totals: array<vec4f, ROWS>;

// Adds one residual to the normal equations. `other_` repeats the Jacobian, except when assessing.
fn accumulate(t: vec3f, r: vec3f, other_t: vec3f, other_r: vec3f, residual: f32, weight: f32) {
    let wt = weight * t;
    let wr = weight * r;
    sums[TT] += wt.x * vec4f(other_t, residual);
    sums[TT + 1u] += wt.y * vec4f(other_t, residual);
    sums[TT + 2u] += wt.z * vec4f(other_t, residual);
    sums[RR] += wr.x * vec4f(other_r, residual);
    sums[RR + 1u] += wr.y * vec4f(other_r, residual);
    sums[RR + 2u] += wr.z * vec4f(other_r, residual);
    sums[TR] += vec4f(wr.x * other_t, 0.0);
    sums[TR + 1u] += vec4f(wr.y * other_t, 0.0);
    sums[TR + 2u] += vec4f(wr.z * other_t, 0.0);
}

// Moves every invocation's `sums` into `totals`. Only the first `count` invocations hold any.
fn reduce(thread: u32, count: u32) {
    if thread < LANES {
        for (var row = 0u; row < ROWS; row++) {
            lanes[row * LANES + thread] = sums[row];
        }
    }
    for (var first = LANES; first < min(count, THREADS); first += LANES) {
        workgroupBarrier();
        if thread - first < LANES {
            for (var row = 0u; row < ROWS; row++) {
                lanes[row * LANES + thread - first] += sums[row];
            }
        }
    }
    sums = array<vec4f, ROWS>();
    workgroupBarrier();
    let eighth = LANES / 8u;
    for (var task = thread; task < ROWS * eighth; task += THREADS) {
        let first = task / eighth * LANES + task % eighth;
        var sum = lanes[first];
        for (var i = 1u; i < 8u; i++) {
            sum += lanes[first + i * eighth];
        }
        lanes[first] = sum;
    }
    workgroupBarrier();
    if thread < ROWS {
        var sum = vec4f(0.0);
        for (var i = 0u; i < eighth; i++) {
            sum += lanes[thread * LANES + i];
        }
        totals[thread] = sum;
    }
    workgroupBarrier();
}
