//! A long journal's `checkpoint.json`: its entries in one file, as they stood when the run last ended.
//!
//! It only saves readers time. If it is missing, damaged or out of date, they read the journal itself,
//! and so does whoever takes the run over.

use futures_util::TryStreamExt;
use futures_util::future::BoxFuture;
use serde::{Deserialize, Serialize};

use crate::history::{Entry, entry_key, read_entries};
use crate::store::versioned_json;
use crate::{History, Run, StoreError};

/// The journal of a run with fewer commits is read in a few hundredths of a second.
const LEAST_COMMITS: usize = 400;

#[derive(Serialize, Deserialize)]
struct Checkpoint {
    entries: Vec<Entry>,
}

impl Run {
    /// Writes a checkpoint, if the journal is long.
    pub async fn write_checkpoint(&self) -> Result<(), StoreError> {
        if self.history.commits.len() < LEAST_COMMITS {
            return Ok(());
        }
        let folder = self.journal_folder();
        let entries = read_entries(&self.store, &folder).await?.try_collect().await?;
        self.store.put(&self.key("checkpoint.json"), versioned_json(&Checkpoint { entries })).await
    }

    /// Reads the checkpoint, if the journal still ends where it does. The future is boxed, so that it
    /// is compiled and optimised in this crate and not in each caller's.
    pub(crate) fn checkpointed_history(&self) -> BoxFuture<'_, Option<History>> {
        Box::pin(async move {
            let (store, folder) = (&self.store, self.journal_folder());
            let Checkpoint { entries } = store.get_json(&self.key("checkpoint.json")).await.ok()?;
            let count = entries.len() as u64;
            let last: Entry =
                store.get_json(&entry_key(&folder, count.checked_sub(1)?)).await.ok()?;
            let next = store.get_optional(&entry_key(&folder, count)).await.ok()?;
            if next.is_some() || entries.last()?.writer != last.writer {
                return None;
            }
            let mut history = History::default();
            for entry in entries {
                history.apply_entry(entry, store, &folder).ok()?;
            }
            Some(history)
        })
    }
}
