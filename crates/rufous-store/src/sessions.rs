//! The console's sessions that were signed out before their time, under `.rufous/ended-sessions/`.

use serde::Serialize;

use crate::store::versioned_json;
use crate::{Store, StoreError};

const FOLDER: &str = ".rufous/ended-sessions";

/// The file's name says all.
#[derive(Serialize)]
struct Ended {}

/// Reads and writes the names of ended sessions. A name is no secret, since it lacks the signature.
pub struct EndedSessions<'a>(pub &'a Store);

impl EndedSessions<'_> {
    pub async fn names(&self) -> Result<Vec<String>, StoreError> {
        let files = self.0.list(FOLDER).await?;
        Ok(files.iter().filter_map(|file| file.strip_suffix(".json")).map(str::to_owned).collect())
    }

    pub async fn add(&self, name: &str) -> Result<(), StoreError> {
        self.0.put(&format!("{FOLDER}/{name}.json"), versioned_json(&Ended {})).await
    }

    pub async fn forget(&self, name: &str) -> Result<(), StoreError> {
        self.0.delete(&format!("{FOLDER}/{name}.json")).await
    }
}
