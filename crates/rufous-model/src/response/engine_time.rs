//! Where a response says how long its search took.

use serde::{Deserialize, Serialize};

use super::engine::Engine;
use super::json_path;
use super::selector::{Selector, Step, keys};

/// The engine's own time, which leaves out the network and the wait for a free thread.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct EngineTime {
    pub selector: Selector,
    pub millis_per_unit: f64,
}

impl EngineTime {
    /// Returns where a preset has it. Of a multi-search, it is the first search's.
    pub fn of_engine(engine: Engine, is_multi_search: bool) -> Self {
        let (path, millis_per_unit) = match engine {
            Engine::Solr => ("responseHeader.QTime", 1.0),
            Engine::Elasticsearch | Engine::OpenSearch => ("took", 1.0),
            Engine::Vespa => ("timing.searchtime", 1000.0),
            Engine::Meilisearch => ("processingTimeMs", 1.0),
            Engine::Typesense => ("search_time_ms", 1.0),
        };
        let mut steps = match engine.multi_search_key().filter(|_| is_multi_search) {
            Some(key) => vec![Step::Key(key.to_owned()), Step::Index(0)],
            None => Vec::new(),
        };
        steps.extend(keys(path));
        Self { selector: Selector::Steps(steps), millis_per_unit }
    }

    /// Takes a JSONPath to a number of milliseconds.
    pub fn at(json_path: &str) -> Result<Self, String> {
        Ok(Self { selector: json_path::parse(json_path)?, millis_per_unit: 1.0 })
    }
}
