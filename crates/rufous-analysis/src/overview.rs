//! All that a report shows of a run.

use rufous_store::{Detail, Run, Tally};

use crate::counting::target_scores;
use crate::{AnalysisError, Leaderboard, decide};

pub struct Overview {
    pub board: Leaderboard,
    pub tally: Tally,
    /// The best setting's index, if there is one.
    pub best: Option<u64>,
    /// Each setting's mean score, over the queries that have the whole grid.
    pub means: Vec<f64>,
    /// Each setting's mean latency in milliseconds; NaN if it was never answered.
    pub millis: Vec<f64>,
    /// The best setting against the baseline, the largest gain first.
    pub changes: Vec<QueryChange>,
}

pub struct QueryChange {
    pub query: usize,
    pub baseline: f64,
    pub best: f64,
}

pub async fn overview(run: &Run, target: usize, top: usize) -> Result<Overview, AnalysisError> {
    let (plan, (board, tally)) = (&run.plan, decide(run, target, top).await?);
    let best = board.best.as_ref().map(|best| best.setting);
    let settings = if board.settings == plan.grid.settings() { board.settings as usize } else { 0 };
    let (mut means, mut latencies) = (vec![0.0; settings], vec![(0.0, 0.0); settings]);
    let (mut total, mut changes) = (0.0, Vec::new());
    let mut scan = run.scan(Detail::Rankings);
    while let Some(rows) = scan.next().await? {
        let Some(values) = target_scores(plan, target, &rows).filter(|_| settings > 0) else {
            continue;
        };
        let query = rows[0].element.query as usize;
        total += plan.queries[query].weight;
        means
            .iter_mut()
            .zip(&values)
            .for_each(|(mean, value)| *mean += plan.queries[query].weight * value);
        for ((sum, count), row) in latencies.iter_mut().zip(&rows) {
            if let Some(fetched) = &row.fetched {
                (*sum, *count) = (*sum + fetched.took_micros as f64 / 1000.0, *count + 1.0);
            }
        }
        if let Some((baseline, best)) =
            plan.grid.baseline().zip(best).filter(|(baseline, best)| baseline != best)
        {
            changes.push(QueryChange {
                query,
                baseline: values[baseline as usize],
                best: values[best as usize],
            });
        }
    }
    means.iter_mut().for_each(|mean| *mean /= total);
    let sign = if plan.metrics[target].formula.lower_is_better() { 1.0 } else { -1.0 };
    changes
        .sort_by(|a, b| (sign * (a.best - a.baseline)).total_cmp(&(sign * (b.best - b.baseline))));
    let millis = latencies.into_iter().map(|(sum, count)| sum / count).collect();
    Ok(Overview { board, tally, best, means, millis, changes })
}
