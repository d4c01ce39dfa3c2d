//! Results as text for people.

use std::io::{self, Write};

use indicatif::HumanCount;
use rufous::{
    ConnectionLatency, Gain, JobReport, Leaderboard, SearchSummary, Standing, Timings, Verdict,
};
use serde::Serialize;
use serde_json::{Map, Value};

pub fn print_json(value: &impl Serialize) -> io::Result<()> {
    let mut out = io::BufWriter::new(io::stdout().lock());
    serde_json::to_writer_pretty(&mut out, value)?;
    writeln!(out)?;
    out.flush()
}

/// `1 query`, `2,000 queries`
pub fn count(number: u64, one: &str, many: &str) -> String {
    format!("{} {}", HumanCount(number), if number == 1 { one } else { many })
}

/// A share with two digits that matter, however small it is: `12%`, `0.0034%`
pub fn percentage(share: f64) -> String {
    let decimals = (-1.0 - share.log10().floor()).clamp(0.0, 30.0) as usize;
    format!("{:.decimals$}%", 100.0 * share)
}

/// A value on one line, with nothing in it that a terminal would act on.
pub fn printable(text: &str) -> String {
    text.chars()
        .map(|c| if c.is_control() { c.escape_default().to_string() } else { c.to_string() })
        .collect()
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

fn setting(standing: &Standing) -> String {
    params(&standing.params)
}

/// `title=2 body=1`
pub fn params(params: &Map<String, Value>) -> String {
    let params =
        params.iter().map(|(name, value)| format!("{name}={}", value.as_str().unwrap_or_default()));
    printable(&params.collect::<Vec<_>>().join(" "))
}

pub fn leaderboard(board: &Leaderboard, out: &mut impl Write) -> io::Result<()> {
    if board.best.is_some() {
        let settings = count(board.settings, "setting", "settings");
        let queries = match board.search {
            Some(_) => count(board.queries, "steering query", "steering queries"),
            None => count(board.queries, "query", "queries"),
        };
        writeln!(out, "{settings} by mean {} over {queries}:\n", board.metric)?;
        table(&standings(board), out)?;
        writeln!(out)?;
    }
    conclusion(board, out)?;
    board.request.iter().try_for_each(|request| writeln!(out, "\n{request}"))
}

/// The leaders and the baseline, below a header.
pub fn standings(board: &Leaderboard) -> Vec<Vec<String>> {
    let Some(best) = &board.best else { return Vec::new() };
    let mut header: Vec<_> = ["rank".to_owned()]
        .into_iter()
        .chain(best.params.keys().chain(best.metrics.keys()).cloned())
        .collect();
    header.extend(board.baseline.as_ref().map(|_| "vs baseline".to_owned()));
    header.push(String::new());
    let mut rows = vec![header];
    for standing in board
        .top
        .iter()
        .chain(board.baseline.iter().filter(|baseline| baseline.rank > board.top.len() as u64))
    {
        let mut row = vec![standing.rank.to_string()];
        row.extend(
            standing.params.values().map(|value| value.as_str().unwrap_or_default().to_owned()),
        );
        row.extend(
            standing
                .metrics
                .values()
                .map(|mean| mean.as_f64().map_or("-".to_owned(), |mean| format!("{mean:.4}"))),
        );
        let is_baseline = board.baseline.as_ref() == Some(standing);
        row.extend(board.baseline.as_ref().map(|baseline| {
            if is_baseline {
                "baseline".to_owned()
            } else {
                format!("{:+.4}", standing.value - baseline.value)
            }
        }));
        let is_tied = board.verdict.iter().any(|verdict| verdict.tied.contains(&standing.params));
        let failed = (standing.failed > 0)
            .then(|| format!("{} failed, counted as the worst score", standing.failed));
        let notes: Vec<_> =
            is_tied.then(|| "≈ best".to_owned()).into_iter().chain(failed).collect();
        row.push(notes.join("; "));
        rows.push(row);
    }
    rows
}

/// The answer in a few lines.
pub fn conclusion(board: &Leaderboard, out: &mut impl Write) -> io::Result<()> {
    let (metric, Some(best)) = (&board.metric, &board.best) else {
        return writeln!(out, "No setting has a score for every query, so none is best.");
    };
    match &board.baseline {
        _ if best.params.is_empty() => writeln!(out, "{metric} {:.4}", best.value)?,
        Some(baseline) if baseline == best => writeln!(
            out,
            "No setting beats the baseline, {}: {metric} {:.4}",
            setting(best),
            best.value
        )?,
        Some(baseline) => {
            let percent = 100.0 * (best.value - baseline.value) / baseline.value.abs();
            let change =
                if percent.is_finite() { format!(" ({percent:+.1}%)") } else { String::new() };
            writeln!(
                out,
                "Best: {}, with {metric} {:.4} against the baseline's {:.4}{change}",
                setting(best),
                best.value,
                baseline.value
            )?;
        }
        None => writeln!(out, "Best: {}, with {metric} {:.4}", setting(best), best.value)?,
    }
    board.search.iter().try_for_each(|found| search(found, board, out))?;
    board.verdict.iter().try_for_each(|found| verdict(found, board, out))?;
    let unsent = board.search.as_ref().map_or(0, |search| search.unsent_queries);
    for (number, why) in [
        (board.unjudged_queries, "without judgements"),
        (board.failed_queries, "that failed under every setting"),
        (unsent, "that had no weight or no judgements when the search ran"),
    ] {
        if number > 0 {
            writeln!(out, "Left out: {} {why}", count(number, "query", "queries"))?;
        }
    }
    Ok(())
}

fn search(search: &SearchSummary, board: &Leaderboard, out: &mut impl Write) -> io::Result<()> {
    writeln!(
        out,
        "That is on the {} that steered the {} search. It tried {} of {}, and {} on all of those queries",
        count(board.queries, "query", "queries"),
        search.strategy,
        HumanCount(search.tried_settings),
        count(search.grid_settings, "setting", "settings"),
        HumanCount(board.settings),
    )?;
    let queries = count(search.held_out_queries, "held-out query", "held-out queries");
    match (search.held_out_best, search.held_out_baseline) {
        _ if search.held_out_queries == 0 => {
            writeln!(out, "No query was held out, so its score is optimistic")
        }
        (None, _) => writeln!(out, "It was not run on the {queries}, so its score is optimistic"),
        (Some(best), Some(baseline)) if board.baseline != board.best => {
            writeln!(out, "On the {queries} it has {best:.4} against the baseline's {baseline:.4}")
        }
        (Some(best), _) => writeln!(out, "On the {queries} it has {best:.4}"),
    }
}

fn verdict(verdict: &Verdict, board: &Leaderboard, out: &mut impl Write) -> io::Result<()> {
    if board.baseline.is_some() && board.baseline != board.best {
        let interval = |gain: &Gain| {
            format!(
                "{:+.4} ({:.0}% interval {:+.4} to {:+.4})",
                gain.value,
                100.0 * gain.confidence,
                gain.low,
                gain.high
            )
        };
        match &verdict.gain {
            Some(gain) if gain.optimistic => writeln!(
                out,
                "It gains {} on the queries that picked it. That is optimistic, and does not show that it beats the baseline",
                interval(gain)
            )?,
            Some(gain) if verdict.beats_baseline => writeln!(
                out,
                "It beats the baseline by {}, on queries that did not pick it",
                interval(gain)
            )?,
            Some(gain) => writeln!(
                out,
                "No setting is shown to beat the baseline: on queries that did not pick it, the gain is {}",
                interval(gain)
            )?,
            None => {
                writeln!(out, "There are too few queries to say whether it beats the baseline")?
            }
        }
    }
    if verdict.ties > 0 {
        writeln!(
            out,
            "{} cannot be told apart from it",
            count(verdict.ties, "other setting", "other settings")
        )?;
    }
    if verdict.axes.len() > 1 {
        let effects: Vec<_> = verdict
            .axes
            .iter()
            .map(|axis| format!("{} {:.4}", printable(&axis.name), axis.overall))
            .collect();
        let how = if verdict.axes[0].estimated { " an estimated" } else { "" };
        writeln!(out, "Each axis moves {} by{how}: {}", board.metric, effects.join(", "))?;
    }
    verdict.warnings.iter().try_for_each(|warning| writeln!(out, "Mind: {}", printable(warning)))
}

/// What the mean request spent in each stage.
pub fn stages(timings: &Timings, requests: u64, out: &mut impl Write) -> io::Result<()> {
    if requests == 0 {
        return Ok(());
    }
    let stages = timings.stages.iter().map(|(name, seconds)| {
        let each = seconds.as_f64().unwrap_or_default() / requests as f64;
        format!("{name} {:.1?}", std::time::Duration::from_secs_f64(each))
    });
    writeln!(out, "Time for each request: {}", stages.collect::<Vec<_>>().join(", "))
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
    for (origin, load) in &report.concurrency {
        writeln!(out, "  {} at once to {}", HumanCount(*load), printable(origin))?;
    }
    let search = report.leaderboard.as_ref().and_then(|board| board.search.as_ref());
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
        for ConnectionLatency { address, latency, .. } in &timings.connections {
            let (median, tail) = (latency.p50, latency.p99);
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
