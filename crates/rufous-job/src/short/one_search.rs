//! Plans a job's search for one query under one setting, with nothing to score.

use std::collections::BTreeMap;

use rufous_formats::{Field, Files, parse_document};
use rufous_model::{Axis, Grid, InputError, Plan, Query, Secrets, ShownField};
use serde_json::{Map, Value};

use super::fields::FIELDS;
use super::hit_depth::HitDepth;
use super::placeholders::Placeholders;
use super::services::services;
use super::{annotate, axes, grid, rules, scoring, service};
use crate::limits::short_job_limits;
use crate::loader::Loader;
use crate::options::LoadOptions;

/// The query and the setting to search with.
pub struct OneSearch {
    pub query: String,
    /// What a query file's further columns would hold.
    pub columns: BTreeMap<String, String>,
    /// Values for the axes. One that has none takes the baseline's, or else its first.
    pub params: Map<String, Value>,
    /// What is kept of each document. The request asks for those fields.
    pub show: Vec<ShownField>,
    /// Whether a job without `sources` is refused.
    pub is_federated: bool,
}

/// Reads a job into a plan with one element, no metric and no judgements.
pub fn one_search(
    file: &str,
    text: &str,
    search: OneSearch,
    files: &dyn Files,
    options: &LoadOptions,
) -> Result<(Plan, Secrets), InputError> {
    let document = parse_document(file, text.as_bytes())?;
    let root = Field::root(file, &document);
    root.only(&[FIELDS, &service::FIELDS].concat())?;
    if search.is_federated {
        root.require("sources")?;
    }
    let mut grid = chosen_setting(&grid::read(&root)?, search.params)?;
    rules::take_census(&root, &mut grid)?;
    let (columns, values): (Vec<_>, _) =
        search.columns.into_iter().map(|(name, value)| (name, value.into())).unzip();
    let (id, text) = (search.query.clone(), search.query);
    let queries = vec![Query { id, text, weight: 1.0, columns: values, ..Query::default() }];
    let depth = HitDepth::of(&root.optional("metrics", scoring::metrics)?.unwrap_or_default());

    let mut loader = Loader::new(files, options);
    let show = search.show;
    loader.ask_for(&show);
    let mut placeholders = Placeholders::new(&root, &grid, &queries, &columns)?;
    annotate::queries(&root, &mut placeholders, &mut loader)?;
    let (sources, merge) = services(&root, depth, &mut placeholders, &mut loader)?;
    let (annotations, limits) = (placeholders.annotations, short_job_limits(&root)?);
    let plan = Plan {
        sources,
        merge,
        queries,
        columns,
        annotations,
        grid,
        show,
        limits,
        ..Plan::default()
    };
    Ok((plan, loader.secrets))
}

/// Narrows each axis to the one value that `params` chooses.
fn chosen_setting(grid: &Grid, params: Map<String, Value>) -> Result<Grid, InputError> {
    let names = Vec::from_iter(grid.param_names());
    Field::root("params", &Value::Object(params.clone())).only(&names)?;
    let mut axes = Vec::new();
    for (index, axis) in grid.axes.iter().enumerate() {
        // Results give `null` for an axis that a setting lacks.
        let given =
            params.get(&axis.name).filter(|it| !(it.is_null() && grid.rules.is_conditional(index)));
        let value = match given.map(axes::value) {
            // Results give every value as text, so one that the axis has keeps the axis's kind.
            Some(given) => grid
                .all_values(index)
                .find(|value| value.text == given.text)
                .cloned()
                .unwrap_or(given),
            None => grid.written_value(grid.baseline().unwrap_or(0), index).clone(),
        };
        axes.push(Axis { name: axis.name.clone(), values: vec![value] });
    }
    Ok(Grid { axes, baseline: None, rules: grid.rules.clone() })
}
