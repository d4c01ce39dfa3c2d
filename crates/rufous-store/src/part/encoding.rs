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

/// Says which of a part's rows to decode. The others cost next to nothing.
type RowFilter<'a> = &'a dyn Fn(Element) -> bool;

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
    let rankings = ranking_section(rows.iter().map(|row| &row.fetched));
    // Growing to a few megabytes step by step would copy them twice.
    part.bytes.reserve(rankings.fetched.iter().map(StoredFetched::usual_size).sum());
    write_section(&rankings, &mut part.bytes);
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

/// Decodes those of a part's rows that are wanted. Returns `None` if the part is damaged, or does not
/// fit the plan.
pub(super) fn decode_rows(
    mut sections: &[u8],
    plan: &Plan,
    detail: Detail,
    is_wanted: RowFilter,
) -> Option<Vec<Row>> {
    let section: ScoreSection = decode_section(split_section(&mut sections)?)?;
    let (indexes, mut rows) = bare_rows(&section, plan, is_wanted)?;
    let place_of = |index: usize| indexes.binary_search(&index).ok();
    for (index, failure) in section.failures {
        if let Some(place) = place_of(index) {
            rows[place].failure = Some(failure.restore()?);
        }
    }
    for (index, length) in section.tag_lengths {
        if let Some(place) = place_of(index) {
            rows[place].tag_length = Some(length);
        }
    }
    for (index, times) in section.refreshed {
        if let Some(place) = place_of(index) {
            rows[place].refreshed = times;
        }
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
        for (row, fetched) in rows.iter_mut().zip(next_rankings(&mut sections, &indexes)?) {
            row.fetched = fetched;
        }
        if !sources.is_empty() {
            let all = Vec::from_iter(0..sources.len());
            for (source, fetched) in sources.iter_mut().zip(next_rankings(&mut sections, &all)?) {
                source.fetched = fetched;
            }
        }
    }
    let sources: Vec<_> = sources.into_iter().map(Arc::new).collect();
    for (row, index) in rows.iter_mut().zip(&indexes) {
        let Some(own) = section.sources_of_row.get(*index) else { break };
        row.sources = own.iter().map(|it| sources.get(*it).cloned()).collect::<Option<_>>()?;
    }
    Some(rows)
}

/// Makes the wanted rows with their elements, scores and latencies only, and lists their indexes.
fn bare_rows(
    section: &ScoreSection,
    plan: &Plan,
    is_wanted: RowFilter,
) -> Option<(Vec<usize>, Vec<Row>)> {
    let (metrics, settings) = (plan.metrics.len(), plan.grid.index_bound());
    let (values, latencies) =
        (section.values.as_chunks().0, section.latencies.as_chunks().0.as_chunks().0);
    let score = |(value, bits): (&[u8; 8], &u8)| -> Score {
        if *bits == 0 { Ok(f64::from_le_bytes(*value)) } else { Err(Unscored::from_bits(*bits)) }
    };
    let (mut indexes, mut rows) = (Vec::new(), Vec::new());
    for (index, &(query, setting)) in section.elements.iter().enumerate() {
        if query as usize >= plan.queries.len() || setting >= settings {
            return None;
        }
        let element = Element { query, setting };
        if !is_wanted(element) {
            continue;
        }
        let own = index * metrics..(index + 1) * metrics;
        let scores = values.get(own.clone())?.iter().zip(section.unscored.get(own)?).map(score);
        let mut row = Row::bare(element, scores.collect());
        // A row that failed has no entry among the latencies.
        if let Err(failed_before) = section.failures.binary_search_by_key(&index, |(it, _)| *it)
            && let Some(pair) = latencies.get(index.checked_sub(failed_before)?)
        {
            let [micros, replica] = pair.map(u32::from_le_bytes);
            row.latency = Some(Latency { micros, replica });
        }
        indexes.push(index);
        rows.push(row);
    }
    Some((indexes, rows))
}

/// Decodes the next section, which holds rankings, into one for each of the rows with these indexes.
fn next_rankings(sections: &mut &[u8], indexes: &[usize]) -> Option<Vec<Option<Arc<Fetched>>>> {
    let section: RankingSection = decode_section(split_section(sections)?)?;
    let mut stored = Vec::from_iter(section.fetched.into_iter().map(Some));
    let mut restored = vec![None; stored.len()];
    let of_row = |index: &usize| {
        let shared = (*section.of_row.get(*index)?)?;
        if let Some(first_use) = stored.get_mut(shared)?.take() {
            restored[shared] = Some(Arc::new(first_use.restore()));
        }
        restored[shared].clone()
    };
    Some(indexes.iter().map(of_row).collect())
}

/// Decodes the rankings as the services returned them, before any merge. They are in a part's last
/// section.
pub(super) fn decode_answers(mut sections: &[u8]) -> Option<Vec<Arc<Fetched>>> {
    let mut last = split_section(&mut sections)?;
    while !sections.is_empty() {
        last = split_section(&mut sections)?;
    }
    let stored = decode_section::<RankingSection>(last)?.fetched;
    Some(stored.into_iter().map(|fetched| Arc::new(fetched.restore())).collect())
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
