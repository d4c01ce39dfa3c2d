//! The table that the CSV and Parquet exports write: its columns, and each line's cells.

use std::borrow::Cow;
use std::collections::HashSet;

use rufous_model::{AxisValue, Plan, Row, ValueKind};

use super::details::{Details, Hit, is_held_out, latency_millis, query_columns};

/// A line for each row or, if rankings are exported, for each hit.
pub struct Table<'a> {
    plan: &'a Plan,
    details: &'a Details,
    columns: Vec<(String, Content)>,
}

/// What a column holds.
#[derive(Clone, Copy, PartialEq)]
enum Content {
    Query,
    QueryId,
    Param(usize),
    Metric(usize),
    Failure,
    QueryColumn(usize),
    Weight,
    HeldOut,
    Latency,
    SourceMetric { source: usize, metric: usize },
    SourceFailure(usize),
    Rank,
    DocumentId,
    Score,
    Grade,
    Title,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum ColumnType {
    Text,
    Whole,
    Real,
    Flag,
}

pub(super) enum Cell<'a> {
    Empty,
    /// Also an axis's number, which so keeps the job's spelling.
    Text(Cow<'a, str>),
    Number(f64),
    Flag(bool),
}

/// Gives columns names that differ by more than letter case, which SQL ignores.
struct Naming {
    taken: HashSet<String>,
}

impl Naming {
    /// Puts `prefix` in front of a name that is taken.
    fn name(&mut self, prefix: &str, name: &str) -> String {
        let mut name = name.to_owned();
        while !self.taken.insert(name.to_lowercase()) {
            name = format!("{prefix}.{name}");
        }
        name
    }
}

/// Lists the columns with which every table begins.
fn score_columns(plan: &Plan) -> (Vec<(String, Content)>, Naming) {
    let mut naming =
        Naming { taken: HashSet::from(["query", "queryid", "failure"].map(str::to_owned)) };
    let metrics = plan.metrics.iter().enumerate();
    let metrics = Vec::from_iter(
        metrics.map(|(at, it)| (naming.name("metrics", &it.name), Content::Metric(at))),
    );
    let mut columns =
        vec![("query".to_owned(), Content::Query), ("queryId".to_owned(), Content::QueryId)];
    let params = plan.grid.param_names().enumerate();
    columns.extend(params.map(|(at, name)| (naming.name("params", name), Content::Param(at))));
    columns.extend(metrics);
    columns.push(("failure".to_owned(), Content::Failure));
    (columns, naming)
}

/// Names the columns with which every table begins: the query, its id, the axes, the metrics and the failure.
pub fn column_names(plan: &Plan) -> Vec<String> {
    score_columns(plan).0.into_iter().map(|(name, _)| name).collect()
}

impl<'a> Table<'a> {
    pub fn new(plan: &'a Plan, details: &'a Details) -> Self {
        let (mut columns, mut naming) = score_columns(plan);
        let mut add =
            |prefix: &str, name: &str, content| columns.push((naming.name(prefix, name), content));
        if plan.queries.iter().any(|query| query.weight != 1.0) {
            add("query", "weight", Content::Weight);
        }
        if plan.search.is_some() {
            add("query", "heldOut", Content::HeldOut);
        }
        if details.with_latency {
            add("request", "latencyMs", Content::Latency);
        }
        if let Some(hits) = &details.hits {
            let own = [
                ("rank", Content::Rank),
                ("docid", Content::DocumentId),
                ("score", Content::Score),
                ("grade", Content::Grade),
            ];
            let title = (!hits.titles.is_empty()).then_some(("title", Content::Title));
            own.into_iter().chain(title).for_each(|(name, content)| add("hit", name, content));
        }
        for (column, name) in query_columns(plan) {
            if !(name.eq_ignore_ascii_case("weight") && plan.holds_weights(column)) {
                add("columns", name, Content::QueryColumn(column));
            }
        }
        for (source, service) in plan.sources.iter().enumerate().filter(|_| plan.merge.is_some()) {
            for (metric, planned) in plan.metrics.iter().enumerate() {
                add(
                    "sources",
                    &format!("sources.{}.{}", service.name, planned.name),
                    Content::SourceMetric { source, metric },
                );
            }
            add(
                "sources",
                &format!("sources.{}.failure", service.name),
                Content::SourceFailure(source),
            );
        }
        Self { plan, details, columns }
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().map(|(name, _)| name.as_str())
    }

