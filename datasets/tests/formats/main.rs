//! Files in and out: folders, trajectories, meshes and downloads, clean, messy and broken.

mod bad_input;
mod download;
mod fuzz;
mod layouts;
mod meshes;
mod messy_text;
mod stream;
mod support;
mod surface_scores;
mod trajectories;
mod writer;
