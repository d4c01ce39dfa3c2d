//! Finds a setting as users name it: best, baseline, or by NAME=VALUE.

use rufous_model::{Axis, Diagnostic, Grid, suggest};
use rufous_store::{ResultsError, Run};
use serde_json::Value;

use crate::leaders::shortlist;

const NAME_ONE: &str = "name one, as NAME=VALUE for each axis";

/// Finds the setting that the `words` of an option name. The best is that by the metric `target`.
pub async fn find_setting(
    run: &Run,
    option: &str,
    words: &[&str],
    target: usize,
) -> Result<u64, ResultsError> {
    let grid = &run.plan.grid;
    let refusal = |problem: &str| Diagnostic::new(problem).fix(NAME_ONE);
    let found = match words {
        [] | ["best"] if grid.setting_count() == 1 => Ok(grid.usual_setting()),
        [] | ["best"] if run.plan.lacks_judgements() => {
            Err(Diagnostic::new("no setting is best, since the run has no judgements")
                .fix(format!("label some of its hits (`rufous unjudged`), or {NAME_ONE}"))
                .console_fix("judge some of its hits"))
        }
        [] | ["best"] => {
            let shortlist = shortlist(run, target).await?;
            let problem = if shortlist.ranking().is_empty() {
                "no setting is best"
            } else {
                "no setting is best, since none meets the guardrails"
            };
            shortlist.best().ok_or_else(|| refusal(problem))
        }
        ["baseline"] => grid.baseline().ok_or_else(|| refusal("the job has no baseline")),
        _ => find_by_values(grid, words),
    };
    found.map_err(|problem| problem.context(option).into())
}

/// Finds the setting with these values. An axis that is not named has the baseline's.
fn find_by_values(grid: &Grid, words: &[&str]) -> Result<u64, Diagnostic> {
    let assignments = parse_assignments(grid, words)?;
    let given = |name: &str| {
        assignments.iter().find(|(axis, _)| *axis == name).map(|(_, value)| value.as_str())
    };
    // Finds a given value that a setting does not have.
    let mismatch = |setting| {
        let own = grid.param_map(setting);
        let has = |name, value| {
            own.get(name).and_then(Value::as_str).is_some_and(|it| is_same(it, value))
        };
        assignments.iter().find(|(name, value)| !has(*name, value))
    };
    // The baseline may lie off the grid.
    if let Some(baseline) = grid.baseline().filter(|it| mismatch(*it).is_none()) {
        return Ok(baseline);
    }
    let mut positions = Vec::new();
    for (index, axis) in grid.axes.iter().enumerate() {
        positions.push(match given(&axis.name) {
            Some(value) => Some(position_on_axis(axis, value)?),
            None => grid.baseline_position(index).or((axis.values.len() == 1).then_some(0)),
        });
    }
    let point = grid.point(positions.iter().map(|position| position.unwrap_or(0)));
    let is_needed = |axis: &usize| positions[*axis].is_none() && grid.is_active(point, *axis);
    if let Some(axis) = (0..positions.len()).find(is_needed) {
        let problem = format!("`{}` has no value", grid.axes[axis].name);
        return Err(Diagnostic::new(problem).fix(NAME_ONE));
    }
    let Some(setting) = grid.resolved(point) else {
        let problem = format!("{} breaks `where`, and was never sent", grid.describe(point));
        return Err(Diagnostic::new(problem).fix("name another setting"));
    };
    match mismatch(setting) {
        Some((name, value)) => {
            let problem = format!("`{name}` is not {value} in {}", grid.describe(setting));
            Err(Diagnostic::new(problem).fix(format!("leave `{name}` out")))
        }
        None => Ok(setting),
    }
}

fn is_same(one: &str, other: &str) -> bool {
    one == other || one.parse::<f64>().is_ok_and(|one| other.parse() == Ok(one))
}

/// Splits words into axes and values. A value may hold commas itself, so a comma separates only where
/// an axis's name follows it.
fn parse_assignments<'a>(
    grid: &Grid,
    words: &[&'a str],
) -> Result<Vec<(&'a str, String)>, Diagnostic> {
    let names = Vec::from_iter(grid.param_names());
    let mut assignments: Vec<(&str, String)> = Vec::new();
    for (index, piece) in words.iter().flat_map(|word| word.split(',').enumerate()) {
        let assignment = piece.trim_start().split_once('=');
        if let Some((name, value)) = assignment.filter(|(name, _)| names.contains(name)) {
            assignments.push((name, value.to_owned()));
        } else if let Some((_, value)) = assignments.last_mut().filter(|_| index > 0) {
            value.extend([",", piece]);
        } else {
            let name = piece.split('=').next().unwrap_or(piece);
            let problem = Diagnostic::new(format!("`{piece}` names no axis"));
            return Err(problem.fix(suggest(name, &names)));
        }
    }
    Ok(assignments)
}

/// Finds a value by its text, or else as a number.
fn position_on_axis(axis: &Axis, value: &str) -> Result<usize, Diagnostic> {
    let values: Vec<_> = axis.values.iter().map(|value| value.text.as_str()).collect();
    let by_text = values.iter().position(|other| *other == value);
    by_text.or_else(|| values.iter().position(|other| is_same(other, value))).ok_or_else(|| {
        Diagnostic::new(format!("`{}` was never {value}", axis.name)).fix(suggest(value, &values))
    })
}
