//! A part: the rows of one attempt at one batch, written once and never changed.
//!
//! `RUFOUS`, the format version (u16), then sections: scores, rankings, and for a federated job the
//! sources' rankings. A section is its length (u64), 8 bytes of its BLAKE3 hash, and MessagePack.
//! Numbers are little-endian.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use bytes::Bytes;
use rufous_job::Element;
use rufous_metrics::Unscored;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::store::FORMAT;
use crate::{Detail, Failed, Fetched, Latency, Row, Run, SourceRow, StoreError};

const MAGIC: &[u8] = b"RUFOUS";

/// Where a part is, and enough about it to know when to read it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PartRef {
    pub name: String,
    pub rows: u64,
    pub first_query: u32,
    pub last_query: u32,
    pub score_bytes: u64,
    /// Whether earlier parts of its run hold all of its answers.
    #[serde(default)]
    pub is_derived: bool,
    /// Where known, the setting that its first query starts at, and the one that its last ends at.
    #[serde(default)]
    pub settings: Option<(u64, u64)>,
}

impl PartRef {
    pub fn overlaps(&self, elements: &RangeInclusive<Element>) -> bool {
        let (first, last) = self.settings.unwrap_or((0, u64::MAX));
        Element::from((self.first_query, first)) <= *elements.end()
            && Element::from((self.last_query, last)) >= *elements.start()
    }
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
    #[serde(default)]
    sources: Vec<Arc<SourceRow>>,
    /// Empty unless the job is federated.
    #[serde(default)]
    sources_of_row: Vec<Vec<usize>>,
    #[serde(default)]
    refreshed: Vec<(usize, Box<[u64]>)>,
}

#[derive(Default, Serialize, Deserialize)]
struct Rankings {
    fetched: Vec<Arc<Fetched>>,
    of_row: Vec<Option<usize>>,
}

/// The place of `item` in `table`, to which it is added unless that very one is there.
fn place<T>(item: &Arc<T>, table: &mut Vec<Arc<T>>, places: &mut HashMap<usize, usize>) -> usize {
    *places.entry(Arc::as_ptr(item) as usize).or_insert_with(|| {
        table.push(item.clone());
        table.len() - 1
    })
}

impl Rankings {
    fn of<'a>(rows: impl ExactSizeIterator<Item = &'a Option<Arc<Fetched>>>) -> Self {
        let (mut fetched, mut places) = (Vec::new(), HashMap::with_capacity(rows.len()));
        let of_row =
            rows.map(|row| Some(place(row.as_ref()?, &mut fetched, &mut places))).collect();
        Self { fetched, of_row }
    }

    fn each(&self) -> impl Iterator<Item = Option<Arc<Fetched>>> {
        self.of_row.iter().map(|index| self.fetched.get((*index)?).cloned())
    }
}

impl Scores {
    fn of(rows: &[Row], is_federated: bool) -> Self {
        let (mut scores, mut places) = (Self::default(), HashMap::new());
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
            if !row.refreshed.is_empty() {
                scores.refreshed.push((index, row.refreshed.clone()));
            }
            if is_federated {
                let own = row.sources.iter().map(|it| place(it, &mut scores.sources, &mut places));
                scores.sources_of_row.push(own.collect());
            }
        }
        scores
    }
}

impl Run {
    pub async fn write_part(&self, name: &str, rows: &[Row]) -> Result<PartRef, StoreError> {
        let scores = Scores::of(rows, self.plan.merge.is_some());
        let mut rankings = vec![Rankings::of(rows.iter().map(|row| &row.fetched))];
        if self.plan.merge.is_some() {
            rankings.push(Rankings::of(scores.sources.iter().map(|source| &source.fetched)));
        }
        self.put_part(name, &scores, &rankings, rows.iter().map(|row| row.element.query)).await
    }

    /// A part without rows. It holds answers, each for the query beside it, that batches may use.
    pub async fn write_answers(
        &self,
        name: &str,
        answers: &[(u32, Arc<Fetched>)],
    ) -> Result<PartRef, StoreError> {
        let fetched = answers.iter().map(|(_, fetched)| fetched.clone()).collect();
        let rankings = [Rankings { fetched, of_row: Vec::new() }];
        self.put_part(name, &Scores::default(), &rankings, answers.iter().map(|it| it.0)).await
    }

