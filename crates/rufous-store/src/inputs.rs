//! A run's `inputs/`: files that are named by the hash of their content.

use std::collections::BTreeSet;

use bytes::Bytes;
use rufous_model::{JudgementSource, Plan, content_hash};

use crate::column_chunks::chunks;
use crate::{Run, StoreError};

/// A smaller input is written again, and not looked for in earlier runs.
const LEAST_LINKED_BYTES: usize = 16 << 10;
/// How many of the latest runs are looked through for a file to link to.
const RUNS_SEARCHED: usize = 10;

impl Run {
    /// Stores the judgement files and the long columns of `plan`, unless they are there and whole.
    /// This also repairs a run that was interrupted before its inputs were written.
    pub async fn store_inputs(&self, plan: &Plan, judgements: &[&[u8]]) -> Result<(), StoreError> {
        let present = BTreeSet::from_iter(self.store.list(&self.key("inputs")).await?);
        let earlier_runs = self.runs_to_link_to().await?;
        for bytes in judgements.iter().filter(|bytes| !bytes.is_empty()) {
            self.store_input(&content_hash(bytes), bytes, &present, &earlier_runs).await?;
        }
        for chunk in chunks(plan) {
            let bytes = chunk.encode();
            self.store_input(&content_hash(&bytes), &bytes, &present, &earlier_runs).await?;
        }
        Ok(())
    }

    /// Stores the files that were sent with the job.
    pub(crate) async fn store_files<'a>(
        &self,
        files: impl Iterator<Item = &'a [u8]>,
    ) -> Result<(), StoreError> {
        let present = BTreeSet::from_iter(self.store.list(&self.key("inputs")).await?);
        let earlier_runs = self.runs_to_link_to().await?;
        for bytes in files {
            self.store_input(&content_hash(bytes), bytes, &present, &earlier_runs).await?;
        }
        Ok(())
    }

    async fn store_input(
        &self,
        hash: &str,
        bytes: &[u8],
        present: &BTreeSet<String>,
        earlier_runs: &[String],
    ) -> Result<(), StoreError> {
        let key = self.input_key(hash);
        if present.contains(hash) && self.store.get(&key).await? == bytes {
            return Ok(());
        }
        if bytes.len() >= LEAST_LINKED_BYTES {
            for id in earlier_runs {
                let earlier = format!("{}/runs/{id}/inputs/{hash}", self.plan.name);
                if self.store.link_if_equal(&earlier, &key, bytes).await {
                    return Ok(());
                }
            }
        }
        self.store.put(&key, bytes.to_vec()).await
    }

    /// Lists the ids of the job's latest other runs, the newest first. A store without links has
    /// none to offer.
    pub(crate) async fn runs_to_link_to(&self) -> Result<Vec<String>, StoreError> {
        if !self.store.has_links() {
            return Ok(Vec::new());
        }
        let ids = Self::ids(&self.store, &self.plan.name).await?;
        Ok(ids.into_iter().rev().filter(|id| *id != self.id).take(RUNS_SEARCHED).collect())
    }

    pub(crate) fn input_key(&self, hash: &str) -> String {
        self.key(&format!("inputs/{hash}"))
    }

    pub(crate) async fn read_input(&self, hash: &str) -> Result<Bytes, StoreError> {
        self.store.get_by_hash(&self.input_key(hash), hash).await
    }

    /// Reads one of the run's judgement files. It is empty for a job that has none.
    pub async fn judgement_bytes(&self, source: &JudgementSource) -> Result<Bytes, StoreError> {
        if source.exists() { self.read_input(&source.hash).await } else { Ok(Bytes::new()) }
    }
}
