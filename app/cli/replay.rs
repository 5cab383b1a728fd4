//! `depthloom replay`.

use super::{
    console::{self, FeedProgress},
    film::Film,
    frame_logs::{self, HostTimes},
    options::{Adapter, SOURCE_HELP, Setup},
    outputs::{self, Outputs},
    summary::Summary,
};
use crate::{
    config::Config,
    export::{self, MeshCounts},
    feed::{Feed, Input, open_source},
    run::Run,
};
use anyhow::{Result, bail, ensure};
use depthloom_datasets::{atomic, map_file, mesh, trajectory::KnownPoses};
use depthloom_pipeline::{Gpu, StampedPose, Status};
use std::{
    path::{Path, PathBuf},
    time::Instant,
};

/// Track and fuse a source without a window, and write the trajectory and the mesh
#[derive(clap::Args)]
#[command(after_help = "Examples:
  depthloom replay demo -o out
  depthloom replay rgbd_dataset_freiburg1_xyz -o out --preset fast --mesh room.glb
  depthloom replay depth_images -o out --intrinsics 525,525,319.5,239.5 --depth-scale 1000
  depthloom replay realsense -o out --save-map room.dlmap")]
pub struct Replay {
    #[arg(help = SOURCE_HELP)]
    source: String,
    /// Fuse at the poses of this trajectory, without tracking
    #[arg(long, value_name = "FILE", conflicts_with = "map")]
    poses: Option<PathBuf>,
    /// Find the camera in a saved map, and go on scanning in it
    #[arg(long, value_name = "FILE")]
    map: Option<PathBuf>,
    #[command(flatten)]
    outputs: Outputs,
    #[command(flatten)]
    adapter: Adapter,
    #[command(flatten)]
    setup: Setup,
}

impl Replay {
    pub fn run(self) -> Result<()> {
        let mut config = self.setup.config()?;
        if self.map.is_some() || self.outputs.save_map.is_some() {
            config.settings = config.settings.for_saved_maps();
        }
        self.outputs.check_formats()?;
        let (gpu, mut run, folder) = self.start(&config)?;
        console::catch_interrupt()?;

        let mut faults = Faults::default();
        let mut host_times = Vec::new();
        let mut film = self.outputs.video.as_deref().map(|path| Film::create(path, &gpu)).transpose()?;
        let started = Instant::now();
        let scanned = scan(&mut run, &mut host_times, &mut |run| {
            // A film that fails is given up, but the scan goes on.
            if film.as_mut().is_some_and(|film| faults.note(film.add_frame(run)).is_none()) {
                film = None;
            }
        });
        let whole = faults.note(scanned).is_some();
        faults.note(run.drain());
        let scan_s = started.elapsed().as_secs_f64();
        faults.note(film.map_or(Ok(()), Film::finish));

        // What needs no GPU is written first, so that a fault in the refinement cannot take it away.
        faults.note(config.save(&folder.join(outputs::CONFIG)));
        self.write_online_results(&run, &host_times, &folder, &mut faults);
        if whole {
            faults.note(run.finish(&mut console::fraction_bar("refining")));
        }
        let trajectory = run.pipeline.trajectory();
        faults.note(export::write_trajectory(&folder.join(outputs::TRAJECTORY), &trajectory));
        if let Some(path) = &self.outputs.save_map {
            faults.note(save_map(path, &mut run));
        }
        let mesh = self.write_meshes(&mut run, &config, &trajectory, &folder, &mut faults);
        if whole {
            faults.note(require_tracking(&run, self.map.is_some()));
        }

        let summary = Summary::new(&run, &gpu, scan_s, mesh, faults.0.clone());
        let json = serde_json::to_string_pretty(&summary)? + "\n";
        faults.note(atomic::write_bytes(&folder.join(outputs::SUMMARY), json.as_bytes()));
        faults.note(summary.print(&folder));
        ensure!(faults.0.is_empty(), "{}", faults.0.join("\nerror: "));
        Ok(())
    }

