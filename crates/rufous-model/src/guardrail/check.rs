//! Holds a guardrail against a plan: its metrics, its segments and its baseline.

use std::collections::BTreeSet;

use super::Guardrail;
use super::quantity::{Quantity, Scope, Segment};
use crate::{Diagnostic, Plan, PlannedMetric, normal_query, suggest};

/// Names the concepts that annotators have found, where a column's name may stand.
pub const CONCEPT: &str = "concept";

/// A column with a longer value, such as a vector, cannot group queries.
const LONGEST_SEGMENT_VALUE: usize = 199;

impl Plan {
    /// Refuses a guardrail that this plan's results could not decide.
    pub fn check_guardrail(&self, guardrail: &Guardrail) -> Result<(), Diagnostic> {
        self.check_outline_of(guardrail)?;
        self.check_quantities(guardrail)
    }

    /// Refuses a guardrail that needs a baseline or a column which this plan lacks.
    pub fn check_outline_of(&self, guardrail: &Guardrail) -> Result<(), Diagnostic> {
        let needs_baseline = |(index, quantity): (usize, &Quantity)| {
            quantity.is_worst_drop() || guardrail.names_baseline_of(index)
        };
        if self.grid.baseline().is_none()
            && guardrail.quantities.iter().enumerate().any(needs_baseline)
        {
            return Err(Diagnostic::new("it compares with the baseline, and the job has none")
                .fix("add `baseline` to the job, with today's values, or compare with a number"));
        }
        guardrail.segments().try_for_each(|segment| self.segment_column(&segment.column).map(drop))
    }

    /// Refuses a guardrail that names a metric, a segment or a latency that this plan lacks.
    pub fn check_quantities(&self, guardrail: &Guardrail) -> Result<(), Diagnostic> {
        if guardrail.is_about_latency() && self.latency.is_none() {
            return Err(Diagnostic::new("this run did not measure latency")
                .fix("add `latency: true` to the job, and run it again"));
        }
        let mut scopes = guardrail.quantities.iter().filter_map(|quantity| quantity.scope());
        scopes.try_for_each(|scope| self.check_scope(scope))
    }

    fn check_scope(&self, scope: &Scope) -> Result<(), Diagnostic> {
        let name = &scope.metric.name;
        let metric = self.index_of(&scope.metric).ok_or_else(|| {
            let known = Vec::from_iter(self.metrics.iter().map(|metric| metric.name.as_str()));
            Diagnostic::new(format!("this run did not compute {name}"))
                .fix(format!(
                    "use one of {}, or add it with `rufous rescore --metric`",
                    known.join(", ")
                ))
                .console_fix(format!(
                    "use one of {}, or add it to the job's `metrics`",
                    known.join(", ")
                ))
        })?;
        let Some(segment) = &scope.segment else { return Ok(()) };
        let mut queries = self.queries_in(segment)?;
        let may_get_labels = !self.has_judgements() || self.judge().is_some();
        queries.retain(|query| {
            self.queries[*query as usize].weight > 0.0
                && (may_get_labels || self.counts_for(*query as usize, metric))
        });
        if queries.is_empty() {
            return Err(Diagnostic::new(format!("no query of the segment counts for {name}"))
                .fix("give some of its queries judgements and a weight above 0"));
        }
        match &self.search {
            Some(search)
                if queries.iter().all(|query| search.training.binary_search(query).is_err()) =>
            {
                Err(Diagnostic::new(
                    "none of the segment's queries is among the search's training queries",
                )
                .fix(
                    "add judged queries to the segment, or change the search's `seed` or `holdout`",
                ))
            }
            _ => Ok(()),
        }
    }

    /// Finds a metric by its formula, whatever the plan calls it.
    pub fn index_of(&self, metric: &PlannedMetric) -> Option<usize> {
        self.metrics.iter().position(|own| own.formula == metric.formula)
    }

    /// Lists the indexes of the metrics that the guardrails name, each once and in order.
    pub fn guarded_metrics(&self) -> BTreeSet<usize> {
        let named = self.guardrails.iter().flat_map(Guardrail::metrics);
        named.filter_map(|metric| self.index_of(metric)).collect()
    }

    /// Finds a column that can group the queries. Its name may be in any letter case.
    pub fn segment_column(&self, name: &str) -> Result<usize, Diagnostic> {
        let exact = self.columns.iter().position(|column| column == name);
        let alike =
            || self.columns.iter().position(|column| column.to_lowercase() == name.to_lowercase());
        let Some(column) = exact.or_else(alike) else {
            let fix = match self.columns.is_empty() {
                true => "give the job a `queries` file with such a column".to_owned(),
                false => suggest(name, &self.columns),
            };
            return Err(Diagnostic::new(format!("the query file has no column `{name}`")).fix(fix));
        };
        let is_long = self.unloaded_columns.contains(&column)
            || self.queries.iter().all(|query| query.columns[column].len() > LONGEST_SEGMENT_VALUE);
        match is_long {
            true => {
                Err(Diagnostic::new(format!("the values of `{name}` are too long to group by"))
                    .fix("name another column"))
            }
            false => Ok(column),
        }
    }

    /// Lists a segment's queries, in order. Values match in any letter case.
    pub fn queries_in(&self, segment: &Segment) -> Result<Vec<u32>, Diagnostic> {
        let wanted = normal_query(&segment.value);
        let is_wanted = |value: &str| normal_query(value) == wanted;
        let (mut members, mut known) = (BTreeSet::new(), BTreeSet::new());
        if segment.column.eq_ignore_ascii_case(CONCEPT) {
            for (concept, queries) in &self.annotations.concepts {
                members.extend(queries.iter().filter(|_| is_wanted(concept)));
                known.insert(concept.as_str());
            }
        }
        if members.is_empty() {
            let column = self.segment_column(&segment.column)?;
            for (index, query) in (0..).zip(&self.queries) {
                members.extend(is_wanted(&query.columns[column]).then_some(index));
                known.insert(&query.columns[column]);
            }
        }
        if members.is_empty() {
            let problem = format!("no query has `{}` in `{}`", segment.value, segment.column);
            known.remove("");
            let fix = match known.is_empty() {
                true => "fill that column in".to_owned(),
                false => suggest(&segment.value, &Vec::from_iter(known)),
            };
            return Err(Diagnostic::new(problem).fix(fix));
        }
        let all = 0..self.queries.len() as u32;
        Ok(all.filter(|query| members.contains(query) != segment.is_negated).collect())
    }
}
