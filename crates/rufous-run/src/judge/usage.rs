//! What has been asked of a judge.

use std::collections::BTreeMap;

use rufous_judging::JudgementSet;
use rufous_model::Judge;
use rufous_store::summary::StoredJudgeUsage;
use rufous_store::{Cost, FailureCount, Label, Unanswered};
use serde::{Deserialize, Serialize};

/// What a run has asked of its judge, also before it was resumed.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
#[non_exhaustive]
pub struct JudgeUsage {
    /// The model's name.
    pub model: String,
    /// The most pairs that it may be asked about.
    pub budget: u64,
    /// The pairs that it has graded.
    pub graded: u64,
    /// The questions to which it gave no grade.
    pub failed: u64,
    /// The tokens that it has read, as its server counts them.
    pub prompt_tokens: u64,
    /// The tokens that it has written.
    pub completion_tokens: u64,
    /// The failures, by reason.
    pub failures: BTreeMap<String, FailureCount>,
}

impl JudgeUsage {
    /// Adds up what a set has recorded for one payer.
    pub(super) fn of(set: &JudgementSet, judge: &Judge, payer: &str) -> Self {
        let mut usage =
            Self { model: judge.rater().to_owned(), budget: judge.budget, ..Self::default() };
        let is_own = |label: &&Label| cost_of(label).is_some_and(|cost| cost.payer == payer);
        set.labels().iter().filter(is_own).for_each(|label| usage.add_grade(label));
        set.unanswered()
            .iter()
            .filter(|it| it.cost.payer == payer)
            .for_each(|it| usage.add_failure(it));
        usage
    }

    pub(super) fn add_grade(&mut self, label: &Label) {
        self.graded += 1;
        cost_of(label).into_iter().for_each(|cost| self.add_tokens(cost));
    }

    pub(super) fn add_failure(&mut self, unanswered: &Unanswered) {
        self.failed += 1;
        self.add_tokens(&unanswered.cost);
        let first = || FailureCount::new(0, unanswered.detail.clone());
        self.failures.entry(unanswered.reason.clone()).or_insert_with(first).count += 1;
    }

    fn add_tokens(&mut self, cost: &Cost) {
        self.prompt_tokens += cost.prompt_tokens;
        self.completion_tokens += cost.completion_tokens;
    }

    pub(super) fn spent(&self) -> usize {
        (self.graded + self.failed) as usize
    }

    pub(super) fn left(&self) -> usize {
        (self.budget as usize).saturating_sub(self.spent())
    }
}

fn cost_of(label: &Label) -> Option<&Cost> {
    label.asked.as_ref()?.cost.as_ref()
}

#[doc(hidden)]
impl From<JudgeUsage> for StoredJudgeUsage {
    fn from(usage: JudgeUsage) -> Self {
        let JudgeUsage {
            model,
            budget,
            graded,
            failed,
            prompt_tokens,
            completion_tokens,
            failures,
        } = usage;
        let failures = failures.into_iter().map(|(reason, count)| (reason, count.into())).collect();
        Self { model, budget, graded, failed, prompt_tokens, completion_tokens, failures }
    }
}

#[doc(hidden)]
impl From<StoredJudgeUsage> for JudgeUsage {
    fn from(stored: StoredJudgeUsage) -> Self {
        let StoredJudgeUsage {
            model,
            budget,
            graded,
            failed,
            prompt_tokens,
            completion_tokens,
            failures,
        } = stored;
        let failures = failures.into_iter().map(|(reason, count)| (reason, count.into())).collect();
        Self { model, budget, graded, failed, prompt_tokens, completion_tokens, failures }
    }
}
