//! Keyframes, and what rests on them: relocalisation, loop closure, refinement and saved maps.

mod align;
mod back_end;
mod camera;
mod capture;
mod closure;
mod correction;
mod graph;
mod level;
mod matching;
mod motion;
mod moved;
mod nudge;
mod place;
mod rebuild;
mod refine;
mod relocaliser;
mod residuals;
mod saved;
mod search;
mod selection;
mod store;
mod tasks;
#[cfg(test)]
mod tests;
mod thumbnail;
mod trajectory;
mod verify;

pub(crate) use back_end::BackEnd;
pub(crate) use rebuild::{Needs, rebuild};
pub use saved::{Corner, Keyframe, KeyframeCamera, KeyframeImage, Link, LinkKind, MAX_CORNERS, Overview, SavedMap};

impl crate::Settings {
    /// These settings with what a saved map needs: keyframes that hold all the depth, and a final mesh made of them.
    pub fn for_saved_maps(&self) -> Self {
        Self { keyframes: true, merge_depth: true, ..self.clone() }
    }

    fn merges_depth(&self) -> bool {
        self.merge_depth || self.loop_closure
    }

    pub(crate) fn keeps_keyframes(&self) -> bool {
        self.keyframes || self.merges_depth()
    }
}
