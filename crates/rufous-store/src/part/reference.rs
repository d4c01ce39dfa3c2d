//! What the journal keeps of a part.

use std::num::NonZeroU32;
use std::ops::RangeInclusive;

use rufous_model::Element;
use serde::{Deserialize, Serialize};

/// Starts the name of a part that holds earlier runs' answers.
pub(super) const REUSED_PREFIX: &str = "reused-";

/// Where a part is, and enough about it to know when to read it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PartRef {
    pub name: String,
    pub rows: u64,
    pub first_query: u32,
    pub last_query: u32,
    pub score_bytes: u64,
    /// The start of its scores' checksum, which tells it from another whole part. Format 1 has none.
    #[serde(default)]
    pub score_checksum: Option<NonZeroU32>,
    /// Whether earlier parts of its run hold all of its answers.
    #[serde(default)]
    pub is_derived: bool,
    /// The first setting of its first query and the last setting of its last query, if known.
    #[serde(default)]
    pub settings: Option<(u64, u64)>,
}

impl PartRef {
    /// Returns false if the part is known to have no row of the setting.
    pub fn may_hold(&self, setting: u64) -> bool {
        let element = Element { query: self.first_query, setting };
        self.first_query != self.last_query || self.overlaps(&(element..=element))
    }

    pub fn overlaps(&self, elements: &RangeInclusive<Element>) -> bool {
        let (first, last) = self.settings.unwrap_or((0, u64::MAX));
        Element::from((self.first_query, first)) <= *elements.end()
            && Element::from((self.last_query, last)) >= *elements.start()
    }
}
