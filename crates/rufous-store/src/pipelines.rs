//! The reports and files of a coordinator's pipelines, by number, under `.rufous/`.

use bytes::Bytes;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::store::versioned_json;
use crate::{Store, StoreError};

const REPORTS: &str = ".rufous/pipelines";
const FILES: &str = ".rufous/pipeline-files";

pub struct StoredPipelines<'a>(pub &'a Store);

fn key(number: u64) -> String {
    format!("{REPORTS}/{number:08}.json")
}

fn file_key(number: u64, node: usize) -> String {
    format!("{FILES}/{number:08}/{node}")
}

impl StoredPipelines<'_> {
    /// Oldest first.
    pub async fn numbers(&self) -> Result<Vec<u64>, StoreError> {
        let names = self.0.list(REPORTS).await?;
        Ok(names.iter().filter_map(|name| name.strip_suffix(".json")?.parse().ok()).collect())
    }

    /// Stores a first report under the next number.
    pub async fn add(&self, report: &impl Serialize) -> Result<u64, StoreError> {
        let mut number = self.numbers().await?.last().map_or(1, |last| last + 1);
        while !self.0.put_new(&key(number), versioned_json(report)).await? {
            number += 1;
        }
        Ok(number)
    }

    pub async fn put(&self, number: u64, report: &impl Serialize) -> Result<(), StoreError> {
        self.0.put(&key(number), versioned_json(report)).await
    }

    pub async fn get<T: DeserializeOwned>(&self, number: u64) -> Result<T, StoreError> {
        self.0.get_json(&key(number)).await
    }

    /// A node writes one file at most, so its place in the pipeline names that.
    pub async fn put_file(
        &self,
        number: u64,
        node: usize,
        bytes: Vec<u8>,
    ) -> Result<(), StoreError> {
        self.0.put(&file_key(number, node), bytes).await
    }

    pub async fn file(&self, number: u64, node: usize) -> Result<Bytes, StoreError> {
        self.0.get(&file_key(number, node)).await
    }
}
