//! Which columns of the query file a result is broken down by.

use foldhash::HashSet;
use rufous_model::guardrail::CONCEPT;
use rufous_model::{Guardrail, Plan};

/// A column with more values is taken for a description of each query, unless the job names it.
const MOST_VALUES: usize = 12;

/// Lists the columns that the job names, or else those that look like groups. The columns of the
/// guardrails' segments follow.
pub(super) fn shown_columns(plan: &Plan) -> Vec<usize> {
    let usual = || (0..plan.columns.len()).filter(|column| is_grouping(plan, *column)).collect();
    let mut columns = plan.segments.clone().unwrap_or_else(usual);
    let segments = plan.guardrails.iter().flat_map(Guardrail::segments);
    columns.extend(segments.filter_map(|segment| plan.segment_column(&segment.column).ok()));
    let mut seen = HashSet::default();
    // Concepts have a table of their own, in which a query counts for each of its concepts.
    columns.retain(|column| {
        seen.insert(*column) && (plan.columns[*column] != CONCEPT || plan.annotations.is_empty())
    });
    columns
}

fn is_grouping(plan: &Plan, column: usize) -> bool {
    let mut values = HashSet::default();
    for query in &plan.queries {
        values.insert(&*query.columns[column]);
        if values.len() > MOST_VALUES {
            return false;
        }
    }
    values.len() > 1
        && 2 * values.len() <= plan.queries.len()
        && !plan.holds_weights(column)
        && plan.segment_column(&plan.columns[column]).is_ok()
}
