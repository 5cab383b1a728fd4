//! Films of the reconstruction.