    async fn put_part(
        &self,
        name: &str,
        scores: &Scores,
        rankings: &[Rankings],
        queries: impl Iterator<Item = u32> + Clone,
    ) -> Result<PartRef, StoreError> {
        let mut bytes = [MAGIC, &(FORMAT as u16).to_le_bytes()].concat();
        write_section(scores, &mut bytes);
        let part = PartRef {
            name: name.to_owned(),
            rows: scores.elements.len() as u64,
            first_query: queries.clone().min().unwrap_or(0),
            last_query: queries.max().unwrap_or(0),
            score_bytes: bytes.len() as u64,
            is_derived: false,
            settings: None,
        };
        rankings.iter().for_each(|rankings| write_section(rankings, &mut bytes));
        self.store.put(&self.part_key(&part), bytes).await?;
        Ok(part)
    }

    /// Makes a part of another run in this store this run's too. In a folder, that is a hard link.
    pub async fn copy_part(&self, from: &Self, part: &PartRef) -> Result<(), StoreError> {
        self.store.copy(&from.part_key(part), &self.part_key(part)).await
    }

    fn part_key(&self, part: &PartRef) -> String {
        self.key(&format!("parts/{}", part.name))
    }

    pub async fn read_part(&self, part: &PartRef, detail: Detail) -> Result<Vec<Row>, StoreError> {
        self.read_sections(part, detail, |sections| self.decode(sections, detail)).await
    }

    /// The rankings in a part as services gave them, which its last section holds.
    pub async fn read_answers(&self, part: &PartRef) -> Result<Vec<Arc<Fetched>>, StoreError> {
        let last = |mut sections: &[u8]| loop {
            let section = split_section(&mut sections)?;
            if sections.is_empty() {
                return decode_section::<Rankings>(section).map(|rankings| rankings.fetched);
            }
        };
        self.read_sections(part, Detail::Rankings, last).await
    }

    async fn read_sections<T>(
        &self,
        part: &PartRef,
        detail: Detail,
        decode: impl FnOnce(&[u8]) -> Option<T>,
    ) -> Result<T, StoreError> {
        let key = self.part_key(part);
        let bytes: Bytes = match detail {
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
            _ => decode(sections).ok_or_else(|| {
                self.store.damaged(&key, "it is cut short, changed, or of another run")
            }),
        }
    }

    fn decode(&self, mut sections: &[u8], detail: Detail) -> Option<Vec<Row>> {
        let mut scores: Scores = decode_section(split_section(&mut sections)?)?;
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
            rows.push(Row::bare(element, scores));
        }
        for (index, failure) in scores.failures {
            rows.get_mut(index)?.failure = Some(failure);
        }
        for (index, length) in scores.tag_lengths {
            rows.get_mut(index)?.tag_length = Some(length);
        }
        for (index, times) in scores.refreshed {
            rows.get_mut(index)?.refreshed = times;
        }
        let answered = rows.iter_mut().filter(|row| row.failure.is_none());
        for (row, pair) in answered.zip(scores.latencies.as_chunks().0.as_chunks().0) {
            let [micros, replica] = pair.map(u32::from_le_bytes);
            row.latency = Some(Latency { micros, replica });
        }
        if detail == Detail::Rankings {
            let rankings: Rankings = decode_section(split_section(&mut sections)?)?;
            rows.iter_mut().zip(rankings.each()).for_each(|(row, fetched)| row.fetched = fetched);
        }
        if detail == Detail::Rankings && !scores.sources.is_empty() {
            let rankings: Rankings = decode_section(split_section(&mut sections)?)?;
            for (source, fetched) in scores.sources.iter_mut().zip(rankings.each()) {
                Arc::make_mut(source).fetched = fetched;
            }
        }
        let fits = |it: &&Arc<SourceRow>| {
            it.source < self.plan.sources.len() && it.scores.len() == metrics
        };
        for (row, places) in rows.iter_mut().zip(scores.sources_of_row) {
            let source = |place: usize| scores.sources.get(place).filter(fits).cloned();
            row.sources = places.into_iter().map(source).collect::<Option<_>>()?;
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

/// The next section's hash and payload.
fn split_section<'a>(bytes: &mut &'a [u8]) -> Option<(&'a [u8], &'a [u8])> {
    let length = u64::from_le_bytes(bytes.split_off(..8)?.try_into().ok()?);
    Some((bytes.split_off(..8)?, bytes.split_off(..usize::try_from(length).ok()?)?))
}

fn decode_section<T: DeserializeOwned>((hash, payload): (&[u8], &[u8])) -> Option<T> {
    blake3::hash(payload)
        .as_bytes()
        .starts_with(hash)
        .then(|| rmp_serde::from_slice(payload).ok())?
}
