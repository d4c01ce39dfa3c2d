//! Writes and reads a run's parts.

use std::collections::HashMap;
use std::sync::Arc;

use bytes::Bytes;
use futures_util::{StreamExt, stream};
use rufous_model::{Element, Fetched, Row};

use super::encoding::{
    Detail, EncodedPart, count_whole_sections, decode_answers, decode_rows, encode_answers,
    encode_rows, score_checksum, strip_header,
};
use super::reference::{PartRef, REUSED_PREFIX};
use crate::{Run, StoreError};

const CHECKS_AT_ONCE: usize = 8;

impl Run {
    pub async fn write_part(&self, name: &str, rows: &[Row]) -> Result<PartRef, StoreError> {
        let encoded = encode_rows(rows, self.plan.merge.is_some());
        self.put_part(name, encoded, rows.len(), rows.iter().map(|row| row.element.query)).await
    }

    /// Writes a part that has no rows, only answers for batches to reuse. Each is paired with its
    /// query. `number` counts such parts.
    pub async fn write_reused_answers(
        &self,
        number: usize,
        answers: &[(u32, Arc<Fetched>)],
    ) -> Result<PartRef, StoreError> {
        let name = &format!("{REUSED_PREFIX}{}-{number}", self.history.epoch);
        let encoded = encode_answers(answers.iter().map(|(_, fetched)| &**fetched));
        self.put_part(name, encoded, 0, answers.iter().map(|(query, _)| *query)).await
    }

    async fn put_part(
        &self,
        name: &str,
        encoded: EncodedPart,
        rows: usize,
        queries: impl Iterator<Item = u32> + Clone,
    ) -> Result<PartRef, StoreError> {
        let part = PartRef {
            name: name.to_owned(),
            rows: rows as u64,
            first_query: queries.clone().min().unwrap_or(0),
            last_query: queries.max().unwrap_or(0),
            score_bytes: encoded.score_bytes,
            score_checksum: strip_header(&encoded.bytes).and_then(score_checksum),
            is_derived: false,
            settings: None,
        };
        self.store.put(&self.part_key(&part), encoded.bytes).await?;
        Ok(part)
    }

    /// Copies a part from another run in this store. In a local folder, the copy is a hard link.
    pub async fn copy_part(&self, from: &Self, part: &PartRef) -> Result<(), StoreError> {
        self.store.copy(&from.part_key(part), &self.part_key(part)).await
    }

    /// Maps the name of each part in the run's folder to its size in bytes.
    pub(crate) async fn part_sizes(&self) -> Result<HashMap<String, u64>, StoreError> {
        self.store.sizes(&self.key("parts")).await
    }

    pub(crate) fn part_key(&self, part: &PartRef) -> String {
        self.key(&format!("parts/{}", part.name))
    }

    pub async fn read_part(&self, part: &PartRef, detail: Detail) -> Result<Vec<Row>, StoreError> {
        self.read_rows(part, detail, |_| true).await
    }

    /// Reads those of a part's rows whose elements are wanted.
    pub async fn read_rows(
        &self,
        part: &PartRef,
        detail: Detail,
        is_wanted: impl Fn(Element) -> bool + Send + 'static,
    ) -> Result<Vec<Row>, StoreError> {
        let plan = self.plan.clone();
        let decode = move |sections: &[u8]| decode_rows(sections, &plan, detail, &is_wanted);
        self.read_sections(part, detail, decode).await
    }

    /// Reads the rankings in a part as services gave them, before any merge.
    pub async fn read_answers(&self, part: &PartRef) -> Result<Vec<Arc<Fetched>>, StoreError> {
        self.read_sections(part, Detail::Rankings, decode_answers).await
    }

    /// Reads all the parts that the journal names, and returns the name and the error of each that
    /// is damaged.
    pub async fn damaged_parts(&self) -> Result<Vec<(String, StoreError)>, StoreError> {
        let is_federated = self.plan.merge.is_some();
        let mut checks = Vec::new();
        for commit in &self.history.commits {
            checks.push(self.check_part(&commit.part, if is_federated { 3 } else { 2 }));
        }
        for part in self.history.reuse.iter().flat_map(|reuse| &reuse.parts) {
            checks.push(self.check_part(part, 2));
        }
        let (mut checks, mut damaged) = (stream::iter(checks).buffered(CHECKS_AT_ONCE), Vec::new());
        while let Some(damage) = checks.next().await {
            damaged.extend(damage?);
        }
        Ok(damaged)
    }

    /// Returns a part's name and error, unless it has at least this many sections and all are whole.
    async fn check_part(
        &self,
        part: &PartRef,
        sections: usize,
    ) -> Result<Option<(String, StoreError)>, StoreError> {
        let check =
            move |bytes: &[u8]| count_whole_sections(bytes).filter(|count| *count >= sections);
        match self.read_sections(part, Detail::Rankings, check).await {
            Err(damage @ StoreError::Damaged { .. }) => Ok(Some((part.name.clone(), damage))),
            other => other.map(|_| None),
        }
    }

    async fn read_sections<T: Send + 'static>(
        &self,
        part: &PartRef,
        detail: Detail,
        decode: impl FnOnce(&[u8]) -> Option<T> + Send + 'static,
    ) -> Result<T, StoreError> {
        let key = self.part_key(part);
        let bytes = match self.read_bytes(part, detail).await {
            Err(StoreError::NotFound { .. }) => {
                return Err(self.store.damaged(&key, "it is missing"));
            }
            other => other?,
        };
        let expected = part.score_checksum;
        let is_this_part =
            move |sections: &&[u8]| expected.is_none() || expected == score_checksum(sections);
        // In a task of its own, so that the parts that are read at once are decoded on several cores.
        let decoding =
            tokio::spawn(async move { strip_header(&bytes).filter(is_this_part).and_then(decode) });
        let decoded = match decoding.await {
            Ok(decoded) => decoded,
            Err(error) if error.is_panic() => std::panic::resume_unwind(error.into_panic()),
            // The runtime is shutting down, which says nothing about the part.
            Err(_) => std::future::pending().await,
        };
        decoded
            .ok_or_else(|| self.store.damaged(&key, "it is cut short, changed, or of another run"))
    }

    async fn read_bytes(&self, part: &PartRef, detail: Detail) -> Result<Bytes, StoreError> {
        let key = self.part_key(part);
        if detail == Detail::Rankings {
            return self.store.get(&key).await;
        }
        match self.store.get_range(&key, 0..part.score_bytes).await {
            // Stores refuse to read a range of an empty file.
            Err(StoreError::Io { .. }) if matches!(self.store.size(&key).await, Ok(0)) => {
                Ok(Bytes::new())
            }
            other => other,
        }
    }
}
