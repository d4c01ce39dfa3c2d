//! Finds the leader under the labels so far, how sure that is, and what to do next.

use rufous_judging::draw::{Contest, Frame, LEAST_SIZE, confidence};
use rufous_judging::{Doubt, GradeModel, Pair, Scores};
use rufous_metrics::Unjudged;
use rufous_model::{Diagnostic, LabelKind, Plan};
use rufous_store::Draw;

use super::draws::PlacedDraw;
use super::study::{Evidence, Study};
use crate::guardrails::Shortlist;
use crate::table::{QueryScores, ScoreTable};
use crate::verdict::{Confirmation, Labelling, LabellingStatus, cross_validated_gain};

/// Only this many of the leading settings, and the baseline, are simulated.
const MOST_CONTENDERS: usize = 256;
const USUAL_DRAW_SIZE: usize = 100;

/// What the labels so far show about one metric.
pub struct Assessment {
    /// The leading settings and the baseline, the best first. It is never empty.
    pub contenders: Vec<Contender>,
    pub labelling: Labelling,
    /// People's latest complete draw about the leader, or else about any setting. Without one, the
    /// model's about the leader.
    pub confirmation: Option<(u64, Confirmation)>,
    /// A draw for people that still lacks labels.
    pub open_draw: Option<PlacedDraw>,
    /// The unjudged pairs with what their labels are worth, the most valuable first.
    pub wanted: Vec<(Pair, f64)>,
    /// Absent where nothing can be drawn: there is no baseline, no other setting, or too few queries.
    frame: Option<Frame>,
    optimism: f64,
    /// The size of a draw that is likely to confirm the leader, if any is.
    draw_size: Option<usize>,
    /// Whether some grades are a model's or the clicks'.
    has_machine_grades: bool,
}

pub struct Contender {
    pub setting: u64,
    pub mean: f64,
    /// Its chance of being the best once everything is judged.
    pub chance: f64,
}

impl Study {
    /// Assesses the metric with this index. Draws are about the first metric only.
    pub fn assess(&self, evidence: &Evidence, target: usize) -> Result<Assessment, Diagnostic> {
        let (plan, grades) = (&self.plan, &evidence.grades);
        let model = GradeModel::fit(&self.pool, grades);
        let metric = self.metric(target, &model)?;
        let scores = Scores::new(&self.pool, &metric, grades, Some(&model));
        // The leader is the one that a new run would have, and that may not estimate.
        let plain = (plan.scoring.unjudged != Unjudged::Estimate && grades.count() > 0)
            .then(|| Scores::new(&self.pool, &metric, grades, None));
        let by_query = Vec::from_iter(self.query_scores(plain.as_ref().unwrap_or(&scores), target));
        let mut table = ScoreTable::of_means(plan, target);
        by_query.iter().for_each(|query| table.add(query));
        let shortlist = Shortlist::new(&table, &self.guardrails(grades, &model, plain.is_none())?);
        let settings = contenders(plan, shortlist.contenders(), shortlist.ranking())?;
        let doubt = Doubt::new(&scores, &model, settings.clone());

        let (leader, baseline) =
            (settings[0], plan.grid.baseline().filter(|it| settings.contains(it)));
        // While the baseline leads, a draw is about its nearest rival.
        let rival = settings.iter().copied().find(|it| Some(*it) != baseline && target == 0);
        let contest = rival.zip(baseline).map(|(setting, baseline)| Contest { setting, baseline });
        let frame = contest.and_then(|contest| match evidence.has_machine_grades() {
            true => self.frame(evidence.peoples(), contest),
            false => Frame::new(&scores, &model, grades, contest),
        });
        let beaten = baseline.filter(|baseline| *baseline != leader);
        let lead = beaten.and_then(|it| Some(table.mean(leader)? - table.mean(it)?));
        let mut optimism =
            beaten.map_or(0.0, |it| optimism_among(&table, &by_query, &settings, it));
        if let Some(baseline) = beaten.filter(|_| !shortlist.excluded().is_empty()) {
            // All queries decided which settings meet the guardrails, which hides some of the picking.
            let unguarded = contenders(plan, &table.ranking(), shortlist.ranking())?;
            optimism = optimism.max(optimism_among(&table, &by_query, &unguarded, baseline));
        }
        // Until people have been asked, a model's word is all that is known of the gain's size.
        let is_unchecked = evidence.has_machine_grades() && evidence.draws.is_empty();
        let claimed = lead.filter(|_| is_unchecked);
        let draw_size = frame.as_ref().and_then(|frame| {
            let gain = claimed.unwrap_or_else(|| frame.estimated_gain());
            frame.size_to_confirm(gain - optimism, confidence(evidence.draws.len()))
        });

        let placed =
            |judges| if target == 0 { self.placed_draws(evidence, judges) } else { Vec::new() };
        let (draws, model_draws) = (placed(LabelKind::Person), placed(LabelKind::Model));
        let complete = || draws.iter().filter(|draw| draw.remaining.is_empty());
        let by_model =
            model_draws.iter().find(|it| it.remaining.is_empty() && it.setting == leader);
        let measured = complete().find(|draw| draw.setting == leader).or(complete().next());
        let measured = measured.or(by_model.filter(|_| scores.unjudged() > 0));
        let mean = |setting| table.mean(setting).unwrap_or_default();
        let contender = |(setting, chance)| Contender { setting, mean: mean(setting), chance };
        let contenders = Vec::from_iter(doubt.chances_of_winning().into_iter().map(contender));
        let mut assessment = Assessment {
            labelling: Labelling {
                status: LabellingStatus::MoreLabels,
                more_labels: 0,
                judged: grades.count() as u64,
                unjudged: scores.unjudged(),
                chance_best: contenders[0].chance,
                min_gain: plan.min_gain(mean(baseline.unwrap_or(leader))),
            },
            contenders,
            confirmation: measured.and_then(|it| Some((it.setting, self.confirm(it, evidence)?))),
            open_draw: draws.iter().find(|draw| !draw.remaining.is_empty()).cloned(),
            wanted: doubt.worth(&scores, grades),
            frame,
            optimism,
            draw_size,
            has_machine_grades: evidence.has_machine_grades(),
        };
        let (status, more_labels) = assessment.advise(&doubt, baseline);
        assessment.labelling.status = status;
        assessment.labelling.more_labels = more_labels as u64;
        Ok(assessment)
    }

