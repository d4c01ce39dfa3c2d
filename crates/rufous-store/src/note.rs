//! What a user has written about a run.

use serde::{Deserialize, Serialize};

use crate::store::versioned_json;
use crate::{Run, StoreError};

const FILE: &str = "note.json";

#[derive(Serialize, Deserialize)]
struct StoredNote {
    note: String,
}

impl Run {
    /// Writes the run's note, in place of an earlier one.
    pub async fn write_note(&self, note: &str) -> Result<(), StoreError> {
        self.store.put(&self.key(FILE), versioned_json(&StoredNote { note: note.to_owned() })).await
    }

    pub async fn note(&self) -> Result<Option<String>, StoreError> {
        let stored: Option<StoredNote> = self.store.get_optional_json(&self.key(FILE)).await?;
        Ok(stored.map(|stored| stored.note))
    }
}
