//! Orders a pool's pairs while it is too early to say which settings may win.

use crate::features::{Pool, discount};
use crate::pool::Pair;

/// How much a high rank counts by itself, beside the settings' differing on it.
const PROMINENCE_SHARE: f64 = 0.05;

impl Pool {
    /// Lists the pairs of the queries that count. Those come first whose discounts vary most among
    /// the settings that their query was tried with.
    pub fn by_dispute(&self) -> Vec<Pair> {
        let mut listed = Vec::new();
        for (query, pooled) in self.queries.iter().enumerate().filter(|(_, it)| it.weight > 0.0) {
            let mut moments = vec![(0.0, 0.0); pooled.ids.len()];
            let share = 1.0 / pooled.tried.len() as f64;
            for (place, document) in
                pooled.tried.iter().flat_map(|(_, it)| pooled.hits(*it as usize))
            {
                moments[document].0 += share * discount(place);
                moments[document].1 += share * discount(place).powi(2);
            }
            for (document, (mean, square)) in moments.into_iter().enumerate() {
                let deviation = (square - mean * mean).max(0.0).sqrt();
                let dispute =
                    pooled.training_weight() * deviation + PROMINENCE_SHARE * pooled.weight * mean;
                listed.push((Pair { query, document }, dispute));
            }
        }
        listed.sort_by(|a, b| b.1.total_cmp(&a.1));
        listed.into_iter().map(|(pair, _)| pair).collect()
    }
}
