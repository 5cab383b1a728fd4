// How the tracked frame stands to the open keyframe.

struct Opened {
    world_from_keyframe: Rigid,
    frames: u32, // merged so far
}

@group(0) @binding(3) var<uniform> map_counts: MapCounts;
@group(0) @binding(32) var samples: texture_2d<u32>;
@group(0) @binding(33) var<storage, read_write> opened: Opened;

// A frame that overflowed the map is run again.
fn is_merged() -> bool {
    return may_fuse() && map_counts.overflowed == 0u;
}

fn keyframe_from_tracked() -> Rigid {
    return compose(invert(opened.world_from_keyframe), camera.world_from_camera);
}
