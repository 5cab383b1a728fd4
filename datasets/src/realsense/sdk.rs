//! A camera's streams, through realsense-rust.
//!
//! It avoids that crate's traps: a sensor's profiles are never listed, since a newer SDK's formats would panic;
//! pixels are read as raw rows; the depth unit is asked once.

use super::access::{self, explain};
use super::capture::{Captured, Link, Setup};
use super::controls::{Controls, Knobs};
use super::model::{self, OTHER_CLOCK_S, Optics, Rows, Statement};
use super::modes::{self, Mode};
use super::{CameraInfo, CameraOptions, library};
use crate::{Error, Result};
use depthloom_pipeline::{Calibration, ColourImage, Frame};
use realsense_rust::frame::{ColorFrame, DepthFrame, FrameEx, ImageFrame};
use realsense_rust::kind::{Rs2CameraInfo, Rs2Format, Rs2Option, Rs2OptionRange, Rs2StreamKind};
use realsense_rust::pipeline::{ActivePipeline, FrameWaitError, InactivePipeline, PipelineProfile};
use realsense_rust::{config::Config, context::Context, device::Device, sensor::Sensor, stream_profile::StreamProfile};
use std::{ffi::CString, path::PathBuf, sync::Once, time::Duration};

/// What to capture from.
pub(super) enum Target {
    FirstCamera,
    Serial(String),
    /// A recording that the SDK plays in real time.
    File(PathBuf),
}

fn failure(error: impl std::fmt::Display) -> Error {
    Error::Source(explain(error))
}

fn context() -> Result<Context> {
    library::load()?;
    // Dropping the last context waits up to 2 s for the SDK's device watcher, so one is kept for good.
    static KEPT: Once = Once::new();
    KEPT.call_once(|| std::mem::forget(Context::new()));
    Context::new().map_err(|error| Error::Source(format!("{}. {}", explain(error), library::HOW_TO_INSTALL)))
}

fn identify(device: &Device) -> CameraInfo {
    let text = |info| device.info(info).map(|text| text.to_string_lossy().into_owned());
    CameraInfo {
        name: text(Rs2CameraInfo::Name).unwrap_or_else(|| "RealSense".into()),
        serial: text(Rs2CameraInfo::SerialNumber).unwrap_or_default(),
        usb: text(Rs2CameraInfo::UsbTypeDescriptor),
    }
}

pub(super) fn cameras() -> Result<Vec<CameraInfo>> {
    connected(&context()?)
}

fn connected(context: &Context) -> Result<Vec<CameraInfo>> {
    let mut cameras: Vec<_> = context.query_devices(Default::default()).iter().map(identify).collect();
    // The SDK lists ordinary webcams under this name.
    cameras.retain(|camera| camera.name != "Platform Camera");
    match cameras.is_empty().then(|| access::hidden_camera(access::USB_DEVICES.as_ref())).flatten() {
        Some(advice) => Err(Error::Source(advice)),
        None => Ok(cameras),
    }
}

fn choose(cameras: Vec<CameraInfo>, serial: Option<&str>) -> Result<CameraInfo> {
    let chosen = cameras.iter().find(|camera| serial.is_none_or(|serial| camera.serial == serial));
    chosen.cloned().ok_or_else(|| {
        let known: Vec<_> = cameras.iter().map(|camera| format!("{} ({})", camera.serial, camera.name)).collect();
        Error::Source(match serial {
            Some(serial) if !known.is_empty() => {
                format!("no camera has the serial {serial}; connected: {}", known.join(", "))
            }
            _ => "no RealSense camera is connected".into(),
        })
    })
}

fn request(target: &Target, mode: Mode) -> Result<Config> {
    let mut config = Config::new();
    match target {
        Target::FirstCamera => {}
        Target::Serial(serial) => {
            config.enable_device_from_serial(&CString::new(serial.as_str()).map_err(failure)?).map_err(failure)?;
        }
        Target::File(path) => {
            config.enable_device_from_file(path, false).map_err(failure)?;
        }
    }
    let colour = mode.colour.map(|(size, format)| (Rs2StreamKind::Color, size, format));
    for (kind, [width, height], format) in
        [(Rs2StreamKind::Depth, mode.depth_size, Rs2Format::Z16)].into_iter().chain(colour)
    {
        config.enable_stream(kind, None, width, height, format, mode.rate_hz).map_err(failure)?;
    }
    Ok(config)
}

/// Starts streaming. The target becomes the camera that was chosen, so that a reconnection finds the same one.
pub(super) fn connect(target: &mut Target) -> Result<(Box<dyn Link>, Setup)> {
    let context = context()?;
    let camera = match &target {
        Target::FirstCamera => Some(choose(connected(&context)?, None)?),
        Target::Serial(serial) => Some(choose(connected(&context)?, Some(serial))?),
        Target::File(_) => None,
    };
    if let Some(camera) = &camera {
        *target = Target::Serial(camera.serial.clone());
    }
    let pipeline = InactivePipeline::try_from(&context).map_err(failure)?;
    let mut requests =
        modes::by_preference(camera.is_some_and(|camera| camera.is_on_usb_2())).map(|mode| request(target, mode));
    let config = requests.find(|config| config.as_ref().map_or(true, |config| pipeline.can_resolve(config)));
    let config = config.ok_or_else(|| match &target {
        Target::File(path) => {
            Error::file(path, "the SDK finds no depth stream in it; the path alone reads it without the SDK")
        }
        _ => Error::Source("the camera offers no depth stream; if another program uses it, close that".into()),
    })??;
    let pipeline = pipeline.start(Some(config)).map_err(failure)?;

    let sensors = pipeline.profile().device().sensors();
    let (unit_m, sensor) = sensors
        .into_iter()
        .find_map(|sensor| Some((sensor.get_option(Rs2Option::DepthUnits)?, sensor)))
        .ok_or_else(|| failure("the device does not state its depth unit"))?;
    let controls = Controls::new(sensor);
    let setup = Setup { limits: controls.limits(), ..describe(pipeline.profile(), unit_m)? };
    let finite = matches!(target, Target::File(_));
    let link = Streams {
        pipeline: Some(pipeline),
        controls,
        calibration: setup.calibration,
        finite,
        has_begun: false,
        _context: context,
    };
    Ok((Box::new(link), setup))
}

