//! Keeps a desk's choice of pairs up to date with the labels, without making a rater wait for it.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, RwLock};

use rufous_analysis::LabelWorth;
use rufous_analysis::labelling::Study;
use rufous_results::Results;
use rufous_store::ResultsError;
use tokio::sync::Mutex;

use super::chooser::{Choice, Chooser};

pub(super) struct Adviser {
    /// It holds the whole run.
    pub study: Arc<Study>,
    chooser: Mutex<Chooser>,
    latest: RwLock<Arc<Choice>>,
}

impl Adviser {
    /// Reads all of a run, and makes the first choice.
    pub async fn read(results: &Results) -> Result<Self, ResultsError> {
        let (study, worth) =
            (Study::read(results.run()).await?, LabelWorth::of_search(results.run()).await?);
        let mut chooser = Chooser::new(study.clone(), worth, results.judgement_set().await?);
        let latest = RwLock::new(Arc::new(chooser.choose().await?));
        Ok(Self { study, chooser: Mutex::new(chooser), latest })
    }

    pub fn choice(&self) -> Arc<Choice> {
        self.latest.read().unwrap().clone()
    }

    /// Begins a draw if one is called for and somebody is there to judge it, or else chooses anew if
    /// the set's `version` is later than the choice's. Returns whether it did either.
    pub async fn advance(
        &self,
        version: u64,
        has_rater: &AtomicBool,
    ) -> Result<bool, ResultsError> {
        let mut chooser = self.chooser.lock().await;
        let latest = self.choice();
        let choice = if latest.calls_for_draw() && has_rater.swap(false, Ordering::SeqCst) {
            chooser.draw(&latest).await?
        } else if latest.version < version {
            chooser.choose().await?
        } else {
            return Ok(false);
        };
        *self.latest.write().unwrap() = Arc::new(choice);
        Ok(true)
    }

    /// Begins a draw to confirm the leader, however clear that is.
    pub async fn draw(&self) -> Result<(), ResultsError> {
        let mut chooser = self.chooser.lock().await;
        let latest = chooser.choose().await?;
        let choice = chooser.draw(&latest).await?;
        *self.latest.write().unwrap() = Arc::new(choice);
        Ok(())
    }
}
