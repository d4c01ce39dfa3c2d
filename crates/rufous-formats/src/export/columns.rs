//! Names the columns that the CSV and Parquet exports share.

use std::collections::HashSet;

use rufous_model::Plan;

/// Names the columns: the query, its id, the axes, the metrics and the failure. SQL ignores letter
/// case, so the names differ by more than that.
pub fn column_names(plan: &Plan) -> Vec<String> {
    let mut taken = HashSet::from(["query", "queryid", "failure"].map(str::to_owned));
    let mut unique = |prefix: &str, name: &str| {
        let mut name = name.to_owned();
        while !taken.insert(name.to_lowercase()) {
            name = format!("{prefix}.{name}");
        }
        name
    };
    let metrics: Vec<_> =
        plan.metrics.iter().map(|metric| unique("metrics", &metric.name)).collect();
    let axes = plan.grid.param_names().map(|name| unique("params", name));
    let first = ["query", "queryId"].map(str::to_owned);
    first.into_iter().chain(axes).chain(metrics).chain(["failure".to_owned()]).collect()
}
