//! Reads `when`, `where` and `derive`, and checks what they leave of the grid.

use std::collections::BTreeSet;

use rufous_formats::Field;
use rufous_model::expression::{Expression, Operand};
use rufous_model::{Activity, Diagnostic, Grid, InputError, suggest};

use super::axes::plain_text;

/// Reads the rules that the job writes out.
pub(super) fn read(root: &Field, grid: &mut Grid) -> Result<(), InputError> {
    let mut names = Vec::from_iter(grid.param_names().map(str::to_owned));
    for (axis, field) in whens(root)? {
        let when = Some(condition(&field, &names, grid)?);
        grid.rules.activities.push(Activity { axis, when, named_in: Vec::new() });
    }
    for (name, field) in root.optional("derive", Field::members)?.unwrap_or_default() {
        if names.iter().any(|taken| taken == name) {
            return Err(field.error("an axis has this name").fix("remove one of the two"));
        }
        let formula = Expression::formula(&plain_text(field.value), &names);
        grid.rules.derived.push((name.to_owned(), formula.map_err(|it| field.refuse(it))?));
        names.push(name.to_owned());
    }
    for field in constraints(root)? {
        grid.rules.constraints.push(condition(&field, &names, grid)?);
    }
    sort_activities(root, grid)
}

/// Lists each `when` with the index of its axis.
fn whens<'a>(root: &Field<'a>) -> Result<Vec<(usize, Field<'a>)>, InputError> {
    let axes = root.optional("grid", Field::members)?.unwrap_or_default().into_iter().enumerate();
    Ok(axes.filter_map(|(index, (_, axis))| Some((index, axis.get("when").ok()??))).collect())
}

fn constraints<'a>(root: &Field<'a>) -> Result<Vec<Field<'a>>, InputError> {
    Ok(root.get("where")?.map(|field| field.one_or_many()).unwrap_or_default())
}

/// Parses a condition. A text that its axis never has would quietly make it always true or false.
fn condition(field: &Field, names: &[String], grid: &Grid) -> Result<Expression, InputError> {
    let parsed = Expression::condition(field.str()?, names).map_err(|it| field.refuse(it))?;
    for (axis, text) in parsed.compared_texts().filter(|(axis, _)| *axis < grid.axes.len()) {
        let values = Vec::from_iter(grid.all_values(axis).map(|value| value.text.as_str()));
        if text != "null" && !values.iter().any(|value| Operand::of(value) == Operand::of(text)) {
            let known = Vec::from_iter(BTreeSet::from_iter(values));
            let problem = format!("`{}` is never '{text}'", names[axis]);
            return Err(field.error(problem).fix(suggest(text, &known)));
        }
    }
    Ok(parsed)
}

/// Adds the rule that an axis has a value only with those values of other axes that name it.
pub(super) fn add_implied(
    root: &Field,
    grid: &mut Grid,
    implied: Vec<(usize, Vec<(usize, String)>)>,
) -> Result<(), InputError> {
    let activities = &mut grid.rules.activities;
    for (axis, named_in) in implied {
        match activities.iter_mut().find(|activity| activity.axis == axis) {
            Some(activity) => activity.named_in = named_in,
            None => activities.push(Activity { axis, when: None, named_in }),
        }
    }
    sort_activities(root, grid)
}

/// Puts each activity after those that it depends on.
fn sort_activities(root: &Field, grid: &mut Grid) -> Result<(), InputError> {
    let mut waiting = std::mem::take(&mut grid.rules.activities);
    while let Some(first) = waiting.first() {
        let is_waiting = |axis| waiting.iter().any(|other| other.axis == axis);
        let Some(ready) = waiting.iter().position(|it| !it.depends_on().any(is_waiting)) else {
            let name = &grid.axes[first.axis].name;
            let problem = format!("whether `{name}` has a value depends on a circle of axes");
            let fix = "let a `when` name only axes that do not depend on its own";
            return Err(root.require("grid")?.error(problem).fix(fix));
        };
        grid.rules.activities.push(waiting.remove(ready));
    }
    Ok(())
}

/// Counts the settings that the rules allow. Refuses rules that allow none, or that cannot be computed.
pub(super) fn take_census(root: &Field, grid: &mut Grid) -> Result<(), InputError> {
    if grid.rules.is_empty() {
        return Ok(());
    }
    match grid.take_census() {
        Ok(()) => Ok(()),
        Err(Some(point)) => check_computable(root, grid, point),
        Err(None) => Err(root
            .get("where")?
            .unwrap_or_else(|| root.clone())
            .error("no setting was found that meets it")
            .fix("loosen it, or give the axes other values")),
    }
}

/// Refuses a setting for which an expression cannot be computed.
pub(super) fn check_computable(root: &Field, grid: &Grid, setting: u64) -> Result<(), InputError> {
    let Some((expression, why)) = grid.fault(setting) else { return Ok(()) };
    let problem = Diagnostic::new(format!("{why} for {}", grid.describe(setting)))
        .fix("mend the formula, or rule such settings out with `where`");
    let derived = root.optional("derive", Field::members)?.unwrap_or_default();
    let mut fields = (whens(root)?.into_iter().map(|(_, field)| field))
        .chain(derived.into_iter().map(|(_, field)| field))
        .chain(constraints(root)?);
    let own = fields.find(|field| plain_text(field.value) == expression.text);
    Err(own.as_ref().unwrap_or(root).refuse(problem))
}
