//! A part: the rows of one attempt at one batch, written once and never changed.
//!
//! `RUFOUS`, the format version (u16), then two sections: scores, and rankings. A section is its
//! length (u64), 8 bytes of its BLAKE3 hash, and MessagePack. Numbers are little-endian.

use std::collections::HashMap;
use std::sync::Arc;

use rufous_client::Ranking;
use rufous_job::{Element, RequestHash};
use rufous_metrics::{Score, Unscored};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::store::FORMAT;
use crate::{Detail, Run, StoreError};

const MAGIC: &[u8] = b"RUFOUS";

/// What became of one element.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Row {
    pub element: Element,
    pub failure: Option<Failed>,
    /// One for each of the plan's metrics.
    pub scores: Vec<Score>,
    /// The length of the list that a tagger looks at.
    pub tag_length: Option<u32>,
    /// Absent for a failed element. Unlike `fetched`, it is read along with the scores.
    #[serde(skip)]
    pub latency: Option<Latency>,
    /// Absent for a failed element, and where only scores were read. It never travels.
    #[serde(skip)]
    pub fetched: Option<Arc<Fetched>>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failed {
    /// A code such as `TIMEOUT` or `HTTP_500`.
    pub reason: String,
    /// For people. It may differ from run to run, so results leave it out.
    pub detail: String,
    /// Whether asking again later may help.
    pub passing: bool,
}

/// A ranking, under the hash of the request that it answers.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Fetched {
    #[serde(with = "serde_bytes")]
    pub request: RequestHash,
    /// Milliseconds since 1970.
    pub at: u64,
    pub took_micros: u64,
    pub ranking: Ranking,
    /// Which replica answered, counted through all of the plan's targets.
    #[serde(default)]
    pub replica: usize,
}

/// How long an answer took, and from which replica.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Latency {
    pub micros: u32,
    pub replica: u32,
}

impl Fetched {
    pub fn latency(&self) -> Latency {
        Latency {
            micros: self.took_micros.try_into().unwrap_or(u32::MAX),
            replica: self.replica as u32,
        }
    }
}

/// Where a part is, and enough about it to know when to read it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PartRef {
    pub name: String,
    pub rows: u64,
    pub first_query: u32,
    pub last_query: u32,
    pub score_bytes: u64,
}

#[derive(Default, Serialize, Deserialize)]
struct Scores {
    elements: Vec<Element>,
    /// Row by row, an f64 for each metric.
    #[serde(with = "serde_bytes")]
    values: Vec<u8>,
    /// Beside each value, the bits of `Unscored`.
    #[serde(with = "serde_bytes")]
    unscored: Vec<u8>,
    failures: Vec<(usize, Failed)>,
    tag_lengths: Vec<(usize, u32)>,
    /// For each row that did not fail, two u32: microseconds and the replica.
    #[serde(default, with = "serde_bytes")]
    latencies: Vec<u8>,
}

#[derive(Default, Serialize, Deserialize)]
struct Rankings {
    fetched: Vec<Arc<Fetched>>,
    of_row: Vec<Option<usize>>,
}

impl Row {
    pub fn failed(element: Element, metrics: usize, failure: Failed) -> Self {
        let scores = vec![Err(Unscored::REQUEST_FAILED); metrics];
        Self {
            element,
            failure: Some(failure),
            scores,
            tag_length: None,
            latency: None,
            fetched: None,
        }
    }
}

impl Run {
    pub async fn write_part(&self, name: &str, rows: &[Row]) -> Result<PartRef, StoreError> {
        let (mut scores, mut rankings) = (Scores::default(), Rankings::default());
        let mut by_request = HashMap::with_capacity(rows.len());
        for (index, row) in rows.iter().enumerate() {
            scores.elements.push(row.element);
            scores
                .values
                .extend(row.scores.iter().flat_map(|score| score.unwrap_or(0.0).to_le_bytes()));
            scores
                .unscored
                .extend(row.scores.iter().map(|score| score.err().unwrap_or_default().bits()));
            scores.failures.extend(row.failure.clone().map(|failure| (index, failure)));
            scores.tag_lengths.extend(row.tag_length.map(|length| (index, length)));
            if let Some(Latency { micros, replica }) = row.fetched.as_deref().map(Fetched::latency)
            {
                scores.latencies.extend([micros, replica].map(u32::to_le_bytes).as_flattened());
            }
            rankings.of_row.push(row.fetched.as_ref().map(|fetched| {
                *by_request.entry((fetched.request, Arc::as_ptr(fetched) as usize)).or_insert_with(
                    || {
                        rankings.fetched.push(fetched.clone());
                        rankings.fetched.len() - 1
                    },
                )
            }));
        }
        let mut bytes = [MAGIC, &(FORMAT as u16).to_le_bytes()].concat();
        write_section(&scores, &mut bytes);
        let score_bytes = bytes.len() as u64;
        write_section(&rankings, &mut bytes);
        self.store.put(&self.key(&format!("parts/{name}")), bytes).await?;

        let queries = || rows.iter().map(|row| row.element.query);
        let (first_query, last_query) =
            (queries().min().unwrap_or(0), queries().max().unwrap_or(0));
        Ok(PartRef {
            name: name.to_owned(),
            rows: rows.len() as u64,
            first_query,
            last_query,
            score_bytes,
        })
    }

