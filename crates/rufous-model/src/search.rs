//! A job that tries only part of its grid, and the check that its service did not change meanwhile.

use serde::{Deserialize, Serialize};

use crate::{Element, RequestTemplate};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Strategy {
    Random,
    Adaptive,
}

/// How a job searches its grid within a budget of requests.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Search {
    pub strategy: Strategy,
    /// The most requests to send, not counting retries.
    pub budget: u64,
    pub seed: u64,
    /// The training queries, which choose what is tried and pick the winner. Sorted, and never empty.
    #[serde(rename = "steering")]
    pub training: Vec<u32>,
    /// The queries that only the winner and the baseline are run on. Sorted.
    pub held_out: Vec<u32>,
    /// Whether the strategy models each document's score. A search of release 0.1.0 does not.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub learns_rankings: bool,
    /// The only source's request with a deeper page, which is sent in its place.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deeper_request: Option<RequestTemplate>,
    /// Whether it ends once more requests are unlikely to gain `minGain`. The budget is then only a ceiling.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub stops_by_itself: bool,
}

impl Search {
    /// The deepest page that a search asks for unbidden. Deeper ones cost a service more.
    pub const DEEPER_PAGE: usize = 30;
}

/// One setting on a few queries, asked for in the preflight and again at the end.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct DriftCheck {
    pub setting: u64,
    /// Sorted. In a search they are all training queries.
    pub queries: Vec<u32>,
}

impl DriftCheck {
    pub fn elements(&self) -> impl Iterator<Item = Element> {
        self.queries.iter().map(|query| Element { query: *query, setting: self.setting })
    }

    /// Returns an element's index in the sample, if it is in it.
    pub fn place(&self, element: Element) -> Option<usize> {
        self.queries.binary_search(&element.query).ok().filter(|_| element.setting == self.setting)
    }
}
