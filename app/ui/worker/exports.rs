//! Taking results from the pipeline, and writing them on threads of their own.

use super::Link;
use crate::{config::ExportOptions, export, ui::action::FileJob};
use anyhow::{Result, ensure};
use depthloom_datasets::{map_file, mesh};
use depthloom_pipeline::Pipeline;
use std::{path::PathBuf, sync::atomic::Ordering::Relaxed, thread::JoinHandle};

/// The part of a mesh's progress bar that extraction fills.
const EXTRACTION_SHARE: f32 = 0.7;

/// Writes a file and says what it holds.
type Writer = Box<dyn FnOnce() -> Result<String> + Send>;

/// Dropping it waits for the files.
#[derive(Default)]
pub struct Exports(Vec<JoinHandle<()>>);

impl Exports {
    pub fn start(
        &mut self,
        link: &Link,
        pipeline: &mut Pipeline,
        what: FileJob,
        path: PathBuf,
        options: ExportOptions,
    ) {
        let job = link.notifier.job(format!("Writing {}", path.file_name().unwrap_or_default().display()));
        let (ledger, scanned) = (link.ledger.clone(), link.ledger.scanned.load(Relaxed));
        let progress = &mut |done| job.advance(done * EXTRACTION_SHARE);
        let writer = match what {
            FileJob::Trajectory => trajectory(pipeline, path.clone()),
            FileJob::Map => map(pipeline, path.clone()),
            _ => surface(pipeline, path.clone(), options, what == FileJob::Points, progress),
        };
        self.0.retain(|thread| !thread.is_finished());
        self.0.push(std::thread::spawn(move || {
            let outcome = writer.and_then(|write| write());
            if outcome.is_ok() && what != FileJob::Trajectory {
                ledger.saved.fetch_max(scanned, Relaxed);
            }
            job.end(outcome.map(|content| format!("Wrote {content} to {}", path.display())));
        }));
    }
}

impl Drop for Exports {
    fn drop(&mut self) {
        self.0.drain(..).for_each(|thread| drop(thread.join()));
    }
}

fn trajectory(pipeline: &Pipeline, path: PathBuf) -> Result<Writer> {
    let poses = pipeline.trajectory();
    ensure!(!poses.is_empty(), "there is no trajectory to write: no frame has been tracked");
    Ok(Box::new(move || export::write_trajectory(&path, &poses).map(|()| format!("{} poses", poses.len()))))
}

fn map(pipeline: &mut Pipeline, path: PathBuf) -> Result<Writer> {
    let map = pipeline.snapshot()?;
    ensure!(!map.keyframes.is_empty(), "there is no map to save: it needs a tracked frame and the setting `keyframes`");
    Ok(Box::new(move || Ok(map_file::write(&path, &map).map(|()| format!("{} keyframes", map.keyframes.len()))?)))
}

fn surface(
    pipeline: &mut Pipeline,
    path: PathBuf,
    options: ExportOptions,
    as_points: bool,
    progress: &mut dyn FnMut(f32),
) -> Result<Writer> {
    let (mut surface, poses) = (pipeline.mesh(progress)?, pipeline.trajectory());
    ensure!(!surface.triangles.is_empty(), "there is no surface to write yet");
    Ok(Box::new(move || {
        let counts = export::clean_mesh(&mut surface, &options);
        ensure!(counts.triangles > 0, "the crop box and the removal of small pieces leave no surface to write");
        if as_points {
            mesh::write_points(&path, &surface)?;
            return Ok(format!("{} points", counts.vertices));
        }
        export::write_clean_mesh(&path, &surface, &poses)?;
        Ok(format!("{} triangles", counts.triangles))
    }))
}
