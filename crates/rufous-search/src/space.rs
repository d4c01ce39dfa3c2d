//! The settings as points, which are never listed.

#[derive(Debug, Clone, PartialEq)]
pub enum Axis {
    /// Finite numbers, in any order. Near values are expected to score alike.
    Numbers(Vec<f64>),
    /// This many values without an order.
    Categories(usize),
}

impl Axis {
    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Numbers(values) => values.len(),
            Self::Categories(count) => *count,
        }
    }
}

pub(crate) struct Space {
    pub settings: u64,
}

impl Space {
    pub fn new(axes: &[Axis]) -> Self {
        Self { settings: axes.iter().map(|axis| axis.len() as u64).product() }
    }
}
