"""Writes and reads recordings with librealsense itself, as the judge of the Rust tests beside this file.

sdk.py write CAMERA.json FRAMES.raw RECORDING   records raw frames through a software device
sdk.py read RECORDING                           prints each stream's calibration and checksums as JSON
sdk.py samples FOLDER .bag|.db3                 writes the small recordings of ../camera/samples
"""

import faulthandler
import io
import json
import sys
import time
import zlib
from pathlib import Path

import pyrealsense2 as rs


def filled(target, **fields):
    for name, value in fields.items():
        setattr(target, name, value)
    return target


def add_stream(sensor, kind, stream):
    width, height = stream["size"]
    fx, fy, ppx, ppy = stream["intrinsics"]
    lens = filled(rs.intrinsics(), width=width, height=height, fx=fx, fy=fy, ppx=ppx, ppy=ppy)
    filled(lens, model=rs.distortion.brown_conrady, coeffs=stream["distortion"])
    video = filled(rs.video_stream(), type=kind, index=0, uid=int(kind), width=width, height=height, fps=30)
    filled(video, bpp=stream["stride"] // width, fmt=getattr(rs.format, stream["format"]), intrinsics=lens)
    return sensor.add_video_stream(video, True).as_video_stream_profile()


def record(camera, frames, recording):
    device = rs.software_device()
    device.register_info(rs.camera_info.name, camera["name"])
    device.register_info(rs.camera_info.serial_number, "1234")
    device.register_info(rs.camera_info.usb_type_descriptor, camera["usb"])
    sensors = [device.add_sensor("Stereo Module"), device.add_sensor("RGB Camera")]
    sensors[0].add_read_only_option(rs.option.depth_units, camera["unit_m"])
    sensors[0].add_option(rs.option.laser_power, filled(rs.option_range(), min=0, max=360, step=30, default=150))
    streams = [camera["depth"], camera["colour"]]
    profiles = list(map(add_stream, sensors, [rs.stream.depth, rs.stream.color], streams))
    profiles[0].register_extrinsics_to(profiles[1], filled(rs.extrinsics(), **camera["colour_from_depth"]))
    device.create_matcher(rs.matchers.default)

    recorder = rs.recorder(recording, device, camera["compress"])
    for sensor, profile in zip(sensors, profiles, strict=True):
        sensor.open(profile)
        sensor.start(lambda _frame: None)
    for index in range(camera["frames"]):
        for sensor, profile, stream in zip(sensors, profiles, streams, strict=True):
            frame = filled(rs.software_video_frame(), profile=profile, stride=stream["stride"])
            filled(frame, bpp=stream["stride"] // profile.width(), depth_units=camera["unit_m"])
            filled(frame, frame_number=index + 1, timestamp=1000 + (index - stream["lag"]) * 1000 / 30)
            filled(frame, domain=rs.timestamp_domain.hardware_clock)
            frame.pixels = frames.read(stream["stride"] * profile.height())
            sensor.on_video_frame(frame)
        time.sleep(1 / 30)
    for sensor in sensors:
        sensor.stop()
        sensor.close()
    del recorder


def write(camera_path, frames_path, recording):
    with Path(frames_path).open("rb") as frames:
        record(json.loads(Path(camera_path).read_text()), frames, recording)


def samples(folder, extension):
    """Frame n's bytes count up from n, modulo 16. Colour arrives two frames after it was taken."""
    for name, width, height, count in [("packed", 320, 240, 16), ("plain", 16, 12, 6)]:
        depth, colour = (
            {"size": [width // shrink, height // shrink], "stride": 2 * width // shrink, "format": form, "lag": lag}
            | {"intrinsics": [width, width + 1, 4, 3], "distortion": [0.125, 0, 0, 0, 0]}
            for shrink, form, lag in [(1, "z16", 0), (2, "yuyv", 2)]
        )
        pose = {"rotation": [0, 1, 0, -1, 0, 0, 0, 0, 1], "translation": [0.015625, 0, 0]}
        camera = {"name": "Intel RealSense D405", "usb": "3.2", "unit_m": 0.0001, "depth": depth, "colour": colour}
        camera |= {"colour_from_depth": pose, "frames": count, "compress": name == "packed"}
        frames = (bytes(range(index, index + 16)) * (width * height * 5 // 32) for index in range(count))
        record(camera, io.BytesIO(b"".join(frames)), f"{folder}/{name}{extension}")


def read_stream(recording, index):
    """Plays one sensor alone: of two, the first to start would run ahead of the other."""
    device = rs.context().load_device(recording)
    playback = device.as_playback()
    playback.set_real_time(False)
    sensors = device.query_sensors()
    depth_profile, profile = (sensors[which].get_stream_profiles()[0] for which in (0, index))
    lens, pose = profile.as_video_stream_profile().get_intrinsics(), depth_profile.get_extrinsics_to(profile)
    queue, frames = rs.frame_queue(1000, keep_frames=True), []
    sensors[index].open(profile)
    sensors[index].start(queue)
    while True:
        arrived, frame = queue.try_wait_for_frame(300)
        if arrived:
            frames.append([frame.get_timestamp() / 1000, zlib.crc32(bytes(frame.get_data()))])
        elif frames and playback.current_status() == rs.playback_status.stopped:
            break
    return {
        "unit_m": sensors[0].get_option(rs.option.depth_units),
        "size": [lens.width, lens.height],
        "intrinsics": [lens.fx, lens.fy, lens.ppx, lens.ppy],
        "distortion": lens.coeffs,
        "format": profile.format().name,
        "rotation": pose.rotation,
        "translation": pose.translation,
        "frames": frames,
    }


def read(recording):
    print(json.dumps([read_stream(recording, index) for index in (0, 1)]))


if __name__ == "__main__":
    faulthandler.dump_traceback_later(90, exit=True)
    # Dropping the last context takes 2 s, so one outlives the others.
    kept = rs.context()
    {"write": write, "read": read, "samples": samples}[sys.argv[1]](*sys.argv[2:])
