//! Scores a run's rankings again, into a new run.

use std::path::{Path, PathBuf};

use rufous_formats::{MAX_INPUT_BYTES, read_limited};
use rufous_metrics::{Formulas, Metric, Scoring, Unjudged};
use rufous_model::{Diagnostic, Formula, InputError, JudgementOptions, Plan, PlannedMetric};
use rufous_run::{Changes, JobReport, Layer, rescore};
use rufous_store::ResultsError;

use crate::Results;

/// What [`Results::rescore`] changes. All else stays as it was in the run.
#[derive(Debug, Clone, Default)]
pub struct Rescore {
    replacing: Vec<PathBuf>,
    added: Vec<PathBuf>,
    metrics: Vec<String>,
    reader: JudgementOptions,
    format: Option<String>,
    threshold: Option<f64>,
    gains: Vec<(f64, f64)>,
    unjudged: Option<String>,
    max_grade: Option<f64>,
    kolibri_formulas: bool,
    ignore_identical_ids: bool,
    option_prefix: &'static str,
}

impl Rescore {
    /// Changes nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Uses this file in place of the run's judgements. Of several, the later wins.
    pub fn judgements(mut self, file: impl AsRef<Path>) -> Self {
        self.replacing.push(file.as_ref().to_owned());
        self
    }

    /// Lays this file over the other judgements. Of several, the later wins.
    pub fn add_judgements(mut self, file: impl AsRef<Path>) -> Self {
        self.added.push(file.as_ref().to_owned());
        self
    }

    /// Adds a metric to those that replace the run's. The first ranks the settings.
    pub fn metric(mut self, name: &str) -> Self {
        self.metrics.push(name.trim().to_owned());
        self
    }

    /// Gives the grade of a label in the files, such as 1 for `E`.
    pub fn label(mut self, label: &str, grade: f64) -> Self {
        self.reader.labels.push((label.to_owned(), grade));
        self
    }

    /// Names the files' format, such as `trec`. Otherwise their content tells it.
    pub fn format(self, name: &str) -> Self {
        Self { format: Some(name.to_owned()), ..self }
    }

    /// Names the columns of files that are tables.
    pub fn columns(mut self, query: &str, id: &str, grade: &str) -> Self {
        self.reader.columns = Some([query, id, grade].map(str::to_owned));
        self
    }

    /// Sets the least grade that is relevant.
    pub fn threshold(self, grade: f64) -> Self {
        Self { threshold: Some(grade), ..self }
    }

    /// Adds a grade's gain to those that replace the run's.
    pub fn gain(mut self, grade: f64, gain: f64) -> Self {
        self.gains.push((grade, gain));
        self
    }

    /// Says how an unjudged hit counts: `zero`, `skip`, `mean`, `estimate`, or a grade.
    pub fn unjudged(self, how: &str) -> Self {
        Self { unjudged: Some(how.to_owned()), ..self }
    }

    /// Sets the top of the grading scale, which ERR rests on.
    pub fn max_grade(self, grade: f64) -> Self {
        Self { max_grade: Some(grade), ..self }
    }

    /// Computes DCG, nDCG, P and ERR as Kolibri does.
    pub fn kolibri_formulas(self) -> Self {
        Self { kolibri_formulas: true, ..self }
    }

    /// Drops a hit whose id is the query's own before scoring, as BEIR does.
    pub fn ignore_identical_ids(self) -> Self {
        Self { ignore_identical_ids: true, ..self }
    }

    /// Makes messages name options as the command's flags, such as `--metric`.
    #[doc(hidden)]
    pub fn named_as_flags(self) -> Self {
        Self { option_prefix: "--", ..self }
    }

