//! `depthloom eval`.

use super::{console, options::WrongUsage};
use anyhow::{Context, Result, anyhow};
use depthloom_datasets::{
    mesh,
    metrics::{self, Statistics},
    trajectory,
};
use depthloom_pipeline::StampedPose;
use serde_json::json;
use std::path::{Path, PathBuf};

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
        let (estimate, truth) = (read_poses(&self.estimate)?, read_poses(&self.truth)?);
        let score = metrics::score_trajectory(&estimate, &truth).with_context(|| {
            format!("too few stamps agree to 0.02 s: the estimate has {}, the truth {}", span(&estimate), span(&truth))
        })?;
        if score.looks_mirrored {
            log::warn!("the trajectories look mirrored: one of them is left-handed, and no rigid fit can undo that");
        }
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
        let score = metrics::score_against_reference(&estimate?, &reference?, None).context("a mesh is empty")?;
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

fn read_poses(path: &Path) -> Result<Vec<StampedPose>> {
    let trajectory = trajectory::read(path)?;
    console::warn_all(&trajectory.warnings);
    Ok(trajectory.poses)
}

fn span(poses: &[StampedPose]) -> String {
    let ends = poses.first().zip(poses.last());
    ends.map_or("no pose".into(), |(first, last)| {
        format!("{} from {:.2} to {:.2} s", poses.len(), first.time_s, last.time_s)
    })
}

fn spread(errors: &Statistics, factor: f64, unit: &str) -> String {
    let [rmse, mean, median, max] = [errors.rmse, errors.mean, errors.median, errors.max].map(|value| value * factor);
    format!("RMSE {rmse:.3} {unit}, mean {mean:.3}, median {median:.3}, max {max:.3}")
}
