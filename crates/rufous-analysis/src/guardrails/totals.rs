//! One quantity of a guardrail, summed up for each setting and each group of queries.

use rufous_model::Plan;
use rufous_model::guardrail::Quantity;

use crate::table::{PerSetting, QueryScores, SettingScore};

/// The folds of the cross-validation. More would share more of their training queries, and then
/// claim a gain too often where there is none.
pub(crate) const FOLDS: usize = 3;

/// Which queries a figure is computed from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Among {
    Training,
    /// The training queries, except those of one fold.
    OtherFolds(usize),
    HeldOut,
    All,
}

impl Among {
    /// Groups are numbered as the folds are, and the held-out queries come last.
    fn holds(self, group: usize) -> bool {
        match self {
            Self::Training => group < FOLDS,
            Self::OtherFolds(fold) => group < FOLDS && group != fold,
            Self::HeldOut => group == FOLDS,
            Self::All => true,
        }
    }
}

/// The queries and the metric that a mean or a worst drop is computed from.
pub(crate) struct QuantityScope {
    pub metric: usize,
    /// The queries of its segment in order, if it has one.
    members: Option<Vec<u32>>,
}

impl QuantityScope {
    /// Returns `None` for a latency.
    pub fn of(plan: &Plan, quantity: &Quantity) -> Option<Self> {
        let scope = quantity.scope()?;
        let members = scope.segment.as_ref().map(|it| plan.queries_in(it).unwrap_or_default());
        Some(Self { metric: plan.index_of(&scope.metric)?, members })
    }

    pub fn holds(&self, query: u32) -> bool {
        self.members.as_ref().is_none_or(|members| members.binary_search(&query).is_ok())
    }
}

#[derive(Default)]
struct Group {
    weight: f64,
    /// Each setting's sum of weighted scores, or its worst drop.
    totals: PerSetting<f64>,
}

/// A mean or a worst drop, by setting. Its memory grows with the settings.
pub(super) struct QuantityTotals {
    pub scope: QuantityScope,
    is_worst_drop: bool,
    baseline: Option<u64>,
    groups: [Group; FOLDS + 1],
}

impl QuantityTotals {
    /// Returns `None` for a latency.
    pub fn new(plan: &Plan, quantity: &Quantity) -> Option<Self> {
        Some(Self {
            scope: QuantityScope::of(plan, quantity)?,
            is_worst_drop: quantity.is_worst_drop(),
            baseline: plan.grid.baseline(),
            groups: Default::default(),
        })
    }

    pub fn add(&mut self, query: &QueryScores, fold: usize) {
        let counts = query.is_scorable && !query.failed_everywhere && query.weight > 0.0;
        if !counts || !self.scope.holds(query.query) {
            return;
        }
        let group = &mut self.groups[if query.is_training { fold } else { FOLDS }];
        group.weight += query.weight;
        if !self.is_worst_drop {
            let add = |sum: &mut f64, score: &SettingScore| *sum += query.weight * score.value;
            return group.totals.add(query.scores(), |score| score.setting, add);
        }
        // Without the baseline's score, no setting's worst drop is known.
        let before = self.baseline.and_then(|baseline| query.get(baseline));
        let scores = if before.is_some() { query.scores() } else { &[] };
        let before = before.map_or(0.0, |score| score.value);
        let add = |worst: &mut f64, score: &SettingScore| {
            *worst = worst.max(query.direction.orient(before - score.value))
        };
        group.totals.add(scores, |score| score.setting, add);
    }

    /// Returns a setting's value, or `None` if there is no such query or the setting lacks one.
    pub fn value(&self, setting: u64, among: Among) -> Option<f64> {
        let (mut total, mut weight) = (0.0_f64, 0.0);
        for (index, group) in self.groups.iter().enumerate() {
            if among.holds(index) && group.weight > 0.0 {
                let own = *group.totals.get(setting)?;
                total = if self.is_worst_drop { total.max(own) } else { total + own };
                weight += group.weight;
            }
        }
        // Adding 0 turns -0 into 0.
        (weight > 0.0).then(|| if self.is_worst_drop { total + 0.0 } else { total / weight })
    }
}
