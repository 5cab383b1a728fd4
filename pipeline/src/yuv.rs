//! Views as video frames.

use crate::compute::{Bindings, Dispatch, Kernel, Readback};
use crate::{Error, Gpu, MAX_IMAGE_SIDE, Result, ViewTexture};

/// Converts views of one size to planar YUV 4:2:0 (BT.601, limited range), over a dark backdrop.
#[derive(Debug)]
pub struct YuvConverter {
    gpu: Gpu,
    size: [u32; 2],
    kernel: Kernel,
    planes: wgpu::Buffer,
    readback: Readback,
}

impl YuvConverter {
    /// Prepares for views of this width and height, which may be odd.
    pub fn new(gpu: &Gpu, size: [u32; 2]) -> Result<Self> {
        if !size.iter().all(|side| (1..=MAX_IMAGE_SIDE).contains(side)) {
            return Err(Error::Frame(format!("a video's sides must be 1 to {MAX_IMAGE_SIDE} pixels")));
        }
        Ok(Self {
            gpu: gpu.clone(),
            size,
            kernel: gpu.kernel(&depthloom_shaders::RGBA_TO_YUV, "rgba_to_yuv", &[]),
            planes: gpu.buffer("yuv", frame_bytes(size)),
            readback: Readback::new(gpu, frame_bytes(size)),
        })
    }

    /// Waits for what was drawn, and returns the Y, U and V planes in unpadded rows.
    /// Each U and V value is the mean of a 2x2 block.
    pub fn convert(&mut self, view: &ViewTexture) -> Result<Vec<u8>> {
        if view.size() != self.size {
            return Err(Error::Frame(format!("a view of {:?} pixels is not the video's {:?}", view.size(), self.size)));
        }
        let bytes = frame_bytes(self.size);
        let words = bytes.div_ceil(4) as u32;
        let bindings = Bindings::default().texture("picture", view.view()).buffer("planes", &self.planes);
        let mut encoder = self.gpu.encoder();
        Dispatch::record_all(&[self.kernel.over(&self.gpu, &bindings, [words, 1, 1])], &mut encoder);
        encoder.copy_buffer_to_buffer(&self.planes, 0, self.readback.buffer(), 0, 4 * u64::from(words));
        self.readback.request(self.gpu.submit(encoder.finish()));
        self.readback.read(&self.gpu, |mapped| mapped[..bytes].to_vec())
    }
}

fn frame_bytes([width, height]: [u32; 2]) -> usize {
    (width * height + 2 * width.div_ceil(2) * height.div_ceil(2)) as usize
}
