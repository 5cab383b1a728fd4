//! Keyframes, relocalisation, loop closure and saved maps, on the built-in scenes.

mod keyframes;
mod loops;
mod map_file;
mod relocalisation;
mod scan;
