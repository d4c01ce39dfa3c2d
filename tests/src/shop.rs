//! A small job, and a service whose rankings follow from the request alone.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::{Value, json};

use crate::{Folder, Reply, Request};

/// Ten of twenty documents with their hashes, in an order that depends on every parameter.
fn top_ten(request: &Request) -> Vec<(u64, String)> {
    let hashed = |id: String| {
        let mut hasher = DefaultHasher::new();
        (&request.params, &id).hash(&mut hasher);
        (hasher.finish(), id)
    };
    let mut hits: Vec<_> = (0..20).map(|number| hashed(format!("d{number}"))).collect();
    hits.sort();
    hits.truncate(10);
    hits
}

pub fn ranked(request: &Request) -> Reply {
    Reply::solr(top_ten(request).into_iter().map(|(_, id)| id))
}

/// Like `ranked`, with scores that fall from 3 to below 0.
pub fn scored(request: &Request) -> Reply {
    let hit = |(hash, id)| json!({ "id": id, "score": 3.0 - 9.0 * hash as f64 / u64::MAX as f64 });
    let docs: Vec<_> = top_ten(request).into_iter().map(hit).collect();
    Reply::json(json!({ "response": { "docs": docs } }))
}

impl Folder {
    /// Writes `job.json`, named `shop`, for the queries `q0`, `q1`, ... and the axis `w` = 1, 2, ...
    /// `fields` add to the job or replace its own; a null removes one.
    pub fn with_job(url: &str, queries: usize, settings: usize, fields: Value) -> Self {
        let folder = Self::default();
        let judgements = (0..queries).map(|query| {
            format!(
                "q{query} 0 d{} 3\nq{query} 0 d{} 1\nq{query} 0 d19 2\n",
                query % 7,
                7 + query % 5
            )
        });
        folder.write("qrels.txt", judgements.collect::<String>());
        let job = json!({
            "jobName": "shop",
            "url": format!("{url}/select"),
            "engine": "solr",
            "judgements": "qrels.txt",
            "params": { "q": "{{query}}", "w": "{{w}}" },
            "grid": { "w": { "start": 1, "end": settings, "stepSize": 1 } },
            "metrics": ["nDCG@10", "P@4"],
        });
        folder.write("job.json", job.to_string());
        folder.change_job(fields);
        folder
    }

    /// Like `with_job`, with the sources `a` and `b` on one service, between which `w` shifts the weight.
    pub fn with_sources(url: &str, queries: usize, settings: usize, fields: Value) -> Self {
        let source = |name: &str| json!({ "params": { "q": "{{query}}", "source": name } });
        let mut federated = json!({
            "params": null,
            "sources": { "a": source("a"), "b": source("b") },
            "merge": { "weights": { "a": "{{w}}", "b": 2.5 } },
        });
        federated.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        Self::with_job(url, queries, settings, federated)
    }

    /// Replaces fields of `job.json`.
    pub fn change_job(&self, fields: Value) {
        let mut job: Value = self.read("job.json").parse().unwrap();
        job.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        job.as_object_mut().unwrap().retain(|_, value| !value.is_null());
        self.write("job.json", job.to_string());
    }

    /// `rufous run job.json --out out --json`, and more arguments.
    pub fn run_job(&self, more: &[&str]) -> crate::Finished {
        self.run(&[&["run", "job.json", "--out", "out", "--json"], more].concat())
    }

    /// The exported scores and the result files of the job `shop`: all that must never vary.
    pub fn results(&self) -> Vec<(String, String)> {
        let files = self.files("out/shop").into_iter().filter(|(name, _)| name.starts_with('('));
        let export = self.run(&["export", "out/shop", "--ids"]).expect(0).stdout;
        assert!(!export.is_empty());
        files
            .map(|(name, bytes)| (name, String::from_utf8(bytes).unwrap()))
            .chain([("export".to_owned(), export)])
            .collect()
    }
}

/// The results of a job that meets no fault.
pub fn undisturbed(queries: usize, settings: usize, fields: Value) -> Vec<(String, String)> {
    let service = crate::Service::start(ranked);
    let folder = Folder::with_job(&service.url(), queries, settings, fields);
    folder.run_job(&[]).expect(0);
    folder.results()
}
