//! Sums up a judgement set: its counts, and how well its raters agree.

use std::collections::{BTreeMap, HashSet};

use rufous_analysis::{Agreement, file_judgements};
use rufous_judging::{JudgedPair, JudgementSet, krippendorff_alpha};
use rufous_model::{LabelKind, Scale};
use rufous_store::ResultsError;
use serde::Serialize;

use crate::Results;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SetStatistics {
    pub set: String,
    pub version: u64,
    pub scale: Scale,
    /// Every label that was ever given or taken back.
    pub entries: usize,
    /// The pairs that have a grade, and their queries.
    pub pairs: usize,
    pub queries: usize,
    pub draws: usize,
    pub raters: Vec<RaterCount>,
    /// How many pairs two or more people have judged.
    pub shared_pairs: usize,
    /// Krippendorff's alpha between the people, on those pairs.
    pub alpha: Option<f64>,
    /// How far a model's grades agree with people's, and those of clicks.
    pub agreement: Vec<Agreement>,
    pub disputed: Vec<DisputedPair>,
}

#[derive(Debug, Serialize)]
pub struct RaterCount {
    pub name: String,
    pub kind: LabelKind,
    pub labels: usize,
    pub mean: f64,
}

#[derive(Debug, Serialize)]
pub struct DisputedPair {
    pub query: String,
    pub docid: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// Each person's grade.
    pub grades: BTreeMap<String, f64>,
}

impl SetStatistics {
    /// Sums a set up, and lists its `top` most disputed pairs, so far without titles.
    pub fn of(set: &JudgementSet, scale: Scale, top: usize) -> Self {
        let pairs = set.pairs();
        let mut raters: BTreeMap<(String, LabelKind), RaterCount> = BTreeMap::new();
        for (label, grade) in pairs.iter().flat_map(|pair| pair.labels()) {
            let first =
                || RaterCount { name: label.by.clone(), kind: label.kind, labels: 0, mean: 0.0 };
            let rater = raters.entry((label.by.to_lowercase(), label.kind)).or_insert_with(first);
            rater.labels += 1;
            rater.mean += (grade - rater.mean) / rater.labels as f64;
        }
        let mut shared =
            Vec::from_iter(pairs.iter().map(|it| Vec::from_iter(it.grades_of(LabelKind::Person))));
        shared.retain(|grades| grades.len() > 1);
        let agreement = |kind| {
            let both =
                pairs.iter().filter_map(|it| it.mean_of(LabelKind::Person).zip(it.mean_of(kind)));
            Agreement::of(kind, &Vec::from_iter(both))
        };
        let disputed = |pair: JudgedPair| {
            let of_people = pair.labels().filter(|(label, _)| label.kind == LabelKind::Person);
            DisputedPair {
                query: pair.query().to_string(),
                docid: pair.id().to_owned(),
                title: None,
                grades: of_people.map(|(label, grade)| (label.by.clone(), grade)).collect(),
            }
        };
        Self {
            set: set.name().to_owned(),
            version: set.version(),
            scale,
            entries: set.labels().len(),
            pairs: pairs.len(),
            queries: pairs.chunk_by(|a, b| a.query() == b.query()).count(),
            draws: set.draws().len(),
            raters: raters.into_values().collect(),
            shared_pairs: shared.len(),
            alpha: krippendorff_alpha(&shared),
            agreement: [LabelKind::Model, LabelKind::Clicks]
                .into_iter()
                .filter_map(agreement)
                .collect(),
            disputed: set.disputed().into_iter().take(top).map(disputed).collect(),
        }
    }
}

impl Results {
    /// Sums up the job's judgement set as it stands, with its `top` most disputed pairs.
    #[doc(hidden)]
    pub async fn judgement_statistics(&self, top: usize) -> Result<SetStatistics, ResultsError> {
        let set = self.judgement_set().await?;
        let scale = set.scale_for(&self.run.plan, &*file_judgements(&self.run).await?);
        let mut statistics = SetStatistics::of(&set, scale, top);
        let ids: HashSet<_> = statistics.disputed.iter().map(|pair| pair.docid.clone()).collect();
        let titles = self.run.titles(|id| ids.contains(id)).await?;
        for pair in &mut statistics.disputed {
            pair.title = titles.get(&pair.docid).cloned();
        }
        Ok(statistics)
    }
}
