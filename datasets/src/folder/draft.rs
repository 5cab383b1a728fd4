//! A folder on its way to being a source.

use super::{OWN_FORMAT, contents::Contents, icl, images::ImageFiles, listing::Listing};
use crate::{
    Error, Frames, Origins, Result, Source,
    error::AtPath,
    image, input,
    open::{UNKNOWN, resized},
    table,
    trajectory::{self, Trajectory},
};
use depthloom_pipeline::{Calibration, ColourCamera, Lens, Pose};
use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

pub(super) const TRUTH_NAME: &str = "groundtruth.txt";
/// The size of every published sequence, and so the only one that their intrinsics hold for.
pub(super) const VGA: [u32; 2] = [640, 480];
/// How many damaged images may come before the one that gives the size.
const PROBED_IMAGES: usize = 8;

pub(super) struct Draft<'a> {
    pub contents: &'a Contents,
    pub listing: Listing,
    pub format: &'static str,
    pub calibration: Calibration,
    pub origins: Origins,
    /// How late the depth stamps are against the truth.
    pub stamp_delay_s: f64,
    /// How late they are against the colour stamps.
    pub colour_delay_s: f64,
    /// Poses that came with the frames, which a trajectory file does not replace.
    pub truth: Option<Trajectory>,
}

impl<'a> Draft<'a> {
    /// A plain folder: only the images' sizes are known.
    pub fn new(contents: &'a Contents, mut listing: Listing) -> Result<Self> {
        let order_warnings = table::order_by_time(&mut listing.shots, |shot| shot.depth.time_s, "depth images");
        listing.warnings.extend(order_warnings);
        let depth_files = listing.shots.iter().map(|shot| shot.depth.path.as_path());
        let size = if listing.is_icl_text() { Some(VGA) } else { common_size(depth_files, image::depth_size)? };
        let size = size.ok_or_else(|| Error::file(&contents.folder, "holds no depth images"))?;
        let colour_size = common_size(listing.colour_files().map(|file| file.path.as_path()), image::colour_size);
        let colour_size = colour_size.unwrap_or_else(|error| {
            listing.warnings.push(format!("colour is not used: {error}"));
            None
        });

        let lens = |[width, height]: [u32; 2]| Lens::pinhole(width, height, [UNKNOWN; 4]);
        let colour =
            colour_size.map(|own| ColourCamera { calibrated: own == size, ..ColourCamera::registered(lens(own)) });
        Ok(Self {
            contents,
            listing,
            format: "plain",
            calibration: Calibration { colour, ..Calibration::new(lens(size), UNKNOWN) },
            origins: Origins::default(),
            stamp_delay_s: 0.0,
            colour_delay_s: 0.0,
            truth: None,
        })
    }

    pub fn size(&self) -> [u32; 2] {
        [self.calibration.depth.width, self.calibration.depth.height]
    }

    pub fn has_intrinsics(&self) -> bool {
        !self.calibration.depth.fx.is_nan()
    }

    /// Sets both cameras' intrinsics.
    pub fn set_intrinsics(&mut self, intrinsics: [f64; 4], origin: &str) {
        let [width, height] = self.size();
        let model = Lens::pinhole(width, height, intrinsics);
        self.lenses().for_each(|lens| *lens = resized(lens, &model));
        self.origins.intrinsics = origin.into();
    }

    /// Uses a dataset's published intrinsics, unless a file gave some or the size is another. Returns whether it did.
    pub fn default_intrinsics(&mut self, intrinsics: [f64; 4], origin: &str) -> bool {
        let applies = !self.has_intrinsics() && self.size() == VGA;
        if applies {
            self.set_intrinsics(intrinsics, origin);
        }
        applies
    }

    /// Sets the depth scale, unless a file gave one.
    pub fn default_scale(&mut self, units_per_m: f64, origin: &str) {
        if self.calibration.units_per_m.is_nan() {
            self.calibration.units_per_m = units_per_m;
            self.origins.depth_scale = origin.into();
        }
    }

    pub fn lenses(&mut self) -> impl Iterator<Item = &mut Lens> {
        let Calibration { depth, colour, .. } = &mut self.calibration;
        std::iter::once(depth).chain(colour.as_mut().map(|colour| &mut colour.lens))
    }

    pub fn warn(&mut self, warning: impl Into<String>) {
        self.listing.warnings.push(warning.into());
    }

    /// Takes the truth from one small file for each frame, found from the depth file's path.
    pub fn read_pose_files(
        &mut self,
        pose_file: fn(&Path) -> PathBuf,
        parse: fn(&str) -> std::result::Result<Option<Pose>, String>,
    ) -> Result<()> {
        let files = self.listing.shots.iter().map(|shot| (shot.depth.time_s, pose_file(&shot.depth.path)));
        let read = |(time_s, path): (f64, PathBuf)| Ok((time_s, parse(&input::read_text(&path)?).at(&path)?));
        let poses = files.filter(|(_, path)| path.exists()).map(read).collect::<Result<Vec<_>>>()?;
        self.truth = (!poses.is_empty()).then(|| Trajectory::new(&self.contents.folder, self.format, poses));
        Ok(())
    }

    pub fn truth_file(&self) -> Option<&'a Path> {
        let contents = self.contents;
        contents.file(&[TRUTH_NAME]).or_else(|| contents.with_extension(&["freiburg"]).next().map(PathBuf::as_path))
    }

    pub fn finish(mut self) -> Result<Source> {
        if let (None, Some(file)) = (&self.truth, self.truth_file()) {
            self.truth = Some(trajectory::read_as(file, self.format.starts_with(icl::FORMAT_PREFIX))?);
        }
        self.listing.pair_colour(self.colour_delay_s);
        if self.listing.colour_files().next().is_none() && self.calibration.colour.take().is_some() {
            self.warn("no colour image lies close in time to a depth image, so colour is not used");
        }
        if self.format != OWN_FORMAT
            && self.calibration.colour.is_some_and(|c| [c.lens.width, c.lens.height] != self.size())
        {
            self.warn("the colour images have another size than depth and no calibration, so they only paint the map");
        }
        let Self { contents, listing, format, calibration, origins, stamp_delay_s, truth, .. } = self;
        let (truth, truth_warnings) = truth.map(|truth| (truth.poses, truth.warnings)).unwrap_or_default();
        let ray_lengths = listing.is_icl_text().then(icl::RayLengths::new);
        let files = ImageFiles { shots: listing.shots, calibration, ray_lengths, stamp_delay_s };
        Ok(Source {
            name: contents.name(),
            path: Some(contents.folder.clone()),
            format,
            calibration,
            origins,
            truth: Some(truth).filter(|poses| !poses.is_empty()),
            surface: None,
            warnings: [listing.warnings, truth_warnings].concat(),
            frames: Frames::Recorded(Arc::new(files)),
        })
    }
}

/// The size that most of the first images have, so that one odd image is the one to be refused.
fn common_size<'a>(
    files: impl Iterator<Item = &'a Path>,
    size_of: fn(&[u8]) -> std::result::Result<[u32; 2], String>,
) -> Result<Option<[u32; 2]>> {
    let (mut sizes, mut first_error) = (Vec::new(), None);
    for path in files.take(PROBED_IMAGES) {
        match image::read_file(path).and_then(|bytes| size_of(&bytes).at(path)) {
            Ok(size) if sizes.contains(&size) => return Ok(Some(size)),
            Ok(size) => sizes.push(size),
            Err(error) => first_error = first_error.or(Some(error)),
        }
    }
    match (sizes.first(), first_error) {
        (None, Some(error)) => Err(error),
        (size, _) => Ok(size.copied()),
    }
}
