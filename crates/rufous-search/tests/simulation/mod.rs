//! A simulated search service whose settings are the boosts of some fields.

use std::sync::Arc;

use rufous_search::{
    Axis, Observation, Pair, QueryRankings, RankingMetric, Rankings, Response, Rng, Search,
    Strategy,
};

const BOOSTS: [f64; 10] = [0.0, 0.1, 0.2, 0.5, 1.0, 2.0, 3.0, 5.0, 10.0, 20.0];

struct Document {
    matches: Vec<f64>,
    grade: f64,
}

/// DCG@5, with a document's grade as its gain.
struct Dcg;

impl RankingMetric for Dcg {
    fn score(&self, _query: usize, grades: &[f64]) -> f64 {
        (2..7).zip(grades).map(|(rank, grade)| grade / f64::from(rank).log2()).sum()
    }
}

/// What a search is told of each response.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Shown {
    MetricOnly,
    Ids,
    IdsAndScores,
}

pub struct Service {
    fields: usize,
    /// The candidates of each query.
    documents: Vec<Vec<Document>>,
}

impl Service {
    /// Generates a service whose fields differ in their scale, and in how much they say about a
    /// grade.
    pub fn new(fields: usize, queries: usize, seed: u64) -> Self {
        let mut rng = Rng::new(seed, 0);
        let kinds: Vec<_> =
            (0..fields).map(|_| (rng.unit().powi(2), 0.2 + 3.0 * rng.unit())).collect();
        let mut document = || {
            let grade = (4.0 * rng.unit().powi(4)).floor();
            let field = |(signal, scale): &(f64, f64)| {
                scale * (signal * grade * rng.unit() + 2.0 * rng.unit())
            };
            Document { matches: kinds.iter().map(field).collect(), grade }
        };
        let documents = (0..queries).map(|_| (0..20).map(|_| document()).collect()).collect();
        Self { fields, documents }
    }

    pub fn search(&self, strategy: Strategy, budget: u64, seed: u64) -> Search {
        let axes = vec![Axis::Numbers(BOOSTS.to_vec()); self.fields];
        Search {
            rankings: None,
            min_gain: None,
            strategy,
            axes,
            restriction: None,
            weights: vec![1.0; self.documents.len()],
            budget,
            seed,
        }
    }

    /// Ranks a query's documents under a setting.
    fn respond(&self, pair: Pair) -> Response {
        let boost = |field: usize| BOOSTS[(pair.setting / 10u64.pow(field as u32) % 10) as usize];
        let score = |document: &Document| {
            document
                .matches
                .iter()
                .enumerate()
                .map(|(field, value)| boost(field) * value)
                .sum::<f64>()
        };
        let scores = self.documents[pair.query as usize].iter().map(score);
        let mut ranking = Vec::from_iter((0..).zip(scores));
        ranking.sort_by(|a, b| b.1.total_cmp(&a.1));
        let (hits, scores) = ranking.into_iter().map(|(hit, score)| (hit, score as f32)).unzip();
        Response { setting: pair.setting, hits, scores }
    }

    /// Returns the DCG@5.
    pub fn score(&self, pair: Pair) -> f64 {
        let documents = &self.documents[pair.query as usize];
        let grades = self.respond(pair).hits.into_iter().map(|hit| documents[hit as usize].grade);
        Dcg.score(0, &Vec::from_iter(grades))
    }

    pub fn rankings(&self, seen: &[Observation], shown: Shown) -> Option<Arc<Rankings>> {
        if shown == Shown::MetricOnly {
            return None;
        }
        let unanswered = |documents: &Vec<Document>| QueryRankings {
            values: documents.iter().map(|document| document.grade).collect(),
            depth: 5,
            responses: Vec::new(),
        };
        let mut queries = Vec::from_iter(self.documents.iter().map(unanswered));
        for Observation { pair, .. } in seen {
            let mut response = self.respond(*pair);
            if shown == Shown::Ids {
                response.scores.clear();
            }
            queries[pair.query as usize].responses.push(response);
        }
        Some(Arc::new(Rankings { queries, metric: Box::new(Dcg) }))
    }

    /// Runs a search against this service to its end.
    pub fn run(&self, search: &Search, shown: Shown) -> Vec<Observation> {
        let next = |seen: &[Observation]| {
            Search { rankings: self.rankings(seen, shown), ..search.clone() }.next(seen)
        };
        run_rounds(next, search.budget, Vec::new(), |pair| self.score(pair))
    }
}

/// Asks for rounds until there is none, and checks that they ask nothing twice and keep the budget.
pub fn run_rounds(
    next: impl Fn(&[Observation]) -> Vec<Pair>,
    budget: u64,
    mut seen: Vec<Observation>,
    score: impl Fn(Pair) -> f64,
) -> Vec<Observation> {
    loop {
        let round = next(&seen);
        if round.is_empty() {
            return seen;
        }
        seen.extend(round.into_iter().map(|pair| Observation { pair, score: score(pair) }));
        seen.sort_by_key(|seen| seen.pair);
        assert!(seen.windows(2).all(|two| two[0].pair != two[1].pair));
        assert!(seen.len() as u64 <= budget);
    }
}

/// Returns the best of the settings that were tried on every query, with its weighted mean.
pub fn winner(search: &Search, seen: &[Observation]) -> (u64, f64) {
    let mut seen = seen.to_vec();
    seen.sort_by_key(|seen| seen.pair.setting);
    let mean = |scores: &[Observation]| {
        let weighted =
            scores.iter().map(|seen| search.weights[seen.pair.query as usize] * seen.score);
        (scores[0].pair.setting, weighted.sum::<f64>() / search.weights.iter().sum::<f64>())
    };
    let settings = seen.chunk_by(|a, b| a.pair.setting == b.pair.setting);
    let complete = settings.filter(|scores| scores.len() == search.weights.len());
    complete
        .map(mean)
        .max_by(|a, b| a.1.total_cmp(&b.1))
        .expect("no setting was tried on every query")
}
