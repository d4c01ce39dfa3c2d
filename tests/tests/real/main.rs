//! Tests that need real search engines, reference scorers or the data in `../shared`.
//! `tests/real-services` provides those, and runs them.

mod annotators;
mod api;
mod chart;
mod cluster;
mod conditions;
mod console;
mod cranfield;
mod demo_service;
mod fusion;
mod judges;
mod kolibri;
mod latency;
mod later_kolibri;
mod meilisearch;
mod opensearch;
mod opensearch_answers;
mod parquet;
mod report;
mod solr;
mod statistics;
mod trec_eval;
