//! Sums up one setting against the baseline, for each concept and each segment.

use std::cmp::Reverse;

use rufous_metrics::statistics::PairedSums;
use rufous_model::guardrail::CONCEPT;

use super::columns::shown_columns;
use super::findings::{ByConcept, BySegment, ConceptGain, ConceptStanding, SegmentStanding};
use super::harm::are_hurt;
use crate::guardrails::Shortlist;
use crate::overview::Overview;
use crate::table::{PairedScores, ScoreTable, Segments, TIE};
use crate::verdict::CONFIDENCE;

/// How far down the ranking to look for a setting to hold against the baseline.
const CHALLENGERS: usize = 1000;
/// More hurt segments are only counted.
const WARNINGS_LISTED: usize = 5;

/// The settings that are shown for each concept and segment.
pub(crate) struct ShownSettings {
    shown: u64,
    /// The baseline, unless it is unranked or is the shown setting itself.
    baseline: Option<u64>,
    is_best: bool,
    columns: Vec<usize>,
}

/// The queries of one concept or segment.
struct Group<'a> {
    /// The index of its column, or `None` for a concept.
    column: Option<usize>,
    name: &'a str,
    scores: PairedScores,
}

impl ShownSettings {
    /// Chooses from a table's shortlist. Returns `None` if it is empty, or if nothing groups the queries.
    pub fn choose(table: &ScoreTable, shortlist: &Shortlist) -> Option<Self> {
        let (plan, ranking) = (table.plan(), shortlist.ranking());
        let columns = shown_columns(plan);
        if plan.annotations.concepts.is_empty() && columns.is_empty() {
            return None;
        }
        let baseline = plan.grid.baseline().filter(|it| ranking.contains(it));
        let challenger = baseline.and_then(|baseline| challenger(table, shortlist, baseline));
        let shown = challenger.unwrap_or(*ranking.first()?);
        Some(Self {
            shown,
            baseline: challenger.and(baseline),
            is_best: shortlist.best() == Some(shown),
            columns,
        })
    }

    /// Lists the settings whose scores [`Self::break_down`] needs.
    pub fn needed(&self) -> impl Iterator<Item = u64> + use<> {
        self.baseline.into_iter().chain([self.shown])
    }

    /// Adds the concepts, the segments and the warnings of both, from a table that keeps the needed scores.
    pub fn break_down(&self, table: &ScoreTable, overview: &mut Overview) {
        let groups = self.groups(table);
        let hurt = are_hurt(&Vec::from_iter(groups.iter().map(|group| &group.scores)));
        let plan = table.plan();
        for &column in &self.columns {
            let own = groups.iter().zip(&hurt).filter(|(group, _)| group.column == Some(column));
            let mut segments = Vec::from_iter(own.map(|(group, hurt)| self.segment(group, *hurt)));
            segments.sort_by_key(|segment| Reverse(segment.queries));
            let params = plan.grid.param_map(self.shown);
            overview.board.segments.push(BySegment {
                column: plan.columns[column].clone(),
                params,
                segments,
            });
        }
        if !plan.annotations.concepts.is_empty() {
            overview.board.by_concept = Some(self.by_concept(table));
        }
        if self.is_best {
            let hurt =
                groups.iter().zip(hurt).filter(|(_, is_hurt)| *is_hurt).map(|(group, _)| group);
            overview.segment_warnings = warnings(table, &Vec::from_iter(hurt));
        }
    }

