//! Works out how many hits the metrics need.

use rufous_metrics::Scoring;
use rufous_model::{Formula, PlannedMetric};

/// What a preset asks for when no metric has a cutoff.
const HITS_WITHOUT_CUTOFF: usize = 100;
/// The hits that comparisons and reports show of a ranking.
const FIRST_PAGE: usize = 10;

/// How many hits the metrics look at, and how many to ask for.
#[derive(Clone)]
pub(super) struct HitDepth {
    pub deepest_cutoff: usize,
    pub needed: usize,
    /// The metrics without a cutoff that a list of `needed` hits cuts short.
    cut_short: Vec<String>,
}

impl HitDepth {
    pub fn of(metrics: &[PlannedMetric]) -> Self {
        let ranked = |metric: &PlannedMetric| match &metric.formula {
            Formula::Ranked(ranked) => Some(ranked.clone()),
            _ => None,
        };
        let depth = |metric: &PlannedMetric| ranked(metric)?.depth();
        let deepest_cutoff = metrics.iter().filter_map(depth).max().unwrap_or(0);
        let all_have_one =
            deepest_cutoff > 0 && metrics.iter().all(|metric| depth(metric).is_some());
        let needed = if all_have_one && metrics.iter().all(|it| !it.formula.needs_judgements()) {
            FIRST_PAGE
        } else if all_have_one || deepest_cutoff > 1 {
            // Beside a cutoff, a metric without one takes the list that the cutoff asks for.
            deepest_cutoff
        } else {
            HITS_WITHOUT_CUTOFF
        };

        let mut cut_short = Vec::new();
        for metric in metrics {
            let Some(ranked) = ranked(metric).filter(|it| it.depth().is_none()) else { continue };
            let enough = if ranked.is_top_heavy() { FIRST_PAGE } else { HITS_WITHOUT_CUTOFF };
            if needed < enough {
                cut_short.push(metric.name.clone());
            }
        }
        Self { deepest_cutoff, needed, cut_short }
    }

    /// Asks for one more hit where the query's own document will be dropped.
    pub fn with_spare_hit(self, scoring: &Scoring) -> Self {
        Self { needed: self.needed + usize::from(scoring.ignore_identical_ids), ..self }
    }

    /// Returns the depth for a source, whose list is not the one that is scored.
    pub fn asking_for(&self, needed: usize) -> Self {
        Self { deepest_cutoff: self.deepest_cutoff.min(needed), needed, cut_short: Vec::new() }
    }

    /// Returns a warning for lists of `needed` hits, if they cut a metric short. `size_name` is
    /// what sets their length.
    pub fn cut_short_warning(&self, size_name: &str) -> Option<String> {
        let (first, needed) = (self.cut_short.first()?, self.needed);
        Some(format!(
            "{} will see only the {needed} hits that the deepest cutoff asks for; write a cutoff, as in {first}@{needed}, or set `{size_name}` for more",
            self.cut_short.join(" and ")
        ))
    }
}
