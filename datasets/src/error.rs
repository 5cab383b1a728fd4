//! What can go wrong in reading and writing.

use std::path::{Path, PathBuf};

/// This crate's result type.
pub type Result<T> = std::result::Result<T, Error>;

/// A failure, worded for the user.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The system refused to read or write a file.
    #[error("{}: {cause}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: std::io::Error,
    },
    /// A file's content is wrong.
    #[error("{}: {problem}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// What is wrong, and on which line if it is text.
        problem: String,
    },
    /// A source cannot be opened as asked.
    #[error("{0}")]
    Source(String),
    /// A source does not say what its pixels mean, so the user must.
    #[error("{}: {}", path.display(), request(*intrinsics, *depth_scale, *suggested_units_per_m))]
    Unstated {
        /// The source.
        path: PathBuf,
        /// Whether the intrinsics are needed.
        intrinsics: bool,
        /// Whether the depth scale is needed.
        depth_scale: bool,
        /// The depth images' width and height.
        size: [u32; 2],
        /// A common scale that puts the scene within the depth range.
        suggested_units_per_m: Option<f64>,
    },
    /// The depth scale puts the scene outside the depth range, or is an assumption that the images speak against.
    #[error("{problem}; try --depth-scale {suggested_units_per_m}")]
    DepthScale {
        /// A scale that fits.
        suggested_units_per_m: f64,
        /// Where the scene lies at the scale that was tried.
        problem: String,
    },
    /// A download failed.
    #[error("{url}: {problem}")]
    Download {
        /// The address.
        url: String,
        /// What went wrong.
        problem: String,
    },
    /// The caller asked for the work to stop.
    #[error("cancelled")]
    Cancelled,
    /// The pipeline refused a calibration or a frame.
    #[error(transparent)]
    Pipeline(#[from] depthloom_pipeline::Error),
}

impl Error {
    pub(crate) fn io(path: &Path, cause: std::io::Error) -> Self {
        Self::Io { path: path.into(), cause }
    }

    pub(crate) fn file(path: &Path, problem: impl Into<String>) -> Self {
        Self::File { path: path.into(), problem: problem.into() }
    }
}

/// Names the file in an error of the system's.
pub(crate) trait AtPath<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T> AtPath<T> for std::io::Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::io(path, cause))
    }
}

impl<T> AtPath<T> for std::result::Result<T, String> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|problem| Error::file(path, problem))
    }
}

fn request(intrinsics: bool, depth_scale: bool, suggested_units_per_m: Option<f64>) -> String {
    let hint = suggested_units_per_m.map(|scale| format!(" ({scale} would fit these images)")).unwrap_or_default();
    let (lens, scale) = ("--intrinsics fx,fy,cx,cy", "--depth-scale UNITS_PER_METRE");
    match (intrinsics, depth_scale) {
        (true, true) => format!("the intrinsics and the depth scale are unknown: give {lens} and {scale}{hint}"),
        (true, false) => format!("the camera's intrinsics are unknown: give {lens}"),
        (false, _) => format!("the depth scale is unknown: give {scale}{hint}"),
    }
}
