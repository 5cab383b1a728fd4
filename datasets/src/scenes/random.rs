//! Seeded random numbers that are the same on every machine and in every release.

/// The SplitMix64 generator.
#[derive(Debug, Clone)]
pub(super) struct Random(u64);

impl Random {
    pub fn new(seed: u64) -> Self {
        // Mixed once, so that neighbouring seeds do not give shifted copies of one stream.
        Self(Self(seed).bits())
    }

    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    pub fn between(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * ((self.bits() >> 40) as f32 / (1 << 24) as f32)
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[(self.bits() % choices.len() as u64) as usize]
    }

    /// Close to a standard normal, without transcendentals: the sum of eight uniform bytes.
    pub fn normal(&mut self) -> f32 {
        const EVEN_BYTES: u64 = 0x00ff_00ff_00ff_00ff;
        let bits = self.bits();
        let sum = ((bits & EVEN_BYTES) + ((bits >> 8) & EVEN_BYTES)).wrapping_mul(0x0001_0001_0001_0001) >> 48;
        (sum as i32 - 1020) as f32 * (1.0 / 209.02)
    }
}
