//! All of a comparison's queries, filtered and sorted.

use std::collections::BTreeSet;

use rufous_analysis::compare::{ComparedQuery, Comparison};
use rufous_analysis::table::{Segments, TIE};
use rufous_model::{Plan, Query, normal_query};

use super::phrases::query_score;
use crate::view::{DataTable, Text, View, quoted};
use crate::words::{NO_VALUE, grouped, queries, signed};

/// A column with more values than this is no choice for a menu.
const MOST_SEGMENTS: usize = 50;
const MOST_COLUMNS: usize = 4;
const CONCEPT: &str = "concept";

/// What the queries are sorted by. Those without a score come last.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum QueryOrder {
    Losses,
    Gains,
    LowestScore,
    HighestScore,
    Weight,
    Text,
}

impl QueryOrder {
    /// Lists the orders that make sense, each with its name in an address and in a menu. The first is the usual one.
    pub fn choices(has_two_sides: bool) -> &'static [(Self, &'static str, &'static str)] {
        const ALL: [(QueryOrder, &str, &str); 6] = [
            (QueryOrder::Losses, "losses", "the largest losses"),
            (QueryOrder::Gains, "gains", "the largest gains"),
            (QueryOrder::LowestScore, "lowest", "the lowest scores"),
            (QueryOrder::HighestScore, "highest", "the highest scores"),
            (QueryOrder::Weight, "weight", "the largest weights"),
            (QueryOrder::Text, "text", "the alphabet"),
        ];
        &ALL[if has_two_sides { 0 } else { 2 }..]
    }
}

/// The queries of a comparison that a reader has asked for.
pub struct QueryList<'a> {
    /// The plan of the side after.
    plan: &'a Plan,
    has_two_sides: bool,
    groupings: Vec<(&'a str, Segments<'a>)>,
    listed: Vec<&'a ComparedQuery>,
    compared: usize,
}

impl<'a> QueryList<'a> {
    /// Lists every query. A setting that is compared with itself has one side.
    pub fn new(plan: &'a Plan, comparison: &'a Comparison, has_two_sides: bool) -> Self {
        let can_group =
            |name: &&String| plan.segment_column(name).is_ok_and(|it| !plan.holds_weights(it));
        let by_column = |name: &'a String| Some((name.as_str(), Segments::by_column(plan, name)?));
        let columns = plan.columns.iter().filter(can_group).filter_map(by_column);
        let mut groupings = Vec::from_iter(columns.chain([(CONCEPT, Segments::by_concept(plan))]));
        groupings
            .retain(|(_, segments)| (1..=MOST_SEGMENTS).contains(&values(plan, segments).len()));
        let listed = Vec::from_iter(&comparison.all_queries);
        Self { plan, has_two_sides, groupings, compared: listed.len(), listed }
    }

    /// Names each segment, as in `tier = head`.
    pub fn segments(&self) -> Vec<String> {
        let of_grouping = |(name, segments): &(&'a str, Segments<'a>)| {
            Vec::from_iter(
                values(self.plan, segments).into_iter().map(|value| segment_name(name, value)),
            )
        };
        self.groupings.iter().flat_map(of_grouping).collect()
    }

    /// Keeps the queries of a segment that have all of these words, or that id. Either may be empty.
    pub fn filter(&mut self, words: &str, segment: &str) {
        let wanted = normal_query(words);
        self.listed.retain(|compared| {
            let index = compared.indexes[1];
            let query = &self.plan.queries[index as usize];
            let text = normal_query(&query.text);
            let has_words =
                query.id == words.trim() || wanted.split(' ').all(|word| text.contains(word));
            let is_in = |(name, segments): &(&str, Segments)| {
                segments.names_of(index).iter().any(|value| segment_name(name, value) == segment)
            };
            has_words && (segment.is_empty() || self.groupings.iter().any(is_in))
        });
    }

