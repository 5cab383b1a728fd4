//! Rust twins of WGSL structs.

use crate::Pose;
use nalgebra::{Quaternion, UnitQuaternion, Vector3};

/// Declares plain-data structs, and for each a test that holds its layout equal to that of the WGSL struct of the same
/// name in the given shader. Fields whose names start with `_` are padding.
macro_rules! gpu_structs {
    ($($(#[$doc:meta])* struct $name:ident in $shader:ident { $($field:ident: $type:ty,)* })*) => {
        $(
            $(#[$doc])*
            #[repr(C)]
            #[derive(Debug, Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
            pub(crate) struct $name {
                $(pub(crate) $field: $type,)*
            }
        )*

        #[test]
        fn structs_are_laid_out_as_in_wgsl() {
            $($crate::compute::layout::assert_layout(
                &depthloom_shaders::$shader,
                stringify!($name),
                size_of::<$name>(),
                &[$((stringify!($field), std::mem::offset_of!($name, $field))),*],
            );)*
        }
    };
}
pub(crate) use gpu_structs;

gpu_structs! {
    /// A pose.
    struct Rigid in TRACK {
        rotation: [f32; 4],
        translation: [f32; 3],
        _pad: f32,
    }
}

impl From<Pose> for Rigid {
    fn from(pose: Pose) -> Self {
        let pose = pose.cast::<f32>();
        Self { rotation: pose.rotation.coords.into(), translation: pose.translation.into(), _pad: 0.0 }
    }
}

impl From<Rigid> for Pose {
    fn from(rigid: Rigid) -> Self {
        let rotation = UnitQuaternion::new_normalize(Quaternion::from(rigid.rotation).cast());
        Self::from_parts(Vector3::from(rigid.translation).cast().into(), rotation)
    }
}

#[cfg(test)]
pub(crate) fn assert_layout(shader: &depthloom_shaders::Shader, name: &str, size: usize, fields: &[(&str, usize)]) {
    let module = naga::front::wgsl::parse_str(&shader.source()).unwrap();
    let twin = module.types.iter().find(|(_, ty)| ty.name.as_deref() == Some(name)).expect(name).1;
    let naga::TypeInner::Struct { members, span } = &twin.inner else { panic!("{name} is no struct") };
    let expected: Vec<_> =
        members.iter().map(|member| (member.name.as_deref().unwrap(), member.offset as usize)).collect();
    let fields: Vec<_> = fields.iter().copied().filter(|(field, _)| !field.starts_with('_')).collect();
    assert_eq!((fields, size), (expected, *span as usize), "{name}");
}
