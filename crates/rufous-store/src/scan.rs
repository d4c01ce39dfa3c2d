//! Reads a run's committed rows query by query, in an order that does not depend on how they were
//! made.

mod windows;

use std::collections::VecDeque;
use std::ops::Range;

use futures_util::future::BoxFuture;
use futures_util::{StreamExt, TryStreamExt, stream};
use rufous_metrics::Score;
use rufous_model::{Element, Row};

use self::windows::Windows;
use crate::{Detail, PartRef, Run, StoreError};

/// A cursor over a run's rows. It holds only a window of queries in memory.
pub struct Scan<'a> {
    run: &'a Run,
    detail: Detail,
    /// The settings whose rankings are kept, or `None` for all.
    ranked_settings: Option<Vec<u64>>,
    /// Whether the other settings' rows are left out, where those of `ranked_settings` have their scores.
    skips_others: bool,
    /// The queries that are yet to be read. They are cut into windows at the first read.
    windows: Option<Windows>,
    ready: VecDeque<Vec<Row>>,
}

impl Run {
    pub fn scan(&self, detail: Detail) -> Scan<'_> {
        Scan {
            run: self,
            detail,
            ranked_settings: None,
            skips_others: false,
            windows: None,
            ready: VecDeque::new(),
        }
    }

    pub fn scan_query(&self, query: u32, detail: Detail) -> Scan<'_> {
        Scan { windows: Some(Windows::of_query(query)), ..self.scan(detail) }
    }
}

impl Scan<'_> {
    /// Keeps only the rankings of these settings. The others' rows still come, with their scores.
    pub fn keeping_rankings_of(self, settings: impl IntoIterator<Item = u64>) -> Self {
        Self { ranked_settings: Some(Vec::from_iter(settings)), ..self }
    }

    /// Reads only the rows of these settings, and only the parts that can hold them. A query for
    /// which one of them lacks a score still comes with all its rows, since those say what the
    /// missing score counts as.
    pub fn of_settings(self, settings: impl IntoIterator<Item = u64>) -> Self {
        Self { skips_others: true, ..self.keeping_rankings_of(settings) }
    }

    /// Returns the next query's rows, sorted by setting and never empty. If an element has several
    /// rows, the latest round's is used.
    pub async fn next(&mut self) -> Result<Option<Vec<Row>>, StoreError> {
        if self.ready.is_empty() {
            self.refill().await?;
        }
        Ok(self.ready.pop_front())
    }

    /// Reads windows until one has rows. The future is boxed, so that it is compiled and optimised
    /// in this crate and not in each caller's.
    fn refill(&mut self) -> BoxFuture<'_, Result<(), StoreError>> {
        Box::pin(async move {
            let ranked_settings = self.ranked_settings.as_ref().map(Vec::len);
            let mut windows = match self.windows.take() {
                Some(windows) => windows,
                None => Windows::of_run(self.run, self.detail, ranked_settings).await?,
            };
            while self.ready.is_empty()
                && let Some(window) = windows.queries.pop_front()
            {
                let only = self.ranked_settings.as_deref().filter(|_| self.skips_others);
                self.ready = self.read_window(window.clone(), only, windows.parts_at_once).await?;
                if only.is_some() && self.ready.iter().flatten().any(|row| self.lacks_score(row)) {
                    self.ready = self.read_window(window, None, windows.parts_at_once).await?;
                }
            }
            self.windows = Some(windows);
            Ok(())
        })
    }

    fn lacks_score(&self, row: &Row) -> bool {
        let is_expected = |metric| self.run.plan.counts_for(row.element.query as usize, metric);
        let is_missing = |(metric, score): (usize, &Score)| score.is_err() && is_expected(metric);
        row.failure.is_some() || row.scores.iter().enumerate().any(is_missing)
    }

    async fn read_window(
        &self,
        window: Range<u32>,
        only: Option<&[u64]>,
        parts_at_once: usize,
    ) -> Result<VecDeque<Vec<Row>>, StoreError> {
        let history = &self.run.history;
        // Rounds are journalled in order, so going backwards puts an element's latest row first.
        let parts = history.results().rev().map(|commit| &commit.part);
        let reads: Vec<_> = parts
            .filter(|part| part.first_query < window.end && part.last_query >= window.start)
            .filter(|part| only.is_none_or(|settings| settings.iter().any(|it| part.may_hold(*it))))
            .map(|part| self.read_wanted_rows(part, &window, only))
            .collect();
        let mut reads = stream::iter(reads).buffered(parts_at_once);
        let mut by_query = vec![Vec::new(); window.len()];
        while let Some(rows) = reads.try_next().await? {
            for row in rows {
                by_query[(row.element.query - window.start) as usize].push(row);
            }
        }
        for rows in &mut by_query {
            rows.sort_by_key(|row| row.element.setting);
            rows.dedup_by_key(|row| row.element.setting);
            rows.iter_mut().for_each(|row| row.is_stale = history.stale.contains(&row.element));
        }
        Ok(by_query.into_iter().filter(|rows| !rows.is_empty()).collect())
    }

    /// Reads a part, and at once lets go of the rows and rankings that nobody has asked for.
    async fn read_wanted_rows(
        &self,
        part: &PartRef,
        window: &Range<u32>,
        only: Option<&[u64]>,
    ) -> Result<Vec<Row>, StoreError> {
        let (window, only) = (window.clone(), only.map(<[u64]>::to_vec));
        let is_wanted = move |Element { query, setting }| {
            window.contains(&query)
                && only.as_ref().is_none_or(|settings| settings.contains(&setting))
        };
        let mut rows = self.run.read_rows(part, self.detail, is_wanted).await?;
        if let (Some(settings), Detail::Rankings) = (&self.ranked_settings, self.detail) {
            for row in rows.iter_mut().filter(|row| !settings.contains(&row.element.setting)) {
                *row = row.without_rankings();
            }
        }
        Ok(rows)
    }
}
