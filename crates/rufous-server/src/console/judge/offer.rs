//! The pairs that a desk can deal at one moment, by why they are asked about.

use rufous_analysis::labelling::{Assessment, Study};
use rufous_judging::{JudgementSet, Pair};
use rufous_model::{LabelKind, QueryKey};
use rufous_store::Label;

use super::card::PairName;

/// A pair that somebody else has judged is looked for among this many of the latest labels.
const RECENT_LABELS: usize = 2000;

pub(super) struct Offer<'a> {
    pub study: &'a Study,
    /// Without one, the `opening_pairs` are wanted.
    pub assessment: Option<&'a Assessment>,
    pub opening_pairs: &'a [Pair],
    pub set: &'a JudgementSet,
}

impl Offer<'_> {
    pub fn is_pooled(&self, query: &QueryKey, id: &str) -> bool {
        self.study.pairs(query, id).next().is_some()
    }

    fn name(&self, pair: Pair) -> PairName {
        PairName { query: self.study.key(pair.query).clone(), id: self.study.id(pair).to_owned() }
    }

    /// Lists the open draw's pairs that no person has judged.
    pub fn drawn(&self) -> impl Iterator<Item = PairName> {
        let draws = self.assessment.into_iter().flat_map(|it| &it.open_draw);
        let by_people =
            |it: &PairName| self.set.pair(&it.query, &it.id)?.mean_of(LabelKind::Person);
        let remaining = draws.flat_map(|draw| &draw.remaining).map(|(pair, _)| self.name(*pair));
        remaining.filter(move |pair| by_people(pair).is_none())
    }

    /// Lists the unjudged pairs, the most valuable first.
    pub fn wanted(&self) -> impl Iterator<Item = PairName> {
        let chosen = self.assessment.into_iter().flat_map(|it| &it.wanted).map(|(pair, _)| pair);
        let opening = if self.assessment.is_none() { self.opening_pairs } else { &[] };
        let depth = self.study.plan().shown_depth(0);
        let shown = chosen.chain(opening).filter(move |pair| self.study.best_rank(**pair) <= depth);
        shown.map(|pair| self.name(*pair)).filter(|it| self.set.pair(&it.query, &it.id).is_none())
    }

    /// Lists the run's pairs that one other person has judged lately, and nobody else.
    pub fn judged_by_one_other(&self, rater: &str) -> impl Iterator<Item = PairName> {
        let is_alone = move |label: &&Label| {
            let Some(pair) = self.set.pair(&label.query, &label.id) else { return false };
            let mut people = pair.labels().filter(|(it, _)| it.kind == LabelKind::Person);
            people.next().is_some_and(|(first, _)| !first.is_by(rater))
                && people.next().is_none()
                && self.is_pooled(&label.query, &label.id)
        };
        let recent = self.set.labels().iter().rev().take(RECENT_LABELS).filter(is_alone);
        recent.map(|label| PairName { query: label.query.clone(), id: label.id.clone() })
    }
}
