//! `depthloom bench`.

use super::{
    console,
    options::{Adapter, SOURCE_HELP, Setup},
};
use crate::{
    feed::{Feed, Input, frame_bytes, open_source},
    run::Run,
};
use anyhow::{Result, ensure};
use depthloom_datasets::metrics::score_trajectory;
use depthloom_pipeline::{Frame, Gpu, Lens, Report, Shading, Stage, StampedPose, Status, View, ViewTexture};
use std::{
    collections::BTreeMap,
    sync::Arc,
    time::{Duration, Instant},
};

/// Long enough for a GPU to reach its working clock.
const WARM_UP: Duration = Duration::from_millis(500);

/// Measure speed, with the frames already in memory
#[derive(clap::Args)]
#[command(after_help = "Example:\n  depthloom bench demo --preset fast --frames 0..100 --json")]
pub struct Bench {
    #[arg(help = SOURCE_HELP)]
    source: String,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Refuse frames that need more host memory than this
    #[arg(long, value_name = "GB", default_value_t = 16.0)]
    max_memory_gb: f64,
    #[command(flatten)]
    adapter: Adapter,
    #[command(flatten)]
    setup: Setup,
}

#[derive(serde::Serialize)]
struct Figures {
    source: String,
    frames: usize,
    lost: usize,
    throughput_ms: f64,
    latency_ms: f64,
    latency_p99_ms: f64,
    worst_frame_ms: f64,
    first_tenth_ms: f64,
    last_tenth_ms: f64,
    /// Mean GPU times; empty where the adapter has no timestamps.
    stages_ms: BTreeMap<&'static str, f64>,
    refinement_ms: f64,
    mesh_ms: f64,
    triangles: usize,
    volume_view_ms: f64,
    bricks: u32,
    map_mb: f64,
    ate_rmse_m: Option<f64>,
    online_ate_rmse_m: Option<f64>,
    adapter: String,
    version: &'static str,
}

impl Bench {
    pub fn run(self) -> Result<()> {
        let config = self.setup.config()?;
        let with_colour = config.settings.uses_colour();
        let (gpu, (feed, frames)) = self.adapter.open_during(|| {
            let mut feed = Feed::new(open_source(&self.source, &config)?, config.source.frames, with_colour)?;
            let frames = self.decode(&mut feed, with_colour)?;
            Ok((feed, frames))
        })?;
        let start = || Run::new(&gpu, Feed::from_memory(&feed.info, frames.clone()), &config.settings);
        warm_up(&gpu, start()?)?;
        let mut latencies_ms = latencies_ms(start()?)?;

        let mut run = start()?;
        let (total_ms, ()) = timed_ms(|| {
            while !matches!(run.step()?, Input::Ended) {}
            run.drain()
        })?;
        let map = run.reports.last().map(|report| report.map).unwrap_or_default();
        let (refinement_ms, ()) = timed_ms(|| run.finish(&mut |_| {}))?;
        let (mesh_ms, mesh) = timed_ms(|| Ok(run.pipeline.mesh(&mut |_| {})?))?;

        let ate_m = |poses: Vec<StampedPose>| Some(score_trajectory(&poses, feed.info.truth.as_ref()?)?.ate_m.rmse);
        let (count, tenth) = (frames.len(), frames.len().div_ceil(10));
        let (first_tenth_ms, last_tenth_ms) = (mean(&latencies_ms[..tenth]), mean(&latencies_ms[count - tenth..]));
        latencies_ms.sort_by(f64::total_cmp);
        let figures = Figures {
            source: feed.info.name.clone(),
            frames: count,
            lost: run.count(Status::Lost),
            throughput_ms: total_ms / count as f64,
            latency_ms: mean(&latencies_ms),
            latency_p99_ms: latencies_ms[(count * 99).div_ceil(100) - 1],
            worst_frame_ms: latencies_ms[count - 1],
            first_tenth_ms,
            last_tenth_ms,
            stages_ms: stage_means_ms(&run.reports),
            refinement_ms,
            mesh_ms,
            triangles: mesh.triangles.len(),
            volume_view_ms: volume_view_ms(&gpu, &mut run)?,
            bricks: map.bricks,
            map_mb: map.gpu_bytes as f64 / 1e6,
            ate_rmse_m: ate_m(run.pipeline.trajectory()),
            online_ate_rmse_m: ate_m(run.pipeline.online_trajectory()),
            adapter: gpu.name(),
            version: env!("CARGO_PKG_VERSION"),
        };
        if self.json { console::print_json(&figures) } else { figures.print() }?;
        ensure!(figures.lost < count, "no frame was tracked, so these figures mean nothing");
        Ok(())
    }

