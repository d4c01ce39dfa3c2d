//! Seeded draws for the search.

use rufous_metrics::SplitMix64;

/// A seeded random number generator that gives the same draws on every machine.
#[derive(Debug, Clone)]
pub struct Rng(SplitMix64);

impl Rng {
    /// Creates a generator. Each `stream` of a seed is independent of the others.
    pub fn new(seed: u64, stream: u64) -> Self {
        Self(SplitMix64(SplitMix64(SplitMix64(seed).bits() ^ stream).bits()))
    }

    /// Draws a whole number from 0 up to, but not including, `bound`.
    pub fn below(&mut self, bound: u64) -> u64 {
        ((u128::from(self.0.bits()) * u128::from(bound)) >> 64) as u64
    }

    pub fn index(&mut self, length: usize) -> usize {
        self.below(length as u64) as usize
    }

    /// Draws twice from the standard normal distribution, by Marsaglia's polar method.
    fn normal_pair(&mut self) -> [f64; 2] {
        loop {
            let [x, y] = [2.0 * self.unit() - 1.0, 2.0 * self.unit() - 1.0];
            let square = x * x + y * y;
            if square > 0.0 && square < 1.0 {
                return [x, y].map(|part| part * (-2.0 * libm::log(square) / square).sqrt());
            }
        }
    }

    /// Draws `count` times from the standard normal distribution.
    pub fn normals(&mut self, count: usize) -> Vec<f64> {
        std::iter::repeat_with(|| self.normal_pair()).flatten().take(count).collect()
    }

    /// Draws a number from 0 up to, but not including, 1.
    pub fn unit(&mut self) -> f64 {
        self.0.unit()
    }

    /// Puts the items in a uniformly random order.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.index(last + 1));
        }
    }
}
