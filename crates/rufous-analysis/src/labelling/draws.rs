//! Finds a set's draws in a study's pool, and makes new ones.

use std::collections::HashSet;
use std::time::SystemTime;

use rufous_judging::draw::{Contest, Frame, Sample, confidence};
use rufous_judging::{GradeModel, Grades, JudgementSet, Pair, RecordedDraw, Scores};
use rufous_model::{Formula, LabelKind, content_hash, millis};
use rufous_store::{Draw, DrawnPair};
use serde_json::json;

use super::study::{Evidence, Study};
use crate::verdict::Confirmation;

/// A model's draw with more failures than this stays incomplete.
const MOST_UNANSWERED_SHARE: f64 = 0.1;

/// A draw that holds for a study's rankings.
#[derive(Debug, Clone)]
pub struct PlacedDraw {
    pub setting: u64,
    /// Each drawn pair with its chance, in the order in which they are asked.
    pub pairs: Vec<(Pair, f64)>,
    /// Those that its judges have yet to grade. The draw counts once there is none.
    pub remaining: Vec<(Pair, f64)>,
    /// Whether it is for people or for a model.
    judges: LabelKind,
    contest: Contest,
    /// How many draws the question had before.
    number: usize,
    version: u64,
    optimism: f64,
}

/// A model's draw measures the gain under the grades that count, of which the others are its own.
fn grades_for(judges: LabelKind, evidence: &Evidence) -> &Grades {
    if judges == LabelKind::Person { evidence.peoples() } else { &evidence.grades }
}

impl Study {
    /// Returns how deep the first metric looks, which is the one that draws are about.
    fn depth(&self) -> usize {
        match &self.plan.metrics[0].formula {
            Formula::Ranked(metric) => metric.depth().unwrap_or(usize::MAX),
            _ => 0,
        }
    }

    /// Hashes all that a contest's gain depends on, besides the grades.
    fn rankings_hash(&self, contest: Contest) -> String {
        let hits = contest.hits(&self.pool, self.depth());
        let weighted = hits.map(|(query, hits)| (query, self.pool.queries[query].weight, hits));
        content_hash(json!(Vec::from_iter(weighted)).to_string().as_bytes())
    }

    /// Counts a setting's hits that the baseline does not have in the same place.
    fn moved_hits(&self, setting: u64) -> usize {
        let Some(baseline) = self.plan.grid.baseline() else { return 0 };
        let hits = Contest { setting, baseline }.hits(&self.pool, self.depth());
        hits.map(|(_, [own, other])| own.iter().filter(|it| !other.contains(it)).count()).sum()
    }

    /// Takes the few pairs out of a model's draw that it would not grade. Their estimates then stand.
    pub(super) fn leave_out_unanswered(&self, draw: &mut Draw, set: &JudgementSet) {
        let own = set.unanswered().iter().filter(|it| Some(&it.prompt) == draw.judge.as_ref());
        let unanswered: HashSet<_> = own.map(|it| (&it.query, &it.id)).collect();
        let is_left_out = |pair: &DrawnPair| {
            unanswered.contains(&(&pair.query, &pair.id))
                && set.pair(&pair.query, &pair.id).is_none()
        };
        let count = draw.pairs.iter().filter(|pair| is_left_out(pair)).count();
        // A draw of every pair that was left rests on the earlier grades as much as on its own.
        let took_all = count > 0 && draw.pairs.iter().all(|pair| pair.chance >= 1.0);
        let size = draw.pairs.len().max(if took_all { self.moved_hits(draw.setting) } else { 0 });
        if count as f64 <= MOST_UNANSWERED_SHARE * size as f64 {
            draw.pairs.retain(|pair| !is_left_out(pair));
        }
    }

    /// Lists the draws that hold for this run, the latest first. One that was made before the
    /// rankings changed does not.
    pub(super) fn placed_draws(&self, evidence: &Evidence, judges: LabelKind) -> Vec<PlacedDraw> {
        let draws =
            if judges == LabelKind::Person { &evidence.draws } else { &evidence.model_draws };
        let Some(baseline) = self.plan.grid.baseline() else { return Vec::new() };
        let place = |(number, RecordedDraw { version, draw }): (usize, &RecordedDraw)| {
            let contest = Contest { setting: draw.setting, baseline };
            if draw.rankings != self.rankings_hash(contest) {
                return None;
            }
            let find = |drawn: &DrawnPair| {
                let pair =
                    self.pairs(&drawn.query, &drawn.id).find(|it| it.query == drawn.position)?;
                Some((pair, drawn.chance))
            };
            let pairs: Vec<_> = draw.pairs.iter().map(find).collect::<Option<_>>()?;
            let mut remaining = pairs.clone();
            remaining.retain(|(pair, _)| grades_for(judges, evidence).of(*pair).is_none());
            let (setting, version, optimism) = (draw.setting, *version, draw.optimism);
            Some(PlacedDraw {
                setting,
                pairs,
                remaining,
                judges,
                contest,
                number,
                version,
                optimism,
            })
        };
        draws.iter().enumerate().rev().filter_map(place).collect()
    }

    /// Lists the model's draws that hold for this run, the latest first.
    pub fn model_draws(&self, evidence: &Evidence) -> Vec<PlacedDraw> {
        self.placed_draws(evidence, LabelKind::Model)
    }

    /// Returns the latest draw for people that still lacks labels.
    pub fn open_draw(&self, evidence: &Evidence) -> Option<PlacedDraw> {
        self.placed_draws(evidence, LabelKind::Person)
            .into_iter()
            .find(|draw| !draw.remaining.is_empty())
    }

    /// Measures a complete draw.
    pub(super) fn confirm(&self, draw: &PlacedDraw, evidence: &Evidence) -> Option<Confirmation> {
        let sample = Sample {
            contest: draw.contest,
            version: draw.version,
            pairs: &draw.pairs,
            optimism: draw.optimism,
            confidence: confidence(draw.number),
        };
        let metric_for = |model: &GradeModel| self.metric(0, model).ok();
        let interval = sample.measure(&self.pool, grades_for(draw.judges, evidence), metric_for)?;
        Some(Confirmation {
            params: self.plan.grid.param_map(draw.setting),
            value: interval.value,
            low: interval.low,
            high: interval.high,
            confidence: interval.confidence,
            labels: draw.pairs.len() as u64,
            approximate: interval.is_approximate,
            judged_by: draw.judges.judges().to_owned(),
        })
    }

    /// Lists what a draw about the contest may pick from, with these grades.
    pub(super) fn frame(&self, grades: &Grades, contest: Contest) -> Option<Frame> {
        let model = GradeModel::fit(&self.pool, grades);
        let metric = self.metric(0, &model).ok()?;
        Frame::new(&Scores::new(&self.pool, &metric, grades, Some(&model)), &model, grades, contest)
    }

    pub(super) fn draw_from(&self, frame: &Frame, optimism: f64, size: usize, seed: u64) -> Draw {
        let drawn = |(pair, chance): (Pair, f64)| DrawnPair {
            query: self.keys[pair.query].clone(),
            position: pair.query,
            id: self.id(pair).to_owned(),
            chance,
        };
        Draw {
            question: self.question.clone(),
            judge: None,
            setting: frame.contest.setting,
            rankings: self.rankings_hash(frame.contest),
            optimism,
            pairs: frame.draw(size, seed).into_iter().map(drawn).collect(),
            at: millis(SystemTime::now()),
        }
    }
}