    /// Returns `base` with the changes to scoring applied.
    #[doc(hidden)]
    pub fn scoring_over(&self, base: Scoring) -> Result<Scoring, Diagnostic> {
        Ok(Scoring {
            threshold: self.threshold.or(base.threshold),
            gains: if self.gains.is_empty() { base.gains } else { self.gains.clone() },
            unjudged: self.unjudged.as_deref().map_or(Ok(base.unjudged), parse_unjudged)?,
            max_grade: self.max_grade.or(base.max_grade),
            validations: base.validations,
            is_later_kolibri: base.is_later_kolibri,
            formulas: if self.kolibri_formulas { Formulas::Kolibri } else { base.formulas },
            ignore_identical_ids: self.ignore_identical_ids || base.ignore_identical_ids,
        })
    }

    /// Returns how the judgement files are to be read.
    fn reader_options(&self) -> Result<JudgementOptions, Diagnostic> {
        let format = self.format.as_deref().map(str::parse).transpose().map_err(Diagnostic::new)?;
        Ok(JudgementOptions { format, ..self.reader.clone() })
    }

    /// A name that the run has keeps its meaning, since a Kolibri job chooses its own names.
    fn planned_metrics(&self, plan: &Plan) -> Result<Vec<PlannedMetric>, Diagnostic> {
        let mut metrics: Vec<PlannedMetric> = Vec::new();
        for name in &self.metrics {
            let formula = match plan.metrics.iter().find(|metric| metric.name == *name) {
                Some(known) => known.formula.clone(),
                None => Formula::Ranked(name.parse::<Metric>().map_err(|error| {
                    let option = format!("{}metric {name}", self.option_prefix);
                    Diagnostic::new(error.problem).fix(error.fix).context(option)
                })?),
            };
            if metrics.iter().all(|other| other.name != *name) {
                metrics.push(PlannedMetric { name: name.clone(), formula });
            }
        }
        Ok(if metrics.is_empty() { plan.metrics.clone() } else { metrics })
    }
}

fn parse_unjudged(how: &str) -> Result<Unjudged, Diagnostic> {
    match how {
        "zero" => Ok(Unjudged::Zero),
        "skip" => Ok(Unjudged::Skip),
        "mean" => Ok(Unjudged::MeanOfJudged),
        "estimate" => Ok(Unjudged::Estimate),
        _ => how.parse().map(Unjudged::Grade).map_err(|_| {
            Diagnostic::new(format!("an unjudged hit cannot count as `{how}`"))
                .fix("write zero, skip, mean, estimate or a grade")
        }),
    }
}

fn read_layers(paths: &[PathBuf], options: &JudgementOptions) -> Result<Vec<Layer>, InputError> {
    let mut layers = Vec::new();
    for path in paths {
        let file = path.display().to_string();
        let bytes = read_limited(path, MAX_INPUT_BYTES).map_err(|error| {
            InputError::new(&file, format!("cannot read it: {error}")).fix("name a judgement file")
        })?;
        layers.push(Layer::read(file, bytes, options.clone())?);
    }
    Ok(layers)
}

impl Results {
    /// Scores the stored rankings under other judgements or metrics, as `rufous rescore` does.
    /// This makes a new run, whose folder is the report's `results`, and leaves this one as it is.
    pub async fn rescore(&self, changes: Rescore) -> Result<JobReport, ResultsError> {
        let plan = &self.run.plan;
        let mut options =
            JudgementOptions { shown: plan.shown_names(), ..changes.reader_options()? };
        if options.labels.is_empty() {
            options.labels.clone_from(&plan.judgements.options.labels);
        }
        let mut scoring = plan.scoring.clone();
        // A job estimates by default only as long as it has no judgement file.
        let gets_first_file = !changes.replacing.is_empty() && !plan.judgement_file().exists();
        if gets_first_file && scoring.unjudged == Unjudged::Estimate {
            scoring.unjudged = Unjudged::Zero;
        }
        let changes = Changes {
            replacing: read_layers(&changes.replacing, &options)?,
            added: read_layers(&changes.added, &options)?,
            metrics: changes.planned_metrics(plan)?,
            scoring: changes.scoring_over(scoring)?,
        };
        rescore(&self.run, changes).await
    }
}
