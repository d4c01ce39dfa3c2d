//! A judgement set's append-only log, under `.rufous/judgements/<name>/`.
//!
//! Entries are numbered, and each is created once, so writers at the same time take turns and lose
//! nothing. They lie in blocks. A full block is also packed into one file, which only saves reads.

use std::hash::{BuildHasher, RandomState};

use futures_util::{StreamExt, TryStreamExt, stream};
use serde::{Deserialize, Serialize};

use crate::store::versioned_json;
use crate::{SetRecord, Store, StoreError};

const BLOCK_ENTRIES: u64 = 256;
const READS_AT_ONCE: usize = 16;

#[derive(Serialize, Deserialize)]
struct Entry {
    number: u64,
    /// Tells two writers' entries apart where all else is equal.
    writer: u64,
    records: Vec<SetRecord>,
}

#[derive(Serialize, Deserialize)]
struct Pack {
    entries: Vec<Entry>,
}

/// Reads and writes the entries of one set. A set's **version** is its number of entries.
#[derive(Clone)]
pub struct SetLog {
    store: Store,
    folder: String,
}

impl SetLog {
    pub fn new(store: &Store, name: &str) -> Self {
        Self { store: store.clone(), folder: format!(".rufous/judgements/{name}") }
    }

    fn block_key(&self, block: u64) -> String {
        format!("{}/{block:06}", self.folder)
    }

    fn entry_key(&self, number: u64) -> String {
        format!("{}/{number:08}.json", self.block_key(number / BLOCK_ENTRIES))
    }

    /// Finds the version from the names of the files, so that a missing entry is noticed.
    pub async fn latest_version(&self) -> Result<u64, StoreError> {
        let blocks = self.store.folders(&self.folder).await?;
        for block in blocks.iter().rev().filter_map(|name| name.parse().ok()) {
            let names = self.store.list(&self.block_key(block)).await?;
            let number = |name: &String| name.strip_suffix(".json")?.parse::<u64>().ok();
            if let Some(last) = names.iter().filter_map(number).max() {
                return Ok(last + 1);
            }
        }
        Ok(0)
    }

    /// Reads the entries that make up a version.
    pub async fn read(&self, version: u64) -> Result<Vec<Vec<SetRecord>>, StoreError> {
        let mut entries = Vec::new();
        for block in 0..version.div_ceil(BLOCK_ENTRIES) {
            let count = BLOCK_ENTRIES.min(version - block * BLOCK_ENTRIES);
            entries.extend(self.read_block(block, count).await?.into_iter().map(|it| it.records));
        }
        Ok(entries)
    }

    async fn read_block(&self, block: u64, count: u64) -> Result<Vec<Entry>, StoreError> {
        let numbers = block * BLOCK_ENTRIES..block * BLOCK_ENTRIES + count;
        // The entries themselves stand in for a pack that is missing or damaged.
        if count == BLOCK_ENTRIES
            && let Ok(Pack { entries }) = self.store.get_json(&self.pack_key(block)).await
            && entries.iter().map(|entry| entry.number).eq(numbers.clone())
        {
            return Ok(entries);
        }
        let reads = stream::iter(numbers).map(|number| self.required_entry(number));
        reads.buffered(READS_AT_ONCE).try_collect().await
    }

    fn pack_key(&self, block: u64) -> String {
        format!("{}.json", self.block_key(block))
    }

    async fn required_entry(&self, number: u64) -> Result<Entry, StoreError> {
        let missing = || self.store.damaged(&self.entry_key(number), "it is missing");
        self.entry(number).await?.ok_or_else(missing)
    }

    async fn entry(&self, number: u64) -> Result<Option<Entry>, StoreError> {
        let key = self.entry_key(number);
        match self.store.get_optional_json::<Entry>(&key).await? {
            Some(entry) if entry.number != number => {
                Err(self.store.damaged(&key, "it holds another entry of the set"))
            }
            entry => Ok(entry),
        }
    }

    /// Reads the entry that follows a version, if there is one yet.
    pub async fn entry_after(&self, version: u64) -> Result<Option<Vec<SetRecord>>, StoreError> {
        Ok(self.entry(version).await?.map(|entry| entry.records))
    }

    /// Appends an entry, unless the set has gone beyond `version`. Once this returns true, the entry
    /// is on the disk.
    pub async fn append(&self, version: u64, records: &[SetRecord]) -> Result<bool, StoreError> {
        let writer = RandomState::new().hash_one(std::process::id());
        let entry = Entry { number: version, writer, records: records.to_vec() };
        let is_ours = self.store.put_new(&self.entry_key(version), versioned_json(&entry)).await?;
        if is_ours && (version + 1).is_multiple_of(BLOCK_ENTRIES) {
            // The set is whole without the pack, so a rater does not wait for it.
            let log = self.clone();
            tokio::spawn(async move { log.pack(version / BLOCK_ENTRIES).await });
        }
        Ok(is_ours)
    }

    async fn pack(&self, block: u64) -> Result<(), StoreError> {
        let entries = self.read_block(block, BLOCK_ENTRIES).await?;
        self.store.put(&self.pack_key(block), versioned_json(&Pack { entries })).await
    }
}

#[cfg(test)]
mod tests {
    use rufous_model::Scale;

    use super::*;

    #[tokio::test]
    async fn a_log_reads_the_same_with_its_pack_and_notices_a_missing_entry() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(folder.path().to_str().unwrap()).unwrap();
        let log = SetLog::new(&store, "shop");
        let entries = Vec::from_iter(
            (0..260).map(|top| vec![SetRecord::Scale(Scale { top, names: vec![] })]),
        );
        for (version, records) in (0..).zip(&entries) {
            assert!(log.append(version, records).await.unwrap());
        }
        assert!(!log.append(7, &entries[7]).await.unwrap());
        assert_eq!(log.latest_version().await.unwrap(), 260);
        log.pack(0).await.unwrap();
        assert_eq!(log.read(260).await.unwrap(), entries);
        store.put(&log.pack_key(0), "{").await.unwrap();
        assert_eq!(log.read(260).await.unwrap(), entries);

        store.delete(&log.entry_key(257)).await.unwrap();
        let error = log.read(log.latest_version().await.unwrap()).await.unwrap_err();
        assert!(error.to_string().ends_with("00000257.json is damaged: it is missing"), "{error}");
    }
}
