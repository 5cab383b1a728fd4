//! Frame sources (files, cameras, built-in scenes), file formats and trajectory metrics.
//!
//! [`open()`] turns a path or a name into a [`Source`], and a [`FrameStream`] plays its frames:
//!
//! ```
//! use depthloom_datasets::{FrameStream, Frames, OpenOptions, open};
//!
//! let source = open("demo", &OpenOptions::default())?;
//! if let Frames::Recorded(recording) = source.frames {
//!     for (index, frame) in FrameStream::new(recording, &source.calibration, vec![0, 1, 2], false) {
//!         println!("frame {index} is at {} s", frame?.time_s);
//!     }
//! }
//! # Ok::<(), depthloom_datasets::Error>(())
//! ```

pub mod atomic;
mod depth_scale;
pub mod download;
mod error;
mod folder;
pub mod image;
mod input;
pub mod map_file;
pub mod mesh;
pub mod metrics;
mod open;
pub mod realsense;
pub mod scenes;
mod slambench;
mod source;
mod stream;
mod table;
pub mod trajectory;
pub mod video;

pub use depth_scale::median_depth_m;
pub use error::{Error, Result};
pub use folder::FolderWriter;
pub use open::open;
pub use source::{Camera, CameraEvent, Frames, OpenOptions, Origins, Recording, Source, TrueSurface};
pub use stream::{FrameStream, Selection};