    /// Does all that can fail before the first frame. Decoding starts while the GPU is being opened.
    fn start(&self, config: &Config) -> Result<(Gpu, Run, PathBuf)> {
        let (gpu, (feed, known_poses, saved)) = self.adapter.open_during(|| {
            let source = open_source(&self.source, config)?;
            let known_poses = self.poses.as_deref().map(|path| KnownPoses::read(path, &source)).transpose()?;
            let feed = Feed::new(source, config.source.frames, config.settings.uses_colour())?;
            Ok((feed, known_poses, self.map.as_deref().map(map_file::read).transpose()?))
        })?;
        known_poses.iter().for_each(|poses| console::warn_all(&poses.warnings));
        // Writing a config.toml again as it is, to repeat a run in place, overwrites nothing.
        let changed = |file: &&PathBuf| std::fs::read_to_string(file).is_ok_and(|text| text != config.to_toml());
        let inputs = [self.poses.as_ref(), self.map.as_ref(), self.setup.tuning.file.as_ref().filter(changed)];
        let folder = self.outputs.prepare(&feed.info, &inputs.into_iter().flatten().collect::<Vec<_>>())?;
        let run = match &saved {
            Some(saved) => Run::resume(&gpu, feed, &config.settings, saved)?,
            None => Run::new(&gpu, feed, &config.settings)?,
        };
        Ok((gpu, Run { known_poses, ..run }, folder))
    }

    fn write_online_results(&self, run: &Run, host_times: &[HostTimes], folder: &Path, faults: &mut Faults) {
        let online = run.pipeline.online_trajectory();
        faults.note(export::write_trajectory(&folder.join(outputs::ONLINE_TRAJECTORY), &online));
        faults.note(match &run.feed.info.truth {
            Some(truth) => export::write_trajectory(&folder.join(outputs::TRUTH), truth),
            None => outputs::remove_earlier_truth(folder),
        });
        faults.note(atomic::write(&folder.join(outputs::FRAMES), |out| frame_logs::csv(out, &run.reports, host_times)));
        if let Some(path) = &self.outputs.slambench_log {
            faults.note(atomic::write(path, |out| frame_logs::slambench(out, &run.reports, host_times)));
        }
    }

    fn write_meshes(
        &self,
        run: &mut Run,
        config: &Config,
        trajectory: &[StampedPose],
        folder: &Path,
        faults: &mut Faults,
    ) -> Option<MeshCounts> {
        let mut mesh = faults.note(run.pipeline.mesh(&mut console::fraction_bar("meshing")))?;
        let counts = export::clean_mesh(&mut mesh, &config.export);
        let written = faults.note(export::write_clean_mesh(&folder.join(outputs::MESH), &mesh, trajectory));
        for path in &self.outputs.mesh {
            faults.note(export::write_clean_mesh(path, &mesh, trajectory));
        }
        if let Some(path) = &self.outputs.points {
            faults.note(mesh::write_points(path, &mesh));
        }
        written.map(|()| counts)
    }
}

/// Steps through the source. Ctrl-C is how a live scan ends, but it cuts a recording short.
fn scan(run: &mut Run, host_times: &mut Vec<HostTimes>, after_frame: &mut dyn FnMut(&mut Run)) -> Result<()> {
    let progress = FeedProgress::new(&run.feed);
    let mut shown = Status::Good;
    while !console::interrupted() {
        let started = Instant::now();
        let input = run.step()?;
        let stepped = started.elapsed();
        progress.show(&run.feed, &input);
        match input {
            Input::Frame(_) => after_frame(run),
            Input::Ended => return Ok(()),
            _ => continue,
        }
        let waiting = run.feed.last_wait;
        let (pushing, drawing) = (stepped.saturating_sub(waiting), started.elapsed() - stepped);
        host_times.push(HostTimes { frame_number: run.feed.frame_number(), waiting, pushing, drawing });
        if let Some(report) = run.reports.last().filter(|report| report.status != shown) {
            shown = report.status;
            let problem = report.reason.map(|reason| format!("{}: {}", shown.name(), reason.cause()));
            progress.0.set_message(problem.unwrap_or_default());
        }
    }
    ensure!(run.feed.info.live, "interrupted after {} frames", run.feed.position());
    Ok(())
}

fn save_map(path: &Path, run: &mut Run) -> Result<()> {
    Ok(map_file::write(path, &run.pipeline.snapshot()?)?)
}

fn require_tracking(run: &Run, in_saved_map: bool) -> Result<()> {
    if run.count(Status::Lost) < run.reports.len() {
        return Ok(());
    }
    match run.reports.last().and_then(|report| report.reason) {
        Some(_) if in_saved_map => bail!("no frame was tracked: none was recognised in the saved map"),
        Some(reason) => bail!("no frame was tracked: {}", reason.cause()),
        None => bail!("no frame was tracked: none was usable"),
    }
}

/// What went wrong once the run had begun. Each result is still written if it can be.
#[derive(Default)]
struct Faults(Vec<String>);

impl Faults {
    fn note<T>(&mut self, result: Result<T, impl Into<anyhow::Error>>) -> Option<T> {
        let fault = match result {
            Ok(value) => return Some(value),
            Err(error) => format!("{:#}", error.into()),
        };
        if !self.0.contains(&fault) {
            self.0.push(fault);
        }
        None
    }
}
