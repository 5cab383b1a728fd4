//! Loading librealsense at run time.
//!
//! realsense-rust is built to link nothing. The `rs2_*` symbols that it calls are defined here, and forward to the
//! loaded library, so the same binary runs with and without the SDK.

use crate::{Error, Result};
use libloading::Library;
use realsense_sys::*;
use std::ffi::{OsString, c_char, c_int, c_uint, c_ulonglong, c_void};
use std::{env, path::Path, sync::OnceLock};

/// Names the library's file, where the system would not find it.
const PATH_VARIABLE: &str = "DEPTHLOOM_LIBREALSENSE";
pub(super) const HOW_TO_INSTALL: &str = "Install librealsense 2.56 or newer (`conda install -c conda-forge librealsense`, \
    or from github.com/IntelRealSense/librealsense), or set DEPTHLOOM_LIBREALSENSE to its library file";

static LOADED: OnceLock<Functions> = OnceLock::new();

type Fault = *mut *mut rs2_error;

/// Loads the library, unless that is done. Nothing of realsense-rust may be called before this succeeds.
pub(super) fn load() -> Result<()> {
    if LOADED.get().is_some() {
        return Ok(());
    }
    let chosen = env::var_os(PATH_VARIABLE);
    let mut library = Err("was not found".to_string());
    for file in chosen.clone().map_or_else(usual_files, |file| vec![file]) {
        // SAFETY: librealsense's initialisers have no preconditions, and the library is never unloaded.
        match unsafe { Library::new(&file) } {
            Ok(loaded) => {
                library = Ok(loaded);
                break;
            }
            Err(error) if chosen.is_some() || Path::new(&file).exists() => {
                library = Err(format!("could not be loaded ({error})"));
            }
            Err(_) => {}
        }
    }
    let functions = library
        .and_then(|library| Functions::find(library).map_err(|error| format!("is too old ({error})")))
        .map_err(|problem| Error::Source(format!("the RealSense SDK {problem}. {HOW_TO_INSTALL}")))?;
    LOADED.get_or_init(|| functions);
    Ok(())
}

/// Ends the process. A program that has used a camera should end this way: the SDK's threads outlive the camera,
/// and crash if its static objects are destroyed under them, so with the SDK loaded no exit handler is run.
pub fn exit(status: u8) -> ! {
    unsafe extern "C" {
        safe fn _exit(status: c_int) -> !;
    }
    if LOADED.get().is_some() {
        // Nothing can be done about a failure now.
        let _ = std::io::Write::flush(&mut std::io::stdout());
        _exit(status.into());
    }
    std::process::exit(status.into())
}

fn usual_files() -> Vec<OsString> {
    let name = libloading::library_filename("realsense2");
    let conda = env::var_os("CONDA_PREFIX").map(|prefix| Path::new(&prefix).join("lib"));
    let installer =
        if cfg!(windows) { r"C:\Program Files (x86)\Intel RealSense SDK 2.0\bin\x64" } else { "/opt/homebrew/lib" };
    let in_folders = conda.into_iter().chain([installer.into()]).map(|folder| folder.join(&name).into());
    // Linux packages without headers have only a versioned name.
    let versioned = (50..100).rev().map(|minor| format!("librealsense2.so.2.{minor}").into());
    [name.clone()].into_iter().chain(in_folders).chain(versioned).collect()
}

macro_rules! forward {
    ($($name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)?;)*) => {
        struct Functions {
            _library: Library,
            $($name: unsafe extern "C" fn($($type),*) $(-> $result)?,)*
        }

        impl Functions {
            fn find(library: Library) -> std::result::Result<Self, libloading::Error> {
                // SAFETY: each type is checked against realsense-sys's binding below.
                $(let $name = *unsafe { library.get(stringify!($name).as_bytes()) }?;)*
                Ok(Self { _library: library, $($name),* })
            }
        }

        $(
            const _: unsafe extern "C" fn($($type),*) $(-> $result)? = realsense_sys::$name;

            #[unsafe(no_mangle)]
            unsafe extern "C" fn $name($($argument: $type),*) $(-> $result)? {
                // SAFETY: the caller meets the conditions of the function of the same name.
                unsafe { (LOADED.get().expect("librealsense is loaded first").$name)($($argument),*) }
            }
        )*
    };
}

