//! Turns rows into a part's bytes, and back.
//!
//! A part is `RUFOUS`, the format version (u16), then sections: scores, rankings, and for a federated
//! job the sources' rankings. A section is its length (u64), 8 bytes of its BLAKE3 hash, and
//! MessagePack. Numbers are little-endian.

use std::collections::HashMap;
use std::num::NonZeroU32;
use std::sync::Arc;

use rufous_metrics::{Score, Unscored};
use rufous_model::{Element, Fetched, Latency, Plan, Row, SourceRow};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::layout::{RankingSection, ScoreSection, StoredFailure, StoredFetched, StoredSourceRow};

/// The name and the version. A part is only found through a journal, which says first if a newer
/// Rufous wrote it, so any other version here is damage.
const HEADER: &[u8] = b"RUFOUS\x01\x00";

/// How much of a part to read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    Scores,
    /// Scores, and the rankings behind them.
    Rankings,
}

pub(super) struct EncodedPart {
    pub bytes: Vec<u8>,
    /// How many bytes to read for the scores alone.
    pub score_bytes: u64,
}

impl EncodedPart {
    fn starting_with(scores: &ScoreSection) -> Self {
        let mut bytes = HEADER.to_vec();
        write_section(scores, &mut bytes);
        Self { score_bytes: bytes.len() as u64, bytes }
    }
}

/// Lists items that rows share, each once. Items are the same if they are one allocation.
struct SharedItems<'a, T> {
    items: Vec<&'a T>,
    index_by_address: HashMap<usize, usize>,
}

impl<'a, T> SharedItems<'a, T> {
    fn with_capacity(capacity: usize) -> Self {
        Self { items: Vec::new(), index_by_address: HashMap::with_capacity(capacity) }
    }

    /// Returns the item's index, and adds the item if it is new.
    fn index_of(&mut self, item: &'a Arc<T>) -> usize {
        *self.index_by_address.entry(Arc::as_ptr(item) as usize).or_insert_with(|| {
            self.items.push(item);
            self.items.len() - 1
        })
    }
}

pub(super) fn encode_rows(rows: &[Row], is_federated: bool) -> EncodedPart {
    let mut scores = score_section(rows);
    let mut sources = SharedItems::<SourceRow>::with_capacity(0);
    if is_federated {
        for row in rows {
            let indexes = row.sources.iter().map(|source| sources.index_of(source));
            scores.sources_of_row.push(indexes.collect());
        }
        scores.sources = sources.items.iter().copied().map(StoredSourceRow::of).collect();
    }
    let mut part = EncodedPart::starting_with(&scores);
    write_section(&ranking_section(rows.iter().map(|row| &row.fetched)), &mut part.bytes);
    if is_federated {
        let of_sources = sources.items.iter().map(|source| &source.fetched);
        write_section(&ranking_section(of_sources), &mut part.bytes);
    }
    part
}

/// Encodes a part that has rankings but no rows.
pub(super) fn encode_answers<'a>(answers: impl Iterator<Item = &'a Fetched>) -> EncodedPart {
    let mut part = EncodedPart::starting_with(&ScoreSection::default());
    let fetched = answers.map(StoredFetched::of).collect();
    write_section(&RankingSection { fetched, of_row: Vec::new() }, &mut part.bytes);
    part
}

fn score_section(rows: &[Row]) -> ScoreSection {
    let mut section = ScoreSection::default();
    for (index, row) in rows.iter().enumerate() {
        section.elements.push((row.element.query, row.element.setting));
        for score in &row.scores {
            section.values.extend(score.unwrap_or(0.0).to_le_bytes());
            section.unscored.push(score.err().unwrap_or_default().bits());
        }
        if let Some(failure) = &row.failure {
            section.failures.push((index, StoredFailure::of(failure)));
        }
        if let Some(length) = row.tag_length {
            section.tag_lengths.push((index, length));
        }
        if let Some(Latency { micros, replica }) = row.fetched.as_deref().map(Fetched::latency) {
            section.latencies.extend([micros, replica].map(u32::to_le_bytes).as_flattened());
        }
        if !row.refreshed.is_empty() {
            section.refreshed.push((index, row.refreshed.clone()));
        }
    }
    section
}

fn ranking_section<'a>(
    rankings: impl ExactSizeIterator<Item = &'a Option<Arc<Fetched>>>,
) -> RankingSection<'a> {
    let mut shared = SharedItems::with_capacity(rankings.len());
    let of_row = rankings.map(|fetched| Some(shared.index_of(fetched.as_ref()?))).collect();
    RankingSection { fetched: shared.items.into_iter().map(StoredFetched::of).collect(), of_row }
}

/// Returns a part's sections, or `None` if it is not a part.
pub(super) fn strip_header(bytes: &[u8]) -> Option<&[u8]> {
    bytes.strip_prefix(HEADER)
}

/// Returns the start of the checksum that a part's first section, the scores, claims to have.
pub(super) fn score_checksum(mut sections: &[u8]) -> Option<NonZeroU32> {
    let (hash, _) = split_section(&mut sections)?;
    NonZeroU32::new(u32::from_le_bytes(*hash.first_chunk()?))
}

