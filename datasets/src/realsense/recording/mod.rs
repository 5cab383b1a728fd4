//! Recordings of the RealSense SDK, read without it. `bag` and `db3` find the messages; this makes frames of them.

mod bag;
mod db3;
mod message;
mod topic;

use super::model::{self, OTHER_CLOCK_S, Optics, Statement};
use crate::{Error, Frames, Recording, Result, Source, error::AtPath, input};
use depthloom_pipeline::{Calibration, ColourCamera, ColourImage, Frame, Pose};
use message::Image;
use std::{fs::File, io::Read, path::Path, path::PathBuf, sync::Arc};
use topic::Stream;

/// The largest chunk or message: the largest image, and a little more.
const MAX_BLOCK_BYTES: u64 = 80 << 20;
/// Colour that was taken further than this from a depth image is not given with it.
const MAX_COLOUR_GAP_S: f64 = 0.125;
/// How many images late one stream may arrive, compared with the other.
const MAX_COLOUR_LAG: usize = 8;

type Parsed<T> = std::result::Result<T, String>;

/// What a recording says of itself, and where its images are.
#[derive(Default)]
struct Contents {
    model: String,
    unit_m: Option<f32>,
    depth: StreamContents,
    colour: StreamContents,
    /// Whether the file ends early or is damaged, so that only its start is listed.
    cut: bool,
}

#[derive(Default)]
struct StreamContents {
    optics: Option<Optics>,
    encoding: String,
    /// From a reference that all of the camera's streams share.
    stream_from_reference: Option<Pose>,
    images: Vec<Entry>,
}

impl Contents {
    fn of(&mut self, stream: Stream) -> &mut StreamContents {
        match stream {
            Stream::Depth => &mut self.depth,
            Stream::Colour => &mut self.colour,
        }
    }
}

#[derive(Debug, Clone, Copy)]
struct Entry {
    /// When the recorder received the image, which is not when it was taken.
    arrival_s: f64,
    /// Where it is, in the container's own terms.
    place: [u64; 2],
}

trait Container: Send + Sync {
    fn image(&self, entry: &Entry) -> Parsed<Image>;
}

pub(super) fn open(path: &Path) -> Result<Source> {
    let mut start = Vec::new();
    File::open(path).and_then(|file| file.take(16).read_to_end(&mut start)).at(path)?;
    let (format, (container, contents)) = match start {
        _ if start.starts_with(bag::MAGIC) => ("realsense-bag", bag::open(path).at(path)?),
        _ if start.starts_with(db3::MAGIC) => ("realsense-db3", db3::open(path).at(path)?),
        _ => return Err(Error::file(path, "is neither a ROS 1 bag nor an SQLite database")),
    };
    let mut warnings = Vec::new();
    let calibration = calibration(&contents, &mut warnings).at(path)?;
    let Contents { depth, colour, cut, .. } = contents;
    if cut {
        let count = depth.images.len();
        warnings.push(format!("{} is cut short or damaged; the {count} frames before that are used", path.display()));
    }
    let [depth, colour] = [depth.images, colour.images].map(|mut images| {
        images.sort_by(|a, b| a.arrival_s.total_cmp(&b.arrival_s));
        images
    });
    Ok(Source {
        name: input::file_name(path),
        format,
        path: Some(path.into()),
        calibration,
        origins: model::origins("the recording"),
        truth: None,
        surface: None,
        warnings,
        frames: Frames::Recorded(Arc::new(Playback { path: path.into(), container, calibration, depth, colour })),
    })
}

fn calibration(contents: &Contents, warnings: &mut Vec<String>) -> Parsed<Calibration> {
    let Contents { model, unit_m, depth, colour, cut } = contents;
    if depth.images.is_empty() {
        let problem = if *cut {
            "is cut short or damaged before its first depth image"
        } else {
            "holds no RealSense depth stream"
        };
        return Err(problem.into());
    }
    if !["mono16", "Z16"].contains(&depth.encoding.as_str()) {
        return Err(format!("holds depth as `{}`; only Z16 is supported", depth.encoding));
    }
    let mut statement = Statement {
        model,
        unit_m: unit_m.ok_or("does not state its depth unit")?,
        depth: depth.optics.ok_or("does not state its depth intrinsics")?,
        colour: None,
    };
    let pose =
        colour.stream_from_reference.zip(depth.stream_from_reference).map(|(colour, depth)| colour * depth.inverse());
    match (colour.optics, model::pixel_format(&colour.encoding)) {
        _ if colour.images.is_empty() => {}
        (Some(optics), Some(format)) => statement.colour = Some((optics, format, pose)),
        (None, _) => warnings.push("the colour stream has no intrinsics, and is left out".into()),
        (_, None) => {
            warnings.push(format!("colour in the format `{}` is not supported, and is left out", colour.encoding))
        }
    }
    statement.calibration(warnings).map_err(|error| error.to_string())
}

struct Playback {
    path: PathBuf,
    container: Box<dyn Container>,
    calibration: Calibration,
    depth: Vec<Entry>,
    colour: Vec<Entry>,
}

impl Playback {
    fn frame(&self, index: usize, with_colour: bool) -> Parsed<Frame> {
        let entry = self.depth.get(index).ok_or("the recording ends before it")?;
        let image = self.container.image(entry)?;
        let camera = self.calibration.colour.filter(|_| with_colour);
        let colour = camera.map(|camera| self.colour_near(entry, image.time_s, &camera)).transpose()?.flatten();
        Ok(Frame { time_s: image.time_s, depth: image.depth(&self.calibration.depth)?, colour })
    }

    /// Indexes list only arrival times, so the search starts from those and then follows the images' own stamps.
    fn colour_near(&self, depth: &Entry, time_s: f64, camera: &ColourCamera) -> Parsed<Option<ColourImage>> {
        let lateness_s = |index: usize| self.colour[index].arrival_s - depth.arrival_s;
        let last = self.colour.len() - 1;
        let after = self.colour.partition_point(|colour| colour.arrival_s < depth.arrival_s).min(last);
        let mut index = if after > 0 && -lateness_s(after - 1) < lateness_s(after) { after - 1 } else { after };
        let mut image = self.container.image(&self.colour[index])?;
        let gap_s = |image: &Image| (image.time_s - time_s).abs();
        if gap_s(&image) > OTHER_CLOCK_S {
            image.time_s = time_s + lateness_s(index);
        } else {
            let period_s = (lateness_s(last) - lateness_s(0)) / last as f64;
            let step = if image.time_s < time_s { 1 } else { -1 };
            for _ in 0..MAX_COLOUR_LAG {
                let unsure = gap_s(&image) > 0.25 * period_s.min(0.033);
                let Some(next) = index.checked_add_signed(step).filter(|next| unsure && *next <= last) else { break };
                let neighbour = self.container.image(&self.colour[next])?;
                if gap_s(&neighbour) > gap_s(&image) {
                    break;
                }
                (index, image) = (next, neighbour);
            }
        }
        let near = gap_s(&image) <= MAX_COLOUR_GAP_S;
        near.then(|| Ok(ColourImage { time_s: image.time_s, bytes: image.colour(camera)? })).transpose()
    }
}

impl Recording for Playback {
    fn frame_count(&self) -> usize {
        self.depth.len()
    }

    fn read(&self, index: usize, with_colour: bool) -> Result<Frame> {
        self.frame(index, with_colour).map_err(|problem| format!("frame {index}: {problem}")).at(&self.path)
    }
}
