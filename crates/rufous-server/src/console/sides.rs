//! The two sides that a page compares: B is a setting of its run, and A one of that run or of another.

use rufous_analysis::Overview;
use rufous_model::Grid;
use rufous_results::Results;
use serde::Deserialize;

use super::addresses::encoded;
use super::frame::ConsolePage;

/// What the reader has chosen, which the run's pages hand on to each other.
#[derive(Clone, Default, Deserialize)]
pub(super) struct Choice {
    pub a: Option<u64>,
    pub b: Option<u64>,
    /// The id of A's run, if that is another. It may be empty.
    #[serde(default)]
    pub against: String,
}

impl Choice {
    pub fn parameters(&self) -> impl Iterator<Item = (&'static str, String)> {
        let against = Some(self.against.clone()).filter(|id| !id.is_empty());
        let all = [
            ("a", self.a.map(|it| it.to_string())),
            ("b", self.b.map(|it| it.to_string())),
            ("against", against),
        ];
        all.into_iter().filter_map(|(name, value)| Some((name, value?)))
    }

    /// Writes the parameters, each after a `&`.
    pub fn query_string(&self) -> String {
        self.parameters().map(|(name, value)| format!("&{name}={}", encoded(&value))).collect()
    }
}

#[derive(Clone)]
pub(super) struct Sides {
    /// A's run, if that is another.
    pub earlier: Option<Results>,
    /// Absent if there is nothing to compare with.
    pub a: Option<u64>,
    pub b: u64,
}

impl Sides {
    /// Finds two settings of one run. What was chosen of another run does not count.
    pub fn of_one_run(
        grid: &Grid,
        overview: &Overview,
        choice: &Choice,
    ) -> Result<Self, ConsolePage> {
        let b = checked(grid, choice.b.unwrap_or_else(|| best(grid, overview)))?;
        let ranked = overview.board.top.iter().map(|standing| standing.setting);
        let usual = grid.baseline().into_iter().chain(ranked).find(|other| *other != b);
        let a = choice.a.filter(|_| choice.against.is_empty()).or(usual);
        Ok(Self { earlier: None, a: a.map(|a| checked(grid, a)).transpose()?, b })
    }

    /// Returns A as [`Results::explain`] takes it.
    pub fn before<'a>(&'a self, own: &'a Results) -> Option<(&'a Results, u64)> {
        Some((self.earlier.as_ref().unwrap_or(own), self.a?))
    }
}

pub(super) fn best(grid: &Grid, overview: &Overview) -> u64 {
    let first = overview.board.top.first().map(|standing| standing.setting);
    overview.best.or(first).unwrap_or_else(|| grid.usual_setting())
}

pub(super) fn checked(grid: &Grid, setting: u64) -> Result<u64, ConsolePage> {
    match setting < grid.index_bound() {
        true => Ok(setting),
        false => Err(ConsolePage::not_found("the run has no such setting")),
    }
}