    fn decode(&self, feed: &mut Feed, with_colour: bool) -> Result<Arc<[Arc<Frame>]>> {
        let (info, limit_gb) = (&feed.info, self.max_memory_gb);
        ensure!(!info.live, "`bench` needs recorded frames: use `depthloom record DIR` first");
        let needed_gb = (info.frame_count.unwrap_or(0) * frame_bytes(&info.calibration, with_colour)) as f64 / 1e9;
        ensure!(
            needed_gb <= limit_gb,
            "the frames need {needed_gb:.1} GB: take fewer with --frames, or raise --max-memory-gb"
        );
        let progress = console::FeedProgress::new(feed);
        let frames: Arc<[_]> = progress.frames(feed).collect::<Result<_>>()?;
        ensure!(!frames.is_empty(), "no frame could be read");
        Ok(frames)
    }
}

/// Does every kind of work once, so that no timing includes the compilation of a shader.
fn warm_up(gpu: &Gpu, mut run: Run) -> Result<()> {
    for _ in 0..3 {
        run.step()?;
    }
    let start = Instant::now();
    while start.elapsed() < WARM_UP && !matches!(run.step()?, Input::Ended) {}
    run.finish(&mut |_| {})?;
    run.pipeline.mesh(&mut |_| {})?;
    draw_volume(gpu, &mut run, &ViewTexture::new(gpu, 16, 9), 0)
}

/// For each frame alone, the time until its pose is on the host and its GPU work is done.
fn latencies_ms(mut run: Run) -> Result<Vec<f64>> {
    let count = run.feed.info.frame_count.unwrap_or(0);
    (0..count).map(|_| Ok(timed_ms(|| run.step().and_then(|_| run.wait()))?.0)).collect()
}

/// The mean time to draw the map at 1920x1080 from a few places along the trajectory, waiting for each.
fn volume_view_ms(gpu: &Gpu, run: &mut Run) -> Result<f64> {
    let target = ViewTexture::new(gpu, 1920, 1080);
    let views = if gpu.is_software() { 1 } else { 20 };
    let frames = run.reports.len();
    let mut draw = |view: usize| draw_volume(gpu, run, &target, (2 * view + 1) * frames / (2 * views));
    Ok(timed_ms(|| (0..views).try_for_each(&mut draw))?.0 / views as f64)
}

fn draw_volume(gpu: &Gpu, run: &mut Run, target: &ViewTexture, frame: usize) -> Result<()> {
    let lens = Lens::pinhole(1920, 1080, [1400.0, 1400.0, 959.5, 539.5]);
    let view = View::Volume { world_from_camera: run.reports[frame].world_from_camera, lens, shading: Shading::Colour };
    run.pipeline.render(&view, target)?;
    Ok(gpu.wait(gpu.submit(gpu.device.create_command_encoder(&Default::default()).finish()))?)
}

fn stage_means_ms(reports: &[Report]) -> BTreeMap<&'static str, f64> {
    let timed: Vec<_> = reports.iter().filter_map(|report| report.stages_ms).collect();
    let stages = Stage::ALL.iter().enumerate().filter(|_| !timed.is_empty());
    stages
        .map(|(at, stage)| (stage.key(), timed.iter().map(|ms| f64::from(ms[at])).sum::<f64>() / timed.len() as f64))
        .collect()
}

fn timed_ms<T>(work: impl FnOnce() -> Result<T>) -> Result<(f64, T)> {
    let start = Instant::now();
    let result = work()?;
    Ok((start.elapsed().as_secs_f64() * 1e3, result))
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

impl Figures {
    fn print(&self) -> Result<()> {
        let Self { throughput_ms, latency_ms, latency_p99_ms, worst_frame_ms, first_tenth_ms, last_tenth_ms, .. } =
            self;
        let mut rows = vec![
            ("source", format!("{}, {} frames, {} lost", self.source, self.frames, self.lost)),
            ("adapter", self.adapter.clone()),
            ("throughput", format!("{throughput_ms:.3} ms a frame ({:.0} frames a second)", 1e3 / throughput_ms)),
            ("latency", format!("{latency_ms:.3} ms, p99 {latency_p99_ms:.3}, worst {worst_frame_ms:.3}")),
            ("", format!("{first_tenth_ms:.3} ms in the first tenth, {last_tenth_ms:.3} in the last")),
        ];
        let stages = Stage::ALL.iter().filter_map(|stage| Some((stage.name(), self.stages_ms.get(stage.key())?)));
        rows.extend(
            stages
                .enumerate()
                .map(|(at, (name, ms))| (if at == 0 { "on the GPU" } else { "" }, format!("{ms:.3} ms {name}"))),
        );
        rows.extend([
            ("refinement", format!("{:.1} ms", self.refinement_ms)),
            ("mesh", format!("{:.1} ms for {} triangles", self.mesh_ms, self.triangles)),
            ("volume view", format!("{:.3} ms at 1920x1080", self.volume_view_ms)),
            ("map", format!("{} bricks, {:.0} MB", self.bricks, self.map_mb)),
        ]);
        rows.extend(super::summary::ate_row(self.ate_rmse_m, self.online_ate_rmse_m));
        console::print_rows(&rows)
    }
}
