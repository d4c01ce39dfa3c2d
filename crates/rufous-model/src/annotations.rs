//! The rewrites and concepts that annotators found for a job's queries. Annotators run when the job
//! is read, so no worker needs a dictionary.

use std::collections::BTreeMap;
use std::time::Duration;

use rufous_annotate::Rewritten;
use serde::{Deserialize, Serialize};

use crate::{Element, Grid};

/// The annotators' output for all queries. A **variant** is one combination of the values of
/// `axes`, or else a baseline off the grid.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Annotations {
    /// The axes that choose a dictionary or a mode, in order.
    pub axes: Vec<usize>,
    /// The rewrites of each query that some variant changes.
    pub rewrites: BTreeMap<u32, Rewrites>,
    /// Each concept's queries, in order. They are the same under every setting.
    pub concepts: BTreeMap<String, Vec<u32>>,
    pub times: Times,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Rewrites {
    /// The query's rewritten forms. They are distinct, and none is the query's own text.
    pub forms: Vec<Rewritten>,
    /// For each variant, an index into `forms`, or `None` if it leaves the query unchanged.
    pub of_variant: Vec<Option<u16>>,
}

/// How long each stage of annotation took, by the stage's name.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Times(pub Vec<(String, Duration)>);

/// Times always compare equal, so that a job which is read again to be resumed equals its stored
/// plan.
impl PartialEq for Times {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Annotations {
    pub fn is_empty(&self) -> bool {
        self.times.0.is_empty()
    }

    /// Returns how many variants lie on the grid.
    pub fn points(&self, grid: &Grid) -> u64 {
        self.axes.iter().map(|axis| grid.axes[*axis].values.len() as u64).product()
    }

    /// Returns one setting for each variant.
    pub fn variants(&self, grid: &Grid) -> Vec<u64> {
        let mut settings = vec![0];
        for &axis in &self.axes {
            let positions = 0..grid.axes[axis].values.len();
            let along = |setting| positions.clone().map(move |at| grid.moved(setting, axis, at));
            settings = settings.into_iter().flat_map(along).collect();
        }
        settings.extend(grid.points()..grid.index_bound());
        settings
    }

    fn variant(&self, grid: &Grid, setting: u64) -> usize {
        if setting == grid.points() {
            return self.points(grid) as usize;
        }
        self.axes.iter().fold(0, |variant, &axis| {
            variant * grid.axes[axis].values.len() + grid.position(setting, axis)
        })
    }

    /// Returns an element's rewritten query, or `None` if its setting leaves the query unchanged.
    pub(crate) fn rewritten(&self, grid: &Grid, element: Element) -> Option<&Rewritten> {
        let rewrites = self.rewrites.get(&element.query)?;
        let form = rewrites.of_variant[self.variant(grid, element.setting)]?;
        Some(&rewrites.forms[usize::from(form)])
    }

    /// Iterates over every text that a query is rewritten to.
    pub fn texts_of(&self, query: u32) -> impl Iterator<Item = String> {
        let forms = self.rewrites.get(&query).into_iter().flat_map(|rewrites| &rewrites.forms);
        forms.map(Rewritten::to_string)
    }

    /// Lists the nanoseconds that each annotator took to load, and to match all queries.
    pub fn stages(&self) -> impl Iterator<Item = (&str, u64)> {
        self.times.0.iter().map(|(name, time)| (name.as_str(), time.as_nanos() as u64))
    }
}
