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

    // Places and loops

    // Video
}
