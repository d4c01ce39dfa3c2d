//! A judgement set's counts, and how well its raters agree.

use rufous_results::judgements::{Added, DisputedPair, SetStatistics};

use super::judges;
use crate::view::{Block, DataTable, Section, Text, View, quoted, text};
use crate::words::{count, grouped, queries};

/// Krippendorff takes agreement from here on to allow tentative conclusions.
const USABLE_ALPHA: f64 = 0.667;

pub fn added(added: &Added) -> View {
    let labels = count(added.added as u64, "label", "labels");
    let mut line = text![format!("Added {labels} to the judgement set "), quoted(&added.set)];
    if added.replaced > 0 {
        line.push(format!(
            "; {} replace the same rater's earlier grade",
            grouped(added.replaced as u64)
        ));
    }
    if added.unchanged > 0 {
        line.push(format!("; it had {} already", grouped(added.unchanged as u64)));
    }
    Block::Lines(vec![line]).into()
}

/// Shows the counts, the raters and their agreement.
pub fn counts(statistics: &SetStatistics) -> View {
    let SetStatistics { set, scale, pairs, shared_pairs, .. } = statistics;
    let pairs = count(*pairs as u64, "judged pair", "judged pairs");
    let size = format!(
        " has {pairs} of {}, on a scale from 0 to {}",
        queries(statistics.queries as u64),
        scale.top
    );
    let shared = count(*shared_pairs as u64, "pair", "pairs");
    let agreement = match statistics.alpha {
        None if *shared_pairs == 0 => {
            "No pair has two people's grades, so their agreement is unknown".to_owned()
        }
        None => format!("Every grade of the {shared} that several people have judged is the same"),
        Some(alpha) => {
            let advice = if alpha < USABLE_ALPHA {
                ". That is low: settle what the grades mean"
            } else {
                ""
            };
            format!(
                "On the {shared} that several people have judged, Krippendorff's alpha is {alpha:.2}{advice}"
            )
        }
    };
    let mut lines = vec![text!["The judgement set ", quoted(set), size], agreement.into()];
    for agreement in &statistics.agreement {
        lines.push(judges::agreement(agreement).into());
        lines.extend(agreement.warning().map(Text::warning));
    }
    let mut view = View::from(Block::Lines(lines));
    let mut raters = DataTable::new(["labels", "mean grade", "kind", "rater"]);
    for rater in &statistics.raters {
        let numbers = [
            grouped(rater.labels as u64),
            format!("{:.2}", rater.mean),
            rater.kind.name().to_owned(),
        ];
        raters.add_row(numbers.map(Text::from).into_iter().chain([quoted(&rater.name)]));
    }
    view.extend((!raters.rows.is_empty()).then_some(raters));
    view
}

/// Shows the counts, and the most disputed pairs below them.
pub fn statistics(statistics: &SetStatistics) -> View {
    let mut view = counts(statistics);
    let mut table = DataTable::new(["grades", "query", "document"]);
    for DisputedPair { query, docid, title, grades } in &statistics.disputed {
        let grades = grades.iter().map(|(rater, grade)| text![quoted(rater), format!(" {grade}")]);
        let document =
            title.as_ref().map_or_else(|| docid.clone(), |title| format!("{title} ({docid})"));
        table.add_row([Text::join(grades, ", "), quoted(query), quoted(&document)]);
    }
    view.extend((!table.rows.is_empty()).then(|| Section::new("The most disputed pairs", table)));
    view
}