    pub(super) fn types(&self) -> impl Iterator<Item = ColumnType> {
        self.columns.iter().map(|(_, content)| match content {
            Content::Param(axis) if *axis < self.plan.grid.axes.len() => {
                axis_type(self.plan, *axis)
            }
            Content::Param(_) | Content::Metric(_) | Content::SourceMetric { .. } => {
                ColumnType::Real
            }
            Content::Weight | Content::Latency | Content::Score | Content::Grade => {
                ColumnType::Real
            }
            Content::Rank => ColumnType::Whole,
            Content::HeldOut => ColumnType::Flag,
            Content::Query | Content::QueryId | Content::QueryColumn(_) | Content::Failure => {
                ColumnType::Text
            }
            Content::SourceFailure(_) | Content::DocumentId | Content::Title => ColumnType::Text,
        })
    }

    /// Lists a row's lines. A ranking without hits keeps one line, whose hit's cells are empty.
    pub(super) fn lines<'r>(
        &'r self,
        row: &'r Row,
    ) -> impl Iterator<Item = impl Iterator<Item = Cell<'r>>> {
        let hits = self.details.hits.as_ref().map(|it| it.of(self.plan, row)).unwrap_or_default();
        let no_hit = hits.is_empty().then_some(None);
        let line = move |hit: Option<Hit<'r>>| {
            self.columns.iter().map(move |(_, it)| self.cell(*it, row, hit).unwrap_or(Cell::Empty))
        };
        hits.into_iter().map(Some).chain(no_hit).map(line)
    }

    fn cell<'r>(
        &'r self,
        content: Content,
        row: &'r Row,
        hit: Option<Hit<'r>>,
    ) -> Option<Cell<'r>> {
        let query = &self.plan.queries[row.element.query as usize];
        let answer = |source: usize| row.sources.iter().find(|answer| answer.source == source);
        Some(match content {
            Content::Query => Cell::Text(query.text.as_str().into()),
            Content::QueryId => Cell::Text(query.id.as_str().into()),
            Content::Param(index) => match self.plan.grid.param(row.element.setting, index) {
                value if value.kind == ValueKind::Absent => return None,
                Cow::Borrowed(value) => Cell::Text(value.text.as_str().into()),
                Cow::Owned(value) => Cell::Text(value.text.into()),
            },
            Content::Metric(metric) => Cell::Number(row.scores[metric].ok()?),
            Content::Failure => Cell::Text(row.failure.as_ref()?.kind.to_string().into()),
            Content::QueryColumn(column) => Cell::Text((&*query.columns[column]).into()),
            Content::Weight => Cell::Number(query.weight),
            Content::HeldOut => Cell::Flag(is_held_out(self.plan, row.element.query)?),
            Content::Latency => Cell::Number(latency_millis(row)?),
            Content::SourceMetric { source, metric } => {
                Cell::Number(answer(source)?.scores[metric].ok()?)
            }
            Content::SourceFailure(source) => {
                Cell::Text(answer(source)?.failure.as_ref()?.kind.to_string().into())
            }
            Content::Rank => Cell::Number(hit?.rank as f64),
            Content::DocumentId => Cell::Text(hit?.id.into()),
            Content::Score => Cell::Number(hit?.score?),
            Content::Grade => Cell::Number(hit?.grade?),
            Content::Title => Cell::Text(hit?.title?.into()),
        })
    }
}

/// Chooses the narrowest type that holds every value of the axis.
fn axis_type(plan: &Plan, axis: usize) -> ColumnType {
    let all = |fits: fn(&str) -> bool| {
        let fits = |value: &AxisValue| value.kind == ValueKind::Number && fits(&value.text);
        plan.grid.all_values(axis).all(fits)
    };
    if all(|text| text.parse::<i64>().is_ok()) {
        ColumnType::Whole
    } else if all(|text| text.parse::<f64>().is_ok()) {
        ColumnType::Real
    } else {
        ColumnType::Text
    }
}