    /// Splits all queries that both settings were tried on, by each column and by concept.
    fn groups<'a>(&self, table: &'a ScoreTable) -> Vec<Group<'a>> {
        let plan = table.plan();
        let scores =
            table.usable().with_weight().paired(self.baseline.unwrap_or(self.shown), self.shown);
        let by_column = |column: &usize| {
            Some((Some(*column), Segments::by_column(plan, &plan.columns[*column])?))
        };
        let mut groups = Vec::new();
        for (column, segments) in
            self.columns.iter().filter_map(by_column).chain([(None, Segments::by_concept(plan))])
        {
            let named = scores
                .split(&segments)
                .into_iter()
                .filter_map(|(name, scores)| Some((name?, scores)));
            groups.extend(named.map(|(name, scores)| Group {
                column,
                name,
                scores: scores.normalised(),
            }));
        }
        groups
    }

    fn segment(&self, group: &Group, hurt: bool) -> SegmentStanding {
        SegmentStanding {
            segment: group.name.to_owned(),
            queries: group.scores.pairs().len() as u64,
            value: group.scores.average(|pair| pair.after).weighted_sum(),
            baseline: self.baseline.map(|_| gain_over_baseline(&group.scores)),
            hurt,
        }
    }

    fn by_concept(&self, table: &ScoreTable) -> ByConcept {
        let plan = table.plan();
        let scores =
            table.training().with_weight().paired(self.baseline.unwrap_or(self.shown), self.shown);
        let mut concepts = Vec::new();
        for (concept, scores) in scores.split(&Segments::by_concept(plan)) {
            let scores = scores.normalised();
            concepts.push(ConceptStanding {
                concept: concept.map(str::to_owned),
                queries: scores.pairs().len() as u64,
                value: scores.average(|pair| pair.after).weighted_sum(),
                baseline: self.baseline.map(|_| gain_over_baseline(&scores)),
            });
        }
        concepts.sort_by_key(|standing| (standing.concept.is_none(), Reverse(standing.queries)));
        ByConcept { params: plan.grid.param_map(self.shown), concepts }
    }
}

/// Finds the setting to hold against the baseline: the best or, where the baseline wins, the
/// runner-up, since the question is then where that loses.
fn challenger(table: &ScoreTable, shortlist: &Shortlist, baseline: u64) -> Option<u64> {
    let baseline_mean = table.mean(baseline)?;
    let differs =
        |setting: &u64| table.mean(*setting).is_some_and(|mean| (mean - baseline_mean).abs() > TIE);
    let mut others =
        shortlist.ranking().iter().copied().take(CHALLENGERS).filter(|it| *it != baseline);
    others.clone().find(differs).or_else(|| others.next())
}

/// Sums up one group's scores, whose weights add up to 1.
fn gain_over_baseline(scores: &PairedScores) -> ConceptGain {
    let mut sums = PairedSums::default();
    for pair in scores.pairs() {
        sums.add(pair.gain, pair.weight);
    }
    let interval = sums.test().map(|test| test.interval(CONFIDENCE));
    ConceptGain {
        value: scores.average(|pair| pair.before).weighted_sum(),
        gain: scores.average(|pair| pair.gain).weighted_sum(),
        interval: interval.filter(|(low, high)| low.is_finite() && high.is_finite()),
        wins: scores.wins() as u64,
        losses: scores.losses() as u64,
    }
}

fn warnings(table: &ScoreTable, hurt: &[&Group]) -> Vec<String> {
    let (plan, metric) = (table.plan(), &table.plan().metrics[table.metric()].name);
    let relation = if plan.metrics[table.metric()].formula.lower_is_better() { "<=" } else { ">=" };
    let warning = |group: &&Group| {
        let segment = format!(
            "{}={}",
            group.column.map_or(CONCEPT, |column| &plan.columns[column]),
            group.name
        );
        let before = group.scores.average(|pair| pair.before).weighted_sum();
        let after = group.scores.average(|pair| pair.after).weighted_sum();
        format!(
            "the best setting significantly hurts the {} queries with {segment}: {metric} goes from \
             {before:.4} to {after:.4}; to prevent that, require `{metric}[{segment}] {relation} baseline`",
            group.scores.pairs().len()
        )
    };
    let mut warnings = Vec::from_iter(hurt.iter().take(WARNINGS_LISTED).map(warning));
    if hurt.len() > WARNINGS_LISTED {
        warnings
            .push(format!("it significantly hurts {} more segments", hurt.len() - WARNINGS_LISTED));
    }
    warnings
}