/// Defines what only unused parts of realsense-rust call: some linkers resolve symbols before dropping dead code.
macro_rules! never_called {
    ($($name:ident)*) => {
        $(
            #[unsafe(no_mangle)]
            extern "C" fn $name() {
                unreachable!(concat!(stringify!($name), " is not forwarded"))
            }
        )*
    };
}

forward! {
    rs2_clone_stream_profile(a: *const rs2_stream_profile, b: rs2_stream, c: c_int, d: rs2_format,
        e: Fault) -> *mut rs2_stream_profile;
    rs2_config_can_resolve(a: *mut rs2_config, b: *mut rs2_pipeline, c: Fault) -> c_int;
    rs2_config_enable_device(a: *mut rs2_config, b: *const c_char, c: Fault);
    rs2_config_enable_device_from_file_repeat_option(a: *mut rs2_config, b: *const c_char, c: c_int, d: Fault);
    rs2_config_enable_stream(a: *mut rs2_config, b: rs2_stream, c: c_int, d: c_int, e: c_int, f: rs2_format, g: c_int,
        h: Fault);
    rs2_create_config(a: Fault) -> *mut rs2_config;
    rs2_create_context(a: c_int, b: Fault) -> *mut rs2_context;
    rs2_create_device(a: *const rs2_device_list, b: c_int, c: Fault) -> *mut rs2_device;
    rs2_create_pipeline(a: *mut rs2_context, b: Fault) -> *mut rs2_pipeline;
    rs2_create_sensor(a: *const rs2_sensor_list, b: c_int, c: Fault) -> *mut rs2_sensor;
    rs2_delete_config(a: *mut rs2_config);
    rs2_delete_context(a: *mut rs2_context);
    rs2_delete_device(a: *mut rs2_device);
    rs2_delete_device_list(a: *mut rs2_device_list);
    rs2_delete_pipeline(a: *mut rs2_pipeline);
    rs2_delete_pipeline_profile(a: *mut rs2_pipeline_profile);
    rs2_delete_sensor(a: *mut rs2_sensor);
    rs2_delete_sensor_list(a: *mut rs2_sensor_list);
    rs2_delete_stream_profile(a: *mut rs2_stream_profile);
    rs2_delete_stream_profiles_list(a: *mut rs2_stream_profile_list);
    rs2_embedded_frames_count(a: *mut rs2_frame, b: Fault) -> c_int;
    rs2_extract_frame(a: *mut rs2_frame, b: c_int, c: Fault) -> *mut rs2_frame;
    rs2_free_error(a: *mut rs2_error);
    rs2_get_device_count(a: *const rs2_device_list, b: Fault) -> c_int;
    rs2_get_device_info(a: *const rs2_device, b: rs2_camera_info, c: Fault) -> *const c_char;
    rs2_get_error_message(a: *const rs2_error) -> *const c_char;
    rs2_get_extrinsics(a: *const rs2_stream_profile, b: *const rs2_stream_profile, c: *mut rs2_extrinsics, d: Fault);
    rs2_get_frame_bits_per_pixel(a: *const rs2_frame, b: Fault) -> c_int;
    rs2_get_frame_data(a: *const rs2_frame, b: Fault) -> *const c_void;
    rs2_get_frame_data_size(a: *const rs2_frame, b: Fault) -> c_int;
    rs2_get_frame_height(a: *const rs2_frame, b: Fault) -> c_int;
    rs2_get_frame_number(a: *const rs2_frame, b: Fault) -> c_ulonglong;
    rs2_get_frame_stream_profile(a: *const rs2_frame, b: Fault) -> *const rs2_stream_profile;
    rs2_get_frame_stride_in_bytes(a: *const rs2_frame, b: Fault) -> c_int;
    rs2_get_frame_timestamp(a: *const rs2_frame, b: Fault) -> rs2_time_t;
    rs2_get_frame_timestamp_domain(a: *const rs2_frame, b: Fault) -> rs2_timestamp_domain;
    rs2_get_frame_width(a: *const rs2_frame, b: Fault) -> c_int;
    rs2_get_librealsense_exception_type(a: *const rs2_error) -> rs2_exception_type;
    rs2_get_option(a: *const rs2_options, b: rs2_option, c: Fault) -> f32;
    rs2_get_option_range(a: *const rs2_options, b: rs2_option, c: *mut f32, d: *mut f32, e: *mut f32, f: *mut f32,
        g: Fault);
    rs2_get_sensors_count(a: *const rs2_sensor_list, b: Fault) -> c_int;
    rs2_get_stream_profile(a: *const rs2_stream_profile_list, b: c_int, c: Fault) -> *const rs2_stream_profile;
    rs2_get_stream_profile_data(a: *const rs2_stream_profile, b: *mut rs2_stream, c: *mut rs2_format, d: *mut c_int,
        e: *mut c_int, f: *mut c_int, g: Fault);
    rs2_get_stream_profiles_count(a: *const rs2_stream_profile_list, b: Fault) -> c_int;
    rs2_get_video_stream_intrinsics(a: *const rs2_stream_profile, b: *mut rs2_intrinsics, c: Fault);
    rs2_is_frame_extendable_to(a: *const rs2_frame, b: rs2_extension, c: Fault) -> c_int;
    rs2_is_option_read_only(a: *const rs2_options, b: rs2_option, c: Fault) -> c_int;
    rs2_is_stream_profile_default(a: *const rs2_stream_profile, b: Fault) -> c_int;
    rs2_pipeline_profile_get_device(a: *mut rs2_pipeline_profile, b: Fault) -> *mut rs2_device;
    rs2_pipeline_profile_get_streams(a: *mut rs2_pipeline_profile, b: Fault) -> *mut rs2_stream_profile_list;
    rs2_pipeline_start(a: *mut rs2_pipeline, b: Fault) -> *mut rs2_pipeline_profile;
    rs2_pipeline_start_with_config(a: *mut rs2_pipeline, b: *mut rs2_config, c: Fault) -> *mut rs2_pipeline_profile;
    rs2_pipeline_stop(a: *mut rs2_pipeline, b: Fault);
    rs2_pipeline_try_wait_for_frames(a: *mut rs2_pipeline, b: *mut *mut rs2_frame, c: c_uint, d: Fault) -> c_int;
    rs2_query_devices_ex(a: *const rs2_context, b: c_int, c: Fault) -> *mut rs2_device_list;
    rs2_query_sensors(a: *const rs2_device, b: Fault) -> *mut rs2_sensor_list;
    rs2_release_frame(a: *mut rs2_frame);
    rs2_set_option(a: *const rs2_options, b: rs2_option, c: f32, d: Fault);
    rs2_supports_device_info(a: *const rs2_device, b: rs2_camera_info, c: Fault) -> c_int;
    rs2_supports_option(a: *const rs2_options, b: rs2_option, c: Fault) -> c_int;
}

