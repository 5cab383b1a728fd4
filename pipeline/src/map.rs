//! The sparse map's GPU memory, and its growth. `common/map.wgsl` describes the layout.

use crate::compute::{Bindings, Dispatch, Kernel, layout::gpu_structs};
use crate::{Calibration, Gpu, MapUsage, Result, Settings};

gpu_structs! {
    struct MapLayout in ALLOCATE {
        voxel_size_m: f32,
        max_distance_m: f32,
        capacity: u32,
        page_mask: u32,
    }
    struct MapCounts in ALLOCATE {
        bricks: u32,
        pages: u32,
        overflowed: u32,
    }
}

/// The atlas grows by layers of 64 x 32 bricks, up to the 2048 texels that every device allows.
const LAYER_BRICKS: u32 = 2048;
const MAX_LAYERS: u32 = 256;
const FEWEST_LAYERS: u32 = 8;
/// A large room at 1 cm. A map starts with room for one, since growing takes the memory of two maps for a moment.
const ROOM_BRICKS: f32 = 32_768.0;
/// A page's key and a bit for each of its bricks.
const CLAIM_BYTES: usize = 4 + 512 / 8;

/// A truncated signed distance field, with colour if asked for.
#[derive(Debug)]
pub(crate) struct Map {
    layout: MapLayout,
    least_truncation_m: f32,
    counts: wgpu::Buffer,
    bricks: wgpu::Buffer,
    /// Distances, then colours if there are any.
    atlases: Vec<wgpu::TextureView>,
    bindings: Bindings,
}

impl Map {
    /// An empty map that suits a source's noise.
    pub(crate) fn new(gpu: &Gpu, calibration: &Calibration, settings: &Settings) -> Self {
        let share = (0.01 / settings.voxel_size_m).min(1.0).powi(2);
        Self::with_room(gpu, calibration, settings, (share * ROOM_BRICKS) as u32)
    }

    /// The same, with room for `bricks`.
    pub(crate) fn with_room(gpu: &Gpu, calibration: &Calibration, settings: &Settings, bricks: u32) -> Self {
        let least_m = settings.least_truncation_m();
        let widest_m = settings.truncation_sigmas * calibration.noise.sigma_m(settings.depth_range_m(calibration)[1]);
        let max_distance_m = widest_m.clamp(least_m, 5.0 * least_m);
        let layout = MapLayout { voxel_size_m: settings.voxel_size_m, max_distance_m, ..Default::default() };
        let coloured = settings.colour && calibration.colour.is_some();
        let layers = FEWEST_LAYERS.max(bricks / LAYER_BRICKS + 2).min(max_layers(coloured, settings.map_memory_mb));
        Self::allocate(gpu, layout, least_m, gpu.buffer("map counts", size_of::<MapCounts>()), coloured, layers)
    }

    fn allocate(
        gpu: &Gpu,
        layout: MapLayout,
        least_truncation_m: f32,
        counts: wgpu::Buffer,
        coloured: bool,
        layers: u32,
    ) -> Self {
        let (capacity, pages) = (layers * LAYER_BRICKS, page_count(layers));
        let layout = MapLayout { capacity, page_mask: pages - 1, ..layout };
        let atlas = |label, size| gpu.texture(label, size, wgpu::TextureFormat::R32Uint);
        let size = [512, 256, 8 * layers];
        let mut atlases = vec![atlas("distances", size), atlas("colours", if coloured { size } else { [1, 1, 2] })];
        let bricks = gpu.buffer("bricks", capacity as usize * 16);
        let bindings = Bindings::default()
            .buffer("map_layout", &gpu.buffer_of("map layout", &[layout]))
            .buffer("map_counts", &counts)
            .texture("page_keys", &atlas("page keys", [256, pages / 256, 1]))
            .texture("page_entries", &atlas("page entries", [512, 256, 8 * pages / LAYER_BRICKS]))
            .buffer("claims", &gpu.buffer("claims", pages as usize * CLAIM_BYTES))
            .buffer("bricks", &bricks)
            .buffer("visible_slots", &gpu.buffer("visible slots", capacity as usize * 4))
            .texture("distances", &atlases[0])
            .texture("colours", &atlases[1]);
        atlases.truncate(1 + usize::from(coloured));
        Self { layout, least_truncation_m, counts, bricks, atlases, bindings }
    }

    /// What allocates an empty map half as large again, on any thread; `None` at the limit.
    pub(crate) fn larger(&self, gpu: &Gpu, limit_mb: u32) -> Option<impl FnOnce() -> Self + use<>> {
        let (gpu, counts, coloured) = (gpu.clone(), self.counts.clone(), self.is_coloured());
        let (layout, least_truncation_m) = (self.layout, self.least_truncation_m);
        let layers = (self.layers() * 3).div_ceil(2).min(max_layers(coloured, limit_mb));
        (layers > self.layers()).then_some(move || {
            reindex_kernel(&gpu);
            Self::allocate(&gpu, layout, least_truncation_m, counts, coloured, layers)
        })
    }

