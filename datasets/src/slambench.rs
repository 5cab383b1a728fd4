//! SLAMBench's `.raw` files: for each frame a size and millimetres, then, unless it is "light", a size and RGB.

use crate::{
    Error, Frames, Origins, Recording, Result, Source, error::AtPath, folder::icl, image, open::UNKNOWN,
    table::FRAMES_PER_S,
};
use depthloom_pipeline::{Calibration, ColourCamera, ColourImage, Frame, Lens};
use std::{
    fs::File,
    io::{Read, Seek, SeekFrom},
    path::{Path, PathBuf},
    sync::Arc,
};

const SIZE_BYTES: u64 = 8;

struct RawFile {
    path: PathBuf,
    lens: Lens,
    has_colour: bool,
    file_bytes: u64,
}

pub(crate) fn open(path: &Path) -> Result<Source> {
    let mut file = File::open(path).at(path)?;
    let file_bytes = file.metadata().at(path)?.len();
    let size = size_at(&mut file, 0).map_err(|_| Error::file(path, "is too short for a SLAMBench file"))?;
    let [width, height] = image::within_limit(size).at(path)?;
    let lens = Lens::pinhole(width, height, [UNKNOWN; 4]);
    let mut raw = RawFile { path: path.into(), lens, has_colour: false, file_bytes };
    raw.has_colour = raw.holds_colour(&mut file);
    if raw.frame_count() == 0 {
        return Err(Error::file(path, format!("is cut short within its first frame of {width}x{height} pixels")));
    }

    let mut warnings = Vec::new();
    if !file_bytes.is_multiple_of(raw.frame_bytes()) {
        warnings.push(format!("{} is cut short; its first {} frames are whole", path.display(), raw.frame_count()));
    }
    let colour = raw.has_colour.then(|| ColourCamera::registered(lens));
    Ok(Source {
        name: path.file_stem().unwrap_or_default().to_string_lossy().into(),
        path: Some(path.into()),
        format: "slambench",
        calibration: Calibration { colour, range_m: icl::RANGE_M, ..Calibration::new(lens, 1000.0) },
        origins: Origins { intrinsics: String::new(), depth_scale: "SLAMBench's millimetres".into() },
        truth: None,
        surface: None,
        warnings,
        frames: Frames::Recorded(Arc::new(raw)),
    })
}

impl RawFile {
    fn depth_bytes(&self) -> u64 {
        SIZE_BYTES + 2 * self.lens.pixels() as u64
    }

    fn colour_bytes(&self) -> u64 {
        SIZE_BYTES + 3 * self.lens.pixels() as u64
    }

    fn frame_bytes(&self) -> u64 {
        self.depth_bytes() + if self.has_colour { self.colour_bytes() } else { 0 }
    }

    /// Both variants have a size after the first image. Only a light file has another two images in.
    fn holds_colour(&self, file: &mut File) -> bool {
        let is_light = size_at(file, 2 * self.depth_bytes()).is_ok_and(|size| size == self.size());
        !is_light && self.file_bytes >= self.depth_bytes() + self.colour_bytes()
    }

    fn size(&self) -> [u32; 2] {
        [self.lens.width, self.lens.height]
    }

    fn read_image(&self, file: &mut File, index: usize, offset: u64, pixels: &mut [u8]) -> Result<()> {
        let size = size_at(file, index as u64 * self.frame_bytes() + offset).at(&self.path)?;
        image::expect_size(size, self.size()).map_err(|problem| format!("frame {index} {problem}")).at(&self.path)?;
        file.read_exact(pixels).at(&self.path)
    }
}

impl Recording for RawFile {
    fn frame_count(&self) -> usize {
        (self.file_bytes / self.frame_bytes()) as usize
    }

    fn read(&self, index: usize, with_colour: bool) -> Result<Frame> {
        let mut file = File::open(&self.path).at(&self.path)?;
        let time_s = index as f64 / FRAMES_PER_S;
        let mut frame = Frame { time_s, depth: vec![0; self.lens.pixels()], colour: None };
        self.read_image(&mut file, index, 0, bytemuck::cast_slice_mut(&mut frame.depth))?;
        frame.depth.iter_mut().for_each(|value| *value = u16::from_le(*value));
        if with_colour && self.has_colour {
            let mut bytes = vec![0; 3 * self.lens.pixels()];
            self.read_image(&mut file, index, self.depth_bytes(), &mut bytes)?;
            frame.colour = Some(ColourImage { time_s, bytes });
        }
        Ok(frame)
    }
}

fn size_at(file: &mut File, offset: u64) -> std::io::Result<[u32; 2]> {
    let mut size = [[0; 4]; 2];
    file.seek(SeekFrom::Start(offset))?;
    file.read_exact(size.as_flattened_mut())?;
    Ok(size.map(u32::from_le_bytes))
}