    /// Draws pairs to confirm the leader, or the runner-up while the baseline leads: `size` of them,
    /// or as many as are likely to do so.
    pub fn draw(
        &self,
        assessment: &Assessment,
        size: Option<usize>,
        seed: u64,
    ) -> Result<Draw, Diagnostic> {
        let Some(frame) = &assessment.frame else {
            return Err(match self.plan.grid.baseline() {
                None => Diagnostic::new("the job has no baseline to confirm a gain over")
                    .fix("add `baseline` to the job, with today's values, and run it again"),
                Some(_) if assessment.contenders.len() == 1 => Diagnostic::new(
                    "the baseline is the only setting, so there is no gain to confirm",
                )
                .fix("give the job a `grid` with other values"),
                Some(_) => Diagnostic::new("there are too few queries for an interval")
                    .fix("run the job with three or more"),
            });
        };
        let size = size.or(assessment.draw_size).unwrap_or(USUAL_DRAW_SIZE);
        if size < LEAST_SIZE.min(frame.size()) {
            let problem = format!("a draw of {size} pairs is too small to tell its own error");
            return Err(Diagnostic::new(problem).fix(format!("draw {LEAST_SIZE} or more")));
        }
        Ok(self.draw_from(frame, assessment.optimism, size, seed))
    }

    /// Draws at most `most` unjudged pairs, or else all of them, by which the model with this prompt
    /// measures the leader's gain. Returns `None` if that is too few.
    pub fn draw_for_model(
        &self,
        assessment: &Assessment,
        evidence: &Evidence,
        prompt: &str,
        most: Option<usize>,
    ) -> Option<Draw> {
        let frame = self.frame(&evidence.grades, assessment.frame.as_ref()?.contest)?;
        let number = evidence.model_draws.len();
        let needed =
            frame.size_to_confirm(frame.estimated_gain() - assessment.optimism, confidence(number));
        // A model's labels are cheap, and the doubt that they leave is the user's to bear.
        let ample = needed.map_or(usize::MAX, |needed| (2 * needed).max(USUAL_DRAW_SIZE));
        let size = most.map_or(frame.size(), |most| most.min(ample));
        // Nobody can pick among these draws, so a run may repeat its own.
        let seed =
            self.plan.search.as_ref().map_or(0, |search| search.seed).wrapping_add(number as u64);
        let draw = Draw {
            judge: Some(prompt.to_owned()),
            ..self.draw_from(&frame, assessment.optimism, size, seed)
        };
        (size >= LEAST_SIZE.min(frame.size())).then_some(draw)
    }
}

