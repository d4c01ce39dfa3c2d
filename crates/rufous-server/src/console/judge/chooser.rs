//! Works out, from the labels as they stand, who leads and what to ask next.
//!
//! That takes seconds for a large run, so it has its own copy of the set, and raters never wait for it.

use std::sync::Arc;

use rufous_analysis::labelling::{Assessment, Study};
use rufous_analysis::{LabelWorth, LabellingStatus, in_background};
use rufous_judging::{JudgedPair, JudgementSet};
use rufous_results::judgements::SetStatistics;
use rufous_results::random_seed;
use rufous_store::ResultsError;

use super::card::PairName;

const DISPUTES_LISTED: usize = 10;

/// What the labels show at one version of the set.
pub(super) struct Choice {
    pub version: u64,
    pub assessment: Assessment,
    pub statistics: SetStatistics,
    /// The pairs of `statistics.disputed`.
    pub disputed: Vec<PairName>,
    set_draws: usize,
}

impl Choice {
    /// Returns whether the leader is clear, and no draw is under way to confirm it.
    pub fn calls_for_draw(&self) -> bool {
        self.assessment.labelling.status == LabellingStatus::Confirm
            && self.assessment.open_draw.is_none()
    }
}

pub(super) struct Chooser {
    study: Arc<Study>,
    worth: Arc<LabelWorth>,
    /// Is absent only while a computation has it.
    set: Option<JudgementSet>,
}

impl Chooser {
    pub fn new(study: Arc<Study>, worth: LabelWorth, set: JudgementSet) -> Self {
        Self { study, worth: Arc::new(worth), set: Some(set) }
    }

    fn set(&mut self) -> &mut JudgementSet {
        self.set.as_mut().expect("a choice runs to its end")
    }

    /// Chooses anew. The future must not be dropped before its end.
    pub async fn choose(&mut self) -> Result<Choice, ResultsError> {
        self.set().refresh().await?;
        let (study, set) = (self.study.clone(), self.set.take().expect("it was just refreshed"));
        let worth = self.worth.clone();
        let choose = move || {
            let evidence = study.evidence(&set);
            let choice = study.assess(&evidence, 0).map(|mut assessment| {
                worth.add_to(&study, &mut assessment.wanted);
                let name = |pair: JudgedPair| PairName {
                    query: pair.query().clone(),
                    id: pair.id().to_owned(),
                };
                Choice {
                    version: set.version(),
                    assessment,
                    statistics: SetStatistics::of(&set, study.scale(&set), DISPUTES_LISTED),
                    disputed: set.disputed().into_iter().take(DISPUTES_LISTED).map(name).collect(),
                    set_draws: set.draws().len(),
                }
            });
            (set, choice)
        };
        let (set, choice) = in_background(choose).await;
        self.set = Some(set);
        Ok(choice?)
    }

    /// Records a draw to confirm a choice's leader, and chooses anew.
    pub async fn draw(&mut self, choice: &Choice) -> Result<Choice, ResultsError> {
        if choice.assessment.open_draw.is_none() {
            let draw = self.study.draw(&choice.assessment, None, random_seed())?;
            self.set().record_draw(draw, choice.set_draws).await?;
        }
        self.choose().await
    }
}
