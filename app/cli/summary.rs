//! What a replay came to: `summary.json`, and its short form for the terminal.

use super::{console, eval::LOOKS_MIRRORED};
use crate::{export::MeshCounts, run::Run};
use anyhow::Result;
use depthloom_datasets::metrics::{TrajectoryScore, score_trajectory};
use depthloom_pipeline::{Gpu, StampedPose, Status};
use std::path::Path;

#[derive(serde::Serialize)]
pub struct Summary {
    source: String,
    /// Tracked or lost; skipped and dropped frames never reach the tracker.
    frames: usize,
    tracked: usize,
    poor: usize,
    lost: usize,
    skipped: usize,
    dropped: u64,
    keyframes: usize,
    loops: usize,
    ate_rmse_m: Option<f64>,
    online_ate_rmse_m: Option<f64>,
    rpe_rmse_m: Option<f64>,
    online_rpe_rmse_m: Option<f64>,
    /// Wall time, with any wait for decoding; without the final refinement and the mesh.
    ms_per_frame: f64,
    map_mb: f64,
    mesh: Option<MeshCounts>,
    warnings: Vec<String>,
    errors: Vec<String>,
    adapter: String,
    version: &'static str,
}

impl Summary {
    pub fn new(run: &Run, gpu: &Gpu, scan_s: f64, mesh: Option<MeshCounts>, errors: Vec<String>) -> Self {
        let info = &run.feed.info;
        let score = |poses: Vec<StampedPose>| info.truth.as_ref().and_then(|truth| score_trajectory(&poses, truth));
        let (refined, online) = (score(run.pipeline.trajectory()), score(run.pipeline.online_trajectory()));
        let mirror_warning = refined.as_ref().filter(|score| score.looks_mirrored).map(|_| LOOKS_MIRRORED.to_string());
        console::warn_all(mirror_warning.as_slice());
        let errors_m = |score: Option<TrajectoryScore>| {
            score.map_or((None, None), |score| (Some(score.ate_m.rmse), score.rpe.map(|rpe| rpe.translation_m.rmse)))
        };
        let (ate_rmse_m, rpe_rmse_m) = errors_m(refined);
        let (online_ate_rmse_m, online_rpe_rmse_m) = errors_m(online);
        let (frames, lost, overview) = (run.reports.len(), run.count(Status::Lost), run.pipeline.overview());
        Self {
            source: info.name.clone(),
            frames,
            tracked: frames - lost,
            poor: run.count(Status::Poor),
            lost,
            skipped: run.feed.skipped,
            dropped: run.feed.dropped,
            keyframes: overview.keyframes.len(),
            loops: overview.loops.len(),
            ate_rmse_m,
            online_ate_rmse_m,
            rpe_rmse_m,
            online_rpe_rmse_m,
            ms_per_frame: scan_s * 1e3 / frames.max(1) as f64,
            map_mb: run.reports.last().map_or(0.0, |report| report.map.gpu_bytes as f64 / 1e6),
            mesh,
            warnings: info.warnings.iter().cloned().chain(mirror_warning).collect(),
            errors,
            adapter: gpu.name(),
            version: env!("CARGO_PKG_VERSION"),
        }
    }

    pub fn print(&self, folder: &Path) -> Result<()> {
        let rest = [
            (self.poor, "of them poor"),
            (self.lost, "lost"),
            (self.skipped, "skipped"),
            (self.dropped as usize, "dropped"),
        ];
        let rest: String =
            rest.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!(", {count} {what}")).collect();
        let mut rows = vec![
            ("frames", format!("{} tracked{rest}", self.tracked)),
            ("speed", format!("{:.2} ms a frame on {}", self.ms_per_frame, self.adapter)),
        ];
        rows.extend(ate_row(self.ate_rmse_m, self.online_ate_rmse_m));
        rows.extend((self.loops > 0).then(|| ("loops", format!("{} closed", self.loops))));
        rows.extend(self.mesh.map(mesh_row));
        rows.push(("results", folder.display().to_string()));
        console::print_rows(&rows)
    }
}

pub fn ate_row(refined_m: Option<f64>, online_m: Option<f64>) -> Option<(&'static str, String)> {
    let online =
        online_m.filter(|_| online_m != refined_m).map(|online_m| format!(" ({:.3} cm online)", online_m * 100.0));
    Some(("ATE RMSE", format!("{:.3} cm{}", refined_m? * 100.0, online.unwrap_or_default())))
}

pub fn mesh_row(MeshCounts { vertices, triangles, removed_triangles }: MeshCounts) -> (&'static str, String) {
    let removed = (removed_triangles > 0).then(|| format!(" ({removed_triangles} more were cropped or floating)"));
    ("mesh", format!("{vertices} vertices, {triangles} triangles{}", removed.unwrap_or_default()))
}
