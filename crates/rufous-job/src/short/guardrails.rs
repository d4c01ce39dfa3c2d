//! Reads `require` and `segments`.

use rufous_formats::Field;
use rufous_model::guardrail::MOST_GUARDRAILS;
use rufous_model::{Guardrail, InputError, Plan, PlannedMetric};

fn conditions<'a>(root: &Field<'a>) -> Result<Vec<Field<'a>>, InputError> {
    Ok(root.get("require")?.map(|field| field.one_or_many()).unwrap_or_default())
}

pub(super) fn read(root: &Field, metrics: &[PlannedMetric]) -> Result<Vec<Guardrail>, InputError> {
    let conditions = conditions(root)?;
    if conditions.len() > MOST_GUARDRAILS {
        let problem =
            format!("it has {} conditions, and the limit is {MOST_GUARDRAILS}", conditions.len());
        return Err(root.require("require")?.error(problem).fix("join some with `and`"));
    }
    let parse =
        |field: &Field| Guardrail::parse(field.str()?, metrics).map_err(|it| field.refuse(it));
    conditions.iter().map(parse).collect()
}

/// Refuses a guardrail that the finished plan could not decide. An outline's segments are not known.
pub(super) fn check(root: &Field, plan: &Plan, is_outline: bool) -> Result<(), InputError> {
    for (field, guardrail) in conditions(root)?.iter().zip(&plan.guardrails) {
        let checked = if is_outline {
            plan.check_outline_of(guardrail)
        } else {
            plan.check_guardrail(guardrail)
        };
        checked.map_err(|problem| field.refuse(problem))?;
    }
    Ok(())
}

/// Finds the columns that `segments` names.
pub(super) fn segments(field: &Field, plan: &Plan) -> Result<Vec<usize>, InputError> {
    let column = |name: &Field| plan.segment_column(name.str()?).map_err(|it| name.refuse(it));
    field.one_or_many().iter().map(column).collect()
}
