//! Plumbing for compute shaders: memory, kernels and their dispatches.

mod kernel;
pub(crate) mod layout;
mod memory;

pub(crate) use kernel::KernelCache;
pub use kernel::{Bindings, Dispatch, Kernel};
pub(crate) use memory::Mapping;
pub use memory::Readback;
