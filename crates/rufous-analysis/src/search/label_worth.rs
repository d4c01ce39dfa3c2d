//! What a search's model of the rankings says that each label is worth.
//!
//! An [`Assessment`](crate::labelling::Assessment) knows only the settings that were tried on every
//! query, which are few in a search. The model also knows the untried ones that may be the best.

use std::collections::HashMap;

use rufous_judging::Pair;
use rufous_store::Run;

use super::model::{SearchModel, learns_from_rankings};
use crate::labelling::Study;
use crate::pass::Pass;

/// How much each document's grade bears on which setting is the best, by its query's index and its id.
#[derive(Default)]
pub struct LabelWorth(HashMap<(usize, String), f64>);

impl LabelWorth {
    /// Fits the model by the labels that a run has stored. Nothing has any worth unless the run is a
    /// search that learns from rankings, and steers by partial labels.
    pub fn of_search(run: &Run) -> Pass<'_, Self> {
        Box::pin(async move {
            let is_modelled =
                learns_from_rankings(&run.plan) && Study::has_partial_labels(&run.plan);
            let Some(search) = run.plan.search.as_ref().filter(|_| is_modelled) else {
                return Ok(Self::default());
            };
            let model =
                SearchModel::new(&Study::estimated_tables(run).await?, search, &search.training);
            Ok(Self(model.with_rankings(run).await?.worth_of_labels().await))
        })
    }

    pub fn of(&self, study: &Study, pair: Pair) -> f64 {
        self.0.get(&(pair.query, study.id(pair).to_owned())).copied().unwrap_or(0.0)
    }

    /// Adds the model's worth to that of the `wanted` pairs, so that each has half of the say, and
    /// puts the most valuable first.
    pub fn add_to(&self, study: &Study, wanted: &mut [(Pair, f64)]) {
        if self.0.is_empty() {
            return;
        }
        let by_model = Vec::from_iter(wanted.iter().map(|(pair, _)| self.of(study, *pair)));
        let totals = [wanted.iter().map(|(_, worth)| worth).sum(), by_model.iter().sum()];
        let [of_wanted, of_model] = totals.map(|total: f64| total.max(f64::MIN_POSITIVE));
        for ((_, worth), by_model) in wanted.iter_mut().zip(by_model) {
            *worth = *worth / of_wanted + by_model / of_model;
        }
        wanted.sort_by(|a, b| b.1.total_cmp(&a.1));
    }
}
