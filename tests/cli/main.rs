//! End-to-end tests through the binary, on tiny inputs.

mod commands;
mod config;
mod faults;
mod regress;
mod replay;
mod sandbox;
