//! A job with head and tail queries, on a service where the best mean hurts the head.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::{Value, json};

use crate::{Folder, Reply, Request, at_rank};

fn is_head(query: usize) -> bool {
    query.is_multiple_of(4)
}

/// Tail queries rank `d19` best at `p0` = 8 and with every other axis at 6, give or take a rank.
/// Head queries have it first up to `p0` = 4, and a rank lower for each step beyond.
pub fn tiered(request: &Request) -> Reply {
    let value = |name: &str| request.param(name).parse::<usize>().unwrap();
    if is_head(request.param("q")[1..].parse().unwrap()) {
        return at_rank(1 + value("p0").saturating_sub(4));
    }
    let axes = request.params.iter().filter(|(name, _)| name.starts_with('p'));
    let distance: usize =
        axes.map(|(name, _)| value(name).abs_diff(if name == "p0" { 8 } else { 6 })).sum();
    let mut hasher = DefaultHasher::new();
    request.params.hash(&mut hasher);
    at_rank(1 + distance + usize::from(hasher.finish().is_multiple_of(4)))
}

impl Folder {
    /// Like `with_search`, with a query file in which every fourth query has the `tier` head.
    pub fn with_tiers(url: &str, queries: usize, axes: usize, fields: Value) -> Self {
        let folder = Self::with_search(url, queries, axes, json!({ "queries": "queries.csv" }));
        let row = |query| format!("q{query},{}\n", if is_head(query) { "head" } else { "tail" });
        folder.write(
            "queries.csv",
            format!("query,tier\n{}", String::from_iter((0..queries).map(row))),
        );
        folder.change_job(fields);
        folder
    }
}
