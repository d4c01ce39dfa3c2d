//! Checks that a stored plan's indexes and counts fit together.
//!
//! A plan of format 1 has no checksum, so a changed byte may still parse. All other code indexes
//! into a plan without checking.

use crate::template::Slot;
use crate::{Baseline, Guardrail, Merge, Plan, Service, Varying};

impl Plan {
    /// Returns whether every index in the plan refers to something that it has.
    pub fn is_consistent(&self) -> bool {
        !self.metrics.is_empty()
            && self.is_grid_consistent()
            && self.sources.iter().all(|service| self.is_service_consistent(service))
            && self.judge().is_none_or(|judge| !judge.replicas.is_empty())
            && self.are_queries_consistent()
            && self.are_annotations_consistent()
            && self.are_guardrails_consistent()
            && match &self.merge {
                Some(merge) => self.is_merge_consistent(merge),
                None => self.sources.len() == 1,
            }
    }

    fn has_axis(&self, axis: &usize) -> bool {
        *axis < self.grid.axes.len()
    }

    fn has_query(&self, query: &u32) -> bool {
        (*query as usize) < self.queries.len()
    }

    fn is_grid_consistent(&self) -> bool {
        let (grid, batching) = (&self.grid, &self.batching);
        let has_baseline_values = match &grid.baseline {
            Some(Baseline::OnGrid(setting)) => *setting < grid.points(),
            Some(Baseline::OffGrid(values)) => values.len() == grid.axes.len(),
            None => true,
        };
        grid.points() > 0
            && has_baseline_values
            && batching.most > 0
            && batching.by_axis.iter().all(|axis| self.has_axis(axis))
    }

    fn are_queries_consistent(&self) -> bool {
        let is_search_consistent = self.search.as_ref().is_none_or(|search| {
            search.training.iter().chain(&search.held_out).all(|it| self.has_query(it))
        });
        let is_drift_check_consistent = self.drift_check.as_ref().is_none_or(|check| {
            check.setting < self.grid.index_bound()
                && check.queries.iter().all(|it| self.has_query(it))
        });
        !self.queries.is_empty()
            && self.queries.iter().all(|query| query.columns.len() == self.columns.len())
            && is_search_consistent
            && is_drift_check_consistent
    }

    fn are_guardrails_consistent(&self) -> bool {
        let is_consistent = |guardrail: &Guardrail| {
            guardrail.is_consistent() && guardrail.metrics().all(|it| self.index_of(it).is_some())
        };
        self.guardrails.iter().all(is_consistent)
            && self.segments.iter().flatten().all(|column| *column < self.columns.len())
    }

    fn are_annotations_consistent(&self) -> bool {
        let annotations = &self.annotations;
        if !annotations.axes.iter().all(|axis| self.has_axis(axis)) {
            return false;
        }
        let variants = annotations.variants(&self.grid).len();
        annotations.concepts.values().flatten().all(|query| self.has_query(query))
            && annotations.rewrites.values().all(|rewrites| {
                let has_form = |form: &u16| usize::from(*form) < rewrites.forms.len();
                rewrites.of_variant.len() == variants
                    && rewrites.of_variant.iter().flatten().all(has_form)
            })
    }

    fn is_service_consistent(&self, service: &Service) -> bool {
        let has_slot = |slot: &Slot| match slot {
            Slot::Axis(axis) => self.has_axis(axis),
            Slot::Column(column) => *column < self.columns.len(),
            _ => true,
        };
        !service.targets.is_empty()
            && service.targets.iter().all(|target| !target.replicas.is_empty())
            && service.target_axes.iter().all(|axis| self.has_axis(axis))
            && service.request.query_edits_at <= self.grid.axes.len()
            && service.slots().all(has_slot)
    }

    fn is_merge_consistent(&self, merge: &Merge) -> bool {
        merge.weights.len() == self.sources.len()
            && self.covers_all_elements(&merge.method)
            && self.covers_all_elements(&merge.normalisation)
            && self.covers_all_elements(&merge.k)
            && self.covers_all_elements(&merge.reference)
            && merge.weights.iter().all(|weight| self.covers_all_elements(weight))
            && merge.choices.iter().all(|choice| self.covers_all_elements(choice))
    }

    fn covers_all_elements<T>(&self, varying: &Varying<T>) -> bool {
        match varying {
            Varying::Fixed(_) => true,
            Varying::ByAxis(axis, values) => {
                self.grid.axes.get(*axis).is_some_and(|axis| values.len() >= axis.values.len())
            }
            Varying::ByQuery(values) => values.len() == self.queries.len(),
        }
    }
}
