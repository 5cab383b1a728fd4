//! Times the decoding and recording of a source, or the cleaning and writing of a mesh.
//!
//! `cargo run --release -p depthloom-datasets --example file_speed -- SOURCE_OR_MESH`

use depthloom_datasets::{FolderWriter, Frames, OpenOptions, mesh, open};
use depthloom_pipeline::Pose;
use std::{error::Error, path::Path, sync::Arc, time::Instant};

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

const RUNS: usize = 5;
const FRAMES: usize = 30;

fn main() -> Outcome {
    let spec = std::env::args().nth(1).ok_or("give a source or a mesh")?;
    if mesh::Format::of(spec.as_ref()).is_ok() { time_mesh(spec.as_ref()) } else { time_source(&spec) }
}

fn time_source(spec: &str) -> Outcome {
    let source = open(spec, &OpenOptions::default())?;
    let Frames::Recorded(recording) = &source.frames else { return Err("a live camera sets its own pace".into()) };
    let read = |with_colour| -> Outcome<Vec<_>> {
        (0..FRAMES).map(|n| Ok(Arc::new(recording.read(n % recording.frame_count(), with_colour)?))).collect()
    };
    report("decode depth, a frame on one core", FRAMES, |_| read(false).map(drop))?;
    report("decode depth and colour, a frame on one core", FRAMES, |_| read(true).map(drop))?;
    let frames = read(true)?;
    report("record, a frame", FRAMES, |scratch| {
        let mut writer = FolderWriter::create(scratch, &source.calibration)?;
        frames.iter().try_for_each(|frame| writer.write(frame.clone()))?;
        Ok(writer.finish().map(drop)?)
    })
}

fn time_mesh(path: &Path) -> Outcome {
    let mesh = mesh::read(path)?;
    println!("{} vertices, {} triangles", mesh.positions_m.len(), mesh.triangles.len());
    let mut copies = vec![mesh.clone(); RUNS].into_iter();
    report("clean", 1, |_| {
        copies.next().map(|mut copy| _ = mesh::clean(&mut copy, &Default::default())).ok_or("no copy".into())
    })?;
    mesh::Format::EXTENSIONS.into_iter().try_for_each(|extension| {
        report(extension, 1, |scratch| {
            Ok(mesh::write(&scratch.join("mesh").with_extension(extension), &mesh, &Pose::identity())?)
        })
    })
}

/// Prints the best time of several runs, each in an empty folder.
fn report(name: &str, items: usize, mut work: impl FnMut(&Path) -> Outcome) -> Outcome {
    let mut best_ms = f64::INFINITY;
    for _ in 0..RUNS {
        let (scratch, start) = (tempfile::tempdir()?, Instant::now());
        work(scratch.path())?;
        best_ms = best_ms.min(start.elapsed().as_secs_f64() * 1000.0);
    }
    println!("{name}: {:.1} ms", best_ms / items as f64);
    Ok(())
}
