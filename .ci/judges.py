"""Has outside programs judge a replay's files: evo scores the trajectory, and Open3D loads the meshes.

usage: python .ci/judges.py DEPTHLOOM SEQUENCES
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import open3d as o3d
from evo.core import metrics, sync
from evo.tools import file_interface


def require(holds: bool, claim: str) -> None:
    print("ok  " if holds else "MISS", claim)
    if not holds:
        sys.exit(1)


def judge_trajectory(out: Path, ours_m: float) -> None:
    """Does what `evo_ape tum groundtruth.txt trajectory.txt -a` does."""
    files = (file_interface.read_tum_trajectory_file(out / name) for name in ("groundtruth.txt", "trajectory.txt"))
    truth, estimate = sync.associate_trajectories(*files)
    estimate.align(truth)
    ape = metrics.APE(metrics.PoseRelation.translation_part)
    ape.process_data((truth, estimate))
    theirs_m = ape.get_statistic(metrics.StatisticsType.rmse)
    require(abs(ours_m - theirs_m) <= 0.01 * theirs_m, f"ATE is {ours_m:.6f} m, and {theirs_m:.6f} m by evo")


def judge_meshes(out: Path, vertices: int, triangles: int) -> None:
    ply = o3d.io.read_triangle_mesh(str(out / "mesh.ply"))
    counts = (len(ply.vertices), len(ply.triangles))
    require(triangles > 0 and counts == (vertices, triangles), f"mesh.ply has {counts} vertices and triangles")
    require(ply.has_vertex_normals() and ply.has_vertex_colors(), "mesh.ply has normals and colours")
    for name in ("mesh.obj", "mesh.stl", "mesh.glb"):
        mesh = o3d.io.read_triangle_mesh(str(out / name))
        require(len(mesh.triangles) == triangles, f"{name} has {len(mesh.triangles)} triangles")
        require(bool(np.isclose(mesh.get_surface_area(), ply.get_surface_area(), rtol=1e-3)), f"{name}'s area agrees")
        # A GLB is turned upright, which changes its bounds.
        if name != "mesh.glb":
            bounds = [[each.get_min_bound(), each.get_max_bound()] for each in (mesh, ply)]
            require(np.allclose(bounds[0], bounds[1], atol=1e-4), f"{name}'s bounds agree")
    cloud = o3d.io.read_point_cloud(str(out / "points.ply"))
    require(len(cloud.points) == vertices, f"points.ply has {len(cloud.points)} points")


def check_samples(depthloom: Path, samples: Path) -> None:
    """Real files of the formats that no suite replays."""
    for name, frames, fx, median_m in (("icl_native", 1, 481.2, 3.028), ("redwood", 20, 525.0, 1.845)):
        info = json.loads(subprocess.check_output([depthloom, "info", samples / name, "--json"]))
        found = [info["frames"], info["fx"], info["median_depth_m"]]
        require(np.allclose(found, [frames, fx, median_m], atol=1e-3), f"{name}'s frames, fx and median are {found}")


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    depthloom, sequences = (Path(argument).absolute() for argument in sys.argv[1:])
    check_samples(depthloom, sequences / "samples")
    for sequence in ("icl_lr_kt2", "tum_fr1_xyz"):
        with tempfile.TemporaryDirectory() as folder:
            out = Path(folder)
            options = "--frames 0..30 --set subsample=2 --set voxel_size_m=0.02 -o . --points points.ply"
            meshes = "--mesh mesh.obj --mesh mesh.stl --mesh mesh.glb"
            command = [str(depthloom), "replay", str(sequences / sequence), *options.split(), *meshes.split()]
            subprocess.run(command, cwd=out, check=True)
            summary = json.loads((out / "summary.json").read_text())
            judge_trajectory(out, summary["ate_rmse_m"])
            judge_meshes(out, summary["mesh"]["vertices"], summary["mesh"]["triangles"])


if __name__ == "__main__":
    main()
