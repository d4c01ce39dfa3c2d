//! Finds the axis that holds a job's queries, and takes it out of the grid.

use std::collections::HashMap;

use rufous_formats::Field;
use rufous_metrics::Judgements;
use rufous_model::template::Template;
use rufous_model::{
    Axis, AxisValue, Edit, InputError, Query, ReplacedPart, Replacement, ValueKind,
};

use super::axes::{display_text, make_distinct};

pub(super) struct QueriesAndAxes {
    pub queries: Vec<Query>,
    /// The other axes, under distinct names.
    pub axes: Vec<Axis>,
    /// Where the queries stood among the axes.
    pub query_axis: Option<usize>,
}

impl QueriesAndAxes {
    /// Returns an axis's index once the queries are taken out, or `None` for the queries' own axis.
    pub fn in_grid(&self, axis: usize) -> Option<usize> {
        match self.query_axis {
            Some(queries) if queries == axis => None,
            Some(queries) if queries < axis => Some(axis - 1),
            _ => Some(axis),
        }
    }
}

pub(super) fn adds_param(edits: &[Edit], param: &str) -> bool {
    edits.iter().any(|edit| matches!(edit, Edit::AddParam(name, _) if name == param))
}

pub(super) fn replacements(
    edits: &[Edit],
    part: ReplacedPart,
) -> impl Iterator<Item = &Replacement> {
    edits.iter().filter_map(move |edit| match edit {
        Edit::Replace(replacement) if replacement.within == part => Some(replacement),
        _ => None,
    })
}

/// Returns whether an axis replaces a token that a parameter's value holds.
fn replaces_in(axis: &Axis, template: &Template) -> bool {
    let mut all =
        axis.values.iter().flat_map(|value| replacements(&value.edits, ReplacedPart::Params));
    all.any(|replacement| template.holds_text(&replacement.token))
}

fn drops_param(edits: &[Edit], param: &str) -> bool {
    edits.iter().any(|edit| matches!(edit, Edit::DropParam(name) if name == param))
}

/// Splits the axes into the queries and the rest. A query is the first value of the parameter that
/// `param_field` names.
pub(super) fn split(
    mut axes: Vec<Axis>,
    fixed: &[(String, Template)],
    param_field: &Field,
    judgements: &Judgements,
) -> Result<QueriesAndAxes, InputError> {
    let param = param_field.str()?;
    let adds = |axis: &Axis| axis.values.iter().any(|value| adds_param(&value.edits, param));
    let drops = |axis: &Axis| axis.values.iter().any(|value| drops_param(&value.edits, param));
    let fixed = fixed.iter().find(|(name, _)| name == param).map(|(_, value)| value);
    let fills_in = |axis: &Axis| fixed.is_some_and(|fixed| replaces_in(axis, fixed));
    let query_axis = axes
        .iter()
        .rposition(drops)
        .or_else(|| axes.iter().position(|it| adds(it) || fills_in(it)));
    let values = match query_axis {
        Some(axis) => axes.remove(axis).values,
        None => vec![AxisValue { text: String::new(), kind: ValueKind::Text, edits: Vec::new() }],
    };
    if let Some(value) = values.iter().find(|value| !adds_param(&value.edits, param))
        && axes.iter().any(adds)
    {
        let problem = format!("under the key {:?} another axis decides `{param}`", value.text);
        let fix = format!("set `{param}` for every key, or in one provider only");
        return Err(param_field.error(problem).fix(fix));
    }

    let text_of = |value: &AxisValue| {
        let own = value.edits.iter().find_map(|edit| match edit {
            Edit::AddParam(name, value) if name == param => Some(value),
            _ => None,
        });
        let written = fixed.filter(|_| !drops_param(&value.edits, param)).or(own);
        let replaced = replacements(&value.edits, ReplacedPart::Params);
        replaced.fold(written.cloned().unwrap_or_default(), |text, it| {
            text.replacing(&it.token, &it.value)
        })
    };
    let templates = Vec::from_iter(values.iter().map(text_of));
    if let Some(other) = axes.iter().find(|axis| templates.iter().any(|it| replaces_in(axis, it))) {
        let problem = format!("the axis `{}` changes the text of the queries too", other.name);
        return Err(param_field
            .error(problem)
            .fix("let one entry of `requestParameters` make the queries"));
    }
    let texts = Vec::from_iter(templates.iter().map(display_text));
    let mut uses = HashMap::<&str, usize>::new();
    for text in &texts {
        *uses.entry(text).or_default() += 1;
    }

    let query = |(value, text): (AxisValue, &String)| Query {
        id: if uses[text.as_str()] == 1 { text.clone() } else { value.text },
        text: text.clone(),
        judged_as: judgements.query(text).map(|_| text.clone()),
        weight: 1.0,
        columns: Vec::new(),
        edits: value.edits,
    };
    let mut queries: Vec<_> = values.into_iter().zip(&texts).map(query).collect();
    make_distinct(queries.iter_mut().map(|query| &mut query.id));
    make_distinct(axes.iter_mut().map(|axis| &mut axis.name));
    Ok(QueriesAndAxes { queries, axes, query_axis })
}