    pub fn sort(&mut self, order: QueryOrder) {
        let plan = self.plan;
        if order == QueryOrder::Text {
            return self.listed.sort_by_cached_key(|it| normal_query(&query_of(plan, it).text));
        }
        let key = |compared: &ComparedQuery| match (order, &compared.score) {
            (QueryOrder::Weight, _) => -query_of(plan, compared).weight,
            (QueryOrder::Losses, Some(score)) => score.gain,
            (QueryOrder::Gains, Some(score)) => -score.gain,
            (QueryOrder::LowestScore, Some(score)) => score.after,
            (QueryOrder::HighestScore, Some(score)) => -score.after,
            _ => f64::INFINITY,
        };
        self.listed.sort_by(|a, b| key(a).total_cmp(&key(b)));
    }

    pub fn count(&self) -> usize {
        self.listed.len()
    }

    /// Says how many queries are listed, and how they have changed.
    pub fn summary(&self) -> Text {
        let mut words = match self.listed.len() == self.compared {
            true => queries(self.compared as u64),
            false => format!(
                "{} of {}",
                grouped(self.listed.len() as u64),
                queries(self.compared as u64)
            ),
        };
        let gains =
            Vec::from_iter(self.listed.iter().filter_map(|it| Some(it.score.as_ref()?.gain)));
        if self.has_two_sides && !gains.is_empty() {
            let [better, worse] =
                [1.0, -1.0].map(|sign| gains.iter().filter(|gain| sign * **gain > TIE).count());
            words += &format!(
                ": {better} better, {} the same, {worse} worse",
                gains.len() - better - worse
            );
        }
        if gains.len() < self.listed.len() {
            words +=
                &format!("; {} without a score", grouped((self.listed.len() - gains.len()) as u64));
        }
        let untried = self.plan.queries.len().saturating_sub(self.compared);
        if untried > 0 {
            words += &format!(". Left out: {} that a side has not tried", queries(untried as u64));
        }
        format!("{words}.").into()
    }

    /// Shows at most `most` queries, from the one at `start`.
    pub fn table(&self, start: usize, most: usize) -> View {
        let is_weighted = self.plan.queries.iter().any(|query| query.weight != 1.0);
        let groupings = &self.groupings[..self.groupings.len().min(MOST_COLUMNS)];
        let scores: &[&str] = if self.has_two_sides { &["A", "B", "gain"] } else { &["score"] };
        let own = ["query"].iter().chain(scores).copied().chain(is_weighted.then_some("weight"));
        let mut table = DataTable::new(
            own.map(Text::from).chain(groupings.iter().map(|(name, _)| quoted(name))),
        );
        for compared in self.listed.iter().skip(start).take(most) {
            let query = query_of(self.plan, compared);
            let mut row = vec![Text::query(&query.text, &query.id)];
            let [before, after, gain] = score_cells(compared).map(Text::from);
            row.extend(if self.has_two_sides { vec![before, after, gain] } else { vec![after] });
            row.extend(is_weighted.then(|| query.weight.to_string().into()));
            row.extend(
                groupings
                    .iter()
                    .map(|(_, it)| quoted(&it.names_of(compared.indexes[1]).join(", "))),
            );
            table.add_row(row);
        }
        table.into()
    }
}

fn query_of<'a>(plan: &'a Plan, compared: &ComparedQuery) -> &'a Query {
    &plan.queries[compared.indexes[1] as usize]
}

fn values<'a>(plan: &Plan, segments: &Segments<'a>) -> BTreeSet<&'a str> {
    let names = (0..plan.queries.len() as u32).flat_map(|query| segments.names_of(query));
    names.copied().filter(|name| !name.is_empty()).collect()
}

fn segment_name(grouping: &str, value: &str) -> String {
    format!("{grouping} = {value}")
}

fn score_cells(compared: &ComparedQuery) -> [String; 3] {
    let [has_failed_before, has_failed_after] = compared.have_failed;
    match &compared.score {
        Some(score) => [
            query_score(score.before, has_failed_before),
            query_score(score.after, has_failed_after),
            signed(score.gain),
        ],
        None => [has_failed_before, has_failed_after, false]
            .map(|it| if it { "failed" } else { NO_VALUE }.to_owned()),
    }
}
