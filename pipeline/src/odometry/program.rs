//! A frame's commands. They hold nothing of the frame itself, so they can be recorded before it arrives.

use super::camera::Camera;
use super::images::Images;
use super::params::Params;
use super::slot::{CAMERA_AT, COUNTS_AT, DEPTH_AT, SlotHandles, TIMESTAMPS, TIMESTAMPS_AT};
use super::stages::{Plan, Stages};
use crate::compute::Dispatch;
use crate::{Gpu, Stage, map::MapCounts};

/// All that a frame's commands refer to.
#[derive(Debug, Clone)]
pub(super) struct Program {
    pub gpu: Gpu,
    pub images: Images,
    pub stages: Stages,
    pub map_counts: wgpu::Buffer,
    /// Runs after the stages of each frame that is due to be fused.
    pub epilogue: Vec<Dispatch>,
}

impl Program {
    /// Upload, stages and result, for one submission.
    pub fn record_frame(&self, plan: Plan, slot: &SlotHandles) -> wgpu::CommandBuffer {
        let images = &self.images;
        let mut encoder = self.gpu.encoder();
        let mut upload = |offset: usize, target, bytes: usize| {
            encoder.copy_buffer_to_buffer(&slot.upload, offset as u64, target, 0, bytes as u64);
        };
        upload(0, &images.params, size_of::<Params>());
        upload(DEPTH_AT, &images.depth_words, slot.colour_at - DEPTH_AT);
        if plan.colour {
            upload(slot.colour_at, &images.colour_words, slot.upload.size() as usize - slot.colour_at);
        }
        if plan.place {
            upload(CAMERA_AT, &images.camera, size_of::<Camera>());
        }
        if plan.raycast {
            let (from, to) = (images.next_reference.texture(), images.reference.texture());
            encoder.copy_texture_to_texture(from.as_image_copy(), to.as_image_copy(), from.size());
        }

        self.record_stages(&mut encoder, plan, slot.timestamps.as_ref().map(|(queries, _)| queries));

        encoder.copy_buffer_to_buffer(&images.camera, 0, &slot.result, 0, size_of::<Camera>() as u64);
        encoder.copy_buffer_to_buffer(
            &self.map_counts,
            0,
            &slot.result,
            COUNTS_AT as u64,
            size_of::<MapCounts>() as u64,
        );
        if let Some((queries, resolved)) = &slot.timestamps {
            encoder.resolve_query_set(queries, 0..TIMESTAMPS as u32, resolved, 0);
            encoder.copy_buffer_to_buffer(resolved, 0, &slot.result, TIMESTAMPS_AT as u64, resolved.size());
        }
        encoder.finish()
    }

    /// Only the raycast, from wherever the camera is.
    pub fn record_raycast(&self) -> wgpu::CommandBuffer {
        let mut encoder = self.gpu.encoder();
        self.record_stages(&mut encoder, Plan { raycast: true, ..Plan::default() }, None);
        encoder.finish()
    }

    fn record_stages(&self, encoder: &mut wgpu::CommandEncoder, plan: Plan, queries: Option<&wgpu::QuerySet>) {
        encoder.clear_buffer(&self.images.visibility, 0, None);
        // Passes are costly, so there is only one unless the adapter can take timestamps nowhere but at their ends.
        let inside = self.gpu.device.features().contains(wgpu::Features::TIMESTAMP_QUERY_INSIDE_PASSES);
        let stages_per_pass = if queries.is_some() && !inside { 1 } else { Stage::ALL.len() };
        for stages in Stage::ALL.chunks(stages_per_pass) {
            let (first, last) = (stages[0] as u32, stages[stages.len() - 1]);
            let timestamp_writes = queries.map(|query_set| wgpu::ComputePassTimestampWrites {
                query_set,
                beginning_of_pass_write_index: (first == 0).then_some(0),
                end_of_pass_write_index: Some(last as u32 + 1),
            });
            let mut pass = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor { label: None, timestamp_writes });
            for stage in stages {
                self.stages.of(*stage, plan).for_each(|dispatch| dispatch.record(&mut pass));
                if *stage == Stage::Raycast && plan.fuse {
                    self.epilogue.iter().for_each(|dispatch| dispatch.record(&mut pass));
                }
                if let Some(queries) = queries.filter(|_| *stage != last) {
                    pass.write_timestamp(queries, *stage as u32 + 1);
                }
            }
        }
    }
}
