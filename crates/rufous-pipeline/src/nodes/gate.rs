//! `gate`: fails the pipeline if a comparison shows a drop, or if numbers meet a condition.

use std::collections::BTreeSet;

use rufous_analysis::compare::Gate;
use rufous_formats::Field;
use rufous_model::expression::{Expression, Operand};
use rufous_model::{InputError, Plan};
use rufous_report::words::printable;
use serde::Serialize;

use crate::data::{Kind, StreamSchema, StreamValue};
use crate::error::TaskError;
use crate::node_api::{Context, Input, Setup, Task};
use crate::report::State;

/// Says what came of one condition. The node's `data` lists these.
#[derive(Serialize)]
struct ConditionOutcome {
    condition: String,
    passed: bool,
    reason: String,
}

pub(super) fn prepare(setup: &mut Setup) -> Result<Task, InputError> {
    let list = setup.known_settings(&["fail_if"])?.require("fail_if")?;
    let conditions = list.one_or_many();
    if conditions.is_empty() {
        return Err(list.error("there is no condition").fix("write one: \"significant drop\""));
    }
    let inputs = setup.named_inputs(&[Kind::Comparison, Kind::Number])?;
    let mut schemas = Vec::new();
    for input in &inputs {
        schemas.push(setup.schema(input)?);
    }
    if let [StreamSchema::Comparison { plans, metric_indices }] = &schemas[..] {
        let plans = [&*plans[0], &*plans[1]];
        return gate_on_comparison(inputs[0].clone(), &conditions, plans, *metric_indices);
    }
    if schemas.is_empty() || schemas.iter().any(|schema| schema.kind() != Kind::Number) {
        let problem = "it takes one comparison, or else numbers";
        return Err(setup.error(problem, "subscribe to those, and use a second gate for others"));
    }
    gate_on_numbers(inputs, &conditions)
}

fn gate_on_comparison(
    input: Input,
    conditions: &[Field],
    plans: [&Plan; 2],
    metric_indices: [usize; 2],
) -> Result<Task, InputError> {
    let mut gates = Vec::new();
    for field in conditions {
        let gate: Gate = field.str()?.parse().map_err(|problem| field.refuse(problem))?;
        let metrics =
            gate.metrics(plans, metric_indices).map_err(|problem| field.refuse(problem))?;
        for metric in metrics {
            gates.push((gate.clone(), metric.to_owned()));
        }
    }
    Ok(Task::new(move |context| {
        let StreamValue::Comparison(comparison) = context.value(&input) else {
            unreachable!("the input's kind was checked")
        };
        let mut outcomes = Vec::new();
        for (gate, metric) in &gates {
            let outcome = gate.check(comparison, metric);
            outcomes.push(ConditionOutcome {
                condition: format!("{} {}", outcome.metric, outcome.condition),
                passed: outcome.passed,
                reason: outcome.reason,
            });
        }
        report_outcomes(context, &outcomes);
        Ok(())
    }))
}

fn gate_on_numbers(inputs: Vec<Input>, fields: &[Field]) -> Result<Task, InputError> {
    let names: Vec<_> = inputs.iter().map(|input| input.name().to_owned()).collect();
    let mut conditions = Vec::new();
    for field in fields {
        conditions
            .push(Expression::condition(field.str()?, &names).map_err(|it| field.refuse(it))?);
    }
    Ok(Task::new(move |context| {
        let values: Vec<_> = inputs.iter().map(|input| context.number(input)).collect();
        let mut outcomes = Vec::new();
        for condition in conditions {
            outcomes.push(check_numbers(&condition, &names, &values)?);
        }
        report_outcomes(context, &outcomes);
        Ok(())
    }))
}

fn check_numbers(
    condition: &Expression,
    names: &[String],
    values: &[f64],
) -> Result<ConditionOutcome, TaskError> {
    let variables = Vec::from_iter(values.iter().copied().map(Operand::Number));
    let (text, truth) = (condition.text.clone(), condition.truth(&variables, 0.0));
    if let Some(why) = truth.fault() {
        return Err(format!("{why} in {text:?}").into());
    }
    let reason = match condition.sides(&variables) {
        // The reason has fewer digits, unless that would hide the difference.
        Some([Operand::Number(left), Operand::Number(right)]) => {
            match left as f32 == right as f32 {
                true => format!("{left} against {right}"),
                false => format!("{} against {}", left as f32, right as f32),
            }
        }
        _ => {
            let named = BTreeSet::from_iter(condition.variables()).into_iter();
            Vec::from_iter(named.map(|it| format!("{} is {}", names[it], values[it]))).join(", ")
        }
    };
    Ok(ConditionOutcome { condition: text, passed: !truth.is_true(), reason })
}

/// Prints each outcome, and fails the gate if any did not pass.
fn report_outcomes(context: &mut Context, outcomes: &[ConditionOutcome]) {
    let mut failures = Vec::new();
    for ConditionOutcome { condition, passed, reason } in outcomes {
        let word = if *passed { "Passed" } else { "FAILED" };
        context.print(&printable(&format!("{word}: fail if {condition} ({reason})")));
        if !passed {
            failures.push(format!("{condition} ({reason})"));
        }
    }
    context.set_data(&outcomes);
    if !failures.is_empty() {
        context.final_state = State::GateFailed;
        let message = format!("gate failed: {}", failures.join("; "));
        context.update_report(|report| report.message = Some(message));
    }
}
