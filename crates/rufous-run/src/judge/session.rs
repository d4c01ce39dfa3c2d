//! One turn's dealings with a judge: it asks about pairs, and stores what comes of each.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::Arc;

use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use rufous_analysis::LabelWorth;
use rufous_analysis::labelling::Study;
use rufous_client::{LONGEST_RETRY_AFTER, Outbound};
use rufous_judging::judge::{Excerpt, Prompt, Question, Rating, ScoreMap};
use rufous_judging::{JudgementSet, Pair};
use rufous_model::{Diagnostic, Judge, LabelKind, QueryKey, Secrets};
use rufous_store::{Asked, Cost, Label, ResultsError, Run, StoreError, Unanswered};
use tokio::sync::watch;

use super::asker::{Answer, Asker, NoGrade};
use super::reuse::{Review, review, score_map};
use super::usage::JudgeUsage;

/// The judge is given up after this many new pairs in a row have failed.
const MOST_FAILURES_IN_A_ROW: usize = 30;

/// How a process reaches a job's judge, and where it tells what has been asked so far.
#[derive(Clone)]
pub struct JudgeAccess {
    pub secrets: Secrets,
    pub outbound: Outbound,
    pub usage: watch::Sender<Option<JudgeUsage>>,
}

#[derive(Debug)]
pub enum JudgeError {
    /// More questions would be wasted until somebody has done what `remedy` says.
    Halted {
        problem: String,
        remedy: &'static str,
    },
    Results(ResultsError),
}

impl JudgeError {
    pub(super) fn halted(what: &str, last: &NoGrade) -> Self {
        let problem = format!("{what}: {}, {}", last.reason, last.detail);
        let usual = "probe the job to see what the judge gets and says, and mend that";
        Self::Halted { problem, remedy: last.remedy.unwrap_or(usual) }
    }
}

impl From<ResultsError> for JudgeError {
    fn from(error: ResultsError) -> Self {
        Self::Results(error)
    }
}

impl From<StoreError> for JudgeError {
    fn from(error: StoreError) -> Self {
        Self::Results(error.into())
    }
}

impl From<Diagnostic> for JudgeError {
    fn from(error: Diagnostic) -> Self {
        Self::Results(error.into())
    }
}

/// Whose budget the questions count against. A new epoch asks again about the pairs that have failed.
pub(super) struct Payer {
    pub name: String,
    pub epoch: u32,
}

type PairName = (QueryKey, String);

pub(super) struct Session {
    pub study: Arc<Study>,
    pub set: JudgementSet,
    pub usage: JudgeUsage,
    pub last_failure: Option<NoGrade>,
    /// What a running search says that each label is worth.
    pub worth: LabelWorth,
    asker: Arc<Asker>,
    payer: Payer,
    excerpts: HashMap<String, Excerpt>,
    map: ScoreMap,
    /// The pairs that have failed in this epoch.
    given_up: HashSet<PairName>,
    /// Those that have failed at any time, and so say nothing new about the judge.
    failed_before: HashSet<PairName>,
    failures_in_a_row: usize,
    progress: watch::Sender<Option<JudgeUsage>>,
}

impl Session {
    pub async fn open(
        run: &Run,
        judge: &Judge,
        payer: Payer,
        access: JudgeAccess,
    ) -> Result<Self, JudgeError> {
        let study = Study::read(run).await?;
        let set = JudgementSet::latest(&run.root_store().await?, &run.plan).await?;
        let prompt = Prompt::new(judge, study.scale(&set));
        let documents = run.documents(|_| true).await?.into_iter();
        let failures = || set.unanswered().iter().filter(|it| it.prompt == prompt.hash);
        let is_own = |it: &&Unanswered| (&it.cost.payer, it.epoch) == (&payer.name, payer.epoch);
        let name = |it: &Unanswered| (it.query.clone(), it.id.clone());
        let session = Self {
            usage: JudgeUsage::of(&set, judge, &payer.name),
            last_failure: None,
            worth: LabelWorth::default(),
            excerpts: documents
                .map(|(id, it)| (id, Excerpt::new(&it, &run.plan.show, judge)))
                .collect(),
            map: score_map(&set, &prompt),
            given_up: failures().filter(is_own).map(name).collect(),
            failed_before: failures().map(name).collect(),
            failures_in_a_row: 0,
            asker: Arc::new(Asker::new(
                prompt,
                access.secrets,
                &access.outbound,
                LONGEST_RETRY_AFTER,
            )?),
            progress: access.usage,
            study,
            set,
            payer,
        };
        session.progress.send_replace(Some(session.usage.clone()));
        Ok(session)
    }

    pub fn prompt(&self) -> &Prompt {
        &self.asker.prompt
    }

    /// Lists the grades that the judge has given under this prompt, at any time.
    pub fn grades(&self) -> impl Iterator<Item = f64> {
        let is_own =
            |label: &&Label| label.asked.as_ref().is_some_and(|it| it.prompt == self.prompt().hash);
        self.set.labels().iter().filter(is_own).filter_map(|label| label.grade)
    }

    /// Restores the earlier replies that hold for the run's queries. Returns labels that would take
    /// back the grades that do not.
    pub async fn restore(&mut self) -> Result<Vec<Label>, JudgeError> {
        let hash = |query: &QueryKey, id: &str| {
            self.study.query(query).and(self.excerpts.get(id)).map(Excerpt::hash)
        };
        let Review { restored, outdated } = review(&self.set, self.prompt(), hash);
        self.add(restored).await?;
        Ok(outdated)
    }

    pub async fn add(&mut self, labels: Vec<Label>) -> Result<(), JudgeError> {
        if !labels.is_empty() {
            self.set.add(&self.asker.prompt.scale, labels).await?;
        }
        Ok(())
    }

