#!/usr/bin/env python3
"""Times Open3D's dense SLAM on the CPU beside `depthloom bench --preset fast`, on the same frames in memory.

Needs `pip install open3d-cpu==0.20.0`.
"""

import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import open3d as o3d

VOXEL_SIZE_M = 0.01
NEAR_M, FAR_M = 0.1, 4.0
# The rest are the values of Open3D's own dense SLAM example.
BLOCK_SIDE, BLOCKS = 16, 40_000
TRUNCATION_VOXELS = 8.0
MATCH_DISTANCE_M = 0.07


def run(*command: object) -> str:
    return subprocess.run([str(part) for part in command], check=True, stdout=subprocess.PIPE, text=True).stdout


def read_images(folder: Path, index: str) -> list[tuple[str, Any]]:
    """The stamps and images that an index file lists."""
    rows = [line.split() for line in (folder / index).read_text().splitlines() if line and not line.startswith("#")]
    return [(stamp, o3d.t.io.read_image(str(folder / name))) for stamp, name in rows]


def open3d_slam(folder: Path, info: dict[str, Any], trajectory: Path) -> float:
    """Tracks and fuses a TUM-style folder, writes the trajectory, and returns the milliseconds a frame."""
    depths, colours = read_images(folder, "depth.txt"), read_images(folder, "rgb.txt")
    slam, device, scale = o3d.t.pipelines.slam, o3d.core.Device("CPU:0"), info["depth_scale"]
    lens = o3d.core.Tensor([[info["fx"], 0, info["cx"]], [0, info["fy"], info["cy"]], [0, 0, 1.0]])
    frame, raycast = (slam.Frame(info["height"], info["width"], lens, device) for _ in range(2))
    raycast.set_data_from_image("color", colours[0][1].clone())
    pose = o3d.core.Tensor(np.identity(4))
    model = slam.Model(VOXEL_SIZE_M, BLOCK_SIDE, BLOCKS, pose, device)
    poses = []
    start = time.perf_counter()
    for index, (_, depth) in enumerate(depths):
        frame.set_data_from_image("depth", depth)
        frame.set_data_from_image("color", colours[min(index, len(colours) - 1)][1])
        if index > 0:
            pose = pose @ model.track_frame_to_model(frame, raycast, scale, FAR_M, MATCH_DISTANCE_M).transformation
        model.update_frame_pose(index, pose)
        model.integrate(frame, scale, FAR_M, TRUNCATION_VOXELS)
        model.synthesize_model_frame(raycast, scale, NEAR_M, FAR_M, TRUNCATION_VOXELS, False)
        poses.append(pose.numpy())
    elapsed_ms = (time.perf_counter() - start) * 1e3
    rows = [" ".join([stamp, *map(str, tum_pose(matrix))]) for (stamp, _), matrix in zip(depths, poses, strict=True)]
    trajectory.write_text("\n".join(rows) + "\n")
    return elapsed_ms / len(depths)


def tum_pose(matrix: Any) -> list[float]:
    """The position, then the quaternion's x, y, z and w, for a turn of less than 180 degrees."""
    w = np.sqrt(1 + np.trace(matrix[:3, :3])) / 2
    skew = matrix - matrix.T
    return [*matrix[:3, 3], *(np.array([skew[2, 1], skew[0, 2], skew[1, 0]]) / (4 * w)), w]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", help="a source with colour and true poses")
    parser.add_argument("--frames", default="0..100", metavar="A..B")
    parser.add_argument("--adapter", default="llvmpipe", help="depthloom's adapter; by default the software one")
    parser.add_argument("--depthloom", default=Path(__file__).parent.parent / "target/release/depthloom")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder, trajectory = Path(scratch, "frames"), Path(scratch, "open3d.txt")
        run(args.depthloom, "convert", args.source, folder, "--frames", args.frames)
        theirs_ms = open3d_slam(folder, json.loads(run(args.depthloom, "info", folder, "--json")), trajectory)
        theirs = json.loads(run(args.depthloom, "eval", trajectory, folder / "groundtruth.txt", "--json"))
    options = ["--frames", args.frames, "--preset", "fast", "--adapter", args.adapter, "--json"]
    ours = json.loads(run(args.depthloom, "bench", args.source, *options))
    print(f"Open3D {o3d.__version__}: {theirs_ms:.1f} ms a frame, ATE {theirs['ate_rmse_m'] * 100:.3f} cm")
    print(f"depthloom on {ours['adapter']}: {ours['throughput_ms']:.1f} ms a frame, ", end="")
    print(f"ATE {ours['ate_rmse_m'] * 100:.3f} cm, {theirs_ms / ours['throughput_ms']:.2f} times as fast")


if __name__ == "__main__":
    main()