never_called! {
    rs2_config_disable_all_streams rs2_config_disable_indexed_stream rs2_config_disable_stream
    rs2_config_enable_all_stream rs2_config_enable_record_to_file rs2_config_resolve rs2_context_add_device
    rs2_context_remove_device rs2_create_align rs2_create_colorizer rs2_create_decimation_filter_block
    rs2_create_device_from_sensor rs2_create_device_hub rs2_create_disparity_transform_block rs2_create_frame_queue
    rs2_create_hole_filling_filter_block rs2_create_pointcloud rs2_create_spatial_filter_block
    rs2_create_temporal_filter_block rs2_create_threshold rs2_delete_device_hub rs2_delete_frame_queue
    rs2_delete_processing_block rs2_depth_frame_get_distance rs2_depth_stereo_frame_get_baseline
    rs2_device_hub_is_device_connected rs2_device_hub_wait_for_device rs2_get_frame_metadata rs2_get_frame_points_count
    rs2_get_frame_sensor rs2_get_frame_texture_coordinates rs2_get_frame_vertices rs2_get_motion_intrinsics
    rs2_get_region_of_interest rs2_get_sensor_info rs2_get_stream_profiles rs2_hardware_reset
    rs2_is_sensor_extendable_to rs2_option_to_string rs2_pipeline_poll_for_frames rs2_poll_for_frame
    rs2_pose_frame_get_pose_data rs2_process_frame rs2_register_extrinsics rs2_set_region_of_interest
    rs2_start_processing_queue rs2_supports_frame_metadata rs2_supports_sensor_info rs2_timestamp_domain_to_string
    rs2_wait_for_frame
}
