//! Which requests a job's settings have in common, and how many distinct ones are left.

use std::collections::BTreeSet;

use foldhash::HashSet;

use crate::{Element, Plan};

impl Plan {
    /// The axes that a source's requests depend on, in a short job.
    pub fn axes_of(&self, source: usize) -> BTreeSet<usize> {
        let mut axes = self.sources[source].named_axes();
        axes.extend(self.rewriting_axes(source));
        axes
    }

    fn rewriting_axes(&self, source: usize) -> &[usize] {
        if self.sources[source].holds_rewritten_query() { &self.annotations.axes } else { &[] }
    }

    /// Whether settings may have requests in common, so that a batch looks for earlier answers.
    pub fn shares_requests(&self) -> bool {
        self.merge.is_some() || !self.annotations.axes.is_empty()
    }

    /// The most requests that the job needs, before retries.
    pub fn most_requests(&self) -> u64 {
        if !self.shares_requests() {
            return self.elements() + self.drift_repeats();
        }
        let of_source = |source| self.distinct_requests(source).min(self.elements());
        (0..self.sources.len()).map(|source| of_source(source) + self.drift_repeats()).sum()
    }

    /// Those of the whole grid to one source.
    fn distinct_requests(&self, source: usize) -> u64 {
        let (grid, rewriting) = (&self.grid, self.rewriting_axes(source));
        // An axis that both rewrites the query and stands in the request is counted with the rewrites.
        let (both, named): (Vec<_>, Vec<_>) = self.sources[source]
            .named_axes()
            .into_iter()
            .partition(|axis| rewriting.contains(axis));
        let others: u64 = named.iter().map(|axis| grid.axes[*axis].values.len() as u64).product();
        let is_apart = |baseline: u64| {
            named.iter().any(|axis| !grid.axes[*axis].values.contains(grid.value(baseline, *axis)))
        };
        let baseline_is_apart = grid.baseline().is_some_and(is_apart);

        let mut variants = self.annotations.variants(grid);
        variants.retain(|setting| *setting < grid.points());
        let of_query = |query: u32| {
            let form = |setting: u64| {
                let rewritten = self.annotations.rewritten(grid, Element { query, setting });
                let values: Vec<_> = both.iter().map(|it| &grid.value(setting, *it).text).collect();
                (rewritten.filter(|_| !rewriting.is_empty()), values)
            };
            let forms: HashSet<_> = variants.iter().copied().map(form).collect();
            let is_new = |baseline| baseline_is_apart || !forms.contains(&form(baseline));
            let for_baseline = u64::from(grid.baseline().is_some_and(is_new));
            others.saturating_mul(forms.len() as u64).saturating_add(for_baseline)
        };
        let is_asked =
            |query: &u32| self.merge.as_ref().is_none_or(|merge| merge.may_ask(source, *query));
        (0..self.queries.len() as u32).filter(is_asked).map(of_query).fold(0, u64::saturating_add)
    }
}
