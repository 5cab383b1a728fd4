//! The depthloom application: command line, run loop and window.

pub mod ui;
