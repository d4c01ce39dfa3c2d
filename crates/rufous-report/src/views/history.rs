//! A job's runs over time.

use rufous_results::{JobHistory, PastRun};
use rufous_store::Status;
use serde_json::Value;

use super::phrases::setting;
use crate::view::{Block, DataTable, Text, View, quoted, text};
use crate::words::{NO_VALUE, score};

const WHOSE_MEANS: &str = "The means are the baseline's, or the best setting's where there is none. \
    They cannot be compared across a change; `rufous compare --against previous` can.";

pub fn history(history: &JobHistory) -> View {
    let mut metrics = Vec::new();
    for name in history.runs.iter().flat_map(|run| run.metrics.keys()) {
        metrics.extend((!metrics.contains(&name)).then_some(name));
    }
    let mut header = Vec::from(["run", "began (UTC)", "kind"].map(Text::from));
    header.extend(metrics.iter().map(|name| quoted(name)));
    header.extend(["changed", "best mean", "note"].map(Text::from));
    let mut table = DataTable::new(header);
    for run in &history.runs {
        let minute = run.time.get(.."2000-01-01T00:00".len()).unwrap_or_default().replace('T', " ");
        let mean = |name: &&String| run.metrics.get(*name).and_then(Value::as_f64);
        let mut row = Vec::from([run.id.clone(), minute, kind(run)].map(Text::from));
        row.extend(
            metrics.iter().map(|it| Text::from(mean(it).map_or(NO_VALUE.to_owned(), score))),
        );
        let best = run.best.as_ref().filter(|best| !best.params.is_empty());
        row.extend([
            run.changed.join(", ").into(),
            best.map(|it| text![score(it.value), " with ", setting(&it.params)])
                .unwrap_or_default(),
            quoted(run.note.as_deref().unwrap_or_default()),
        ]);
        table.add_row(row);
    }
    let mut view = View::default();
    view.push(table);
    view.push(Block::Note(WHOSE_MEANS.into()));
    view
}

/// Names a run's kind, with whatever qualifies its means.
fn kind(run: &PastRun) -> String {
    let status = match run.status {
        Some(Status::Done) => None,
        Some(other) => Some(other.to_string()),
        None => Some("unended".to_owned()),
    };
    let words = [Some(run.kind), status.as_deref(), run.estimated.then_some("estimated")];
    Vec::from_iter(words.into_iter().flatten()).join(", ")
}
