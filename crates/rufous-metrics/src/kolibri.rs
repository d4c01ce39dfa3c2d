//! Kolibri's own DCG, NDCG, precision, recall and ERR, for comparing with numbers that it produced.

use crate::formulas::{EffectiveGrade, JudgedHit, err, ranked};
use crate::metric::MetricKind;
use crate::resolved_metric::ResolvedMetric;
use crate::{Score, Unscored};

/// Kolibri keeps only this many of a query's highest grades for its ideal ranking.
const MOST_IDEAL_GRADES: usize = 100;

/// Scores one ranking by Kolibri's formula. A repeated id scores again, and negative grades count
/// as they stand. `gains` is working space.
///
/// The ideal ranking is made of the returned hits. From v0.1.5 on it is made of the query's grades,
/// and so those formulas apply where `query_grades` is given.
pub(crate) fn score(
    resolved: &ResolvedMetric,
    hits: &[JudgedHit],
    assumed: Option<EffectiveGrade>,
    query_grades: Option<impl Iterator<Item = f64>>,
    gains: &mut Vec<f64>,
) -> Score {
    let (kind, is_later) = (resolved.metric.kind, query_grades.is_some());
    let gain = |grade: f64| resolved.gain(resolved.map_grade(grade));
    let of_unjudged = assumed.map_or(gain(0.0), |assumed| resolved.gain(assumed.mapped_grade));
    let kept = hits.iter().filter(|hit| !resolved.metric.judged_only || hit.grade.is_some());
    gains.clear();
    gains.extend(kept.clone().map(|hit| hit.grade.map_or(of_unjudged, gain)));
    if gains.is_empty() {
        return Err(match kind {
            MetricKind::Recall => Unscored::ZERO_DENOMINATOR,
            MetricKind::Precision => Unscored::NO_JUDGEMENTS,
            _ if is_later => Unscored::NO_RESULTS,
            _ => Unscored::NO_JUDGEMENTS,
        });
    }
    let depth = resolved.cutoff().min(gains.len());
    // Only DCG and NDCG take a table of gains, so for the others these are still the grades.
    let relevant =
        |grades: &[f64]| grades.iter().filter(|it| resolved.is_relevant(**it)).count() as f64;
    let sum = |top: &[f64]| if kind == MetricKind::Recall { relevant(top) } else { dcg(top) };
    match kind {
        MetricKind::Precision => Ok(relevant(&gains[..depth]) / depth as f64),
        MetricKind::Err => Ok(err(gains[..depth].iter().map(|it| resolved.stopping_chance(*it)))),
        MetricKind::Ndcg | MetricKind::Recall => {
            let achieved = sum(&gains[..depth]);
            // A lone hit is its own ideal for NDCG in every version.
            if let Some(grades) =
                query_grades.filter(|_| gains.len() > 1 || kind == MetricKind::Recall)
            {
                gains.clear();
                gains.extend(grades.map(gain));
                sort_highest_first(gains);
                gains.truncate(MOST_IDEAL_GRADES);
                gains.extend(kept.filter(|hit| hit.grade.is_none()).map(|_| of_unjudged));
            }
            sort_highest_first(gains);
            let ideal = sum(&gains[..depth.min(gains.len())]);
            if ideal == 0.0 { Err(Unscored::ZERO_DENOMINATOR) } else { Ok(achieved / ideal) }
        }
        _ => Ok(dcg(&gains[..depth])),
    }
}

fn sort_highest_first(gains: &mut [f64]) {
    gains.sort_unstable_by(|a, b| b.total_cmp(a));
}

fn dcg(gains: &[f64]) -> f64 {
    ranked(gains.iter())
        .map(|(rank, gain)| if rank == 1.0 { *gain } else { gain / (rank + 1.0).ln() })
        .sum()
}
