//! What a rater is shown of a pair: the query and the document, and neither rank nor setting.

use rufous_model::{Document, DocumentParts, QueryKey, ShownField};
use serde::{Deserialize, Serialize};

/// Names a pair in a way that outlasts a run.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct PairName {
    pub query: QueryKey,
    pub id: String,
}

#[derive(Debug, Serialize)]
pub(super) struct Card {
    pair: PairName,
    /// The query as the query file spells it.
    query: String,
    #[serde(flatten)]
    document: DocumentParts,
}

impl Card {
    pub fn new(pair: PairName, query: &str, document: &Document, show: &[ShownField]) -> Self {
        Self { pair, query: query.to_owned(), document: document.parts(show) }
    }
}
