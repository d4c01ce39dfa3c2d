//! The metrics and the queries that two plans have in common, as their indexes in each.

use foldhash::HashMap;
use rufous_model::{Plan, Query};

/// Finds the metrics that both plans compute: by the same name, or else by the same formula.
pub fn shared_metrics([before, after]: [&Plan; 2]) -> Vec<[usize; 2]> {
    let mut shared = Vec::new();
    for (first, metric) in before.metrics.iter().enumerate() {
        let by_name = after.metrics.iter().position(|other| other.name == metric.name);
        let by_formula = || after.metrics.iter().position(|other| other.formula == metric.formula);
        shared.extend(by_name.or_else(by_formula).map(|second| [first, second]));
    }
    shared
}

/// Matches the plans' queries by id, and those that remain by text. None is matched twice.
pub fn shared_queries([before, after]: [&Plan; 2]) -> Vec<[usize; 2]> {
    let keys: [fn(&Query) -> &str; 2] = [|query| &query.id, |query| &query.text];
    let mut partners = vec![None; before.queries.len()];
    let mut is_taken = vec![false; after.queries.len()];
    for key in keys {
        // Each list is backwards, so that `pop` gives the first unmatched query.
        let mut unmatched = HashMap::<_, Vec<_>>::default();
        for (second, query) in after.queries.iter().enumerate().rev() {
            if !is_taken[second] {
                unmatched.entry(key(query)).or_default().push(second);
            }
        }
        for (query, partner) in before.queries.iter().zip(&mut partners) {
            if partner.is_none()
                && let Some(second) = unmatched.get_mut(key(query)).and_then(Vec::pop)
            {
                *partner = Some(second);
                is_taken[second] = true;
            }
        }
    }
    partners.into_iter().enumerate().filter_map(|(first, second)| Some([first, second?])).collect()
}
