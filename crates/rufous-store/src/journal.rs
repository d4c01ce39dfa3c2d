//! A run's journal: numbered objects, each created once.
//!
//! Whoever creates the next number owns the run. A former owner learns of it when its own next
//! number is taken, so two processes can never both commit.

use std::hash::{BuildHasher, RandomState};

use bytes::Bytes;

use crate::history::{Entry, entry_key};
use crate::store::versioned_json;
use crate::{Record, Run, StoreError, Usage};

/// The right to write a run's journal.
pub struct Journal {
    run: Run,
    epoch: u32,
    writer: u64,
    next: u64,
}

impl Journal {
    /// Takes the run over from whoever had it, and brings `run.history` up to date.
    pub async fn take_over(run: &mut Run) -> Result<Self, StoreError> {
        let writer = RandomState::new().hash_one(std::process::id());
        loop {
            let (epoch, next) = (run.history.epoch + 1, run.history.entries);
            let entry = Entry {
                number: Some(next),
                epoch,
                writer,
                usage: run.history.usage,
                records: vec![Record::Opened],
            };
            let folder = run.journal_folder();
            let key = entry_key(&folder, next);
            let is_ours = run.store.put_new(&key, versioned_json(&entry)).await?;
            let entry = if is_ours { entry } else { run.store.get_json(&key).await? };
            run.history.apply_entry(entry, &run.store, &folder)?;
            if is_ours {
                run.follow_judge();
                return Ok(Self { run: run.without_history(), epoch, writer, next: next + 1 });
            }
        }
    }

    /// Writes records as one entry. Do not append again after a failure, since the write may have
    /// succeeded.
    pub async fn append(
        &mut self,
        usage: Usage,
        records: Vec<Record>,
    ) -> Result<Vec<Record>, StoreError> {
        let entry = Entry {
            number: Some(self.next),
            epoch: self.epoch,
            writer: self.writer,
            usage,
            records,
        };
        let bytes: Bytes = versioned_json(&entry);
        let key = entry_key(&self.run.journal_folder(), self.next);
        if !self.run.store.put_new(&key, bytes).await? {
            return Err(StoreError::Fenced { key: self.run.location() });
        }
        self.next += 1;
        Ok(entry.records)
    }
}
