//! Nodes that give numbers.

use super::Prepared;
use crate::formula::{assignment, divide};
use crate::{Kind, Setup, Task};

pub(super) fn count(setup: &mut Setup) -> Prepared {
    let (input, output) = (setup.input(&[Kind::Dataset])?, setup.gives_number("value"));
    Ok(Task::new(move |context| {
        context.give_number(output, context.dataset(&input).rows().len() as f64)
    }))
}

pub(super) fn generator(setup: &mut Setup) -> Prepared {
    let value = setup.fields(&["value"])?.require("value")?.number()?;
    let output = setup.gives_number("value");
    Ok(Task::new(move |context| context.give_number(output, value)))
}

pub(super) fn addition(setup: &mut Setup) -> Prepared {
    let (inputs, output) = (setup.inputs(&[Kind::Number])?, setup.gives_number("value"));
    Ok(Task::new(move |context| {
        context.give_number(output, inputs.iter().map(|input| context.number(input)).sum())
    }))
}

pub(super) fn division(setup: &mut Setup) -> Prepared {
    let numerator = setup.tagged("numerator", &[Kind::Number])?;
    let denominator = setup.tagged("denominator", &[Kind::Number])?;
    let output = setup.gives_number("value");
    Ok(Task::new(move |context| {
        let quotient = divide(context.number(&numerator), context.number(&denominator))?;
        context.give_number(output, quotient)
    }))
}

pub(super) fn formulae(setup: &mut Setup) -> Prepared {
    let list = setup.fields(&["formulae"])?.require("formulae")?;
    let inputs = setup.named_inputs(&[Kind::Number])?;
    let mut names: Vec<_> = inputs.iter().map(|input| input.name().to_owned()).collect();
    let mut formulae = Vec::new();
    for field in list.one_or_many() {
        let (name, expression) = assignment(&field, &names)?;
        names.push(name);
        formulae.push((field.str()?.to_owned(), expression));
    }
    if !(1..=1000).contains(&formulae.len()) {
        return Err(list
            .error("it takes 1 to 1000 formulae")
            .fix("write one: \"gain = new - old\""));
    }
    // From the last, which is then the default, and the one that counts for a name assigned twice.
    let latest = (0..names.len()).rev().filter(|at| !names[at + 1..].contains(&names[*at]));
    let outputs: Vec<_> = latest.map(|at| (at, setup.gives_number(&names[at]))).collect();
    Ok(Task::new(move |context| {
        let mut values: Vec<_> = inputs.iter().map(|input| context.number(input)).collect();
        for (text, expression) in formulae {
            values.push(expression.evaluate(&values).map_err(|why| format!("{why} in {text:?}"))?);
        }
        outputs.into_iter().try_for_each(|(at, output)| context.give_number(output, values[at]))
    }))
}
