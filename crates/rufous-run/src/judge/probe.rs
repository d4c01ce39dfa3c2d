//! What a job's judge may cost, and what it makes of one pair.

use rufous_client::Outbound;
use rufous_judging::judge::{Excerpt, Prompt, Question, Rating, ScoreMap};
use rufous_model::{Diagnostic, Document, Formula, Judge, Plan};
use serde::Serialize;

use super::asker::Asker;
use crate::Job;

/// A metric without a cut-off is taken to look at this many hits.
const HITS_WITHOUT_CUTOFF: usize = 100;

/// What `rufous check` reports about a job's judge.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct CheckedJudge {
    pub model: String,
    /// The most pairs that a run asks about.
    pub pairs: u64,
    /// About how many tokens those take.
    pub tokens: u64,
    /// Whether that rests on the job's documents, and not on the limit of their length.
    #[serde(skip)]
    pub knows_documents: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub probe: Option<JudgeProbe>,
}

/// One trial question, whose answer is not stored.
#[derive(Serialize, Default)]
pub struct JudgeProbe {
    pub id: String,
    pub prompt: String,
    pub grade: Option<f64>,
    pub reason: Option<String>,
    pub error: Option<String>,
    pub tokens: u64,
}

fn prompt(job: &Job, judge: &Judge) -> Prompt {
    Prompt::new(judge, job.plan.scale(None, &job.judgements))
}

/// Counts the most hits that a plan's metrics can look at.
fn most_hits(plan: &Plan) -> u64 {
    let depth = |formula: &Formula| match formula {
        Formula::Ranked(metric) => metric.depth().unwrap_or(HITS_WITHOUT_CUTOFF),
        _ => 0,
    };
    let deepest = plan.metrics.iter().map(|metric| depth(&metric.formula)).max().unwrap_or(0);
    plan.elements().saturating_mul(deepest as u64)
}

impl CheckedJudge {
    pub(crate) fn of(job: &Job) -> Option<Self> {
        let judge = job.plan.judge()?;
        let pairs = judge.budget.min(most_hits(&job.plan));
        let mut checked = Self {
            model: judge.rater().to_owned(),
            pairs,
            tokens: 0,
            knows_documents: false,
            probe: None,
        };
        checked.estimate_tokens(job, judge, job.documents.iter().map(|(_, document)| document));
        Some(checked)
    }

    fn estimate_tokens<'a>(
        &mut self,
        job: &Job,
        judge: &Judge,
        documents: impl Iterator<Item = &'a Document>,
    ) {
        let (queries, show) = (&job.plan.queries, &job.plan.show);
        let lengths = Vec::from_iter(documents.map(|it| Excerpt::new(it, show, judge).length()));
        let document = lengths.iter().sum::<usize>().checked_div(lengths.len());
        let query = queries.iter().map(|query| query.text.len()).sum::<usize>() / queries.len();
        self.knows_documents = document.is_some();
        self.tokens = self.pairs
            * prompt(job, judge).usual_tokens(query + document.unwrap_or(judge.max_characters));
    }

    /// Asks about the first of a query's hits, and estimates the tokens from all of them.
    pub(crate) async fn probe(
        &mut self,
        job: &Job,
        query: usize,
        hits: &[(String, Document)],
        outbound: &Outbound,
    ) -> Result<(), Diagnostic> {
        let (Some(judge), Some((id, document))) = (job.plan.judge(), hits.first()) else {
            return Ok(());
        };
        self.estimate_tokens(job, judge, hits.iter().map(|(_, document)| document));
        let question = Question {
            key: job.plan.query_keys().swap_remove(query),
            query: job.plan.queries[query].text.clone(),
            id: id.clone(),
            excerpt: Excerpt::new(document, &job.plan.show, judge),
        };
        let asker = Asker::new(
            prompt(job, judge),
            job.secrets.clone(),
            outbound,
            judge.limits.element_timeout,
        )?;
        let answer = asker.ask(&question).await;
        let messages = asker.prompt.messages(&question).into_iter();
        let mut probe = JudgeProbe {
            id: id.clone(),
            prompt: Vec::from_iter(messages.map(|(role, text)| format!("[{role}]\n{text}")))
                .join("\n"),
            tokens: answer.tokens.prompt + answer.tokens.completion,
            ..JudgeProbe::default()
        };
        match answer.rating {
            Ok(Rating::Grade { grade, reason }) => {
                (probe.grade, probe.reason) = (Some(grade), reason)
            }
            Ok(Rating::Score(score)) => {
                let map = ScoreMap::new(judge, [score].into_iter());
                probe.grade = Some(map.grade(score, &asker.prompt.scale));
                probe.reason = Some(ScoreMap::reason(score));
            }
            Err(failure) => {
                let problem = Diagnostic::new(format!(
                    "the judge failed with {}: {}",
                    failure.reason, failure.detail
                ));
                probe.error =
                    Some(failure.remedy.into_iter().fold(problem, Diagnostic::fix).to_string());
            }
        }
        self.probe = Some(probe);
        Ok(())
    }
}
