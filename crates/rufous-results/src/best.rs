//! Ranks a run's settings.

use std::borrow::Cow;
use std::sync::Arc;

use rufous_analysis::explanation::{ExplainedSide, Explanation, add_documents};
use rufous_analysis::table::Direction;
use rufous_analysis::{
    Leaderboard, Overview, QueryChange, overview, stored_judgements, whole_overview,
};
use rufous_model::guardrail::MOST_GUARDRAILS;
use rufous_model::{Diagnostic, Guardrail};
use rufous_store::{ResultsError, Run};

use crate::Results;

/// A report shows the documents of this many queries that gain, and of as many that lose.
const EXAMPLES_SHOWN: usize = 3;

/// How [`Results::best`] ranks the settings.
#[derive(Debug, Clone)]
pub struct Best {
    metric: Option<String>,
    top: usize,
    /// Absent where the job's own guardrails hold.
    guardrails: Option<Vec<String>>,
    by: Vec<String>,
    option_prefix: &'static str,
}

impl Default for Best {
    fn default() -> Self {
        Self { metric: None, top: 10, guardrails: None, by: Vec::new(), option_prefix: "" }
    }
}

impl Best {
    /// Ranks by the job's first metric, and lists ten settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// Ranks by this metric.
    pub fn metric(self, name: &str) -> Self {
        Self { metric: Some(name.to_owned()), ..self }
    }

    /// Lists this many settings.
    pub fn top(self, top: usize) -> Self {
        Self { top, ..self }
    }

    /// Adds a guardrail, such as `nDCG@10[tier=head] >= baseline`, to those that replace the job's.
    pub fn require(mut self, condition: &str) -> Self {
        self.guardrails.get_or_insert_default().push(condition.to_owned());
        self
    }

    /// Ranks as if the job had no guardrail.
    pub fn without_guardrails(self) -> Self {
        Self { guardrails: Some(Vec::new()), ..self }
    }

    /// Adds a column of the query file to those that replace the job's `segments`.
    pub fn by(mut self, column: &str) -> Self {
        self.by.push(column.to_owned());
        self
    }

    /// Makes messages name options as the command's flags, such as `--require`.
    #[doc(hidden)]
    pub fn named_as_flags(self) -> Self {
        Self { option_prefix: "--", ..self }
    }

    /// Returns the run as it would be with these guardrails and segments. Nothing stored changes.
    fn applied_to<'a>(&self, run: &'a Run) -> Result<Cow<'a, Run>, Diagnostic> {
        let (mut run, prefix) = (Cow::Borrowed(run), self.option_prefix);
        if let Some(conditions) = &self.guardrails {
            if conditions.len() > MOST_GUARDRAILS {
                let problem = format!("there are more than {MOST_GUARDRAILS} guardrails");
                return Err(Diagnostic::new(problem).fix("join some with `and`"));
            }
            let parse = |text: &String| {
                let guardrail = Guardrail::parse(text, &run.plan.metrics);
                let checked = guardrail.and_then(|it| run.plan.check_guardrail(&it).map(|()| it));
                checked.map_err(|problem| problem.context(format!("{prefix}require {text:?}")))
            };
            let guardrails = conditions.iter().map(parse).collect::<Result<Vec<_>, _>>()?;
            if guardrails != run.plan.guardrails {
                let run = run.to_mut();
                Arc::make_mut(&mut run.plan).guardrails = guardrails;
                // The advice on labelling was about the leader under the job's own guardrails.
                run.history.assessed.iter_mut().for_each(|assessed| assessed.labelling = None);
            }
        }
        if !self.by.is_empty() {
            let columns =
                self.by.iter().map(|name| run.plan.segment_column(name)).collect::<Result<_, _>>();
            let columns = columns.map_err(|problem| problem.context(format!("{prefix}by")))?;
            Arc::make_mut(&mut run.to_mut().plan).segments = Some(columns);
        }
        Ok(run)
    }
}

impl Results {
    /// Ranks the settings, and says how sure the winner is, as `rufous best` does.
    pub async fn best(&self, options: Best) -> Result<Leaderboard, ResultsError> {
        let target = self.metric_index(options.metric.as_deref())?;
        Ok(overview(&*options.applied_to(&self.run)?, target, options.top).await?.board)
    }

    /// Reads the leaderboard and all else that a report shows.
    #[doc(hidden)]
    pub async fn overview(&self, options: Best) -> Result<Overview, ResultsError> {
        let target = self.metric_index(options.metric.as_deref())?;
        let run = &*options.applied_to(&self.run)?;
        with_examples(run, target, overview(run, target, options.top).await?).await
    }

    /// Reads the overview by the metric with this index, with nearly all settings listed.
    #[doc(hidden)]
    pub async fn whole_overview(&self, target: usize) -> Result<Overview, ResultsError> {
        with_examples(&self.run, target, whole_overview(&self.run, target).await?).await
    }
}

/// Adds the documents of the queries that gain and lose most.
async fn with_examples(
    run: &Run,
    metric: usize,
    mut overview: Overview,
) -> Result<Overview, ResultsError> {
    let Some(settings) = run.plan.grid.baseline().zip(overview.best).map(<[u64; 2]>::from) else {
        return Ok(overview);
    };
    let judgements = &*stored_judgements(run).await?;
    let direction = Direction::of(&run.plan, metric);
    let gain = |change: &QueryChange| direction.orient(change.best.value - change.baseline.value);
    let gains = overview.changes.iter().filter(|it| gain(it) > 0.0).take(EXAMPLES_SHOWN);
    let losses = overview.changes.iter().rev().filter(|it| gain(it) < 0.0).take(EXAMPLES_SHOWN);
    for change in Vec::from_iter(gains.chain(losses)) {
        let query = change.query as u32;
        let sides = settings.map(|setting| ExplainedSide {
            run,
            setting,
            query,
            metric,
            judgements,
            rescoring: None,
        });
        let examples = if gain(change) > 0.0 { &mut overview.gains } else { &mut overview.losses };
        examples.push(Explanation::read(&sides).await?);
    }
    add_documents(run, overview.gains.iter_mut().chain(&mut overview.losses).collect()).await?;
    Ok(overview)
}
