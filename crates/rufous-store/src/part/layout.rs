//! The structs that a part's sections hold.
//!
//! MessagePack writes a struct as the list of its fields, so their order here is the format. A new
//! field goes last, with a default.

use std::borrow::Cow;

use rufous_metrics::Score;
use rufous_model::{Failure, Fetched, Latency, Ranking, RequestHash, Selected, SourceRow};
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
pub(super) struct ScoreSection {
    /// Each row's query and setting.
    pub elements: Vec<(u32, u64)>,
    /// Row by row, an f64 for each metric.
    #[serde(with = "serde_bytes")]
    pub values: Vec<u8>,
    /// For each value, the bits of `Unscored`.
    #[serde(with = "serde_bytes")]
    pub unscored: Vec<u8>,
    /// Each failure with its row's index. `tag_lengths` and `refreshed` are indexed likewise.
    pub failures: Vec<(usize, StoredFailure)>,
    pub tag_lengths: Vec<(usize, u32)>,
    /// For each row that did not fail, two u32: microseconds and the replica.
    #[serde(default, with = "serde_bytes")]
    pub latencies: Vec<u8>,
    #[serde(default)]
    pub sources: Vec<StoredSourceRow>,
    /// For each row, indexes into `sources`. Empty unless the job is federated.
    #[serde(default)]
    pub sources_of_row: Vec<Vec<usize>>,
    #[serde(default)]
    pub refreshed: Vec<(usize, Box<[u64]>)>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct RankingSection<'a> {
    pub fetched: Vec<StoredFetched<'a>>,
    /// For each row, an index into `fetched`.
    pub of_row: Vec<Option<usize>>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredFailure {
    code: String,
    detail: String,
    is_transient: bool,
}

impl StoredFailure {
    pub fn of(failure: &Failure) -> Self {
        Self {
            code: failure.kind.to_string(),
            detail: failure.detail.clone(),
            is_transient: failure.is_transient,
        }
    }

    /// Converts it back to a failure. Returns `None` if the code is not known.
    pub fn restore(self) -> Option<Failure> {
        let kind = self.code.parse().ok()?;
        Some(Failure { kind, detail: self.detail, is_transient: self.is_transient })
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredSourceRow {
    source: usize,
    failure: Option<StoredFailure>,
    scores: Vec<Score>,
    /// Microseconds, and the replica.
    latency: Option<(u32, u32)>,
}

impl StoredSourceRow {
    pub fn of(row: &SourceRow) -> Self {
        Self {
            source: row.source,
            failure: row.failure.as_ref().map(StoredFailure::of),
            scores: row.scores.clone(),
            latency: row.latency.map(|latency| (latency.micros, latency.replica)),
        }
    }

    /// Converts it back to a row without its ranking, which another section holds.
    pub fn restore(self) -> Option<SourceRow> {
        let failure = match self.failure {
            Some(stored) => Some(stored.restore()?),
            None => None,
        };
        let latency = self.latency.map(|(micros, replica)| Latency { micros, replica });
        Some(SourceRow {
            source: self.source,
            failure,
            scores: self.scores,
            latency,
            fetched: None,
        })
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredFetched<'a> {
    #[serde(with = "serde_bytes")]
    request: RequestHash,
    at: u64,
    took_micros: u64,
    ranking: StoredRanking<'a>,
    #[serde(default)]
    replica: usize,
    #[serde(default)]
    index_version: Option<Cow<'a, str>>,
}

impl<'a> StoredFetched<'a> {
    pub fn of(fetched: &'a Fetched) -> Self {
        Self {
            request: fetched.request,
            at: fetched.at,
            took_micros: fetched.took_micros,
            ranking: StoredRanking::of(&fetched.ranking),
            replica: fetched.replica,
            index_version: fetched.index_version.as_deref().map(Cow::Borrowed),
        }
    }

    /// Estimates its size in bytes, on the high side unless it has selected values.
    pub fn usual_size(&self) -> usize {
        let StoredRanking { joined_ids, id_lengths, scores, .. } = &self.ranking;
        64 + joined_ids.len() + id_lengths.len() + 9 * scores.len()
    }

    pub fn restore(self) -> Fetched {
        Fetched {
            request: self.request,
            at: self.at,
            took_micros: self.took_micros,
            ranking: self.ranking.restore(),
            replica: self.replica,
            index_version: self.index_version.map(Cow::into_owned),
        }
    }
}

#[derive(Serialize, Deserialize)]
struct StoredRanking<'a> {
    joined_ids: Cow<'a, str>,
    /// Lengths rather than offsets, since MessagePack keeps a small number in one byte.
    id_lengths: Cow<'a, [usize]>,
    scores: Cow<'a, [f64]>,
    values: Vec<Option<StoredValue>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    engine_micros: Option<u32>,
}

impl<'a> StoredRanking<'a> {
    fn of(ranking: &'a Ranking) -> Self {
        let (joined_ids, id_lengths) = ranking.joined();
        let values = ranking.values().iter().map(|value| value.as_ref().map(StoredValue::of));
        Self {
            joined_ids: joined_ids.into(),
            id_lengths: id_lengths.into(),
            scores: ranking.scores().into(),
            values: values.collect(),
            engine_micros: ranking.engine_micros,
        }
    }

    fn restore(self) -> Ranking {
        let mut ranking =
            Ranking::from_joined(self.joined_ids.into_owned(), self.id_lengths.into_owned());
        ranking.set_scores(self.scores.into_owned());
        ranking.engine_micros = self.engine_micros;
        for value in self.values {
            ranking.push_value(value.map(StoredValue::restore));
        }
        ranking
    }
}

/// The result of a named selector. A variant is written by its name.
#[derive(Serialize, Deserialize)]
enum StoredValue {
    Text(String),
    Number(f64),
    Flag(bool),
    Texts(Vec<String>),
    Numbers(Vec<f64>),
    Flags(Vec<bool>),
    Lists(Vec<StoredValue>),
}

impl StoredValue {
    fn of(value: &Selected) -> Self {
        match value {
            Selected::Text(text) => Self::Text(text.clone()),
            Selected::Number(number) => Self::Number(*number),
            Selected::Flag(flag) => Self::Flag(*flag),
            Selected::Texts(texts) => Self::Texts(texts.clone()),
            Selected::Numbers(numbers) => Self::Numbers(numbers.clone()),
            Selected::Flags(flags) => Self::Flags(flags.clone()),
            Selected::Lists(lists) => Self::Lists(lists.iter().map(Self::of).collect()),
        }
    }

    fn restore(self) -> Selected {
        match self {
            Self::Text(text) => Selected::Text(text),
            Self::Number(number) => Selected::Number(number),
            Self::Flag(flag) => Selected::Flag(flag),
            Self::Texts(texts) => Selected::Texts(texts),
            Self::Numbers(numbers) => Selected::Numbers(numbers),
            Self::Flags(flags) => Selected::Flags(flags),
            Self::Lists(lists) => Selected::Lists(lists.into_iter().map(Self::restore).collect()),
        }
    }
}
