//! A job for a search: a service whose rankings are best at one point of a large grid.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::{Map, Value, json};

use crate::{Folder, Reply, Request};

/// `d19`, which every query has as relevant, at this rank.
pub fn at_rank(rank: usize) -> Reply {
    Reply::solr((1..rank).map(|filler| format!("x{filler}")).chain(["d19".to_owned()]))
}

/// The nearer the axes are to 6, the higher `d19` ranks, give or take a rank.
pub fn hill(request: &Request) -> Reply {
    let axes = request.params.iter().filter(|(name, _)| name.starts_with('p'));
    let distance: usize = axes.map(|(_, value)| value.parse::<usize>().unwrap().abs_diff(6)).sum();
    let mut hasher = DefaultHasher::new();
    request.params.hash(&mut hasher);
    at_rank(1 + distance + hasher.finish() as usize % 2)
}

impl Folder {
    /// Like `with_job`, for the axes `p0`, `p1`, ... from 0 to 9, a baseline of 0 on each, and the metric RR.
    pub fn with_search(url: &str, queries: usize, axes: usize, fields: Value) -> Self {
        let each = |value: fn(&str) -> Value| -> Map<_, _> {
            (0..axes)
                .map(|axis| format!("p{axis}"))
                .map(|name| (name.clone(), value(&name)))
                .collect()
        };
        let mut params = each(|name| json!(format!("{{{{{name}}}}}")));
        params.insert("q".to_owned(), json!("{{query}}"));
        let mut job = json!({
            "params": params,
            "grid": each(|_| json!({ "start": 0, "end": 9, "stepSize": 1 })),
            "baseline": each(|_| json!(0)),
            "metrics": ["RR", "P@4"],
        });
        job.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        Self::with_job(url, queries, 0, job)
    }
}
