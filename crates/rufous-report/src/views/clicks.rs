//! What a click log held, and what was made of it.

use rufous_model::clicks::{Dropped, LogSource, LogSummary};

use crate::view::{DataTable, Section, Text, View, quoted};
use crate::words::{NO_VALUE, grouped};

/// Counts each source's records, and those that were dropped.
pub fn summary(summary: &LogSummary) -> View {
    let mut total = LogSource { name: "all".to_owned(), ..LogSource::default() };
    for source in &summary.sources {
        total.searches = total.searches.into_iter().chain(source.searches).reduce(|a, b| a + b);
        total.impressions += source.impressions;
        total.clicks += source.clicks;
        total.other_actions += source.other_actions;
    }
    let mut sources = DataTable::new([
        "searches",
        "impressions",
        "clicks",
        "other actions",
        "top position",
        "source",
    ]);
    for source in summary.sources.iter().chain((summary.sources.len() > 1).then_some(&total)) {
        let numbers = [
            source.searches,
            Some(source.impressions),
            Some(source.clicks),
            Some(source.other_actions),
            source.first_position.map(u64::from),
        ];
        let cells = numbers.map(|number| Text::from(number.map_or(NO_VALUE.to_owned(), grouped)));
        sources.add_row(cells.into_iter().chain([quoted(&source.name)]));
    }
    let mut dropped = DataTable::new(["records", "reason"]);
    for Dropped { reason, count, first } in &summary.dropped {
        let first = first.as_ref().map(|place| format!(", first in {place}")).unwrap_or_default();
        dropped.add_row([grouped(*count).into(), quoted(&format!("{reason}{first}"))]);
    }
    let mut view = View::from(sources);
    view.extend((!dropped.rows.is_empty()).then(|| Section::new("Dropped", dropped)));
    view
}
