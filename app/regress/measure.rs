//! Running one case, and what is measured of it.

use super::{
    limits::{Metric, Metrics},
    playlist::Decoded,
    suite::Case,
};
use crate::{
    cli::console::{self, FeedProgress},
    config::Config,
    export::clean_mesh,
    feed::Input,
    run::Run,
};
use anyhow::{Result, ensure};
use depthloom_datasets::{
    TrueSurface,
    metrics::{TrajectoryScore, score_against_surface, score_trajectory},
};
use depthloom_pipeline::{Gpu, Mesh, Pose, Report, Status};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::time::Instant;

/// A vertex this far from the true surface belongs to a trail or a doubled wall, and not to noise.
const STRAY_M: f32 = 0.03;

/// What the plots show. Times count from the first frame.
#[derive(Default, Serialize, Deserialize)]
pub struct Series {
    /// The aligned positions of the poses that have a true one.
    pub estimate_m: Vec<[f32; 3]>,
    pub truth_m: Vec<[f32; 3]>,
    /// Seconds, and the error then.
    pub error_cm: Vec<[f32; 2]>,
    pub online_error_cm: Vec<[f32; 2]>,
    /// Seconds, and the frame's GPU time; its share of the wall time where there are no timestamps.
    pub frame_ms: Vec<[f32; 2]>,
    pub poor_s: Vec<f32>,
    pub lost_s: Vec<f32>,
}

pub fn run(gpu: &Gpu, decoded: &Decoded, case: &Case, config: &Config, all: &[Case]) -> Result<(Metrics, Series)> {
    let (feed, shown_frames) = decoded.play(case, config)?;
    let mut run = Run::new(gpu, feed, &config.settings)?;
    let progress = FeedProgress::new(&run.feed);
    let (mut blank, mut step_ms, started) = (Vec::new(), Vec::new(), Instant::now());
    loop {
        ensure!(!console::interrupted(), "interrupted");
        let stepping = Instant::now();
        let input = run.step()?;
        progress.show(&run.feed, &input);
        match input {
            Input::Frame(frame) => blank.push(frame.depth.iter().all(|raw| *raw == 0)),
            Input::Ended => break,
            _ => continue,
        }
        step_ms.push(stepping.elapsed().as_secs_f32() * 1e3);
    }
    run.drain()?;
    let ms_per_frame = started.elapsed().as_secs_f64() * 1e3 / run.reports.len().max(1) as f64;
    run.finish(&mut |_| {})?;

    let mut metrics = status_metrics(&run.reports, &blank);
    let loops = run.pipeline.overview().loops.len();
    metrics.extend([
        (Metric::Skipped, run.feed.skipped as f64),
        (Metric::Loops, loops as f64),
        (Metric::MsPerFrame, ms_per_frame),
    ]);
    let truth = run.feed.info.truth.as_deref().unwrap_or_default();
    let [score, online] =
        [run.pipeline.trajectory(), run.pipeline.online_trajectory()].map(|poses| score_trajectory(&poses, truth));
    metrics.extend(online.as_ref().map(|score| (Metric::OnlineAteCm, score.ate_m.rmse * 100.0)));
    if let Some(score) = &score {
        metrics.insert(Metric::AteCm, score.ate_m.rmse * 100.0);
        let rpe = score.rpe.iter().flat_map(|rpe| [rpe.translation_m.rmse * 100.0, rpe.rotation_deg.rmse]);
        metrics.extend([Metric::RpeCm, Metric::RpeDeg].into_iter().zip(rpe));
        let needs_mesh =
            all.iter().flat_map(Case::reads).any(|(name, metric)| name == case.name && metric.needs_mesh());
        if let Some(surface) = run.feed.info.surface.as_deref().filter(|_| needs_mesh) {
            let mut mesh = run.pipeline.mesh(&mut |_| {})?;
            clean_mesh(&mut mesh, &config.export);
            metrics.extend(surface_metrics(&mesh, surface, &shown_frames, &score.map_alignment()));
        }
    }
    metrics.retain(|_, value| value.is_finite());
    Ok((metrics, Series::new(&run.reports, &step_ms, score.as_ref(), online.as_ref())))
}

