//! Each stage against a naive f64 version of it. These read the stages' private images, so the library
//! includes them as unit tests.

mod fusion;
mod meshing;
mod preprocessing;
mod rig;
mod running;
mod tracking;
mod views;