fn describe(profile: &PipelineProfile, unit_m: f32) -> Result<Setup> {
    let camera = identify(profile.device());
    let stream = |kind| profile.streams().iter().find(|stream| stream.kind() == kind);
    let depth = stream(Rs2StreamKind::Depth).ok_or_else(|| failure("the depth stream did not start"))?;
    let mut statement = Statement { model: &camera.name, unit_m, depth: optics(depth)?, colour: None };
    if let Some(colour) = stream(Rs2StreamKind::Color) {
        let pose = depth.extrinsics(colour).ok();
        let pose = pose.map(|pose| model::pose(pose.rotation().map(f64::from), pose.translation().map(f64::from)));
        let optics = optics(colour)?;
        statement.colour = model::pixel_format(&format!("{:?}", colour.format())).map(|format| (optics, format, pose));
    }
    let mut warnings = Vec::new();
    let calibration = statement.calibration(&mut warnings)?;
    if camera.is_on_usb_2() {
        let (lens, rate_hz) = (calibration.depth, depth.framerate());
        warnings.push(format!(
            "the camera is on a USB 2 link, so it runs at {}x{} and {rate_hz} Hz; a USB 3 port and cable give more",
            lens.width, lens.height
        ));
    }
    Ok(Setup { name: camera.name, calibration, warnings, limits: Default::default() })
}

fn optics(stream: &StreamProfile) -> Result<Optics> {
    let lens = stream.intrinsics().map_err(failure)?;
    let (size, distortion) = ([lens.width(), lens.height()].map(|side| side as u32), lens.distortion());
    let intrinsics = [lens.fx(), lens.fy(), lens.ppx(), lens.ppy()].map(f64::from);
    Ok(Optics::new(size, intrinsics, &format!("{:?}", distortion.model), distortion.coeffs.map(f64::from)))
}

fn rows<Kind>(image: &ImageFrame<Kind>) -> Rows<'_> {
    // A software device's frames report no size, and the SDK's own code goes by rows too.
    let length = image.stride() * image.height();
    // SAFETY: the SDK keeps `height` rows of `stride` bytes at this address for as long as the frame is held.
    let bytes = unsafe { std::slice::from_raw_parts(std::ptr::from_ref(image.get_data()).cast(), length) };
    Rows { bytes, size: [image.width(), image.height()], stride: image.stride() }
}

struct Streams {
    pipeline: Option<ActivePipeline>,
    controls: Controls<Sensor>,
    calibration: Calibration,
    finite: bool,
    has_begun: bool,
    _context: Context,
}

impl Link for Streams {
    fn wait(&mut self, timeout: Duration) -> std::result::Result<Option<Captured>, String> {
        let frames = match self.pipeline.as_mut().map(|pipeline| pipeline.wait(Some(timeout))) {
            Some(Ok(frames)) => frames,
            None | Some(Err(FrameWaitError::DidTimeoutBeforeFrameArrival)) => return Ok(None),
            Some(Err(error)) => return Err(explain(error)),
        };
        self.has_begun = true;
        let Some(depth) = frames.frames_of_type::<DepthFrame>().pop() else { return Ok(None) };
        let time_s = depth.timestamp() / 1000.0;
        let mut frame = Frame { time_s, depth: rows(&depth).depth(&self.calibration.depth)?, colour: None };
        if let (Some(camera), Some(image)) = (&self.calibration.colour, frames.frames_of_type::<ColorFrame>().pop()) {
            let stamp_s = image.timestamp() / 1000.0;
            let same_clock =
                image.timestamp_domain() == depth.timestamp_domain() && (stamp_s - time_s).abs() < OTHER_CLOCK_S;
            let bytes = rows(&image).colour(camera)?;
            frame.colour = Some(ColourImage { time_s: if same_clock { stamp_s } else { time_s }, bytes });
        }
        Ok(Some(Captured { number: depth.frame_number(), frame }))
    }

    fn apply(&mut self, options: &CameraOptions) -> std::result::Result<(), String> {
        self.controls.apply(options)
    }

    fn is_finite(&self) -> bool {
        self.finite
    }
}

impl Drop for Streams {
    fn drop(&mut self) {
        // A camera keeps its options until it is unplugged. If it already is, this fails and need not succeed.
        self.controls.apply(&CameraOptions::default()).ok();
        // Stopped before its first frame, the SDK's player never ends.
        if self.finite && !self.has_begun {
            self.wait(Duration::from_secs(1)).ok();
        }
        self.pipeline.take().map(ActivePipeline::stop);
    }
}

impl Knobs for Sensor {
    fn range(&self, option: Rs2Option) -> Option<Rs2OptionRange> {
        self.get_option_range(option)
    }

    fn get(&self, option: Rs2Option) -> Option<f32> {
        self.get_option(option)
    }

    fn set(&mut self, option: Rs2Option, value: f32) -> std::result::Result<(), String> {
        self.set_option(option, value).map_err(explain)
    }
}