/// Lists the first of the `leaders`, and the baseline if it is among the `ranked` settings.
fn contenders(plan: &Plan, leaders: &[u64], ranked: &[u64]) -> Result<Vec<u64>, Diagnostic> {
    let mut settings = Vec::from_iter(leaders.iter().copied().take(MOST_CONTENDERS));
    settings
        .extend(plan.grid.baseline().filter(|it| ranked.contains(it) && !settings.contains(it)));
    if settings.is_empty() {
        return Err(Diagnostic::new("no setting was tried on every query, so none can be judged")
            .fix("complete the run with `rufous run --resume`")
            .console_fix("resume the run"));
    }
    Ok(settings)
}

/// Returns by how much the gain of the first of `settings` exceeds that of leaders which other queries have picked.
fn optimism_among(
    table: &ScoreTable,
    by_query: &[QueryScores],
    settings: &[u64],
    baseline: u64,
) -> f64 {
    let Some((leader, before)) = table.mean(settings[0]).zip(table.mean(baseline)) else {
        return 0.0;
    };
    let lead = leader - before;
    let row = |query: &QueryScores| {
        let score = |setting: &u64| query.get(*setting).map_or(0.0, |score| score.value);
        (query.weight, Vec::from_iter(settings.iter().map(score)))
    };
    let rows = Vec::from_iter(by_query.iter().filter(|query| query.counts()).map(row));
    let place = settings.iter().position(|setting| *setting == baseline).unwrap_or(0);
    cross_validated_gain(&rows, place).map_or(0.0, |fair| (lead - fair).max(0.0))
}

impl Assessment {
    /// Returns whether a draw could show the leader to beat the baseline by a gain that matters.
    pub fn has_gain_to_confirm(&self) -> bool {
        let is_about_leader = |it: &Frame| it.contest.setting == self.contenders[0].setting;
        self.frame.as_ref().is_some_and(is_about_leader)
            && self.labelling.status != LabellingStatus::TooClose
    }

    /// Returns whether a new draw can be made.
    pub fn can_draw(&self) -> bool {
        self.frame.is_some() && self.open_draw.is_none()
    }

    /// Says what to do next, and about how many labels that takes.
    fn advise(&self, doubt: &Doubt, baseline: Option<u64>) -> (LabellingStatus, usize) {
        let (leader, min_gain) = (self.contenders[0].setting, self.labelling.min_gain);
        let confirmed = self.confirmation.as_ref().filter(|(setting, _)| *setting == leader);
        let confirmed = confirmed.map(|(_, it)| it).filter(|it| it.is_by_people());
        if let Some(draw) = &self.open_draw {
            return (LabellingStatus::Confirm, draw.remaining.len());
        }
        if confirmed.is_some_and(|it| it.low > 0.0) {
            return (LabellingStatus::Decided, 0);
        }
        let shortfall = doubt.shortfall(leader);
        let labels = self.labels_to_shrink(min_gain / shortfall);
        if labels > 0 && (shortfall > min_gain || self.labelling.judged < LEAST_SIZE as u64) {
            return (LabellingStatus::MoreLabels, labels);
        }
        let Some(baseline) = baseline.filter(|baseline| *baseline != leader) else {
            return (LabellingStatus::Decided, 0);
        };
        let gain = self.frame.as_ref().map_or(0.0, Frame::estimated_gain);
        let is_small =
            confirmed.is_some_and(|it| it.high < min_gain) || doubt.shortfall(baseline) < min_gain;
        match self.draw_size {
            _ if is_small => (LabellingStatus::TooClose, 0),
            Some(size) if size > 0 || confirmed.is_none() => (LabellingStatus::Confirm, size),
            // Until people have been asked, nobody knows how far to trust the other grades.
            None if self.has_machine_grades && confirmed.is_none() && self.frame.is_some() => (
                LabellingStatus::Confirm,
                USUAL_DRAW_SIZE.min(self.frame.as_ref().map_or(0, Frame::size)),
            ),
            _ if gain < min_gain && self.frame.is_some() => (LabellingStatus::TooClose, 0),
            _ => (LabellingStatus::MoreQueries, 0),
        }
    }

    /// Estimates how many of the most valuable labels shrink the doubt to this share of itself.
    fn labels_to_shrink(&self, share: f64) -> usize {
        let useful = self.wanted.partition_point(|(_, worth)| *worth > 0.0);
        let mut left: f64 = self.wanted.iter().map(|(_, worth)| worth).sum();
        let allowed = left * share.min(1.0);
        let is_needed = |(_, worth): &&(Pair, f64)| {
            let was_above = left > allowed;
            left -= worth;
            was_above
        };
        let count = self.wanted.iter().take_while(is_needed).count();
        let step = 10_usize.pow(count.max(1).ilog10().saturating_sub(1).max(1));
        let missing = LEAST_SIZE.saturating_sub(self.labelling.judged as usize);
        count.max(missing).max(1).next_multiple_of(step).min(useful)
    }
}
