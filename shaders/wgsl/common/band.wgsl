// The band around a measured surface in which distances are kept.

@group(0) @binding(14) var samples: texture_2d<u32>;

fn truncation_m(depth_m: f32) -> f32 {
    return clamp(params.truncation_sigmas * sigma_m(depth_m), params.truncation_m, map_layout.max_distance_m);
}
