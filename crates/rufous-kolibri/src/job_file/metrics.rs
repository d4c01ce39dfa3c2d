//! Reads a job's metrics: those from judgements, and those from a selector's values.

use rufous_formats::Field;
use rufous_job::Loader;
use rufous_metrics::{Calculation, Metric, Scoring, Unjudged, Validation};
use rufous_model::response::{ResponseSpec, SelectedKind};
use rufous_model::{Formula, InputError, PlannedMetric, suggest};

use super::warnings::warn;

/// A job's metrics, in the order in which they are read.
#[derive(Default)]
pub(super) struct MetricList {
    metrics: Vec<PlannedMetric>,
    /// The index of the first NDCG.
    target: Option<usize>,
}

impl MetricList {
    /// Adds a list of judged metrics, each of one of these `kinds`.
    pub fn add_judged(&mut self, list: &Field, kinds: &[&str]) -> Result<(), InputError> {
        for entry in list.items()? {
            let function = entry.require("function")?;
            let kind = function.require("type")?.word(kinds)?;
            self.target = self.target.or((kind == "NDCG").then_some(self.metrics.len()));
            self.add(&entry, Formula::Ranked(ranked_metric(kind, &function)?))?;
        }
        Ok(())
    }

    /// Adds a metric that is computed from a selector's values, without judgements.
    pub fn add_selected(
        &mut self,
        entry: &Field,
        kind: &Field,
        response: &ResponseSpec,
        loader: &mut Loader,
    ) -> Result<(), InputError> {
        self.add(entry, selector_metric(entry, kind, response, loader)?)
    }

    /// Adds a metric that Kolibri computes unasked, unless the job has one of that name.
    pub fn add_implied(&mut self, name: String, metric: Metric) {
        if !self.has(&name) {
            self.metrics.push(PlannedMetric { name, formula: Formula::Ranked(metric) });
        }
    }

    fn has(&self, name: &str) -> bool {
        self.metrics.iter().any(|metric| metric.name == name)
    }

    fn add(&mut self, entry: &Field, formula: Formula) -> Result<(), InputError> {
        let field = entry.require("name")?;
        let name = field.str()?;
        if self.has(name) {
            return Err(field.error(format!("two metrics are named `{name}`")).fix("rename one"));
        }
        self.metrics.push(PlannedMetric { name: name.to_owned(), formula });
        Ok(())
    }

    /// Returns the metrics, with the first NDCG in front as the target. Without any, it blames `list`.
    pub fn finish(mut self, list: &Field) -> Result<Vec<PlannedMetric>, InputError> {
        if self.metrics.is_empty() {
            let fix = r#"add one: {"name": "NDCG_10", "function": {"type": "NDCG", "k": 10}}"#;
            return Err(list.error("there is no metric").fix(fix));
        }
        self.metrics[..=self.target.unwrap_or(0)].rotate_right(1);
        Ok(self.metrics)
    }
}

fn cutoff(function: &Field) -> Result<usize, InputError> {
    Ok(function.require("k")?.whole(1, i32::MAX as u64)? as usize)
}

fn ranked_metric(kind: &str, function: &Field) -> Result<Metric, InputError> {
    let k = cutoff(function)?;
    let metric = match kind {
        "DCG" => Metric::kolibri_dcg(k),
        "NDCG" => Metric::kolibri_ndcg(k),
        "PRECISION" => Metric::kolibri_precision(k, function.require("threshold")?.number()?),
        "RECALL" => Metric::kolibri_recall(k, function.require("threshold")?.number()?),
        _ => Metric::kolibri_err(k, function.optional("maxGrade", Field::number)?),
    };
    // A plan stores a metric by its name, and reading the name is what checks the parameters.
    metric.to_string().parse::<Metric>().map_err(|error| function.error(error.to_string()))
}

fn selector_metric(
    entry: &Field,
    kind: &Field,
    response: &ResponseSpec,
    loader: &mut Loader,
) -> Result<Formula, InputError> {
    let kind = kind.word(&[
        "IDENTITY",
        "FIRST_TRUE",
        "FIRST_FALSE",
        "TRUE_COUNT",
        "FALSE_COUNT",
        "BINARY_PRECISION_TRUE_AS_YES",
        "BINARY_PRECISION_FALSE_AS_YES",
    ])?;
    let calculation = match kind {
        "IDENTITY" => Calculation::Identity,
        "FIRST_TRUE" => Calculation::FirstTrue,
        "FIRST_FALSE" => Calculation::FirstFalse,
        "TRUE_COUNT" => Calculation::TrueCount,
        "FALSE_COUNT" => Calculation::FalseCount,
        "BINARY_PRECISION_TRUE_AS_YES" => Calculation::TruePrecision { k: cutoff(entry)? },
        _ => Calculation::FalsePrecision { k: cutoff(entry)? },
    };
    let (wanted, described) = match calculation {
        Calculation::Identity => (SelectedKind::Number, "one DOUBLE"),
        _ => (SelectedKind::Flags, "a list of BOOLEAN values"),
    };
    let field = entry.require("dataKey")?;
    let key = field.str()?;
    let value = response.value(key);
    match value {
        Some((_, found)) if found == wanted => {}
        Some(_) => {
            let problem =
                format!("{kind} needs {described}, which the selector `{key}` does not give");
            return Err(field
                .error(problem)
                .fix("change its `castType`, or name another selector"));
        }
        None => {
            let advice = suggest(key, &response.value_names());
            warn(
                loader,
                &field,
                format!("no selector is named `{key}`, so this metric always fails; {advice}"),
            );
        }
    }
    Ok(Formula::Selected { calculation, key: key.to_owned(), value: value.map(|(index, _)| index) })
}

pub(super) fn scoring(handling: &Field) -> Result<Scoring, InputError> {
    let validation = |field: &Field| {
        let names = ["EXIST_RESULTS", "EXIST_JUDGEMENTS", "JUDGEMENTS_MISSING_AT_MOST_10PERCENT"];
        Ok(match field.word(&names)? {
            "EXIST_RESULTS" => Validation::ExistResults,
            "EXIST_JUDGEMENTS" => Validation::ExistJudgements,
            _ => Validation::MissingAtMostTenPercent,
        })
    };
    let validations = handling.require("validations")?.items()?;
    let validations = validations.iter().map(validation).collect::<Result<_, InputError>>()?;
    let unjudged =
        match handling.require("handling")?.word(&["AS_ZEROS", "AS_AVG_OF_NON_MISSING"])? {
            "AS_ZEROS" => Unjudged::Zero,
            _ => Unjudged::MeanOfJudged,
        };
    Ok(Scoring { validations, unjudged, ..Scoring::default() })
}
