//! SplitMix64. Our own, so that a seed means the same in every release.

#[derive(Debug, Clone)]
pub struct Rng(u64);

impl Rng {
    /// Each `stream` of a seed is independent of the others.
    pub fn new(seed: u64, stream: u64) -> Self {
        Self(Self(Self(seed).bits() ^ stream).bits())
    }

    fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        mixed ^ (mixed >> 31)
    }

    pub fn below(&mut self, bound: u64) -> u64 {
        ((u128::from(self.bits()) * u128::from(bound)) >> 64) as u64
    }

    pub(crate) fn index(&mut self, length: usize) -> usize {
        self.below(length as u64) as usize
    }

    /// Two draws from the standard normal distribution, by Marsaglia's polar method.
    fn normal_pair(&mut self) -> [f64; 2] {
        loop {
            let [x, y] = [2.0 * self.unit() - 1.0, 2.0 * self.unit() - 1.0];
            let square = x * x + y * y;
            if square > 0.0 && square < 1.0 {
                return [x, y].map(|part| part * (-2.0 * libm::log(square) / square).sqrt());
            }
        }
    }

    pub(crate) fn normals(&mut self, count: usize) -> Vec<f64> {
        std::iter::repeat_with(|| self.normal_pair()).flatten().take(count).collect()
    }

    /// From 0 up to, but not including, 1.
    pub fn unit(&mut self) -> f64 {
        (self.bits() >> 11) as f64 / (1u64 << 53) as f64
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last as u64 + 1) as usize);
        }
    }
}
