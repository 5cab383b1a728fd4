//! The WGSL of depthloom, embedded: one file a stage, and `common/` for what stages share.
//!
//! The shaders are compiled without run-time checks and without zeroed workgroup memory,
//! so each bounds its own loops, indices and divisors. All resources are in group 0.

/// A stage's file, with the common files that it builds on.
#[derive(Debug, Clone, Copy)]
pub struct Shader {
    /// The stage's file name, without its extension.
    pub name: &'static str,
    parts: &'static [&'static str],
}

impl Shader {
    /// The complete WGSL module.
    pub fn source(&self) -> String {
        self.parts.concat()
    }

    /// Whether it declares an overridable constant of this name.
    pub fn has_override(&self, name: &str) -> bool {
        let declaration = format!("override {name}:");
        self.parts.iter().any(|part| part.contains(&declaration))
    }
}

macro_rules! shaders {
    ($($constant:ident = $file:literal with [$($common:literal),*];)*) => {
        $(
            #[doc = concat!("`", $file, ".wgsl`")]
            pub const $constant: Shader = Shader {
                name: $file,
                parts: &[
                    $(include_str!(concat!("../wgsl/common/", $common, ".wgsl")),)*
                    include_str!(concat!("../wgsl/", $file, ".wgsl")),
                ],
            };
        )*
        /// Every shader.
        pub const ALL: &[Shader] = &[$($constant),*];
    };
}

shaders! {
    // A frame's stages
    MM2METERS = "mm2meters" with ["rigid", "params"];
    BILATERAL_FILTER = "bilateral_filter" with ["rigid", "params", "pyramid"];
    SRAD = "srad" with ["rigid", "params", "pyramid"];
    VERTEX2NORMAL = "vertex2normal" with ["rigid", "params", "surfel"];
    LUMA = "luma" with ["rigid", "params", "surfel", "colour_image"];
    TRACK = "track" with [
        "rigid", "params", "surfel", "camera", "map", "colour_image",
        "association", "reduce", "solve", "estimate", "residuals", "registration"
    ];
    SAMPLE = "sample" with ["rigid", "params", "surfel", "camera", "camera_uniform", "colour_image"];
    ALLOCATE = "allocate" with ["rigid", "params", "surfel", "camera", "camera_uniform", "map", "band"];
    CULL = "cull" with ["rigid", "params", "camera", "camera_uniform", "map", "tiles"];
    INTEGRATE = "integrate" with ["rigid", "params", "surfel", "camera", "camera_uniform", "map", "band"];
    RAYCAST = "raycast" with ["rigid", "params", "surfel", "camera", "camera_uniform", "map", "field", "ray", "tiles"];

    // Views and meshes
    RENDER_FRAME = "render_frame" with [
        "rigid", "params", "surfel", "camera", "camera_uniform", "colour_image", "association", "shading"
    ];
    RENDER_VOLUME = "render_volume" with ["rigid", "map", "field", "ray", "shading"];
    MESH = "mesh" with ["map", "field"];

    // Places and loops
    KEYFRAME_MERGE = "keyframe_merge" with ["rigid", "params", "surfel", "camera", "camera_uniform", "map", "keyframe", "merging"];
    FRAME_MARKS = "frame_marks" with ["rigid", "params", "surfel", "camera", "camera_uniform", "map", "keyframe", "merging"];
    KEYFRAME_EXPORT = "keyframe_export" with ["rigid", "params", "keyframe", "yuv"];
    CORNERS = "corners" with ["rigid", "params", "surfel", "keyframe"];

    // Video
    RGBA_TO_YUV = "rgba_to_yuv" with ["yuv"];
}
