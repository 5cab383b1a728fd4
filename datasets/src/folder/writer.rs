//! Writes frames as a TUM-style folder with our calibration file.

use super::{calibration_file, draft::TRUTH_NAME, index, stored_colour};
use crate::{Error, Result, Source, atomic, error::AtPath, image, trajectory};
use crossbeam_channel::{Receiver, Sender};
use depthloom_pipeline::{Calibration, Frame};
use png::{BitDepth, ColorType};
use std::{
    fs::File,
    io::Write,
    path::{Path, PathBuf},
    sync::Arc,
    thread::{self, JoinHandle},
};

/// The most memory that frames may take while they wait for the disk.
const BACKLOG_BYTES: usize = 128 << 20;
const MAX_ENCODERS: usize = 8;

/// Records frames without loss, encoding them on threads of its own.
///
/// A frame is listed only once its images are whole, so the folder replays at any moment, also after a kill.
pub struct FolderWriter {
    calibration: Calibration,
    jobs: Option<(Sender<Job>, Sender<Outcome>)>,
    indexer: Option<JoinHandle<Result<usize>>>,
    frames: usize,
    /// The newest colour image's stamp and number. Frames that share it share its file.
    last_colour: Option<(f64, usize)>,
}

/// Where a job's result will arrive. The indexer takes them in the frames' order.
type Outcome = Receiver<Result<Entry>>;

struct Job {
    frame: Arc<Frame>,
    entry: Entry,
    done: Sender<Result<Entry>>,
}

/// A frame's lines in the index files.
struct Entry {
    number: usize,
    time_s: f64,
    colour: Option<(f64, usize)>,
}

impl FolderWriter {
    /// Starts a recording in a folder that is new or empty.
    pub fn create(folder: &Path, calibration: &Calibration) -> Result<Self> {
        Self::start(folder, calibration, 0.0)
    }

    /// Like [`Self::create`], and carries over the source's true poses.
    pub fn for_source(folder: &Path, source: &Source) -> Result<Self> {
        let writer = Self::start(folder, &source.calibration, source.stamp_delay_s())?;
        if let Some(truth) = &source.truth {
            trajectory::write(&folder.join(TRUTH_NAME), truth)?;
        }
        Ok(writer)
    }

    /// Queues a frame. Blocks only while the disk is far behind; fails once an earlier frame could not be written.
    pub fn write(&mut self, frame: Arc<Frame>) -> Result<()> {
        let colour = frame.colour.as_ref().zip(self.calibration.colour);
        let colour_is_short = colour.is_some_and(|(image, camera)| image.bytes.len() < camera.image_bytes());
        if frame.depth.len() != self.calibration.depth.pixels() || colour_is_short {
            return Err(depthloom_pipeline::Error::Frame("its size is not the calibration's".into()).into());
        }
        let is_last = |time_s| self.last_colour.filter(|last| last.0 == time_s);
        let colour = colour.map(|(image, _)| is_last(image.time_s).unwrap_or((image.time_s, self.frames)));
        let entry = Entry { number: self.frames, time_s: frame.time_s, colour };
        (self.frames, self.last_colour) = (self.frames + 1, colour.or(self.last_colour));

        let (done, outcome) = crossbeam_channel::bounded(1);
        match &self.jobs {
            Some((jobs, order)) if order.send(outcome).is_ok() && jobs.send(Job { frame, entry, done }).is_ok() => {
                Ok(())
            }
            _ => Err(self.close().err().unwrap_or_else(stopped)),
        }
    }

    /// Waits until all is written, and returns the number of frames.
    pub fn finish(mut self) -> Result<usize> {
        self.close()
    }

    fn start(folder: &Path, calibration: &Calibration, stamp_delay_s: f64) -> Result<Self> {
        calibration.validate()?;
        if folder.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
            return Err(Error::file(folder, "is not empty; a recording needs a folder of its own"));
        }
        atomic::prepare_folder(&folder.join("depth"))?;
        if calibration.colour.is_some() {
            atomic::prepare_folder(&folder.join("rgb"))?;
        }
        calibration_file::write(folder, calibration, stamp_delay_s)?;
        let mut index = IndexFiles::create(folder, calibration.colour.is_some())?;

