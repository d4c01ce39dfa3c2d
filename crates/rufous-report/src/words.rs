//! Results in words, the same in a terminal and on a page. All of it is plain text.

use std::io::{self, Write};

use indicatif::HumanCount;
use rufous_analysis::compare::Comparison;
use rufous_analysis::{Gain, Leaderboard, SearchSummary, SourceStanding, Standing, Verdict};
use serde_json::{Map, Value};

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

fn setting(standing: &Standing) -> String {
    params(&standing.params)
}

/// `title=2 body=1`
pub fn params(params: &Map<String, Value>) -> String {
    let params =
        params.iter().map(|(name, value)| format!("{name}={}", value.as_str().unwrap_or_default()));
    printable(&params.collect::<Vec<_>>().join(" "))
}

/// The first `most` leaders and the baseline, below a header.
pub fn standings(board: &Leaderboard, most: usize) -> Vec<Vec<String>> {
    let Some(best) = &board.best else { return Vec::new() };
    let leaders = &board.top[..board.top.len().min(most)];
    let baseline = board.baseline.iter().filter(|baseline| baseline.rank > leaders.len() as u64);
    let rows = leaders.iter().chain(baseline).map(|standing| standing_cells(board, standing));
    [standing_header(board, best)].into_iter().chain(rows).collect()
}

/// The rank, each axis, each metric, the gain where there is a baseline, and notes.
pub fn standing_header(board: &Leaderboard, any: &Standing) -> Vec<String> {
    let mut header = vec!["rank".to_owned()];
    header.extend(any.params.keys().chain(any.metrics.keys()).cloned());
    header.extend(board.baseline.as_ref().map(|_| "vs baseline".to_owned()));
    header.push(String::new());
    header
}

pub fn standing_cells(board: &Leaderboard, standing: &Standing) -> Vec<String> {
    let mut row = vec![standing.rank.to_string()];
    row.extend(standing.params.values().map(|value| value.as_str().unwrap_or_default().to_owned()));
    row.extend(standing.metrics.values().map(mean));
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
    let notes: Vec<_> = is_tied.then(|| "≈ best".to_owned()).into_iter().chain(failed).collect();
    row.push(notes.join("; "));
    row
}

/// Each source of a federated job by itself, below a header.
pub fn sources(board: &Leaderboard) -> Vec<Vec<String>> {
    let Some(first) = board.sources.first() else { return Vec::new() };
    let names = ["source", "queries"].into_iter().chain(first.metrics.keys().map(String::as_str));
    let row = |source: &SourceStanding| {
        let failures = source.failures.iter().map(|(reason, elements)| {
            format!("failed with {reason} in {}", count(*elements, "element", "elements"))
        });
        let best =
            (!source.params.is_empty()).then(|| format!("at its best, {}", params(&source.params)));
        let notes = best.into_iter().chain(failures).collect::<Vec<_>>().join("; ");
        let start = [source.name.clone(), source.queries.to_string()];
        start.into_iter().chain(source.metrics.values().map(mean)).chain([notes]).collect()
    };
    let header = names.chain([""]).map(str::to_owned).collect();
    [header].into_iter().chain(board.sources.iter().map(row)).collect()
}

fn mean(mean: &Value) -> String {
    mean.as_f64().map_or("-".to_owned(), |mean| format!("{mean:.4}"))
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
    if board.stale > 0 {
        let rows = count(board.stale, "row is", "rows are");
        writeln!(out, "{rows} stale: a fresh read could not recompute the old values")?;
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
            "{} cannot be told apart from it, query by query",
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

/// `metric` is the comparison's own, quoted as the caller needs it.
pub fn headline(comparison: &Comparison, metric: &str) -> String {
    let Some(target) = comparison.metrics.iter().find(|summary| summary.name == comparison.metric)
    else {
        return format!("No query counts for {metric}.");
    };
    let verdict = match &target.tests {
        _ if target.wins + target.losses == 0 => "no query's score changes",
        None => "too few to test",
        Some(tests) if !tests.significant => "no significant difference",
        Some(_) if target.gain > 0.0 => "significantly better",
        Some(_) => "significantly worse",
    };
    let (before, after, queries) =
        (target.before, target.after, count(target.queries as u64, "query", "queries"));
    format!("{metric} goes from {before:.4} to {after:.4} over {queries}: {verdict}.")
}
