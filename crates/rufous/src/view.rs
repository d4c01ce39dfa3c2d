//! Results as text for people.

use std::io::{self, Write};

use indicatif::HumanCount;
use rufous::{ConnectionLatency, JobReport, Leaderboard, Timings};
use rufous_report::words::{conclusion, sources, standings};
pub use rufous_report::words::{count, params, percentage, printable};
use serde::Serialize;

pub fn print_json(value: &impl Serialize) -> io::Result<()> {
    let mut out = io::BufWriter::new(io::stdout().lock());
    serde_json::to_writer_pretty(&mut out, value)?;
    writeln!(out)?;
    out.flush()
}

/// Right-aligned columns, but for the last.
pub fn table(rows: &[Vec<String>], out: &mut impl Write) -> io::Result<()> {
    let rows: Vec<Vec<_>> =
        rows.iter().map(|row| row.iter().map(|cell| printable(cell)).collect()).collect();
    let width = |column: usize| {
        rows.iter()
            .filter_map(|row| row.get(column))
            .map(|cell| cell.chars().count())
            .max()
            .unwrap_or(0)
            .min(60)
    };
    let widths: Vec<_> =
        (0..rows.first().map_or(0, |header| header.len() - 1)).map(width).collect();
    for row in &rows {
        let cells: Vec<_> = row
            .iter()
            .zip(widths.iter().chain([&0]))
            .map(|(cell, width)| format!("{cell:>width$}"))
            .collect();
        writeln!(out, "  {}", cells.join("  ").trim_end())?;
    }
    Ok(())
}

pub fn leaderboard(board: &Leaderboard, out: &mut impl Write) -> io::Result<()> {
    if board.best.is_some() {
        let settings = count(board.settings, "setting", "settings");
        let queries = match board.search {
            Some(_) => count(board.queries, "steering query", "steering queries"),
            None => count(board.queries, "query", "queries"),
        };
        writeln!(out, "{settings} by mean {} over {queries}:\n", board.metric)?;
        table(&standings(board, usize::MAX), out)?;
        writeln!(out)?;
    }
    if !board.sources.is_empty() {
        writeln!(out, "Each source alone:\n")?;
        table(&sources(board), out)?;
        writeln!(out)?;
    }
    if let Some((caption, rows)) = rufous_report::concepts(board) {
        writeln!(out, "{caption}:\n")?;
        table(&rows, out)?;
        writeln!(out)?;
    }
    conclusion(board, out)?;
    board.request.iter().try_for_each(|request| writeln!(out, "\n{request}"))
}

/// What the annotators took in all, and what the mean request spent in each stage.
pub fn stages(timings: &Timings, requests: u64, out: &mut impl Write) -> io::Result<()> {
    for (title, are_annotators, shares) in
        [("Annotators, in all", true, 1), ("Time for each request", false, requests)]
    {
        let own = timings
            .stages
            .iter()
            .filter(|(name, _)| name.contains(':') == are_annotators && shares > 0);
        let stages = Vec::from_iter(own.map(|(name, seconds)| {
            let each = seconds.as_f64().unwrap_or_default() / shares as f64;
            format!("{} {:.1?}", printable(name), std::time::Duration::from_secs_f64(each))
        }));
        if !stages.is_empty() {
            writeln!(out, "{title}: {}", stages.join(", "))?;
        }
    }
    Ok(())
}

/// Like `printable`, but it keeps the line breaks.
pub fn printable_lines(text: &str) -> String {
    Vec::from_iter(text.lines().map(printable)).join("\n")
}

pub fn connection(ConnectionLatency { address, source, .. }: &ConnectionLatency) -> String {
    source.as_ref().map_or(address.clone(), |name| format!("{} at {address}", printable(name)))
}

pub fn job_report(report: &JobReport, out: &mut impl Write) -> io::Result<()> {
    if let Some(board) = &report.leaderboard {
        leaderboard(board, out)?;
        writeln!(out)?;
        report
            .metrics
            .iter()
            .try_for_each(|metric| writeln!(out, "{}: {}", metric.name, metric.description))?;
    }
    if let Some(analysis) = &report.analysis {
        writeln!(out, "\n{analysis:#}")?;
    }
    let (scored, elements) =
        (HumanCount(report.scored), count(report.elements, "element", "elements"));
    let (requests, repeats) =
        (count(report.requests, "request", "requests"), HumanCount(report.repeats));
    writeln!(
        out,
        "\n{scored} of {elements} scored, with {requests} ({repeats} repeated) in {:.1} s",
        report.seconds
    )?;
    if report.reused > 0 {
        writeln!(
            out,
            "  {} reused from earlier runs",
            count(report.reused, "ranking", "rankings")
        )?;
    }
    for (origin, load) in &report.concurrency {
        writeln!(out, "  {} at once to {}", HumanCount(*load), printable(origin))?;
    }
    // A federated search's budget counts elements, of which each may have many requests or none.
    let board = report.leaderboard.as_ref().filter(|board| board.sources.is_empty());
    let search = board.and_then(|board| board.search.as_ref());
    if let Some(search) = search.filter(|_| report.requests > 0) {
        let spent = report.requests - report.repeats;
        writeln!(
            out,
            "The search spent {} of its budget of {}: {} of the grid's requests",
            HumanCount(spent),
            HumanCount(search.budget),
            percentage(spent as f64 / search.grid_requests)
        )?;
    }
    if let Some(timings) = &report.timings {
        stages(timings, report.requests, out)?;
        for own in &timings.connections {
            let (address, median, tail) = (connection(own), own.latency.p50, own.latency.p99);
            writeln!(
                out,
                "Latency of {address}: median {median:.1} ms, 99th percentile {tail:.1} ms"
            )?;
        }
    }
    for (reason, failure) in &report.failures {
        writeln!(
            out,
            "  {} failed with {reason}  {}",
            HumanCount(failure.count),
            printable(&failure.example)
        )?;
    }
    let files = if report.files.is_empty() {
        String::new()
    } else {
        format!(", and {}", count(report.files.len() as u64, "result file", "result files"))
    };
    writeln!(out, "Results: {}{files}", report.results)
}
