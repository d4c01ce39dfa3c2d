//! How many requests a job needs, given that its settings may have some in common.

use foldhash::HashSet;

use crate::{Element, Plan};

/// Counts the most requests that the job needs, before retries.
pub fn most_requests(plan: &Plan) -> u64 {
    if !plan.shares_requests() {
        return plan.elements() + plan.check_elements();
    }
    let of_source = |source| distinct_requests(plan, source).min(plan.elements());
    (0..plan.sources.len()).map(|source| of_source(source) + plan.check_elements()).sum()
}

/// Counts the distinct requests that the whole grid makes to one source.
fn distinct_requests(plan: &Plan, source: usize) -> u64 {
    let (grid, rewriting) = (&plan.grid, plan.rewriting_axes(source));
    // An axis that both rewrites the query and stands in the request is counted with the rewrites.
    let (both, named): (Vec<_>, Vec<_>) =
        plan.sources[source].named_axes().into_iter().partition(|axis| rewriting.contains(axis));
    let forms_of = |axis: &usize| {
        grid.axes[*axis].values.len() as u64 + u64::from(grid.rules.is_conditional(*axis))
    };
    let others = named.iter().map(forms_of).fold(1, u64::saturating_mul);
    let has_off_grid_value = |baseline: u64| {
        named.iter().any(|axis| !grid.axes[*axis].values.contains(grid.value(baseline, *axis)))
    };
    let baseline_is_off_grid = grid.baseline().is_some_and(has_off_grid_value);

    let mut variants = plan.annotations.variants(grid);
    variants.retain(|setting| *setting < grid.points());
    let of_query = |query: u32| {
        let form = |setting: u64| {
            let rewritten = plan.annotations.rewritten(grid, Element { query, setting });
            let values: Vec<_> = both.iter().map(|it| &grid.value(setting, *it).text).collect();
            (rewritten.filter(|_| !rewriting.is_empty()), values)
        };
        let forms: HashSet<_> = variants.iter().copied().map(form).collect();
        let is_new = |baseline| baseline_is_off_grid || !forms.contains(&form(baseline));
        let for_baseline = u64::from(grid.baseline().is_some_and(is_new));
        others.saturating_mul(forms.len() as u64).saturating_add(for_baseline)
    };
    let is_asked =
        |query: &u32| plan.merge.as_ref().is_none_or(|merge| merge.may_ask(source, *query));
    (0..plan.queries.len() as u32).filter(is_asked).map(of_query).fold(0, u64::saturating_add)
}
