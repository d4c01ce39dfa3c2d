//! Spends a judge's budget on the pairs that matter.
//!
//! A budget that covers every unjudged hit judges them all, so that nothing is estimated. Any other
//! goes first to the hits that tell the leading settings apart, and then to a random draw that
//! measures the leader's gain.

use std::collections::HashSet;

use rufous_analysis::labelling::{Assessment, Evidence, PlacedDraw};
use rufous_analysis::{LabellingStatus, in_background};
use rufous_judging::Pair;
use rufous_judging::draw::LEAST_SIZE;
use rufous_store::{JudgeTurn, Label};

use super::session::{JudgeError, Session};

/// A search stops for its judge this many times while it spends its budget.
pub(super) const STEERING_TURNS: u64 = 10;
/// A judge that grades none of this many pairs does not work.
const TRIAL_PAIRS: usize = 10;
/// This share of the budget is kept for draws.
const DRAW_SHARE: f64 = 0.4;
/// Of the rest, this share may go to steering a search.
const STEERING_SHARE: f64 = 0.6;
/// The labels that pick the winner are chosen in about this many rounds.
const ROUNDS: usize = 10;

/// What a turn is for.
#[derive(Clone, Copy)]
pub(super) struct Purpose {
    pub turn: JudgeTurn,
    /// Whether it may ask for labels that are meant to change the leader.
    pub may_choose: bool,
    /// Whether it goes on asking although the leader is clear.
    pub is_eager: bool,
}

impl Session {
    pub(super) async fn spend(&mut self, purpose: Purpose) -> Result<(), JudgeError> {
        let outdated = self.restore().await?;
        if self.grades().next().is_none() {
            self.try_out(self.open_pairs(&outdated)).await?;
        }
        if purpose.turn == JudgeTurn::Preflight {
            return Ok(());
        }
        let outdated = self.restore().await?;
        let (open, allowed) = (self.open_pairs(&outdated), self.allowance(purpose.turn));
        let covers_all = open.len() <= allowed;
        if covers_all {
            self.ask(open.clone(), allowed).await?;
        }
        // No grade is taken back before the judge has shown that it can give new ones.
        if self.grades().next().is_some() {
            let outdated = self.restore().await?;
            self.add(outdated).await?;
        }
        match purpose.turn {
            JudgeTurn::Last if covers_all && self.has_given_up() => self.draw_the_rest().await,
            _ if covers_all => Ok(()),
            JudgeTurn::Steering(_) => self.ask(self.by_worth(open), allowed).await.map(drop),
            _ if purpose.is_eager => {
                self.ask_eagerly().await?;
                self.choose_and_draw(purpose).await
            }
            _ => self.choose_and_draw(purpose).await,
        }
    }

    /// Lists the pooled pairs that have no grade or an outdated one, the most disputed first.
    fn open_pairs(&self, outdated: &[Label]) -> Vec<Pair> {
        let evidence = self.study.evidence(&self.set);
        let outdated = outdated.iter().flat_map(|label| self.study.pairs(&label.query, &label.id));
        let outdated: HashSet<_> =
            outdated.filter(|it| !evidence.is_judged_by_people(*it)).collect();
        let is_open = |pair: &Pair| evidence.grades.of(*pair).is_none() || outdated.contains(pair);
        self.askable(self.study.by_dispute().into_iter().filter(is_open)).collect()
    }

    /// Puts first the pairs that bear most on which setting a search takes for the best.
    fn by_worth(&self, pairs: Vec<Pair>) -> Vec<Pair> {
        let mut rated =
            Vec::from_iter(pairs.into_iter().map(|pair| (pair, self.worth.of(&self.study, pair))));
        rated.sort_by(|a, b| b.1.total_cmp(&a.1));
        rated.into_iter().map(|(pair, _)| pair).collect()
    }

    /// Asks about one pair at a time until the judge has given its first grade under this prompt.
    async fn try_out(&mut self, open: Vec<Pair>) -> Result<(), JudgeError> {
        for pair in open.into_iter().take(TRIAL_PAIRS) {
            if self.grades().next().is_none() {
                self.ask(vec![pair], 1).await?;
            }
        }
        match &self.last_failure {
            Some(failure) if self.grades().next().is_none() => {
                Err(JudgeError::halted("the judge has given no grade", failure))
            }
            _ => Ok(()),
        }
    }

    /// Returns how many pairs of the budget are kept for draws. A job without a baseline has none.
    fn reserve(&self) -> usize {
        let share = (DRAW_SHARE * self.usage.budget as f64) as usize;
        if self.study.plan().grid.baseline().is_some() && share >= LEAST_SIZE { share } else { 0 }
    }

