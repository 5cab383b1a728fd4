//! Built-in analytic scenes, with true poses and surfaces.
