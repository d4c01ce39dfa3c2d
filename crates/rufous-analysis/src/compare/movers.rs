//! The queries that move the mean most, with both their rankings.

use rufous_metrics::Judgements;
use serde::Serialize;

use super::Options;
use super::pairs::{Pair, Scored};

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Mover {
    pub query: String,
    pub query_id: String,
    pub weight: f64,
    pub gain: f64,
    pub before: Served,
    pub after: Served,
}

/// What one side answered.
#[derive(Debug, Serialize)]
pub struct Served {
    pub value: f64,
    pub failure: Option<String>,
    pub hits: Vec<Hit>,
}

#[derive(Debug, Serialize)]
pub struct Hit {
    pub id: String,
    /// In the judgements of the side's own run.
    pub grade: Option<f64>,
}

/// The largest gains and the largest losses, by weight times size.
pub(super) fn find(
    pairs: &[Pair],
    judgements: [&Judgements; 2],
    options: &Options,
) -> [Vec<Mover>; 2] {
    let mut all: Vec<_> =
        pairs.iter().filter_map(|pair| Some((pair, pair.scored(options.target)?))).collect();
    let effect = |scored: &Scored| scored.weight * scored.gain.abs();
    all.sort_by(|a, b| effect(&b.1).total_cmp(&effect(&a.1)));
    [1.0, -1.0].map(|sign| {
        let moved = all.iter().filter(|(_, scored)| sign * scored.gain > 0.0);
        moved.take(options.movers).map(|(pair, scored)| mover(pair, scored, judgements)).collect()
    })
}

fn mover(pair: &Pair, scored: &Scored, judgements: [&Judgements; 2]) -> Mover {
    let [before, after] = [0, 1].map(|side| {
        let (outcome, judgements) = (&pair.outcomes[side], judgements[side]);
        let query = pair.query(side).judged_as.as_ref().and_then(|name| judgements.query(name));
        let hit = |id: &String| Hit {
            id: id.clone(),
            grade: query.and_then(|query| judgements.grade(query, id)),
        };
        Served {
            value: scored.values[side],
            failure: outcome.failure.clone(),
            hits: outcome.top.iter().map(hit).collect(),
        }
    });
    Mover {
        query: pair.query(0).text.clone(),
        query_id: pair.query(0).id.clone(),
        weight: scored.weight,
        gain: scored.gain,
        before,
        after,
    }
}