/// Counts a part's sections. Returns `None` if one of them is damaged.
pub(super) fn count_whole_sections(mut sections: &[u8]) -> Option<usize> {
    let mut count = 0;
    while !sections.is_empty() {
        checked_payload(split_section(&mut sections)?)?;
        count += 1;
    }
    Some(count)
}

/// Decodes a part's rows. Returns `None` if the part is damaged, or does not fit the plan.
pub(super) fn decode_rows(mut sections: &[u8], plan: &Plan, detail: Detail) -> Option<Vec<Row>> {
    let section: ScoreSection = decode_section(split_section(&mut sections)?)?;
    let mut rows = bare_rows(&section, plan)?;
    for (index, failure) in section.failures {
        rows.get_mut(index)?.failure = Some(failure.restore()?);
    }
    for (index, length) in section.tag_lengths {
        rows.get_mut(index)?.tag_length = Some(length);
    }
    for (index, times) in section.refreshed {
        rows.get_mut(index)?.refreshed = times;
    }
    let answered = rows.iter_mut().filter(|row| row.failure.is_none());
    for (row, pair) in answered.zip(section.latencies.as_chunks().0.as_chunks().0) {
        let [micros, replica] = pair.map(u32::from_le_bytes);
        row.latency = Some(Latency { micros, replica });
    }

    let mut sources = Vec::with_capacity(section.sources.len());
    for stored in section.sources {
        let source = stored.restore()?;
        if source.source >= plan.sources.len() || source.scores.len() != plan.metrics.len() {
            return None;
        }
        sources.push(source);
    }
    if detail == Detail::Rankings {
        for (row, fetched) in rows.iter_mut().zip(next_rankings(&mut sections)?) {
            row.fetched = fetched;
        }
        if !sources.is_empty() {
            for (source, fetched) in sources.iter_mut().zip(next_rankings(&mut sections)?) {
                source.fetched = fetched;
            }
        }
    }
    let sources: Vec<_> = sources.into_iter().map(Arc::new).collect();
    for (row, indexes) in rows.iter_mut().zip(section.sources_of_row) {
        let own = indexes.into_iter().map(|index| sources.get(index).cloned());
        row.sources = own.collect::<Option<_>>()?;
    }
    Some(rows)
}

/// Makes the rows with their elements and scores only.
fn bare_rows(section: &ScoreSection, plan: &Plan) -> Option<Vec<Row>> {
    let values = section.values.as_chunks().0.iter().map(|bytes| f64::from_le_bytes(*bytes));
    let mut all_scores = values.zip(&section.unscored).map(|(value, bits)| -> Score {
        if *bits == 0 { Ok(value) } else { Err(Unscored::from_bits(*bits)) }
    });
    let settings = plan.grid.index_bound();
    let mut rows = Vec::with_capacity(section.elements.len());
    for &(query, setting) in &section.elements {
        let scores: Vec<_> = all_scores.by_ref().take(plan.metrics.len()).collect();
        let is_in_plan = (query as usize) < plan.queries.len() && setting < settings;
        if !is_in_plan || scores.len() != plan.metrics.len() {
            return None;
        }
        rows.push(Row::bare(Element { query, setting }, scores));
    }
    Some(rows)
}

/// Decodes the next section, which holds rankings, into one for each row.
fn next_rankings(
    sections: &mut &[u8],
) -> Option<impl Iterator<Item = Option<Arc<Fetched>>> + use<>> {
    let section: RankingSection = decode_section(split_section(sections)?)?;
    let shared = restore_all(section.fetched);
    Some(section.of_row.into_iter().map(move |index| shared.get(index?).cloned()))
}

/// Decodes the rankings as the services returned them, before any merge. They are in a part's last
/// section.
pub(super) fn decode_answers(mut sections: &[u8]) -> Option<Vec<Arc<Fetched>>> {
    let mut last = split_section(&mut sections)?;
    while !sections.is_empty() {
        last = split_section(&mut sections)?;
    }
    Some(restore_all(decode_section::<RankingSection>(last)?.fetched))
}

fn restore_all(stored: Vec<StoredFetched>) -> Vec<Arc<Fetched>> {
    stored.into_iter().map(|fetched| Arc::new(fetched.restore())).collect()
}

fn write_section(content: &impl Serialize, out: &mut Vec<u8>) {
    let start = out.len();
    out.extend([0; 16]);
    rmp_serde::encode::write(out, content).expect("writing to memory cannot fail");
    let (head, payload) = out[start..].split_at_mut(16);
    head[..8].copy_from_slice(&(payload.len() as u64).to_le_bytes());
    head[8..].copy_from_slice(&blake3::hash(payload).as_bytes()[..8]);
}

/// Splits off the next section's hash and payload.
fn split_section<'a>(bytes: &mut &'a [u8]) -> Option<(&'a [u8], &'a [u8])> {
    let length = u64::from_le_bytes(bytes.split_off(..8)?.try_into().ok()?);
    Some((bytes.split_off(..8)?, bytes.split_off(..usize::try_from(length).ok()?)?))
}

fn checked_payload<'a>((hash, payload): (&[u8], &'a [u8])) -> Option<&'a [u8]> {
    blake3::hash(payload).as_bytes().starts_with(hash).then_some(payload)
}

fn decode_section<T: DeserializeOwned>(section: (&[u8], &[u8])) -> Option<T> {
    rmp_serde::from_slice(checked_payload(section)?).ok()
}
