//! One query's rankings under two settings, side by side.

use rufous_analysis::compare::{GradedHit, ServedRanking};

use crate::view::{DataTable, Inline, Text, quoted, text};
use crate::words::NO_VALUE;

const TITLE_CHARACTERS: usize = 60;
pub(super) const GRADES_NOTE: &str =
    "Each hit is followed by its grade, or by ? if it is unjudged.";

/// What the two sides of a comparison are called.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SideNames {
    /// As the command's `--before` and `--after`.
    BeforeAndAfter,
    /// As the console's choices A and B.
    AAndB,
}

impl SideNames {
    pub(super) fn capitalised(self) -> [&'static str; 2] {
        match self {
            Self::BeforeAndAfter => ["Before", "After"],
            Self::AAndB => ["A", "B"],
        }
    }

    pub(super) fn headings(self) -> [&'static str; 2] {
        match self {
            Self::BeforeAndAfter => ["before", "after"],
            Self::AAndB => ["A", "B"],
        }
    }
}

/// Lists both sides' hits rank by rank, each with its grade and its rank on the other side.
pub(super) fn table(
    rankings: [Option<&ServedRanking>; 2],
    top_grade: f64,
    names: SideNames,
) -> DataTable {
    let [first, second] = names.headings();
    let [in_first, in_second] = [first, second].map(|name| format!("rank in {name}"));
    let mut table = DataTable::new(["rank", first, &in_second, second, &in_first]);

    let hits = rankings.map(|ranking| ranking.map_or(&[][..], |ranking| &ranking.hits));
    for index in 0..hits[0].len().max(hits[1].len()).max(1) {
        let mut row = vec![Text::from((index + 1).to_string())];
        for (own, other) in [(0, 1), (1, 0)] {
            row.extend(match hits[own].get(index) {
                Some(hit) => [graded_hit(hit, top_grade), rank_among(hits[other], hit)],
                None if index == 0 => [why_empty(rankings[own]), Text::default()],
                None => [Text::default(), Text::default()],
            });
        }
        table.add_row(row);
    }
    table
}

fn graded_hit(hit: &GradedHit, top_grade: f64) -> Text {
    let label = hit.grade.map_or("?".to_owned(), |grade| grade.to_string());
    let shade = match hit.grade {
        Some(grade) if top_grade > 0.0 => (grade / top_grade).max(0.0),
        _ => 0.0,
    };
    let name = match &hit.title {
        Some(title) => format!("{} ({})", shortened(title), hit.id),
        None => hit.id.clone(),
    };
    text![quoted(&name), " ", Inline::Grade { label, shade }]
}

/// Cuts a title, so that two rankings fit side by side.
fn shortened(title: &str) -> String {
    match title.char_indices().nth(TITLE_CHARACTERS) {
        Some((end, _)) => format!("{}…", title[..end].trim_end()),
        None => title.to_owned(),
    }
}

/// A hit without an id is found nowhere.
fn rank_among(hits: &[GradedHit], hit: &GradedHit) -> Text {
    match hits.iter().position(|other| other.id == hit.id) {
        Some(index) if !hit.id.is_empty() => (index + 1).to_string().into(),
        _ => NO_VALUE.into(),
    }
}

fn why_empty(ranking: Option<&ServedRanking>) -> Text {
    match ranking {
        None => "not tried".into(),
        Some(ServedRanking { failure: Some(reason), .. }) => text!["failed: ", quoted(reason)],
        Some(_) => "no hits".into(),
    }
}
