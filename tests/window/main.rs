//! The window, driven as a user would: through its accessibility tree, and for real under Xvfb.

mod driver;
mod live;
mod playing;
#[cfg(target_os = "linux")]
mod real;
mod sources;
