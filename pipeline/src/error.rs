//! What can go wrong in the pipeline.

/// The pipeline's result type.
pub type Result<T> = std::result::Result<T, Error>;

/// A failure, worded for the user.
#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    /// No adapter matches, or none exists.
    #[error("{0}")]
    NoAdapter(String),
    /// The device was lost, ran out of memory or refused a command.
    #[error("the GPU failed: {0}")]
    Gpu(String),
    /// A setting is unknown or outside its range.
    #[error("setting `{key}`: {problem}")]
    Setting {
        /// The setting's name.
        key: String,
        /// What is wrong with it.
        problem: String,
    },
    /// The calibration cannot describe a camera.
    #[error("bad calibration: {0}")]
    Calibration(String),
    /// A saved map cannot be used.
    #[error("the map {0}")]
    SavedMap(String),
    /// A frame does not fit the calibration.
    #[error("bad frame: {0}")]
    Frame(String),
    /// The map cannot grow any further. What it holds can still be meshed.
    #[error("the map is full at {limit_mb} MB: raise `map_memory_mb` or `voxel_size_m`")]
    MapFull {
        /// The memory that the map may use.
        limit_mb: u64,
    },
}
