//! Plumbing for compute shaders: memory, kernels and their dispatches.

mod kernel;
mod memory;

pub(crate) use kernel::KernelCache;
pub use kernel::{Bindings, Dispatch, Kernel};
pub use memory::Readback;
