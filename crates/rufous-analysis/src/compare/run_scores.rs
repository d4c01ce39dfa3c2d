//! Reads what a comparison needs of a run, in one scan.

use foldhash::HashMap;
use rufous_model::{Element, Plan, Ranking, Row};
use rufous_store::{Detail, ResultsError, Run};

use super::options::{CompareOptions, Side};
use crate::rescoring::Rescoring;
use crate::table::ScoreTable;

/// A run's scores and responses under the compared settings.
pub(super) struct RunScores {
    /// A table for each of the plan's metrics.
    pub tables: Vec<ScoreTable>,
    pub responses: HashMap<Element, ComparedResponse>,
}

/// What one query got under one setting, besides its scores.
pub(super) struct ComparedResponse {
    pub failure: Option<String>,
    pub is_stale: bool,
    /// Whether it was merged without a source that failed.
    pub lacks_source: bool,
    /// The hits that the metrics saw first, without their scores.
    pub top_hits: Ranking,
}

impl ComparedResponse {
    pub fn of_row(plan: &Plan, row: &Row, depth: usize) -> Self {
        Self {
            failure: row.failure.as_ref().map(|failure| failure.kind.to_string()),
            is_stale: row.is_stale,
            lacks_source: row.failure.is_none() && row.failures().next().is_some(),
            top_hits: Ranking::from_ids(row.scored_ids(plan).take(depth)),
        }
    }
}

impl RunScores {
    /// Reads the first side's run, and the second side's if that is another.
    pub async fn read_sides(
        [before, after]: [Side<'_>; 2],
        options: &CompareOptions<'_>,
    ) -> Result<(Self, Option<Self>), ResultsError> {
        let (depth, rescoring) = (options.depth, |side: usize| Some(options.rescoring?[side]));
        if std::ptr::eq(before.run, after.run) {
            let both =
                Self::read(before.run, &[before.setting, after.setting], depth, None).await?;
            return Ok((both, None));
        }
        let first = Self::read(before.run, &[before.setting], depth, rescoring(0)).await?;
        let second = Self::read(after.run, &[after.setting], depth, rescoring(1)).await?;
        Ok((first, Some(second)))
    }

    async fn read(
        run: &Run,
        settings: &[u64],
        depth: usize,
        rescoring: Option<Rescoring<'_>>,
    ) -> Result<Self, ResultsError> {
        let mut tables = Vec::new();
        for metric in 0..run.plan.metrics.len() {
            tables.push(ScoreTable::of_settings(&run.plan, metric, settings.to_vec()));
        }
        let mut responses = HashMap::default();
        let detail =
            if depth == 0 && rescoring.is_none() { Detail::Scores } else { Detail::Rankings };
        let mut scan = run.scan(detail).of_settings(settings.iter().copied());
        while let Some(mut rows) = scan.next().await? {
            if let Some(rescored) = rescoring {
                let compared =
                    rows.iter_mut().filter(|row| settings.contains(&row.element.setting));
                compared.for_each(|row| *row = Row { is_stale: row.is_stale, ..rescored(row) });
            }
            for table in &mut tables {
                table.add_rows(&rows);
            }
            for row in rows.iter().filter(|row| settings.contains(&row.element.setting)) {
                responses.insert(row.element, ComparedResponse::of_row(&run.plan, row, depth));
            }
        }
        Ok(Self { tables, responses })
    }
}
