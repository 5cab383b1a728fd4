//! Textures: painted once with anti-aliased shapes, then sampled through mip levels.

pub(super) type Rgb = [u8; 3];

/// Texels packed as `0x00BBGGRR`.
struct Level {
    width: usize,
    height: usize,
    texels: Vec<u32>,
}

pub(super) fn pack([r, g, b]: Rgb) -> u32 {
    u32::from_le_bytes([r, g, b, 0])
}

/// Blends packed colours; `weight` runs from 0 (all `a`) to 256 (all `b`).
pub(super) fn blend(a: u32, b: u32, weight: u32) -> u32 {
    narrow(blend_wide(widen(a), widen(b), weight))
}

const WIDE_CHANNELS: u64 = 0x00ff_00ff_00ff;

/// Gives each channel 16 bits, so that one multiplication weighs all three.
fn widen(colour: u32) -> u64 {
    (u64::from(colour) | u64::from(colour) << 24) & WIDE_CHANNELS
}

fn narrow(wide: u64) -> u32 {
    (wide | wide >> 24) as u32 & 0x00ff_ffff
}

fn blend_wide(a: u64, b: u64, weight: u32) -> u64 {
    ((a * u64::from(256 - weight) + b * u64::from(weight) + 0x0080_0080_0080) >> 8) & WIDE_CHANNELS
}

impl Level {
    fn halved(&self) -> Self {
        let (width, height) = (self.width.div_ceil(2), self.height.div_ceil(2));
        let mut texels = Vec::with_capacity(width * height);
        for rows in self.texels.chunks(2 * self.width) {
            let (lower, upper) = (&rows[..self.width], &rows[rows.len() - self.width..]);
            texels.extend(lower.chunks(2).zip(upper.chunks(2)).map(|(a, b)| {
                let sum = widen(a[0]) + widen(a[a.len() - 1]) + widen(b[0]) + widen(b[b.len() - 1]);
                narrow(((sum + 0x0002_0002_0002) >> 2) & WIDE_CHANNELS)
            }));
        }
        Self { width, height, texels }
    }

    /// Bilinear, at a position in 256ths of a texel from the corner.
    fn sample(&self, [x, y]: [u32; 2]) -> u64 {
        let (x, y) = (x.saturating_sub(128), y.saturating_sub(128));
        let pair = |at: u32, side: usize| [at >> 8, (at >> 8) + 1].map(|index| (index as usize).min(side - 1));
        let [left, right] = pair(x, self.width);
        let [lower, upper] = pair(y, self.height).map(|row| {
            let start = row * self.width;
            blend_wide(widen(self.texels[start + left]), widen(self.texels[start + right]), x & 255)
        });
        blend_wide(lower, upper, y & 255)
    }
}

/// A texture being painted, in metres from its lower left corner.
pub(super) struct Canvas {
    level: Level,
    texel_m: f32,
    pub size_m: [f32; 2],
}

impl Canvas {
    pub fn new(size_m: [f32; 2], texel_m: f32, ground: Rgb) -> Self {
        let [width, height] = size_m.map(|side| (side / texel_m) as usize + 1);
        Self { level: Level { width, height, texels: vec![pack(ground); width * height] }, texel_m, size_m }
    }

    pub fn rectangle(&mut self, corner_m: [f32; 2], size_m: [f32; 2], colour: Rgb, opacity: f32) {
        let low = corner_m.map(|at| at / self.texel_m);
        let high = [0, 1].map(|axis| low[axis] + size_m[axis] / self.texel_m);
        let overlap = |at: f32, axis: usize| (high[axis].min(at + 1.0) - low[axis].max(at)).max(0.0);
        self.fill(low, high, colour, |x, y| opacity * overlap(x, 0) * overlap(y, 1));
    }

    /// A disc whose rim fades over `softness_m`, or over a texel if that is more.
    pub fn disc(&mut self, centre_m: [f32; 2], radius_m: f32, softness_m: f32, colour: Rgb, opacity: f32) {
        let (centre, radius) = (centre_m.map(|at| at / self.texel_m), radius_m / self.texel_m);
        let sharpness = (self.texel_m / softness_m).min(1.0);
        self.fill(centre.map(|at| at - radius), centre.map(|at| at + radius), colour, |x, y| {
            let distance = ((x + 0.5 - centre[0]).powi(2) + (y + 0.5 - centre[1]).powi(2)).sqrt();
            opacity * ((radius - distance) * sharpness).clamp(0.0, 1.0)
        });
    }

    fn fill(&mut self, low: [f32; 2], high: [f32; 2], colour: Rgb, cover: impl Fn(f32, f32) -> f32) {
        let Level { width, height, texels } = &mut self.level;
        let colour = pack(colour);
        for y in low[1] as usize..(high[1] as usize + 1).min(*height) {
            for x in low[0] as usize..(high[0] as usize + 1).min(*width) {
                let texel = &mut texels[y * *width + x];
                *texel = blend(*texel, colour, (cover(x as i32 as f32, y as i32 as f32) * 256.0) as u32);
            }
        }
    }

    /// Dims it to `light`, from 0 to 1, and builds its mip levels.
    pub fn finish(mut self, light: f32) -> Texture {
        self.level.texels.iter_mut().for_each(|texel| *texel = blend(0, *texel, (light * 256.0) as u32));
        let levels = std::iter::successors(Some(self.level), |level| (level.texels.len() > 1).then(|| level.halved()));
        Texture { levels: levels.collect(), texels_per_m: 1.0 / self.texel_m }
    }
}

pub(super) struct Texture {
    levels: Vec<Level>,
    texels_per_m: f32,
}

impl Texture {
    /// A trilinear sampler of packed colours, for pixels that each cover `footprint_m`.
    pub fn sampler(&self, footprint_m: f32) -> impl Fn([f32; 2]) -> u32 {
        let last = self.levels.len() - 1;
        let footprint = footprint_m * self.texels_per_m;
        let detail = if footprint > 1.0 { footprint.log2().min(last as f32) } else { 0.0 };
        let (index, coarseness) = (detail as usize, (detail * 256.0) as u32 & 255);
        let (fine, coarse) = (&self.levels[index], &self.levels[last.min(index + 1)]);
        let scale = self.texels_per_m * 256.0 / (1 << index) as f32;
        move |position_m| {
            let at = position_m.map(|coordinate| (coordinate * scale) as u32);
            let colour = fine.sample(at);
            narrow(match coarseness {
                0 => colour,
                _ => blend_wide(colour, coarse.sample(at.map(|coordinate| coordinate / 2)), coarseness),
            })
        }
    }
}
