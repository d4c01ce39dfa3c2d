//! The search space. Settings are found by index arithmetic, and the grid is never listed.

use std::fmt::Debug;
use std::sync::Arc;

use crate::rng::Rng;

/// Says which settings may be tried, where not all may.
pub trait Restriction: Debug + Send + Sync {
    /// Draws an allowed setting, as uniformly as is feasible.
    fn draw(&self, rng: &mut Rng) -> u64;

    /// Returns an allowed setting that is close to this one, or the same as it.
    fn near(&self, setting: u64, rng: &mut Rng) -> u64;
}

/// The values that one tuned parameter can take.
#[derive(Debug, Clone, PartialEq)]
pub enum Axis {
    /// Finite numbers, in any order. Near values are expected to score alike.
    Numbers(Vec<f64>),
    /// This many values without an order.
    Categories(usize),
}

/// An axis with more than one value.
///
/// A value's *position* is its index in the axis as given. Its *level* is its rank from the lowest
/// number, or for a category its position.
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

    /// Draws another level. For numbers, a near one is more likely than a far one.
    fn nearby_level(&self, level: usize, rng: &mut Rng) -> usize {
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

/// The grid of all settings.
pub(crate) struct Space {
    pub setting_count: u64,
    pub dimensions: Vec<Dimension>,
    pub restriction: Option<Arc<dyn Restriction>>,
}

impl Space {
    pub fn new(axes: &[Axis]) -> Self {
        let mut setting_count = 1;
        let mut dimensions = Vec::new();
        for axis in axes.iter().rev() {
            let dimension = Dimension::new(axis, setting_count);
            setting_count *= dimension.levels as u64;
            if dimension.levels > 1 {
                dimensions.push(dimension);
            }
        }
        Self { setting_count, dimensions, restriction: None }
    }

    /// Draws a setting uniformly.
    pub fn draw(&self, rng: &mut Rng) -> u64 {
        match &self.restriction {
            Some(restriction) => restriction.draw(rng),
            None => rng.below(self.setting_count),
        }
    }

    fn allowed_near(&self, setting: u64, rng: &mut Rng) -> u64 {
        self.restriction.as_ref().map_or(setting, |restriction| restriction.near(setting, rng))
    }

    /// Draws up to `count` distinct settings that use each axis's values evenly.
    pub fn latin_hypercube(&self, count: usize, rng: &mut Rng) -> Vec<u64> {
        let mut settings = vec![0; count];
        if self.setting_count <= count as u64 {
            settings = (0..self.setting_count).collect();
        } else {
            for dimension in &self.dimensions {
                rng.shuffle(&mut settings);
                for (stratum, setting) in settings.iter_mut().enumerate() {
                    let share = (stratum as f64 + rng.unit()) / count as f64;
                    let level = (share * dimension.levels as f64) as usize;
                    *setting = dimension.with_level(*setting, level.min(dimension.levels - 1));
                }
            }
        }
        settings.iter_mut().for_each(|setting| *setting = self.allowed_near(*setting, rng));
        settings.sort();
        settings.dedup();
        rng.shuffle(&mut settings);
        settings
    }

    /// Draws a setting that differs from this one in one axis or a few.
    pub fn neighbour(&self, mut setting: u64, rng: &mut Rng) -> u64 {
        while !self.dimensions.is_empty() {
            let dimension = &self.dimensions[rng.index(self.dimensions.len())];
            setting = dimension
                .with_level(setting, dimension.nearby_level(dimension.level(setting), rng));
            if rng.unit() < 0.45 {
                break;
            }
        }
        self.allowed_near(setting, rng)
    }
}
