//! `replay --video`.
use crate::run::Run;
use anyhow::{Result, bail};
pub struct Film;
impl Film {
    pub fn create(_: &std::path::Path, _: &depthloom_pipeline::Gpu, _: &Run) -> Result<Self> {
        bail!("films cannot be written yet")
    }
    pub fn add_frame(&mut self, _: &mut Run) -> Result<()> {
        Ok(())
    }
    pub fn finish(self) -> Result<()> {
        Ok(())
    }
}
