//! Compares two settings, of one run or of two.

use std::borrow::Cow;

use rufous_analysis::Overview;
use rufous_analysis::compare::{
    Choice, CompareOptions, Comparison, Gate, Rescoring, Side, check_columns, compare, requirement,
    shared_metric,
};
use rufous_metrics::Scratch;
use rufous_model::{Diagnostic, Row};
use rufous_store::{ResultsError, Run};

use crate::Results;
use crate::same_judgements::under_later_judgements;

/// What [`Results::compare`] compares, and how.
///
/// A setting is named `best`, `baseline`, or by `NAME=VALUE` for the axes that differ from the baseline, joined by commas.
#[derive(Debug, Clone)]
pub struct Compare {
    before: Vec<String>,
    after: Vec<String>,
    metric: Option<String>,
    by: Vec<String>,
    top: usize,
    depth: usize,
    alpha: f64,
    seed: u64,
    gates: Vec<String>,
    required: Vec<String>,
    query: Option<String>,
    same_judgements: bool,
    option_prefix: &'static str,
}

impl Default for Compare {
    fn default() -> Self {
        Self {
            before: Vec::new(),
            after: Vec::new(),
            metric: None,
            by: Vec::new(),
            top: 3,
            depth: 10,
            alpha: 0.05,
            seed: 1,
            gates: Vec::new(),
            required: Vec::new(),
            query: None,
            same_judgements: false,
            option_prefix: "",
        }
    }
}

impl Compare {
    /// Has the defaults of `rufous compare`: within one run, the best setting against the baseline.
    pub fn new() -> Self {
        Self::default()
    }

    /// Names the setting to compare with. A further call adds the values of more axes.
    pub fn before(mut self, setting: &str) -> Self {
        self.before.push(setting.to_owned());
        self
    }

    /// Names the setting to judge. A further call adds the values of more axes.
    pub fn after(mut self, setting: &str) -> Self {
        self.after.push(setting.to_owned());
        self
    }

    /// Names the metric that picks the best, and that queries and segments are shown by.
    pub fn metric(self, name: &str) -> Self {
        Self { metric: Some(name.to_owned()), ..self }
    }

    /// Also compares the queries of each value of this column of the query file.
    pub fn by(mut self, column: &str) -> Self {
        self.by.push(column.to_owned());
        self
    }

    /// Lists this many of the queries that gain most, and of those that lose most.
    pub fn top(self, top: usize) -> Self {
        Self { top, ..self }
    }

    /// Shows, and measures the overlap on, this many hits of each ranking. With 0, none is read.
    pub fn depth(self, depth: usize) -> Self {
        Self { depth, ..self }
    }

    /// Sets the level of significance, which lies between 0 and 1.
    pub fn alpha(self, alpha: f64) -> Self {
        Self { alpha, ..self }
    }

    /// Sets the seed of the randomisation test.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Adds a gate, such as `drop > 2%`, whose outcome is in [`Comparison::gates`].
    pub fn fail_if(mut self, condition: &str) -> Self {
        self.gates.push(condition.to_owned());
        self
    }

    /// Adds a guardrail that the setting after must meet, such as `nDCG@10[tier=head] >= baseline`.
    /// `baseline` means the setting before. Its outcome is in [`Comparison::gates`].
    pub fn require(mut self, condition: &str) -> Self {
        self.required.push(condition.to_owned());
        self
    }

    /// Names a query, by its id or its text, whose rankings are in [`Comparison::query`].
    pub fn query(self, name: &str) -> Self {
        Self { query: Some(name.to_owned()), ..self }
    }

    /// Scores both of two runs by the second's judgements. Neither run changes.
    pub fn same_judgements(self) -> Self {
        Self { same_judgements: true, ..self }
    }

    /// Makes messages name options as the command's flags, such as `--before`.
    #[doc(hidden)]
    pub fn named_as_flags(self) -> Self {
        Self { option_prefix: "--", ..self }
    }
}

impl Results {
    /// Compares two of the run's settings query by query, as `rufous compare` does.
    pub async fn compare(&self, options: Compare) -> Result<Comparison, ResultsError> {
        Box::pin(compare_runs(self, None, &options, None)).await
    }

    /// Compares a setting of this run with one of a run after a change.
    pub async fn compare_with(
        &self,
        after: &Self,
        options: Compare,
    ) -> Result<Comparison, ResultsError> {
        Box::pin(compare_runs(self, Some(after), &options, None)).await
    }

