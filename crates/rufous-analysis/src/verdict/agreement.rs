//! How far a model's or the clicks' grades agree with people's.

use std::collections::BTreeMap;

use rufous_model::LabelKind;
use serde::{Deserialize, Serialize};

/// Fewer pairs say too little to warn of.
const LEAST_PAIRS: u64 = 30;
/// Below this, the grades explain less than a tenth of the variance of people's.
const USABLE_CORRELATION: f64 = 0.3;

/// How far a model's grades, or those of clicks, agree with people's on the pairs that have both.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Agreement {
    /// Whose grades are held against people's: `model` or `clicks`.
    pub judges: String,
    /// How many pairs have both.
    pub pairs: u64,
    /// The share of them on which the two round to the same grade.
    pub same: f64,
    /// Cohen's kappa of the rounded grades. Absent if all of them are one grade.
    pub kappa: Option<f64>,
    /// Pearson's correlation. Absent if people's grades are all the same, and 0 if only the others are.
    pub correlation: Option<f64>,
    /// By how much the grades are higher than people's, on average.
    pub bias: f64,
}

#[doc(hidden)]
impl Agreement {
    /// Takes each pair's grade by people, and then the other. Returns `None` if there is no pair.
    pub fn of(judges: LabelKind, pairs: &[(f64, f64)]) -> Option<Self> {
        let (first, count) = (pairs.first()?, pairs.len() as f64);
        let mean = |of: &dyn Fn(f64, f64) -> f64| {
            pairs.iter().map(|(a, b)| of(*a, *b)).sum::<f64>() / count
        };
        let (peoples_mean, others_mean) = (mean(&|peoples, _| peoples), mean(&|_, other| other));
        let covariance = mean(&|peoples, other| (peoples - peoples_mean) * (other - others_mean));
        let variances = mean(&|peoples, _| (peoples - peoples_mean).powi(2))
            * mean(&|_, other| (other - others_mean).powi(2));
        let do_others_vary = pairs.iter().any(|(_, other)| *other != first.1);
        let correlation = if do_others_vary { covariance / variances.sqrt() } else { 0.0 };

        let mut times: BTreeMap<i64, (f64, f64)> = BTreeMap::new();
        for (peoples, other) in pairs {
            times.entry(peoples.round() as i64).or_default().0 += 1.0 / count;
            times.entry(other.round() as i64).or_default().1 += 1.0 / count;
        }
        let by_chance: f64 = times.values().map(|(peoples, others)| peoples * others).sum();
        let same = mean(&|peoples, other| f64::from(peoples.round() == other.round()));
        Some(Self {
            judges: judges.judges().to_owned(),
            pairs: pairs.len() as u64,
            same,
            kappa: (times.len() > 1).then(|| (same - by_chance) / (1.0 - by_chance)),
            correlation: pairs
                .iter()
                .any(|(peoples, _)| *peoples != first.0)
                .then_some(correlation),
            bias: others_mean - peoples_mean,
        })
    }

    /// Warns if the grades tell next to nothing of people's.
    pub fn warning(&self) -> Option<String> {
        let whose = self.whose();
        let correlation = self.correlation.filter(|it| *it < USABLE_CORRELATION)?;
        (self.pairs >= LEAST_PAIRS).then(|| format!(
            "{whose} grades are of no use here: their correlation with people's is {correlation:.2}, \
             so a pick by them is little better than a guess"
        ))
    }

    pub fn whose(&self) -> &'static str {
        if self.judges == LabelKind::Model.judges() { "the model's" } else { "the clicks'" }
    }
}

/// Warns of the grades that a model or clicks have given, from the count of each kind.
pub fn machine_warnings(kinds: &BTreeMap<LabelKind, u64>) -> Vec<(LabelKind, String)> {
    let all: u64 = kinds.values().sum();
    let warning = |(kind, count): (&LabelKind, &u64)| {
        let what = match kind {
            LabelKind::Person => return None,
            LabelKind::Model => "are a model's, and not people's",
            LabelKind::Clicks => {
                "come from clicks, and clicks favour today's ranking: a document that it never \
                 showed stays unjudged, so a setting that finds new ones may be undervalued"
            }
        };
        Some((*kind, format!("{count} of the {all} grades {what}")))
    };
    kinds.iter().filter_map(warning).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Two raters say yes to 20 and no to 15 of 50, and differ on 5 one way and 10 the other.
    #[test]
    fn it_equals_the_textbook_values() {
        let cells = [((1.0, 1.0), 20), ((1.0, 0.0), 5), ((0.0, 1.0), 10), ((0.0, 0.0), 15)];
        let pairs = Vec::from_iter(cells.into_iter().flat_map(|(pair, times)| vec![pair; times]));
        let found = Agreement::of(LabelKind::Model, &pairs).unwrap();
        let figures = [found.same, found.kappa.unwrap(), found.correlation.unwrap(), found.bias];
        for (figure, expected) in figures.into_iter().zip([0.7, 0.4, 6_f64.sqrt().recip(), 0.1]) {
            assert!((figure - expected).abs() < 1e-12, "{found:?}");
        }
        assert_eq!(found.warning(), None);

        let constant = Vec::from_iter(pairs.iter().map(|(peoples, _)| (*peoples, 0.1)));
        assert!(
            Agreement::of(LabelKind::Model, &constant)
                .unwrap()
                .warning()
                .unwrap()
                .contains("no use")
        );
    }
}
