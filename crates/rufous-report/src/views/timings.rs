//! Where a run's time went.

use std::time::Duration;

use rufous_analysis::{ConnectionLatency, Percentiles, Timings};

use super::phrases::setting;
use crate::view::{Block, DataTable, Text, View, quoted, text};

pub(super) const NOT_COMPARABLE: &str = "This run's settings ran at different times and loads, \
    so their latencies are not compared. To compare the best ones, add `latency: true` to the job.";

/// Shows the stages of a run that sent `requests`, and the latency of each connection and setting.
pub fn timings(timings: &Timings, requests: u64) -> View {
    let mut view = View::default();
    let stages = stages(timings, requests);
    if !stages.is_empty() {
        view.push(Block::Lines(stages));
    }
    let connections = timings.connections.iter().map(|own| (own.latency, connection(own)));
    view.push(latency_table("connection", connections));
    if timings.comparable {
        let settings = timings.settings.iter().map(|own| (own.latency, setting(&own.params)));
        view.push(latency_table("setting", settings));
    } else {
        view.push(Block::Note(NOT_COMPARABLE.into()));
    }
    view
}

/// Gives the stages and each connection's latency in a few lines.
pub(super) fn in_brief(timings: &Timings, requests: u64) -> Vec<Text> {
    let mut lines = stages(timings, requests);
    for own in &timings.connections {
        let Percentiles { p50, p99, .. } = own.latency;
        let latency = format!("median {p50:.1} ms, 99th percentile {p99:.1} ms");
        lines.push(text!["Latency of ", connection(own), ": ", latency]);
    }
    lines
}

/// Says what the annotators took in all, and what the mean request spent in each stage.
fn stages(timings: &Timings, requests: u64) -> Vec<Text> {
    let mut annotators = Vec::new();
    let mut of_a_request = Vec::new();
    for (name, seconds) in &timings.stages {
        let seconds = seconds.as_f64().unwrap_or_default();
        // Only an annotator's stage has a colon in its name.
        if name.contains(':') {
            annotators.push(stage(name, seconds));
        } else if requests > 0 {
            of_a_request.push(stage(name, seconds / requests as f64));
        }
    }
    let mut lines = Vec::new();
    for (title, stages) in
        [("Annotators, in all: ", annotators), ("Time for each request: ", of_a_request)]
    {
        if !stages.is_empty() {
            lines.push(text![title, Text::join(stages, ", ")]);
        }
    }
    lines
}

fn stage(name: &str, seconds: f64) -> Text {
    text![quoted(name), format!(" {:.1?}", Duration::from_secs_f64(seconds))]
}

fn connection(connection: &ConnectionLatency) -> Text {
    let address = quoted(&connection.address);
    match &connection.source {
        Some(source) => text![quoted(source), " at ", address],
        None => address,
    }
}

fn latency_table(subject: &str, rows: impl Iterator<Item = (Percentiles, Text)>) -> DataTable {
    let mut table = DataTable::new(["answers", "p50 ms", "p90 ms", "p99 ms", "max ms", subject]);
    for (latency, name) in rows {
        let mut row = vec![Text::from(latency.answers.to_string())];
        for millis in [latency.p50, latency.p90, latency.p99, latency.max] {
            row.push(format!("{millis:.1}").into());
        }
        row.push(name);
        table.add_row(row);
    }
    table
}