    /// Compares two settings by their indexes. The first is of the run `before`, if that is given.
    /// `overview` is this run's, by the compared metric.
    #[doc(hidden)]
    pub async fn compare_settings(
        &self,
        before: Option<&Self>,
        settings: [u64; 2],
        overview: &Overview,
        options: Compare,
    ) -> Result<Comparison, ResultsError> {
        let (first, second) = (before.unwrap_or(self), before.map(|_| self));
        Box::pin(compare_runs(first, second, &options, Some((settings, overview)))).await
    }
}

async fn compare_runs(
    first: &Results,
    second: Option<&Results>,
    options: &Compare,
    known: Option<([u64; 2], &Overview)>,
) -> Result<Comparison, ResultsError> {
    let Compare { before, after, by, alpha, option_prefix, .. } = options;
    if !(0.0 < *alpha && *alpha < 1.0) {
        let refusal = Diagnostic::new(format!("an alpha of {alpha} is out of range"));
        return Err(refusal.fix("use a number between 0 and 1, such as 0.05").into());
    }
    let plans = [&*first.run.plan, &*second.unwrap_or(first).run.plan];
    let target = shared_metric(plans, options.metric.as_deref())?;
    let mut gates = Vec::new();
    for condition in &options.gates {
        let gate: Gate = condition.parse()?;
        for metric in gate.metrics(plans, target)? {
            gates.push((gate.clone(), metric));
        }
    }
    let parse = |text: &String| {
        requirement(text, plans)
            .map_err(|it| it.context(format!("{option_prefix}require {text:?}")))
    };
    let required = options.required.iter().map(parse).collect::<Result<Vec<_>, _>>()?;
    check_columns(by, plans).map_err(|problem| problem.context(format!("{option_prefix}by")))?;

    let first = with_columns(&first.run, by).await?;
    let second = match second {
        Some(second) => Some(with_columns(&second.run, by).await?),
        None => None,
    };
    let query = options.query.as_deref().map(|name| first.plan.query_index(name)).transpose();
    let query = query.map_err(|problem| problem.context(format!("{option_prefix}query")))?;
    let choice = Choice { before, after, target, option_prefix };
    let mut sides = match known {
        None => choice.sides(&first, second.as_deref()).await?,
        Some(([before, after], overview)) => {
            let last = second.as_deref().unwrap_or(&first);
            let grid = &last.plan.grid;
            let is_picked = overview.best == Some(after)
                && overview.best != grid.baseline()
                && grid.setting_count() > 1;
            [
                Side { run: &first, setting: before, picked_as_best: false },
                Side { run: last, setting: after, picked_as_best: is_picked },
            ]
        }
    };
    let rejudged = match options.same_judgements {
        true => under_later_judgements(sides[0].run, sides[1].run).await?,
        false => None,
    };
    for (side, rejudged) in sides.iter_mut().zip(rejudged.iter().flatten()) {
        side.run = &rejudged.run;
    }
    let rescoring = rejudged.as_ref().map(|both| {
        both.each_ref().map(|it| |row: &Row| it.scorer.rescored(row, &mut Scratch::default()))
    });
    let how = CompareOptions {
        target,
        by,
        movers: options.top,
        depth: options.depth,
        alpha: *alpha,
        seed: options.seed,
        query,
        required: &required,
        overview: known.map(|(_, overview)| overview),
        rescoring: rescoring.as_ref().map(|both| both.each_ref().map(|it| it as Rescoring)),
    };
    let mut comparison = compare(sides, &how).await?;
    let outcomes =
        Vec::from_iter(gates.iter().map(|(gate, metric)| gate.check(&comparison, metric)));
    comparison.gates.splice(..0, outcomes);
    Ok(comparison)
}

/// Returns a run whose plan has the values of these columns of the query file.
async fn with_columns<'a>(run: &'a Run, names: &[String]) -> Result<Cow<'a, Run>, ResultsError> {
    let mut unloaded = run.plan.unloaded_columns.iter().map(|column| &run.plan.columns[*column]);
    let is_any_unloaded = unloaded.any(|name| names.contains(name));
    let mut run = Cow::Borrowed(run);
    if is_any_unloaded {
        run.to_mut().load_long_columns().await?;
    }
    Ok(run)
}