    /// Fills the map that `larger` made, which then takes this one's place. `counts` must be those of the last work submitted.
    pub(crate) fn copy_into(&self, gpu: &Gpu, larger: &Self, counts: MapCounts) {
        let bricks = self.usage(counts).bricks;
        gpu.queue.write_buffer(&self.counts, 0, bytemuck::bytes_of(&MapCounts { bricks, ..Default::default() }));
        let mut encoder = gpu.encoder();
        encoder.copy_buffer_to_buffer(&self.bricks, 0, &larger.bricks, 0, self.bricks.size());
        for (old, new) in self.atlases.iter().zip(&larger.atlases) {
            let (old, new) = (old.texture(), new.texture());
            encoder.copy_texture_to_texture(old.as_image_copy(), new.as_image_copy(), old.size());
        }
        Dispatch::record_all(&[reindex_kernel(gpu).over(gpu, &larger.bindings, [bricks, 1, 1])], &mut encoder);
        gpu.submit(encoder.finish());
    }

    /// Whether the next few frames might not fit.
    pub(crate) fn is_nearly_full(&self, counts: MapCounts) -> bool {
        counts.bricks + LAYER_BRICKS > self.layout.capacity || counts.pages > self.layout.page_mask / 8 * 3
    }

    pub(crate) fn usage(&self, counts: MapCounts) -> MapUsage {
        MapUsage {
            bricks: counts.bricks.min(self.layout.capacity),
            gpu_bytes: gpu_bytes(self.is_coloured(), self.layers()),
        }
    }

    /// Waits for all submitted work, and returns the coordinates of the brick in each slot.
    pub(crate) fn read_bricks(&self, gpu: &Gpu) -> Result<Vec<[i32; 4]>> {
        let counts = gpu.read_buffer::<MapCounts>(&self.counts, 1)?[0];
        gpu.read_buffer(&self.bricks, self.usage(counts).bricks as usize)
    }

    /// The lowest and highest corner of the box around all bricks.
    pub(crate) fn bounds_m(&self, gpu: &Gpu) -> Result<Option<[[f32; 3]; 2]>> {
        let corners = self.read_bricks(gpu)?.into_iter().map(|[x, y, z, _]| nalgebra::Vector3::new(x, y, z));
        let bounds = corners.map(|low| [low, low.add_scalar(1)]).reduce(|a, b| [a[0].inf(&b[0]), a[1].sup(&b[1])]);
        Ok(bounds.map(|bounds| bounds.map(|corner| (corner.cast::<f32>() * 8.0 * self.layout.voxel_size_m).into())))
    }

    /// The stored distance from which on a voxel may have been truncated.
    pub(crate) fn least_truncation(&self) -> f32 {
        self.least_truncation_m / self.layout.max_distance_m
    }

    /// How far it reaches from the origin along each axis: `BRICK_RANGE` bricks.
    pub(crate) fn range_m(&self) -> f64 {
        4096.0 * 8.0 * f64::from(self.layout.voxel_size_m)
    }

    pub(crate) fn is_coloured(&self) -> bool {
        self.atlases.len() > 1
    }

    /// The value of the shaders' `COLOURED`.
    pub(crate) fn constant(&self) -> (&'static str, f64) {
        ("COLOURED", self.is_coloured().into())
    }

    pub(crate) fn capacity(&self) -> u32 {
        self.layout.capacity
    }

    pub(crate) fn counts(&self) -> &wgpu::Buffer {
        &self.counts
    }

    /// Its resources, under the names in `common/field.wgsl`. Growth replaces all but `map_counts`.
    pub(crate) fn bindings(&self) -> Bindings {
        self.bindings.clone()
    }

    fn layers(&self) -> u32 {
        self.layout.capacity / LAYER_BRICKS
    }
}

fn reindex_kernel(gpu: &Gpu) -> Kernel {
    gpu.kernel(&depthloom_shaders::ALLOCATE, "reindex", &[])
}

/// A surface fills about 70 bricks of a page, so this keeps the table about a tenth full.
fn page_count(layers: u32) -> u32 {
    (layers * LAYER_BRICKS / 8).next_power_of_two().max(LAYER_BRICKS)
}

fn gpu_bytes(coloured: bool, layers: u32) -> u64 {
    let brick_bytes = 512 * 4 * (1 + u64::from(coloured)) + 16 + 4;
    u64::from(layers * LAYER_BRICKS) * brick_bytes + u64::from(page_count(layers)) * (4 + 512 * 4 + CLAIM_BYTES as u64)
}

fn max_layers(coloured: bool, limit_mb: u32) -> u32 {
    (2..=MAX_LAYERS)
        .take_while(|layers| gpu_bytes(coloured, *layers) <= u64::from(limit_mb) * 1_000_000)
        .last()
        .unwrap_or(1)
}