/// A blank frame cannot be tracked, so it does not count as lost.
fn status_metrics(reports: &[Report], blank: &[bool]) -> Metrics {
    let frames = || reports.iter().map(|report| report.status).zip(blank.iter().copied());
    let lost = |frame: &(Status, bool)| *frame == (Status::Lost, false);
    let resumptions = (1..blank.len()).filter(|at| blank[at - 1] && !blank[*at]);
    let recovery = resumptions.map(|at| frames().skip(at).take_while(lost).count()).max();
    let counts = [
        (Metric::Frames, reports.len()),
        (Metric::Lost, frames().filter(lost).count()),
        (Metric::Poor, frames().filter(|(status, _)| *status == Status::Poor).count()),
        (Metric::GoodAtEnd, reports.iter().rev().take_while(|report| report.status == Status::Good).count()),
    ];
    let counts = counts.into_iter().chain(recovery.map(|count| (Metric::RecoveryFrames, count)));
    counts.map(|(metric, count)| (metric, count as f64)).collect()
}

fn surface_metrics(mesh: &Mesh, surface: &dyn TrueSurface, frames: &[usize], truth_from_mesh: &Pose) -> Metrics {
    let Some(score) = score_against_surface(mesh, surface, frames, truth_from_mesh) else { return Metrics::new() };
    let truth_from_mesh = truth_from_mesh.cast::<f32>();
    let distances_m = mesh
        .positions_m
        .par_iter()
        .map(|at| surface.distance_m((truth_from_mesh * nalgebra::Point3::from(*at)).into()));
    let stray = distances_m.filter(|distance_m| *distance_m > STRAY_M).count();
    Metrics::from([
        (Metric::AccuracyMm, score.accuracy_m.mean * 1e3),
        (Metric::CompletenessPercent, score.completeness * 100.0),
        (Metric::StrayPercent, stray as f64 * 100.0 / mesh.positions_m.len() as f64),
    ])
}

impl Series {
    fn new(
        reports: &[Report],
        step_ms: &[f32],
        score: Option<&TrajectoryScore>,
        online: Option<&TrajectoryScore>,
    ) -> Self {
        let start_s = reports.first().map_or(0.0, |report| report.time_s);
        let since_s = |time_s: f64| (time_s - start_s) as f32;
        let errors_cm = |score: &TrajectoryScore| {
            let errors = score.pairs.iter().zip(&score.errors_m);
            errors.map(|(pair, error_m)| [since_s(pair.time_s), *error_m as f32 * 100.0]).collect()
        };
        let position_m = |pose: Pose| -> [f32; 3] { pose.translation.vector.cast::<f32>().into() };
        let paired = score
            .iter()
            .flat_map(|score| score.pairs.iter().map(|pair| (score.truth_from_estimate * pair.estimate, pair.truth)));
        let (estimate_m, truth_m) = paired.map(|(estimate, truth)| (position_m(estimate), position_m(truth))).unzip();
        let times_of = |status| {
            reports.iter().filter(|report| report.status == status).map(|report| since_s(report.time_s)).collect()
        };
        let frame_ms = |(report, step_ms): (&Report, &f32)| {
            [since_s(report.time_s), report.stages_ms.map_or(*step_ms, |ms| ms.iter().sum())]
        };
        Self {
            estimate_m,
            truth_m,
            error_cm: score.map(errors_cm).unwrap_or_default(),
            online_error_cm: online.map(errors_cm).unwrap_or_default(),
            frame_ms: reports.iter().zip(step_ms).map(frame_ms).collect(),
            poor_s: times_of(Status::Poor),
            lost_s: times_of(Status::Lost),
        }
    }
}
