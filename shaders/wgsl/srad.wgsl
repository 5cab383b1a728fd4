// One step of speckle-reducing anisotropic diffusion (Yu and Acton 2002), with the speckle scale σ(z) / z.

const TIME_STEP = 0.8;

// To the right, down, left and up; 0 towards a missing pixel.
fn differences_m(pixel: vec2i, depth_m: f32) -> vec4f {
    let around_m = vec4f(
        input_depth_m(pixel + vec2i(1, 0)),
        input_depth_m(pixel + vec2i(0, 1)),
        input_depth_m(pixel - vec2i(1, 0)),
        input_depth_m(pixel - vec2i(0, 1)),
    );
    return select(vec4f(0.0), around_m - depth_m, around_m > vec4f(0.0));
}

fn conductance(pixel: vec2i) -> f32 {
    let depth_m = max(input_depth_m(pixel), 1e-3);
    let relative = differences_m(pixel, depth_m) / depth_m;
    let laplacian = dot(relative, vec4f(0.25));
    let variation2 = (0.5 * dot(relative, relative) - laplacian * laplacian) / ((1.0 + laplacian) * (1.0 + laplacian));
    // Pure noise of deviation s gives a squared variation of 2.75 s².
    let speckle = sigma_m(depth_m) / depth_m;
    let speckle2 = 2.75 * speckle * speckle;
    return 1.0 / (1.0 + max(variation2 - speckle2, 0.0) / (speckle2 * (1.0 + speckle2)));
}

fn diffuse(pixel: vec2i) -> f32 {
    let depth_m = input_depth_m(pixel);
    let own = conductance(pixel);
    let conductances = vec4f(conductance(pixel + vec2i(1, 0)), conductance(pixel + vec2i(0, 1)), own, own);
    return select(0.0, depth_m + 0.25 * TIME_STEP * dot(conductances, differences_m(pixel, depth_m)), depth_m > 0.0);
}

@compute @workgroup_size(16, 4)
fn srad(@builtin(global_invocation_id) id: vec3u) {
    let block = vec2i(id.xy);
    let corner = 2 * block;
    let block_m = vec4f(diffuse(corner), diffuse(corner + vec2i(1, 0)), diffuse(corner + vec2i(0, 1)), diffuse(corner + vec2i(1, 1)));
    store_pyramid(block, block_m);
}