    pub async fn read_part(&self, part: &PartRef, detail: Detail) -> Result<Vec<Row>, StoreError> {
        let key = self.key(&format!("parts/{}", part.name));
        let bytes = match detail {
            Detail::Scores => self.store.get_range(&key, 0..part.score_bytes).await?,
            Detail::Rankings => self.store.get(&key).await?,
        };
        let Some((version, sections)) =
            bytes.strip_prefix(MAGIC).and_then(<[u8]>::split_first_chunk)
        else {
            return Err(self.store.damaged(&key, "it is not a part"));
        };
        match u32::from(u16::from_le_bytes(*version)) {
            version if version > FORMAT => {
                Err(StoreError::TooNew { key: self.store.describe(&key), version })
            }
            _ => self.decode(sections, detail).ok_or_else(|| {
                self.store.damaged(&key, "it is cut short, changed, or of another run")
            }),
        }
    }

    fn decode(&self, mut sections: &[u8], detail: Detail) -> Option<Vec<Row>> {
        let scores: Scores = read_section(&mut sections)?;
        let values = scores.values.as_chunks().0.iter().map(|value| f64::from_le_bytes(*value));
        let mut all = values.zip(&scores.unscored).map(|(value, bits)| {
            if *bits == 0 { Ok(value) } else { Err(Unscored::from_bits(*bits)) }
        });
        let (metrics, queries, settings) =
            (self.plan.metrics.len(), self.plan.queries.len(), self.plan.grid.settings());
        let mut rows = Vec::with_capacity(scores.elements.len());
        for element in scores.elements {
            let scores: Vec<_> = all.by_ref().take(metrics).collect();
            (scores.len() == metrics
                && (element.query as usize) < queries
                && element.setting < settings)
                .then_some(())?;
            rows.push(Row {
                element,
                failure: None,
                scores,
                tag_length: None,
                latency: None,
                fetched: None,
            });
        }
        for (index, failure) in scores.failures {
            rows.get_mut(index)?.failure = Some(failure);
        }
        for (index, length) in scores.tag_lengths {
            rows.get_mut(index)?.tag_length = Some(length);
        }
        let answered = rows.iter_mut().filter(|row| row.failure.is_none());
        for (row, pair) in answered.zip(scores.latencies.as_chunks().0.as_chunks().0) {
            let [micros, replica] = pair.map(u32::from_le_bytes);
            row.latency = Some(Latency { micros, replica });
        }
        if detail == Detail::Rankings {
            let rankings: Rankings = read_section(&mut sections)?;
            for (row, index) in rows.iter_mut().zip(rankings.of_row) {
                row.fetched = index.and_then(|index| rankings.fetched.get(index).cloned());
            }
        }
        Some(rows)
    }
}

fn write_section(content: &impl Serialize, out: &mut Vec<u8>) {
    let start = out.len();
    out.extend([0; 16]);
    rmp_serde::encode::write(out, content).expect("writing to memory cannot fail");
    let (head, payload) = out[start..].split_at_mut(16);
    head[..8].copy_from_slice(&(payload.len() as u64).to_le_bytes());
    head[8..].copy_from_slice(&blake3::hash(payload).as_bytes()[..8]);
}

fn read_section<T: DeserializeOwned>(bytes: &mut &[u8]) -> Option<T> {
    let length = u64::from_le_bytes(bytes.split_off(..8)?.try_into().ok()?);
    let hash = bytes.split_off(..8)?;
    let payload = bytes.split_off(..usize::try_from(length).ok()?)?;
    blake3::hash(payload)
        .as_bytes()
        .starts_with(hash)
        .then(|| rmp_serde::from_slice(payload).ok())?
}