    /// Returns whether some pairs have failed, and will not be asked about again.
    pub fn has_given_up(&self) -> bool {
        !self.given_up.is_empty()
    }

    /// Keeps the pairs that may be asked about, and of those that share a label only the first.
    pub fn askable(&self, pairs: impl IntoIterator<Item = Pair>) -> impl Iterator<Item = Pair> {
        let mut seen = HashSet::new();
        pairs.into_iter().filter(move |pair| {
            let name = (self.study.key(pair.query).clone(), self.study.id(*pair).to_owned());
            !self.given_up.contains(&name) && seen.insert(name)
        })
    }

    fn question(&self, pair: Pair) -> Question {
        let (key, id) = (self.study.key(pair.query).clone(), self.study.id(pair).to_owned());
        let query = self.study.plan().queries[pair.query].text.clone();
        Question { key, query, excerpt: self.excerpts.get(&id).cloned().unwrap_or_default(), id }
    }

    /// Asks about the first `most` of the pairs that the budget allows, and returns how many those
    /// were. No more replies than the judge's concurrency are ever unstored.
    pub async fn ask(&mut self, pairs: Vec<Pair>, most: usize) -> Result<usize, JudgeError> {
        let pairs = self.askable(pairs).take(most.min(self.usage.left()));
        let mut waiting = VecDeque::from_iter(pairs.map(|pair| (pair, true)));
        let (count, at_once) = (waiting.len(), self.prompt().judge.limits.in_flight() as usize);
        let (mut under_way, mut halt) = (FuturesUnordered::new(), None);
        loop {
            while halt.is_none()
                && under_way.len() < at_once
                && let Some((pair, is_first_try)) = waiting.pop_front()
            {
                let (asker, question) = (self.asker.clone(), self.question(pair));
                under_way.push(async move {
                    (asker.ask(&question).await, question, pair, is_first_try)
                });
            }
            let Some(first) = under_way.next().await else { break };
            let also_ready = std::iter::from_fn(|| under_way.next().now_or_never().flatten());
            let mut answers = Vec::new();
            for (answer, question, pair, is_first_try) in [first].into_iter().chain(also_ready) {
                halt = halt.or(self.note_health(&answer, &question));
                match &answer.rating {
                    // The fault is the judge's, so the pair costs nothing and is asked about later.
                    Err(NoGrade { remedy: Some(_), .. }) => {}
                    Err(NoGrade { is_transient: true, .. }) if is_first_try && count > 1 => {
                        waiting.push_back((pair, false))
                    }
                    _ => answers.push((question, answer)),
                }
            }
            self.store(answers).await?;
        }
        halt.map_or(Ok(count), Err)
    }

    /// Returns the reason to stop asking, if this answer gives one.
    fn note_health(&mut self, answer: &Answer, question: &Question) -> Option<JudgeError> {
        let Err(failure) = &answer.rating else {
            self.failures_in_a_row = 0;
            return None;
        };
        self.last_failure = Some(failure.clone());
        let is_new = !self.failed_before.contains(&(question.key.clone(), question.id.clone()));
        self.failures_in_a_row +=
            usize::from(failure.is_transient || (is_new && !question.excerpt.is_empty()));
        if failure.remedy.is_some() {
            return Some(JudgeError::halted("the judge cannot be asked", failure));
        }
        let problem = format!("the judge has failed {MOST_FAILURES_IN_A_ROW} times in a row");
        (self.failures_in_a_row >= MOST_FAILURES_IN_A_ROW)
            .then(|| JudgeError::halted(&problem, failure))
    }

    async fn store(&mut self, answers: Vec<(Question, Answer)>) -> Result<(), JudgeError> {
        let (asker, earlier_map) = (self.asker.clone(), self.map);
        let Prompt { judge, scale, hash } = &asker.prompt;
        let (mut labels, mut failures) = (Vec::new(), Vec::new());
        for (Question { key, id, excerpt, .. }, Answer { rating, tokens }) in answers {
            let (payer, prompt) = (self.payer.name.clone(), hash.clone());
            let cost =
                Cost { payer, prompt_tokens: tokens.prompt, completion_tokens: tokens.completion };
            let (grade, reason, score) = match rating {
                Ok(Rating::Grade { grade, reason }) => (grade, reason, None),
                Ok(Rating::Score(score)) => {
                    if ScoreMap::new(judge, [score].into_iter()) == ScoreMap::Logits {
                        self.map = ScoreMap::Logits;
                    }
                    (self.map.grade(score, scale), Some(ScoreMap::reason(score)), Some(score))
                }
                Err(NoGrade { reason, detail, .. }) => {
                    self.given_up.insert((key.clone(), id.clone()));
                    let epoch = self.payer.epoch;
                    failures.push(Unanswered {
                        query: key,
                        id,
                        prompt,
                        reason,
                        detail,
                        cost,
                        epoch,
                    });
                    continue;
                }
            };
            let asked = Asked { prompt, document: excerpt.hash(), score, cost: Some(cost) };
            let label = Label::now(&key, &id, Some(grade), LabelKind::Model, judge.rater());
            labels.push(Label { reason, asked: Some(Box::new(asked)), ..label });
        }
        labels.iter().for_each(|label| self.usage.add_grade(label));
        failures.iter().for_each(|failure| self.usage.add_failure(failure));
        self.add(labels).await?;
        if !failures.is_empty() {
            self.set.add_unanswered(failures).await?;
        }
        self.progress.send_replace(Some(self.usage.clone()));
        // The earlier scores were taken for chances, and have turned out to be logits.
        if self.map != earlier_map {
            self.restore().await?;
        }
        Ok(())
    }
}
