//! Reads a run's rows, one query at a time.

use std::sync::Arc;

use rufous_analysis::compare::find_setting;
use rufous_analysis::stored_judgements;
use rufous_formats::export::{Details, HitDetails, ResultRow, detailed_row};
use rufous_model::{Plan, Row};
use rufous_store::{Detail, ResultsError, Scan};

use crate::Results;

/// Which rows [`Results::rows`] and [`Results::export`] read.
#[derive(Debug, Clone, Default)]
pub struct Rows {
    query: Option<String>,
    pub(crate) setting: Vec<String>,
    pub(crate) with_ids: bool,
    with_latency: bool,
    pub(crate) option_prefix: &'static str,
}

impl Rows {
    /// Selects every row, without its ranked ids.
    pub fn new() -> Self {
        Self::default()
    }

    /// Selects only the query with this id, or else this text.
    pub fn query(self, id_or_text: &str) -> Self {
        Self { query: Some(id_or_text.to_owned()), ..self }
    }

    /// Selects only one setting: `best`, `baseline`, or `NAME=VALUE` for each axis, joined by commas.
    /// A further call adds the values of more axes.
    pub fn setting(mut self, setting: &str) -> Self {
        self.setting.push(setting.to_owned());
        self
    }

    /// Reads each row's ranking too: its ids, scores and grades. A table then has a line for each hit.
    pub fn with_ids(self) -> Self {
        Self { with_ids: true, ..self }
    }

    /// Adds each row's latency, which differs from run to run. A job that measures latency has it anyway.
    pub fn with_latency(self) -> Self {
        Self { with_latency: true, ..self }
    }

    /// Makes messages name options as the command's flags, such as `--setting`.
    #[doc(hidden)]
    pub fn named_as_flags(self) -> Self {
        Self { option_prefix: "--", ..self }
    }

    pub(crate) fn is_of_all_queries(&self) -> bool {
        self.query.is_none()
    }
}

/// Gives a run's rows in the order of query and setting. Its memory does not grow with the run.
pub struct RowReader<'a> {
    plan: &'a Plan,
    scan: Scan<'a>,
    only_setting: Option<u64>,
    pub(crate) details: Arc<Details>,
}

impl RowReader<'_> {
    /// Returns the next query's rows, which are never none, or `None` after the last query.
    pub async fn next(&mut self) -> Result<Option<Vec<ResultRow>>, ResultsError> {
        let Some(rows) = self.next_stored().await? else { return Ok(None) };
        Ok(Some(rows.iter().map(|row| detailed_row(self.plan, row, &self.details)).collect()))
    }

    /// Returns the next query's rows as the store has them.
    #[doc(hidden)]
    pub async fn next_stored(&mut self) -> Result<Option<Vec<Row>>, ResultsError> {
        while let Some(mut rows) = self.scan.next().await? {
            if let Some(setting) = self.only_setting {
                rows.retain(|row| row.element.setting == setting);
            }
            if !rows.is_empty() {
                return Ok(Some(rows));
            }
        }
        Ok(None)
    }
}

impl Results {
    /// Starts to read rows: one for each query under each setting.
    pub async fn rows(&self, selection: Rows) -> Result<RowReader<'_>, ResultsError> {
        let mut only_setting = None;
        if !selection.setting.is_empty() {
            let words: Vec<_> = selection.setting.iter().map(String::as_str).collect();
            let option = format!("{}setting", selection.option_prefix);
            only_setting = Some(find_setting(&self.run, &option, &words, 0).await?);
        }
        let detail = if selection.with_ids { Detail::Rankings } else { Detail::Scores };
        let mut scan = match &selection.query {
            Some(name) => self.run.scan_query(self.run.plan.query_index(name)?, detail),
            None => self.run.scan(detail),
        };
        if let Some(setting) = only_setting {
            scan = scan.keeping_rankings_of([setting]);
        }
        let with_latency = selection.with_latency || self.run.plan.latency.is_some();
        let mut details = Details { with_latency, hits: None };
        if selection.with_ids {
            let (judgements, titles) =
                (stored_judgements(&self.run).await?, self.run.titles(|_| true).await?);
            details.hits = Some(HitDetails { judgements, titles });
        }
        Ok(RowReader { plan: &self.run.plan, scan, only_setting, details: Arc::new(details) })
    }
}