    /// Returns how many more pairs a turn may ask about.
    fn allowance(&self, turn: JudgeTurn) -> usize {
        let for_choosing = self.usage.budget as usize - self.reserve();
        let limit = match turn {
            JudgeTurn::Steering(done) => {
                (STEERING_SHARE * for_choosing as f64 * done as f64 / STEERING_TURNS as f64)
                    as usize
            }
            JudgeTurn::Preflight | JudgeTurn::Finalists => for_choosing,
            JudgeTurn::Last => self.usage.budget as usize,
        };
        limit.saturating_sub(self.usage.spent())
    }

    /// Returns `None` while no setting has been tried on every query.
    async fn assess(&self) -> Option<(Assessment, Evidence)> {
        let (study, evidence) = (self.study.clone(), self.study.evidence(&self.set));
        in_background(move || Some((study.assess(&evidence, 0).ok()?, evidence))).await
    }

    /// Spends all of the budget that no draw needs, on the most valuable pairs first.
    async fn ask_eagerly(&mut self) -> Result<(), JudgeError> {
        while let Some((assessment, _)) = self.assess().await {
            let turn = if assessment.has_gain_to_confirm() {
                JudgeTurn::Finalists
            } else {
                JudgeTurn::Last
            };
            let wanted = assessment.wanted.iter().map(|(pair, _)| *pair).collect();
            if self.ask(wanted, self.round_size().min(self.allowance(turn))).await? == 0 {
                break;
            }
        }
        Ok(())
    }

    fn round_size(&self) -> usize {
        ((self.usage.budget as usize - self.reserve()) / ROUNDS).max(ROUNDS)
    }

    async fn choose_and_draw(&mut self, purpose: Purpose) -> Result<(), JudgeError> {
        let is_last = purpose.turn == JudgeTurn::Last;
        while let Some((assessment, evidence)) = self.assess().await {
            let draws = self.study.model_draws(&evidence);
            // A draw is always completed, since giving one up for what it shows would bias the next.
            if let Some(open) = draws.first().filter(|it| is_last && !it.remaining.is_empty()) {
                match self.ask(open.remaining.iter().map(|it| it.0).collect(), usize::MAX).await? {
                    0 => break,
                    _ => continue,
                }
            }
            let leader = assessment.contenders[0].setting;
            let is_measured =
                |draw: &PlacedDraw| draw.setting == leader && draw.remaining.is_empty();
            if draws.iter().any(is_measured)
                || assessment.confirmation.as_ref().is_some_and(|it| it.0 == leader)
            {
                break;
            }
            let wants_draw =
                is_last && assessment.has_gain_to_confirm() && self.usage.left() >= LEAST_SIZE;
            let allowed = self.allowance(if wants_draw && self.reserve() > 0 {
                JudgeTurn::Finalists
            } else {
                purpose.turn
            });
            if purpose.may_choose && self.ask_by_worth(&assessment, allowed).await? > 0 {
                continue;
            }
            // The draw's own labels may bring up another leader, so some are kept for that one's draw.
            let left = self.usage.left();
            let most = if left >= 3 * LEAST_SIZE { left - left / 3 } else { left };
            if !wants_draw || !self.draw(&assessment, &evidence, Some(most)).await? {
                break;
            }
        }
        Ok(())
    }

    /// Asks one round about the pairs that best tell the contenders apart, unless the leader is clear.
    async fn ask_by_worth(
        &mut self,
        assessment: &Assessment,
        allowed: usize,
    ) -> Result<usize, JudgeError> {
        if assessment.labelling.status != LabellingStatus::MoreLabels {
            return Ok(0);
        }
        let useful = assessment.wanted.iter().take_while(|(_, worth)| *worth > 0.0);
        self.ask(useful.map(|(pair, _)| *pair).collect(), self.round_size().min(allowed)).await
    }

    /// Gives the gain an interval where only failed pairs are unjudged, by a draw of all of those.
    async fn draw_the_rest(&mut self) -> Result<(), JudgeError> {
        let Some((assessment, evidence)) = self.assess().await else { return Ok(()) };
        let leader = assessment.contenders[0].setting;
        let has_draw = self.study.model_draws(&evidence).iter().any(|it| it.setting == leader);
        if self.study.plan().estimates() && assessment.has_gain_to_confirm() && !has_draw {
            self.draw(&assessment, &evidence, None).await?;
        }
        Ok(())
    }

    /// Records a draw about the leader, and asks about its pairs. Returns whether there were any.
    async fn draw(
        &mut self,
        assessment: &Assessment,
        evidence: &Evidence,
        most: Option<usize>,
    ) -> Result<bool, JudgeError> {
        let Some(draw) = self.study.draw_for_model(assessment, evidence, &self.prompt().hash, most)
        else {
            return Ok(false);
        };
        let drawn = draw.pairs.iter().flat_map(|it| self.study.pairs(&it.query, &it.id)).collect();
        self.set.record_draw(draw, self.set.draws().len()).await?;
        Ok(self.ask(drawn, usize::MAX).await? > 0)
    }
}
