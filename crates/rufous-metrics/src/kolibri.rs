//! Kolibri's own DCG, NDCG, precision and ERR, for comparing with numbers that it produced.

use crate::formulas::{Graded, Hit, err, ranked};
use crate::metric::Kind;
use crate::rule::Rule;
use crate::{Score, Unscored};

/// A repeated id scores again, and negative grades count as they stand. `gains` is working space.
pub(crate) fn score(
    rule: &Rule,
    hits: &[Hit],
    assumed: Option<Graded>,
    gains: &mut Vec<f64>,
) -> Score {
    let unjudged = assumed.map_or(rule.worth(0.0), |assumed| assumed.worth);
    let kept = hits.iter().filter(|hit| !rule.metric.judged_only || hit.grade.is_some());
    gains.clear();
    gains.extend(kept.map(|hit| rule.gain(hit.grade.map_or(unjudged, |grade| rule.worth(grade)))));
    if gains.is_empty() {
        return Err(Unscored::NO_JUDGEMENTS);
    }
    let depth = rule.cutoff().min(gains.len());
    // Precision and ERR take no table of gains, so for them these are still the grades.
    let top = gains[..depth].iter().copied();
    match rule.metric.kind {
        Kind::Precision => {
            Ok(top.filter(|&grade| rule.is_relevant(grade)).count() as f64 / depth as f64)
        }
        Kind::Err => Ok(err(top.map(|grade| rule.stopping_chance(grade)))),
        Kind::Ndcg => {
            let achieved = dcg(&gains[..depth]);
            gains.sort_unstable_by(|a, b| b.total_cmp(a));
            let ideal = dcg(&gains[..depth]);
            if ideal == 0.0 { Err(Unscored::ZERO_DENOMINATOR) } else { Ok(achieved / ideal) }
        }
        _ => Ok(dcg(&gains[..depth])),
    }
}

fn dcg(gains: &[f64]) -> f64 {
    ranked(gains.iter())
        .map(|(rank, gain)| if rank == 1.0 { *gain } else { gain / (rank + 1.0).ln() })
        .sum()
}
