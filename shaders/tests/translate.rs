//! Every shader is valid within WebGPU's base capabilities, and translates for Vulkan, Metal and Direct3D.

use naga::back::{hlsl, msl, pipeline_constants::process_overrides, spv};
use naga::valid::{Capabilities, ValidationFlags, Validator};
use naga::{AddressSpace, TypeInner};

/// Mesa 22's lavapipe bakes a uniform buffer's first word into a shader. If that is part of a vector it may never stop
/// doing so, and compiles the shader again for every dispatch, which doubles a frame's time.
#[test]
fn every_uniform_buffer_starts_with_a_scalar() {
    for shader in depthloom_shaders::ALL {
        let module = naga::front::wgsl::parse_str(&shader.source()).expect(shader.name);
        for (_, global) in module.global_variables.iter().filter(|(_, global)| global.space == AddressSpace::Uniform) {
            let first = match &module.types[global.ty].inner {
                TypeInner::Struct { members, .. } => members[0].ty,
                _ => global.ty,
            };
            assert!(matches!(module.types[first].inner, TypeInner::Scalar(_)), "{:?} in {}", global.name, shader.name);
        }
    }
}

#[test]
fn every_shader_translates_to_spirv_msl_and_hlsl() {
    for shader in depthloom_shaders::ALL {
        let (name, source) = (shader.name, shader.source());
        let module = naga::front::wgsl::parse_str(&source)
            .unwrap_or_else(|error| panic!("{}", error.emit_to_string_with_path(&source, name)));
        let info = Validator::new(ValidationFlags::all(), Capabilities::SHADER_FLOAT16_IN_FLOAT32)
            .validate(&module)
            .unwrap_or_else(|error| panic!("{}", error.emit_to_string_with_path(&source, name)));
        assert!(!module.entry_points.is_empty(), "{name} has no entry point");
        let (module, info) = process_overrides(&module, &info, None, &Default::default()).expect(name);

        spv::write_vec(&module, &info, &spv::Options::default(), None).expect(name);

        let metal = msl::Options { lang_version: (2, 4), ..Default::default() };
        let (_, translation) = msl::write_string(&module, &info, &metal, &Default::default()).expect(name);
        assert!(translation.entry_point_names.iter().all(Result::is_ok), "{name} as MSL");

        let (mut text, options, pipeline) = (String::new(), hlsl::Options::default(), Default::default());
        let reflection = hlsl::Writer::new(&mut text, &options, &pipeline).write(&module, &info, None).expect(name);
        assert!(reflection.entry_point_names.iter().all(Result::is_ok), "{name} as HLSL");
    }
}
