//! `depthloom eval`.

use super::{console, options::WrongUsage};
use anyhow::{Context, Result, anyhow, bail};
use depthloom_datasets::{
    mesh,
    metrics::{self, Statistics},
    trajectory::{self, Trajectory, span},
};
use depthloom_pipeline::{Mesh, Pose};
use nalgebra::Vector3;
use serde_json::json;
use std::path::{Path, PathBuf};

const MAX_SIZE_RATIO: f64 = 50.0;
pub const LOOKS_MIRRORED: &str =
    "the trajectories look mirrored: one of them is left-handed, and no rigid fit can undo that";

/// Score a trajectory (ATE and RPE) or a mesh (accuracy and completeness) against the truth
#[derive(clap::Args)]
#[command(after_help = "Examples:
  depthloom eval out/trajectory.txt out/groundtruth.txt
  depthloom eval out/mesh.ply reference.ply --json")]
pub struct Eval {
    /// A trajectory (TUM, ICL-NUIM or .log) or a mesh
    estimate: PathBuf,
    /// The true trajectory, or a reference mesh or point cloud
    truth: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Eval {
    pub fn run(self) -> Result<()> {
        match [&self.estimate, &self.truth].map(|path| mesh::Format::of(path).is_ok()) {
            [false, false] => self.trajectories(),
            [true, true] => self.meshes(),
            _ => Err(anyhow!("give two trajectories or two meshes").context(WrongUsage("eval"))),
        }
    }

    fn trajectories(&self) -> Result<()> {
        let files = [read_trajectory(&self.estimate)?, read_trajectory(&self.truth)?];
        let [estimate, truth] = [&files[0].poses, &files[1].poses];
        let mut score = metrics::score_trajectory(estimate, truth).with_context(|| {
            format!("too few stamps agree to 0.02 s: the estimate has {}, the truth {}", span(estimate), span(truth))
        })?;
        if score.looks_mirrored {
            let as_written = match (files[0].unmirrored(&self.estimate), files[1].unmirrored(&self.truth)) {
                (Some(estimate), _) => metrics::score_trajectory(&estimate, truth),
                (_, Some(truth)) => metrics::score_trajectory(estimate, &truth),
                _ => None,
            };
            let problem = match as_written {
                Some(_) => {
                    "numbered poses are taken for ICL-NUIM's and mirrored, but these look mirrored then, so they are scored as written"
                }
                None => LOOKS_MIRRORED,
            };
            log::warn!("{problem}");
            score = as_written.unwrap_or(score);
        }
        let positions =
            |pose: fn(&metrics::PosePair) -> Pose| score.pairs.iter().map(move |pair| pose(pair).translation.vector);
        // A tracker that has run away is still scored.
        console::warn_all(unit_problem(positions(|pair| pair.estimate), positions(|pair| pair.truth)).as_slice());
        let rpe = score.rpe.as_ref();
        if self.json {
            return console::print_json(&json!({
                "poses": estimate.len(), "pairs": score.pairs.len(),
                "ate_rmse_m": score.ate_m.rmse, "ate_m": score.ate_m,
                "rpe_rmse_m": rpe.map(|rpe| rpe.translation_m.rmse), "rpe": rpe,
                "looks_mirrored": score.looks_mirrored,
            }));
        }
        let mut rows = vec![
            ("poses", format!("{} of {} have a true pose", score.pairs.len(), estimate.len())),
            ("ATE", spread(&score.ate_m, 100.0, "cm")),
        ];
        if let Some(rpe) = rpe {
            rows.extend([
                ("RPE over 1 s", spread(&rpe.translation_m, 100.0, "cm")),
                ("", spread(&rpe.rotation_deg, 1.0, "°")),
            ]);
        }
        console::print_rows(&rows)
    }

    fn meshes(&self) -> Result<()> {
        let (estimate, reference) = rayon::join(|| mesh::read(&self.estimate), || mesh::read(&self.truth));
        let (estimate, reference) = (estimate?, reference?);
        if let Some(problem) = unit_problem(vertices(&estimate), vertices(&reference)) {
            bail!(problem);
        }
        let score = metrics::score_against_reference(&estimate, &reference, None).context("a mesh is empty")?;
        if score.mirrored {
            log::warn!("the reference is the mesh's mirror image, as ICL-NUIM's is; the scores allow for that");
        }
        let surface = &score.surface;
        if self.json {
            let rows: [[f64; 4]; 4] = score.reference_from_mesh.to_matrix().transpose().into();
            return console::print_json(&json!({
                "accuracy_mean_m": surface.accuracy_m.mean, "accuracy_m": surface.accuracy_m,
                "completeness": surface.completeness, "reference_from_mesh": rows, "mirrored": score.mirrored,
            }));
        }
        let (shift_m, turn) = (score.reference_from_mesh.translation.vector.norm(), score.reference_from_mesh.rotation);
        console::print_rows(&[
            ("alignment", format!("moved by {shift_m:.3} m and {:.1}°", turn.angle().to_degrees())),
            ("accuracy", spread(&surface.accuracy_m, 1000.0, "mm")),
            ("completeness", format!("{:.1}% of the reference lies within 1 cm", surface.completeness * 100.0)),
        ])
    }
}

fn read_trajectory(path: &Path) -> Result<Trajectory> {
    let trajectory = trajectory::read(path)?;
    console::warn_all(&trajectory.warnings);
    Ok(trajectory)
}

fn vertices(mesh: &Mesh) -> impl Iterator<Item = Vector3<f64>> {
    mesh.positions_m.iter().map(|position| Vector3::from(*position).cast())
}

/// Says so if one of two sets of points is so much the larger that it must be in another unit.
fn unit_problem(
    estimate: impl Iterator<Item = Vector3<f64>>,
    truth: impl Iterator<Item = Vector3<f64>>,
) -> Option<String> {
    fn diagonal(points: impl Iterator<Item = Vector3<f64>>) -> Option<f64> {
        let [low, high] = points.map(|point| [point; 2]).reduce(|a, b| [a[0].inf(&b[0]), a[1].sup(&b[1])])?;
        Some((high - low).norm())
    }
    let (estimate, truth) = (diagonal(estimate)?, diagonal(truth)?);
    (estimate.max(truth) > MAX_SIZE_RATIO * estimate.min(truth).max(0.05))
        .then(|| format!("the estimate spans {estimate:.2} and the truth {truth:.2}; both must be in metres"))
}

fn spread(errors: &Statistics, factor: f64, unit: &str) -> String {
    let [rmse, mean, median, max] = [errors.rmse, errors.mean, errors.median, errors.max].map(|value| value * factor);
    format!("RMSE {rmse:.3} {unit}, mean {mean:.3}, median {median:.3}, max {max:.3}")
}