        let frame_bytes = calibration.depth.pixels() * 2 + calibration.colour.map_or(0, |colour| colour.image_bytes());
        let (order, outcomes) = crossbeam_channel::bounded((BACKLOG_BYTES / frame_bytes).clamp(1, 256));
        let (jobs, queue) = crossbeam_channel::unbounded::<Job>();
        for _ in 0..thread::available_parallelism().map_or(1, usize::from).min(MAX_ENCODERS) {
            let (queue, folder, calibration) = (queue.clone(), folder.to_owned(), *calibration);
            thread::spawn(move || {
                for Job { frame, entry, done } in queue {
                    // The indexer stops listening after the first failure.
                    let _ = done.send(write_images(&folder, &calibration, &frame, &entry).map(|()| entry));
                }
            });
        }
        let indexer = thread::spawn(move || {
            let list = |outcome: Outcome| index.append(&outcome.recv().map_err(|_| stopped())??);
            outcomes.into_iter().map(list).try_fold(0, |count, listed| listed.map(|()| count + 1))
        });
        Ok(Self {
            calibration: *calibration,
            jobs: Some((jobs, order)),
            indexer: Some(indexer),
            frames: 0,
            last_colour: None,
        })
    }

    fn close(&mut self) -> Result<usize> {
        self.jobs = None;
        self.indexer.take().and_then(|indexer| indexer.join().ok()).unwrap_or_else(|| Err(stopped()))
    }
}

impl Drop for FolderWriter {
    fn drop(&mut self) {
        if let (true, Err(error)) = (self.indexer.is_some(), self.close()) {
            log::error!("{error}");
        }
    }
}

fn stopped() -> Error {
    Error::Source("the recording stopped after a failure".into())
}

fn image_name(kind: &str, number: usize) -> String {
    format!("{kind}/{number:06}.png")
}

fn write_images(folder: &Path, calibration: &Calibration, frame: &Frame, entry: &Entry) -> Result<()> {
    let depth: Vec<_> = frame.depth.iter().map(|value| value.to_be_bytes()).collect();
    let (size, kind) = ([calibration.depth.width, calibration.depth.height], (ColorType::Grayscale, BitDepth::Sixteen));
    atomic::write(&folder.join(image_name("depth", entry.number)), |out| {
        image::encode(out, size, kind, png::Compression::Fast, depth.as_flattened())
    })?;
    match (&frame.colour, &calibration.colour, entry.colour) {
        (Some(image), Some(camera), Some((_, number))) if number == entry.number => {
            let path = folder.join(image_name("rgb", number));
            atomic::write(&path, |out| stored_colour::encode(out, &image.bytes, camera))
        }
        _ => Ok(()),
    }
}

struct IndexFiles {
    depth: IndexFile,
    /// The colour index and the associations.
    colour: Option<[IndexFile; 2]>,
}

impl IndexFiles {
    fn create(folder: &Path, has_colour: bool) -> Result<Self> {
        let create = |name| IndexFile::create(folder.join(name));
        let colour = if has_colour { Some([create(index::COLOUR)?, create(index::ASSOCIATIONS[0])?]) } else { None };
        Ok(Self { depth: create(index::DEPTH)?, colour })
    }

    fn append(&mut self, entry: &Entry) -> Result<()> {
        // `{:?}` keeps every bit of a stamp, and the decimal point that tells it from a frame number.
        let depth = format!("{:?} {}", entry.time_s, image_name("depth", entry.number));
        if let (Some([colours, associations]), Some((time_s, number))) = (&mut self.colour, entry.colour) {
            let colour = format!("{time_s:?} {}", image_name("rgb", number));
            if number == entry.number {
                colours.append(&colour)?;
            }
            associations.append(&format!("{colour} {depth}"))?;
        }
        self.depth.append(&depth)
    }
}

struct IndexFile {
    path: PathBuf,
    file: File,
    whole_bytes: u64,
}

impl IndexFile {
    fn create(path: PathBuf) -> Result<Self> {
        Ok(Self { file: File::create_new(&path).at(&path)?, path, whole_bytes: 0 })
    }

    /// Unbuffered and in one piece; what a full disk let through of it is taken back.
    fn append(&mut self, line: &str) -> Result<()> {
        let line = format!("{line}\n");
        if let Err(cause) = self.file.write_all(line.as_bytes()) {
            return self.file.set_len(self.whole_bytes).and(Err(cause)).at(&self.path);
        }
        self.whole_bytes += line.len() as u64;
        Ok(())
    }
}
