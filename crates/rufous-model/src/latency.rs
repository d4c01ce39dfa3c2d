//! How a job measures latency: its finalists and its baseline take turns on the same queries.

use serde::{Deserialize, Serialize};

use crate::Element;

/// The size of a latency measurement. A **heat** measures some finalists beside the baseline, in
/// one or more **passes** over the same queries. A **turn** is one query under each of them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LatencyCheck {
    /// How many settings a heat has, besides the baseline.
    pub finalists: u64,
    /// How many requests each of them gets.
    pub requests: u64,
    /// The most heats. Later ones are run while a guardrail on latency rules out the leaders.
    pub heats: u64,
}

/// Puts one pass in the order in which it is sent. A query's first request warms the engine's caches
/// for the others, so each setting comes first equally often, and as often before another as after it.
pub fn in_turns(queries: &[u32], settings: &[u64], first_turn: usize) -> Vec<Element> {
    let mut elements = Vec::new();
    for (turn, &query) in (first_turn..).zip(queries) {
        let mut order = settings.to_vec();
        order.rotate_left(turn / 2 % settings.len());
        if turn % 2 == 1 {
            order.reverse();
        }
        elements.extend(order.into_iter().map(|setting| Element { query, setting }));
    }
    elements
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_setting_takes_each_place_equally_often() {
        let elements = in_turns(&[0, 1, 2, 3, 4, 5], &[7, 8, 9], 4);
        for place in 0..3 {
            let mut settings = Vec::from_iter(elements.chunks(3).map(|turn| turn[place].setting));
            settings.sort();
            assert_eq!(settings, [7, 7, 8, 8, 9, 9]);
        }
    }
}
