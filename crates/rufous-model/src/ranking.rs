//! What is kept of one response.

/// Ids in the order served, with their scores and any further selected values.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Ranking {
    joined_ids: String,
    id_lengths: Vec<usize>,
    scores: Vec<f64>,
    values: Vec<Option<Selected>>,
    /// How long the engine says that the search took, if the job measures latency.
    pub engine_micros: Option<u32>,
}

/// The result of a named selector.
#[derive(Debug, Clone, PartialEq)]
pub enum Selected {
    Text(String),
    Number(f64),
    Flag(bool),
    Texts(Vec<String>),
    Numbers(Vec<f64>),
    Flags(Vec<bool>),
    Lists(Vec<Selected>),
}

impl Ranking {
    /// Builds a ranking from its ids joined into one text, and the length of each.
    pub fn from_joined(joined_ids: String, id_lengths: Vec<usize>) -> Self {
        Self { joined_ids, id_lengths, ..Self::default() }
    }

    /// Returns what [`Self::from_joined`] takes.
    pub fn joined(&self) -> (&str, &[usize]) {
        (&self.joined_ids, &self.id_lengths)
    }

    pub fn set_scores(&mut self, scores: Vec<f64>) {
        self.scores = scores;
    }

    /// Keeps what each score lost when it was rounded, as Typesense's 64-bit integers do. They are
    /// stored as the first value, since no job has both scores and named selectors.
    pub fn set_score_remainders(&mut self, remainders: Vec<f64>) {
        self.values = vec![Some(Selected::Numbers(remainders))];
    }

    /// Returns how far each score lies above the lowest, if the scores were too large to be exact.
    pub fn score_differences(&self) -> Option<Vec<f64>> {
        let Selected::Numbers(remainders) = self.values.first()?.as_ref()? else { return None };
        let lowest = self.scores.iter().copied().reduce(f64::min)?;
        let parts = self.scores.iter().zip(remainders);
        Some(parts.map(|(score, remainder)| (score - lowest) + remainder).collect())
    }

    /// Adds the next named selector's result.
    pub fn push_value(&mut self, value: Option<Selected>) {
        self.values.push(value);
    }

    /// Returns the named selectors' results, in order.
    pub fn values(&self) -> &[Option<Selected>] {
        &self.values
    }

    pub fn from_ids(ids: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut ranking = Self::default();
        ids.into_iter().for_each(|id| ranking.push_id(id.as_ref()));
        ranking
    }

    pub fn from_scored(hits: &[(&str, f64)]) -> Self {
        let scores = hits.iter().map(|(_, score)| *score).collect();
        Self { scores, ..Self::from_ids(hits.iter().map(|(id, _)| id)) }
    }

    pub fn with_capacity(hits: usize, id_bytes: usize) -> Self {
        Self {
            joined_ids: String::with_capacity(id_bytes),
            id_lengths: Vec::with_capacity(hits),
            ..Self::default()
        }
    }

    /// Builds a ranking from raw ids, validating them all in one check. Returns `None` unless every
    /// id is present and ASCII.
    pub fn from_ascii<'a>(
        ids: impl ExactSizeIterator<Item = Option<&'a [u8]>>,
        usual_length: usize,
    ) -> Option<Self> {
        let (mut joined, mut id_lengths) =
            (Vec::with_capacity(ids.len() * usual_length), Vec::with_capacity(ids.len()));
        for id in ids {
            joined.extend_from_slice(id?);
            id_lengths.push(id?.len());
        }
        let joined_ids = String::from_utf8(joined).ok().filter(|joined| joined.is_ascii())?;
        Some(Self { joined_ids, id_lengths, ..Self::default() })
    }

    #[inline]
    pub fn push_id(&mut self, id: &str) {
        self.joined_ids.push_str(id);
        self.id_lengths.push(id.len());
    }

    #[inline]
    pub fn has_an_id(&self) -> bool {
        !self.joined_ids.is_empty()
    }

    /// Iterates over the ids in rank order. A hit without an id keeps its rank, as `""`.
    #[inline]
    pub fn ids(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        let mut rest = self.joined_ids.as_str();
        self.id_lengths.iter().map(move |&length| {
            let id;
            (id, rest) = rest.split_at_checked(length).unwrap_or_default();
            id
        })
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.id_lengths.len()
    }

    pub fn is_empty(&self) -> bool {
        self.id_lengths.is_empty()
    }

    /// Returns one score for each hit. It is empty unless every hit has one.
    pub fn scores(&self) -> &[f64] {
        &self.scores
    }

    /// Returns the value at an index from `ResponseSpec::value`, unless the response lacked it.
    /// Index 0 stands for the ids, which [`Self::ids`] gives.
    pub fn value(&self, index: usize) -> Option<&Selected> {
        self.values.get(index.checked_sub(1)?)?.as_ref()
    }

    /// Returns the length of the list at an index from `ResponseSpec::value`. Index 0 is the ids.
    pub fn list_len(&self, index: usize) -> Option<usize> {
        if index == 0 {
            return Some(self.len());
        }
        match self.value(index)? {
            Selected::Text(_) | Selected::Number(_) | Selected::Flag(_) => None,
            Selected::Texts(items) => Some(items.len()),
            Selected::Numbers(items) => Some(items.len()),
            Selected::Flags(items) => Some(items.len()),
            Selected::Lists(items) => Some(items.len()),
        }
    }
}

impl Selected {
    pub fn as_number(&self) -> Option<f64> {
        if let Self::Number(number) = self { Some(*number) } else { None }
    }

    pub fn as_flags(&self) -> Option<&[bool]> {
        if let Self::Flags(flags) = self { Some(flags) } else { None }
    }
}
