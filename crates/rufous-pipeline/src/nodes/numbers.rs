//! The nodes that count and calculate.

use rufous_model::InputError;
use rufous_model::expression::{Expression, Operand, divide};

use crate::data::Kind;
use crate::node_api::{Setup, Task};

const MAX_FORMULAE: usize = 1000;

pub(super) fn count(setup: &mut Setup) -> Result<Task, InputError> {
    let input = setup.input(&[Kind::Dataset])?;
    let output = setup.gives_number("value");
    Ok(Task::new(move |context| {
        context.give_number(output, context.dataset(&input).rows().len() as f64)
    }))
}

pub(super) fn generator(setup: &mut Setup) -> Result<Task, InputError> {
    let value = setup.known_settings(&["value"])?.require("value")?.number()?;
    let output = setup.gives_number("value");
    Ok(Task::new(move |context| context.give_number(output, value)))
}

pub(super) fn addition(setup: &mut Setup) -> Result<Task, InputError> {
    let inputs = setup.inputs(&[Kind::Number])?;
    let output = setup.gives_number("value");
    Ok(Task::new(move |context| {
        context.give_number(output, inputs.iter().map(|input| context.number(input)).sum())
    }))
}

pub(super) fn division(setup: &mut Setup) -> Result<Task, InputError> {
    let numerator = setup.tagged("numerator", &[Kind::Number])?;
    let denominator = setup.tagged("denominator", &[Kind::Number])?;
    let output = setup.gives_number("value");
    Ok(Task::new(move |context| {
        let quotient = divide(context.number(&numerator), context.number(&denominator))?;
        context.give_number(output, quotient)
    }))
}

/// Runs assignments in order, and gives every variable: the inputs, and those that are assigned.
pub(super) fn formulae(setup: &mut Setup) -> Result<Task, InputError> {
    let list = setup.known_settings(&["formulae"])?.require("formulae")?;
    let inputs = setup.named_inputs(&[Kind::Number])?;
    let mut variables: Vec<_> = inputs.iter().map(|input| input.name().to_owned()).collect();
    let mut formulae = Vec::new();
    for field in list.one_or_many() {
        let (name, expression) =
            Expression::assignment(field.str()?, &variables).map_err(|it| field.refuse(it))?;
        variables.push(name);
        formulae.push(expression);
    }
    if !(1..=MAX_FORMULAE).contains(&formulae.len()) {
        let problem = format!("it takes 1 to {MAX_FORMULAE} formulae");
        return Err(list.error(problem).fix("write one: \"gain = new - old\""));
    }
    // The last variable is announced first, which makes it the node's default value.
    let mut outputs = Vec::new();
    for (index, name) in variables.iter().enumerate().rev() {
        let is_assigned_later = variables[index + 1..].contains(name);
        if !is_assigned_later {
            outputs.push((index, setup.gives_number(name)));
        }
    }
    Ok(Task::new(move |context| {
        let mut values: Vec<_> = inputs.iter().map(|input| context.number(input)).collect();
        for formula in formulae {
            let value = formula.value(&Vec::from_iter(values.iter().copied().map(Operand::Number)));
            values.push(value.number().map_err(|why| format!("{why} in {:?}", formula.text))?);
        }
        for (index, output) in outputs {
            context.give_number(output, values[index])?;
        }
        Ok(())
    }))
}
