//! Lists what to label next.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use rufous_analysis::labelling::{Assessment, PlacedDraw, Study};
use rufous_analysis::{
    LabelWorth, Labelling, UnjudgedList, UnjudgedPair, in_background, unjudged_pairs,
};
use rufous_judging::{JudgementSet, Pair};
use rufous_metrics::Unjudged as UnjudgedHits;
use rufous_model::Diagnostic;
use rufous_store::ResultsError;

use crate::Results;

/// Where [`Results::unjudged`] looks.
#[derive(Debug, Clone, Default)]
pub struct Unjudged {
    metric: Option<String>,
    depth: Option<usize>,
    top: Option<usize>,
    confirm: bool,
    seed: Option<u64>,
}

impl Unjudged {
    /// Looks at the settings that lead by the job's first metric, down to its cut-off, or to rank 10.
    pub fn new() -> Self {
        Self::default()
    }

    /// Names the metric that says which settings lead.
    pub fn metric(self, name: &str) -> Self {
        Self { metric: Some(name.to_owned()), ..self }
    }

    /// Looks this far down each ranking.
    pub fn depth(self, depth: usize) -> Self {
        Self { depth: Some(depth), ..self }
    }

    /// Lists only this many pairs, and takes memory for no more. Without it, all are listed.
    pub fn top(self, top: usize) -> Self {
        Self { top: Some(top), ..self }
    }

    /// Records a random draw of `top` pairs in the judgement set, and lists those. Once people have
    /// judged them all, they measure the leader's gain over the baseline. While a draw lacks labels,
    /// its remaining pairs are listed and no new one is made.
    pub fn confirm(self) -> Self {
        Self { confirm: true, ..self }
    }

    /// Makes the draw repeatable. Without it, each is different.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed: Some(seed), ..self }
    }
}

/// A list of pairs to label, with what the command says about it.
#[derive(Default)]
pub struct Listed {
    pub list: UnjudgedList,
    /// How far the labelling has come, where unjudged hits are estimated.
    pub labelling: Option<Labelling>,
    /// The setting that a listed draw is about, and the draw's size.
    pub draw: Option<(u64, usize)>,
}

pub fn random_seed() -> u64 {
    RandomState::new().hash_one(0)
}

impl Results {
    /// Lists the leading settings' unjudged hits, as `rufous unjudged` does. Those whose labels could
    /// most change the winner come first. It takes the job's judgement set as it stands now.
    pub async fn unjudged(&self, options: Unjudged) -> Result<Vec<UnjudgedPair>, ResultsError> {
        Ok(self.list_unjudged(options).await?.list.pairs)
    }

    /// Does what [`Self::unjudged`] does, and also counts the pairs that it does not list.
    #[doc(hidden)]
    pub async fn list_unjudged(&self, options: Unjudged) -> Result<Listed, ResultsError> {
        let (plan, target) = (&self.run.plan, self.metric_index(options.metric.as_deref())?);
        let depth = options.depth.unwrap_or(plan.shown_depth(target));
        let top = options.top.unwrap_or(usize::MAX);
        let is_estimated =
            plan.scoring.unjudged == UnjudgedHits::Estimate && plan.estimable(target).is_some();
        let mut listed = if options.confirm {
            self.list_draw(&options, target).await?
        } else if is_estimated || plan.lacks_judgements() {
            self.list_by_worth(target, depth, top).await?
        } else {
            // A run that was moved out of its store has no set.
            let set = match self.run.root_store().await {
                Ok(store) => Some(JudgementSet::latest(&store, plan).await?),
                Err(_) => None,
            };
            let list = unjudged_pairs(&self.run, set.as_ref(), target, depth, top).await?;
            Listed { list, ..Listed::default() }
        };
        let ids: HashSet<_> = listed.list.pairs.iter().map(|pair| pair.id.clone()).collect();
        let documents = self.run.documents(|id| ids.contains(id)).await?;
        for pair in &mut listed.list.pairs {
            pair.fields = documents.get(&pair.id).cloned().unwrap_or_default().0;
        }
        Ok(listed)
    }

    async fn list_by_worth(
        &self,
        target: usize,
        depth: usize,
        top: usize,
    ) -> Result<Listed, ResultsError> {
        let (study, set) = (Study::read(&self.run).await?, self.judgement_set().await?);
        let Assessment { mut wanted, labelling, .. } = assess(&study, &set, target).await?;
        wanted.retain(|(pair, _)| study.best_rank(*pair) <= depth);
        if target == 0 {
            LabelWorth::of_search(&self.run).await?.add_to(&study, &mut wanted);
        }
        let highest = wanted.first().map_or(0.0, |(_, worth)| *worth).max(f64::MIN_POSITIVE);
        wanted.iter_mut().for_each(|(_, worth)| *worth /= highest);
        Ok(Listed { list: list(&study, wanted, top), labelling: Some(labelling), draw: None })
    }

    async fn list_draw(&self, options: &Unjudged, target: usize) -> Result<Listed, ResultsError> {
        if target != 0 {
            let refusal = Diagnostic::new("a draw confirms a gain in the run's first metric only");
            return Err(refusal.fix("put this one first with `rufous rescore --metric`").into());
        }
        if !self.is_finished() {
            let refusal = Diagnostic::new("a draw needs a run that has come to its end");
            return Err(refusal.fix("complete it with `rufous run --resume`").into());
        }
        let (study, mut set) = (Study::read(&self.run).await?, self.judgement_set().await?);
        let listed = |draw: PlacedDraw| Listed {
            draw: Some((draw.setting, draw.pairs.len())),
            list: list(&study, draw.remaining, usize::MAX),
            labelling: None,
        };
        if let Some(draw) = study.open_draw(&study.evidence(&set)) {
            return Ok(listed(draw));
        }
        let assessment = assess(&study, &set, 0).await?;
        let draw =
            study.draw(&assessment, options.top, options.seed.unwrap_or_else(random_seed))?;
        let complete = Listed { draw: Some((draw.setting, 0)), ..Listed::default() };
        set.record_draw(draw, set.draws().len()).await?;
        Ok(study.open_draw(&study.evidence(&set)).map_or(complete, listed))
    }
}

async fn assess(
    study: &Arc<Study>,
    set: &JudgementSet,
    target: usize,
) -> Result<Assessment, Diagnostic> {
    let (study, evidence) = (study.clone(), study.evidence(set));
    in_background(move || study.assess(&evidence, target)).await
}

/// Lists the first `top` pairs. Queries that share their labels have each pair listed once.
fn list(study: &Study, mut pairs: Vec<(Pair, f64)>, top: usize) -> UnjudgedList {
    let mut seen = HashSet::new();
    pairs.retain(|(pair, _)| seen.insert((study.key(pair.query), study.id(*pair))));
    let listed = |&(pair, priority): &(Pair, f64)| {
        let query = &study.plan().queries[pair.query];
        UnjudgedPair::new(&query.id, &query.text, study.id(pair), study.best_rank(pair), priority)
    };
    UnjudgedList { pairs: pairs.iter().take(top).map(listed).collect(), total: pairs.len() as u64 }
}
