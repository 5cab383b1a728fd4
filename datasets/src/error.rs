//! What can go wrong in reading and writing.

use std::path::PathBuf;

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
    /// The pipeline refused a calibration or a frame.
    #[error(transparent)]
    Pipeline(#[from] depthloom_pipeline::Error),
}
