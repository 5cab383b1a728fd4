//! The depthloom application: command line, run loop and window.

pub mod cli;
pub mod config;
pub mod export;
pub mod feed;
mod regress;
pub mod run;
pub mod ui;
