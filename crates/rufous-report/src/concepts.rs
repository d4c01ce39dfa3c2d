//! A leaderboard's results for each concept, as plain text.

use rufous_analysis::{ConceptGain, ConceptStanding, Leaderboard};

use crate::words::{count, params};

const CONCEPTS_LISTED: usize = 30;

/// A sentence that says what is shown, and the rows below their header.
pub fn concepts(board: &Leaderboard) -> Option<(String, Vec<Vec<String>>)> {
    let found = board.by_concept.as_ref()?;
    let mut header = vec!["queries", &board.metric];
    if found.concepts.first()?.baseline.is_some() {
        header.extend(["baseline", "gain", "95% interval", "better", "worse"]);
    }
    header.push("concept");

    let (named, without): (Vec<_>, Vec<_>) =
        found.concepts.iter().partition(|standing| standing.concept.is_some());
    let mut caption = format!("{} by concept", board.metric);
    if !found.params.is_empty() {
        caption += &format!(", under {}", params(&found.params));
    }
    if named.len() > CONCEPTS_LISTED {
        let all = count(named.len() as u64, "concept", "concepts");
        caption +=
            &format!(" (the {CONCEPTS_LISTED} largest of {all}; `rufous best --json` has all)");
    }
    let rows = named.into_iter().take(CONCEPTS_LISTED).chain(without).map(row);
    let header = header.into_iter().map(str::to_owned).collect();
    Some((caption, [header].into_iter().chain(rows).collect()))
}

fn row(standing: &ConceptStanding) -> Vec<String> {
    let mut row = vec![standing.queries.to_string(), format!("{:.4}", standing.value)];
    if let Some(ConceptGain { value, gain, interval, wins, losses, .. }) = &standing.baseline {
        let interval =
            interval.map_or("-".to_owned(), |(low, high)| format!("{low:+.4} to {high:+.4}"));
        let (value, gain) = (format!("{value:.4}"), format!("{gain:+.4}"));
        row.extend([value, gain, interval, wins.to_string(), losses.to_string()]);
    }
    row.push(standing.concept.clone().unwrap_or("(no concept)".to_owned()));
    row
}
