//! The settings as points, which are never listed.

use crate::Rng;

#[derive(Debug, Clone, PartialEq)]
pub enum Axis {
    /// Finite numbers, in any order. Near values are expected to score alike.
    Numbers(Vec<f64>),
    /// This many values without an order.
    Categories(usize),
}

/// An axis with more than one value. Its levels count its values, numbers from the lowest.
pub(crate) struct Dimension {
    pub levels: usize,
    pub is_ordered: bool,
    stride: u64,
    level_of_position: Vec<usize>,
    position_of_level: Vec<usize>,
}

impl Dimension {
    fn new(axis: &Axis, stride: u64) -> Self {
        let (levels, numbers) = match axis {
            Axis::Numbers(numbers) => (numbers.len(), Some(numbers)),
            Axis::Categories(count) => (*count, None),
        };
        let mut position_of_level: Vec<_> = (0..levels).collect();
        if let Some(numbers) = numbers {
            position_of_level.sort_by(|a, b| numbers[*a].total_cmp(&numbers[*b]));
        }
        let mut level_of_position = vec![0; levels];
        for (level, position) in position_of_level.iter().enumerate() {
            level_of_position[*position] = level;
        }
        Self { levels, is_ordered: numbers.is_some(), stride, level_of_position, position_of_level }
    }

    fn position(&self, setting: u64) -> usize {
        (setting / self.stride % self.levels as u64) as usize
    }

    pub fn level(&self, setting: u64) -> usize {
        self.level_of_position[self.position(setting)]
    }

    fn with_level(&self, setting: u64, level: usize) -> u64 {
        setting - self.position(setting) as u64 * self.stride
            + self.position_of_level[level] as u64 * self.stride
    }

    /// Another level: for numbers, a near one more often than a far one.
    fn step(&self, level: usize, rng: &mut Rng) -> usize {
        if !self.is_ordered {
            return (level + 1 + rng.index(self.levels - 1)) % self.levels;
        }
        let length = libm::pow(self.levels as f64, rng.unit() * rng.unit()) as usize;
        if level == 0 || (level + 1 < self.levels && rng.unit() < 0.5) {
            (level + length).min(self.levels - 1)
        } else {
            level.saturating_sub(length)
        }
    }
}

pub(crate) struct Space {
    pub settings: u64,
    pub dimensions: Vec<Dimension>,
}

impl Space {
    pub fn new(axes: &[Axis]) -> Self {
        let (mut settings, mut dimensions) = (1, Vec::new());
        for axis in axes.iter().rev() {
            let dimension = Dimension::new(axis, settings);
            settings *= dimension.levels as u64;
            dimensions.extend(Some(dimension).filter(|dimension| dimension.levels > 1));
        }
        Self { settings, dimensions }
    }

    /// Up to `count` distinct settings that use each axis's values evenly (a Latin hypercube).
    pub fn spread(&self, count: usize, rng: &mut Rng) -> Vec<u64> {
        let mut settings = vec![0; count];
        if self.settings <= count as u64 {
            settings = (0..self.settings).collect();
        } else {
            for dimension in &self.dimensions {
                rng.shuffle(&mut settings);
                for (stratum, setting) in settings.iter_mut().enumerate() {
                    let share = (stratum as f64 + rng.unit()) / count as f64;
                    let level = (share * dimension.levels as f64) as usize;
                    *setting = dimension.with_level(*setting, level.min(dimension.levels - 1));
                }
            }
            settings.sort();
            settings.dedup();
        }
        rng.shuffle(&mut settings);
        settings
    }

    /// A setting that differs from this one in one axis or a few.
    pub fn neighbour(&self, mut setting: u64, rng: &mut Rng) -> u64 {
        while !self.dimensions.is_empty() {
            let dimension = &self.dimensions[rng.index(self.dimensions.len())];
            setting = dimension.with_level(setting, dimension.step(dimension.level(setting), rng));
            if rng.unit() < 0.45 {
                break;
            }
        }
        setting
    }
}
