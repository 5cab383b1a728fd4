//! The depthloom application: command line, run loop and window.

pub mod config;
pub mod feed;
pub mod run;
pub mod ui;
