//! A run's ranking, with the settings that may win first.

use std::sync::Arc;

use rufous_store::{Run, StoreError};

use super::table::GuardrailTable;
use crate::latency::LatencyTurns;
use crate::table::{MetricTables, ScoreTable};

/// The ranked settings: those that meet all guardrails by their means, and then the others by theirs.
#[derive(Debug, Clone)]
pub struct Shortlist {
    ranking: Vec<u64>,
    /// For each setting that may not win, a bit for each guardrail that it does not meet.
    unmet: Vec<u64>,
    /// How many of those would rank above all that may win.
    outranking: usize,
}

impl Shortlist {
    pub(crate) fn new(table: &ScoreTable, guardrails: &GuardrailTable) -> Self {
        let (mut ranking, mut excluded, mut unmet, mut outranking) =
            (Vec::new(), Vec::new(), Vec::new(), 0);
        for setting in table.ranking() {
            match guardrails.unmet(setting).fold(0, |bits, guardrail| bits | 1 << guardrail) {
                0 => ranking.push(setting),
                bits => {
                    excluded.push(setting);
                    unmet.push(bits);
                    outranking += usize::from(ranking.is_empty());
                }
            }
        }
        ranking.append(&mut excluded);
        Self { ranking, unmet, outranking }
    }

    /// Ranks by tables that keep all scores. Guardrails on latency rule nothing out.
    pub fn of_scores(tables: &MetricTables) -> Self {
        Self::new(tables.target(), &GuardrailTable::of_tables(tables, Arc::default()))
    }

    /// Ranks by tables that keep all scores, and by the latency that the run has measured.
    pub async fn of_run(run: &Run, tables: &MetricTables) -> Result<Self, StoreError> {
        Ok(Self::new(
            tables.target(),
            &GuardrailTable::of_tables(tables, LatencyTurns::read(run).await?),
        ))
    }

    /// Returns all settings, those that may win first.
    pub fn ranking(&self) -> &[u64] {
        &self.ranking
    }

    /// Returns the settings that may win, the best first.
    pub fn eligible(&self) -> &[u64] {
        &self.ranking[..self.ranking.len() - self.unmet.len()]
    }

    pub fn best(&self) -> Option<u64> {
        self.eligible().first().copied()
    }

    /// Returns the settings that may win or, if there is none, all.
    pub fn contenders(&self) -> &[u64] {
        if self.best().is_some() { self.eligible() } else { &self.ranking }
    }

    /// Returns the settings that may not win.
    pub fn excluded(&self) -> &[u64] {
        &self.ranking[self.eligible().len()..]
    }

    /// Returns those of them that would rank above the best.
    pub fn outranking(&self) -> &[u64] {
        &self.excluded()[..self.outranking]
    }

    /// Finds the setting that would be the best without one guardrail, if that is another.
    pub(crate) fn best_without(&self, guardrail: usize) -> Option<u64> {
        let mut outranking = self.outranking().iter().zip(&self.unmet);
        outranking.find(|(_, bits)| **bits == 1 << guardrail).map(|(setting, _)| *setting)
    }
}
