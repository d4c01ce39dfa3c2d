//! A sample of some settings' stored rankings, which are most of a run's bytes.

use std::collections::BTreeMap;

use rufous_model::{Element, Plan, Row};
use rufous_store::{Commit, Detail, ResultsError, Run};

/// How many ids of each ranking a sample keeps.
pub(super) const DEPTH: usize = 10;
const SAMPLED_QUERIES: usize = 60;
/// One part alone could be the preflight's, with a single query under the setting.
const LEAST_PARTS: usize = 10;

/// One setting's sampled rankings, by query.
pub(crate) type Sample = BTreeMap<u32, SampledRanking>;

/// What a sample keeps of one ranking.
pub(crate) struct SampledRanking {
    pub top_ids: Vec<String>,
    pub hits: usize,
    /// For a merged ranking, each source that answered, with its number of hits.
    pub hits_by_source: BTreeMap<usize, usize>,
}

impl SampledRanking {
    fn of_row(plan: &Plan, row: &Row) -> Option<Self> {
        let ranking = &row.fetched.as_ref()?.ranking;
        let mut hits_by_source = BTreeMap::new();
        for answer in &row.sources {
            if let Some(fetched) = &answer.fetched {
                hits_by_source.insert(answer.source, fetched.ranking.len());
            }
        }
        let top_ids = row.scored_ids(plan).take(DEPTH).map(str::to_owned).collect();
        Some(Self { top_ids, hits: ranking.len(), hits_by_source })
    }
}

/// Samples each of the `settings`, on the queries that have a weight. A small run is read whole.
pub(crate) async fn sample_rankings<const N: usize>(
    run: &Run,
    settings: [u64; N],
) -> Result<[Sample; N], ResultsError> {
    let mut commits = BTreeMap::new();
    for commit in settings.iter().flat_map(|setting| sample_commits(run, *setting)) {
        commits.insert((commit.round, commit.batch), commit);
    }
    let mut samples = settings.map(|_| Sample::new());
    let plan = run.plan.clone();
    let is_sampled = move |Element { query, setting }| {
        settings.contains(&setting) && plan.queries[query as usize].weight > 0.0
    };
    for commit in commits.into_values() {
        for row in run.read_rows(&commit.part, Detail::Rankings, is_sampled.clone()).await? {
            let query = row.element.query;
            for (setting, sample) in settings.iter().zip(&mut samples) {
                if row.element.setting == *setting {
                    let sampled = SampledRanking::of_row(&run.plan, &row);
                    sample.extend(sampled.map(|ranking| (query, ranking)));
                }
            }
        }
    }
    Ok(samples)
}

/// Takes evenly spaced commits from those that hold the setting.
fn sample_commits(run: &Run, setting: u64) -> Vec<&Commit> {
    let plan = &run.plan;
    let mut commits: Vec<_> = run.history.results().collect();
    // Commits are journalled as they come, and the sample must not depend on that.
    commits.sort_by_key(|commit| (commit.round, commit.batch));
    commits.retain(|commit| commit.part.may_hold(setting));
    commits.retain(|commit| {
        run.history.rounds[commit.round as usize].work.holds_setting(plan, commit.batch, setting)
    });
    let stride = (plan.queries.len() / SAMPLED_QUERIES).min(commits.len() / LEAST_PARTS).max(1);
    commits.into_iter().step_by(stride).take(2 * SAMPLED_QUERIES).collect()
}
