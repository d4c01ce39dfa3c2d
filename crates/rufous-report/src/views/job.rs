//! A job's report: how far it has come, what it cost, and what came of it.

use std::collections::BTreeMap;

use rufous_analysis::{InterimLeader, Leaderboard};
use rufous_model::Plan;
use rufous_run::JobReport;
use rufous_store::FailureCount;

use super::answer::{Advice, NONE_MEETS, machine_judges};
use super::leaderboard::leaderboard;
use super::phrases::setting;
use super::{judges, timings};
use crate::view::{Block, DataTable, Inline, Text, View, quoted, text};
use crate::words::{count, duration, grouped, percentage, queries, score};

/// Shows a job's answer, if it has one, and then what it took.
pub fn outcome(report: &JobReport) -> View {
    let mut view = View::default();
    if let Some(board) = &report.leaderboard {
        view = leaderboard(board);
        let mut formulas = Vec::new();
        for metric in &report.metrics {
            formulas.push(text![quoted(&metric.name), ": ", quoted(&metric.description)]);
        }
        view.extend(board.without_judgements.is_none().then_some(Block::Lines(formulas)));
    }
    if let Some(analysis) = &report.analysis {
        view.push(Block::code(&format!("{analysis:#}")));
    }
    view.push(Block::Lines(costs(report)));
    view
}

/// Shows a job's status, message and warnings above its [`outcome`].
pub fn status_and_outcome(report: &JobReport) -> View {
    let mut lines = vec![text![quoted(&report.id.to_string()), format!(": {}", report.status)]];
    lines.extend(report.message.iter().flat_map(|message| message.lines()).map(quoted));
    lines.extend(report.warnings.iter().map(|warning| text!["warning: ", quoted(warning)]));
    let mut view = View::from(Block::Lines(lines));
    view.extend(outcome(report).blocks);
    view
}

/// Lists jobs, one to a row.
pub fn list(reports: &[JobReport]) -> View {
    let mut table = DataTable::new(["job", "status", "elements", "scored", "failed", "started"]);
    for report in reports {
        table.add_row([
            quoted(&report.id.to_string()),
            report.status.to_string().into(),
            report.elements.to_string().into(),
            report.scored.to_string().into(),
            report.failed.to_string().into(),
            quoted(&report.started_at),
        ]);
    }
    table.into()
}

fn costs(report: &JobReport) -> Vec<Text> {
    let mut lines = vec![Text::from(format!(
        "{}, with {} ({} repeated) in {:.1} s",
        scored(report),
        count(report.requests, "request", "requests"),
        grouped(report.repeats),
        report.seconds
    ))];
    if report.reused > 0 {
        let rankings = count(report.reused, "ranking", "rankings");
        lines.push(text![Inline::Indent, rankings, " reused from earlier runs"]);
    }
    for (origin, at_once) in &report.concurrency {
        lines.push(text![Inline::Indent, grouped(*at_once), " at once to ", quoted(origin)]);
    }
    if let Some(board) = &report.leaderboard {
        lines.extend(budget_spent(report, board).map(Text::from));
    }
    if let Some(timings) = &report.timings {
        lines.extend(timings::in_brief(timings, report.requests));
    }
    for (reason, failure) in &report.failures {
        let failed = text![grouped(failure.count), " failed with ", quoted(reason)];
        lines.push(text![Inline::Indent, failed, "  ", quoted(&failure.example)]);
    }
    lines.extend(report.judge.iter().flat_map(judges::usage_lines));
    let mut results = text!["Results: ", quoted(&report.results)];
    if !report.files.is_empty() {
        results.push(", and ");
        results.push(count(report.files.len() as u64, "result file", "result files"));
    }
    lines.push(results);
    lines
}

fn scored(report: &JobReport) -> String {
    let elements = count(report.elements, "element", "elements");
    format!("{} of {elements} scored", grouped(report.scored))
}

/// A budget counts elements, each of which takes one request in most jobs. It takes fewer where
/// settings share a request or a ranking is reused, and any number in a federated job.
fn budget_spent(report: &JobReport, board: &Leaderboard) -> Option<String> {
    let search = board.search.as_ref().filter(|_| report.requests > 0)?;
    let elements = report.scored + report.failed;
    // Unlike the elements, these include the drift check's, which the budget pays for too.
    let requests = report.requests - report.repeats;
    let (spent, unit) = if board.sources.is_empty() && requests >= elements {
        (requests, "requests")
    } else {
        (elements, "elements")
    };
    Some(format!(
        "The search spent {} of its budget of {}: {} of the grid's {unit}",
        grouped(spent),
        grouped(search.budget),
        percentage(spent as f64 / search.grid_requests)
    ))
}

/// Sums up a job on one line, with its pace and the time left while it runs.
pub fn totals(report: &JobReport) -> Text {
    let mut facts = vec![
        scored(report),
        count(report.requests, "request", "requests"),
        count(report.batches, "batch", "batches"),
        duration(report.seconds),
    ];
    if report.failed > 0 {
        facts.push(format!("{} failed", grouped(report.failed)));
    }
    if report.restarts > 0 {
        facts.push(count(report.restarts, "restart", "restarts"));
    }
    let at_once: u64 = report.concurrency.values().sum();
    if at_once > 0 {
        facts.push(format!("{at_once} at once"));
    }
    let done = report.scored + report.failed;
    let rate = done as f64 / report.seconds;
    facts.extend(report.judge.as_ref().map(judges::progress));
    if !report.has_ended() && done < report.elements && rate > 0.0 && rate.is_finite() {
        let seconds_left = report.elements.saturating_sub(done) as f64 / rate;
        facts.push(format!("{rate:.0} a second"));
        facts.push(format!("about {} left", duration(seconds_left)));
    }
    facts.join(" · ").into()
}

/// Lists the failed elements by their reason.
pub fn failures_table(failures: &BTreeMap<String, FailureCount>) -> DataTable {
    let mut table = DataTable::new(["reason", "elements", "example"]);
    for (reason, failure) in failures {
        table.add_row([quoted(reason), grouped(failure.count).into(), quoted(&failure.example)]);
    }
    table
}

/// Describes the setting that leads while a job runs.
pub fn interim_leader(plan: &Plan, leader: &InterimLeader) -> Text {
    let result = format!(" {} on {}", score(leader.mean), queries(leader.queries));
    let metric = quoted(&plan.metrics[0].name);
    text![quoted(&plan.grid.describe(leader.setting)), ", with ", metric, result]
}

/// Gives the setting to use and its score, as two cells. Returns `None` if the run has no answer.
pub fn best_and_score(board: &Leaderboard) -> Option<[Text; 2]> {
    let (prefix, standing) = match Advice::of_leaderboard(board) {
        Advice::UseBest => ("", board.best.as_ref()?),
        Advice::KeepBaseline => ("keep the baseline, ", board.baseline.as_ref()?),
        Advice::AwaitLabels | Advice::AwaitLatency => ("not confirmed yet: ", board.best.as_ref()?),
        Advice::AwaitEnd => return None,
        Advice::NoneMeets => return Some([NONE_MEETS.into(), Text::default()]),
    };
    let mut result = text![quoted(&board.metric), " ", score(standing.value)];
    if let Some(judges) = board.verdict.as_ref().and_then(machine_judges) {
        result.push(format!(", by {judges}"));
    }
    Some([text![prefix, setting(&standing.params)], result])
}
