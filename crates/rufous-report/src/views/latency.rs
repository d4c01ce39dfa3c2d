//! The latency of the finalists and the baseline, which were measured in turns.

use rufous_analysis::{LatencyComparison, Leaderboard, MeasuredLatency, Standing};

use super::grid_charts::latency_plot;
use super::phrases::setting;
use crate::view::{Block, DataTable, Dot, Figure, Section, Series, Text, quoted, text};
use crate::words::{NO_VALUE, grouped, score};

fn is(measured: &MeasuredLatency, standing: &Option<Standing>) -> bool {
    standing.as_ref().is_some_and(|standing| standing.params == measured.params)
}

fn clock(comparison: &LatencyComparison) -> &'static str {
    if comparison.clock == "engine" { "by the engine's own time" } else { "by the round trip" }
}

/// Writes a ratio as a change: 1.6 is `+60%`.
fn change(ratio: f64) -> String {
    format!("{:+.0}%", 100.0 * (ratio - 1.0))
}

fn interval((low, high): (f64, f64)) -> String {
    format!("{} to {}", change(low), change(high))
}

/// Says how quick the best setting is, beside the baseline if it is another.
pub(super) fn of_best(board: &Leaderboard) -> Option<Text> {
    let comparison = board.latency.as_ref()?;
    let Some(best) = comparison.settings.iter().find(|it| is(it, &board.best)) else {
        return Some(
            "Its latency was not measured, since it was no finalist when the job ran".into(),
        );
    };
    let times = format!(
        "median is {:.1} ms and its 90th percentile {:.1} ms, {}",
        best.latency.p50,
        best.latency.p90,
        clock(comparison)
    );
    let Some((ratio, (low, high))) = best.ratio.zip(best.interval) else {
        return Some(format!("Its latency's {times}").into());
    };
    let percent = (100.0 * (ratio - 1.0)).abs();
    let finding = match (low > 1.0, high < 1.0) {
        (true, _) => format!("It is {percent:.0}% slower than the baseline"),
        (_, true) => format!("It takes {percent:.0}% less time than the baseline"),
        _ => "Its latency is not shown to differ from the baseline's".to_owned(),
    };
    Some(format!("{finding} (95% interval {}). Its {times}", interval((low, high))).into())
}

/// Warns if the engine was so quick that it may not have searched at all.
pub(super) fn cache_warning(board: &Leaderboard) -> Option<Text> {
    let warning = "the engine's own times are too short to compare, so latency is the round trip; \
        if it answers repeated requests from a result cache, turn that off, or every setting looks quick";
    board.latency.as_ref()?.engine_too_quick.then(|| Text::warning(warning))
}

/// Lists each measured setting's quality and latency.
pub(super) fn table(board: &Leaderboard) -> Option<Section> {
    let comparison = board.latency.as_ref()?;
    let has_ratios = comparison.settings.iter().any(|measured| measured.ratio.is_some());
    let mut header = vec![quoted(&board.metric)];
    header.extend(["p50 ms", "p90 ms", "p99 ms", "requests"].map(Text::from));
    header
        .extend(["vs baseline", "95% interval"].map(Text::from).into_iter().filter(|_| has_ratios));
    let mut table = DataTable::new(header.into_iter().chain(["setting".into()]));
    for measured in &comparison.settings {
        let latency = &measured.latency;
        let mut cells = vec![measured.value.map_or(NO_VALUE.to_owned(), score)];
        cells.extend([latency.p50, latency.p90, latency.p99].map(|millis| format!("{millis:.1}")));
        cells.push(grouped(latency.answers + measured.failed));
        if has_ratios {
            cells.push(measured.ratio.map_or("baseline".to_owned(), change));
            cells.push(measured.interval.map(interval).unwrap_or_default());
        }
        let mut name = setting(&measured.params);
        name.push(if is(measured, &board.best) { " (best)" } else { "" });
        if measured.failed > 0 {
            name.push(format!("; {} failed, each counted as a timeout", measured.failed));
        }
        table.add_row(cells.into_iter().map(Text::from).chain([name]));
    }
    let note = format!(
        "Measured in turns on the same queries, one request at a time, {}.",
        clock(comparison)
    );
    Some(Section::new("Latency against quality", table).with_note(note))
}

/// Adds a plot to that table.
pub(super) fn table_and_plot(board: &Leaderboard) -> Option<Section> {
    let dot = |measured: &MeasuredLatency| {
        let series = match (is(measured, &board.best), is(measured, &board.baseline)) {
            (true, _) => Series::Best,
            (_, true) => Series::Baseline,
            _ => Series::Settings,
        };
        let (millis, mean) = (measured.latency.p50, measured.value?);
        let label =
            text![setting(&measured.params), ": ", score(mean), format!(", {millis:.1} ms")];
        Some(Dot { series, point: (millis, mean), label })
    };
    let dots = Vec::from_iter(board.latency.as_ref()?.settings.iter().filter_map(dot));
    let mut section = table(board)?;
    if dots.len() > 1 {
        let caption =
            "Median latency and mean score. The best is orange, and the baseline is hollow.";
        section.blocks.push(Block::Figures(vec![Figure::new(caption, latency_plot(dots))]));
    }
    Some(section)
}
