//! Whether the service gave the same rankings at the end of a run as at its start, and from each replica.

use std::collections::BTreeMap;
use std::sync::Arc;

use rufous_model::{Fetched, Plan};
use rufous_store::{Detail, ResultsError, Run};

/// One query's rankings at the start of a run and at its end.
#[derive(Default)]
struct RepeatedQuery {
    first: Option<Arc<Fetched>>,
    last: Vec<Arc<Fetched>>,
}

fn differ(a: &Fetched, b: &Fetched) -> bool {
    !a.ranking.ids().eq(b.ranking.ids())
}

impl RepeatedQuery {
    /// Returns whether the replica that answered first ranks differently at the end, if it answered again.
    fn has_changed(&self) -> Option<bool> {
        let first = self.first.as_ref()?;
        Some(differ(first, self.last.iter().find(|last| last.replica == first.replica)?))
    }

    /// Returns two replicas that rank differently at the end.
    fn disagreeing_replicas(&self) -> Option<[usize; 2]> {
        let [a, b] = &self.last[..] else { return None };
        (a.replica != b.replica && differ(a, b)).then_some([a.replica, b.replica])
    }

    /// Returns whether it differs from the start for an unknown reason, as only other replicas answered.
    fn differs_unexplained(&self) -> bool {
        let differs = |first: &Arc<Fetched>| self.last.iter().any(|last| differ(first, last));
        self.has_changed().is_none()
            && self.disagreeing_replicas().is_none()
            && self.first.as_ref().is_some_and(differs)
    }
}

/// Lists what a run's drift check found. The list is empty if all is well, or if no check was made.
pub async fn drift_warnings(run: &Run) -> Result<Vec<String>, ResultsError> {
    let (plan, history) = (&run.plan, &run.history);
    let is_made = history.commits.iter().any(|commit| history.kind_of(commit).is_drift_check());
    let Some(check) = plan.drift_check.as_ref().filter(|_| is_made) else { return Ok(Vec::new()) };
    let mut by_query: BTreeMap<u32, RepeatedQuery> = BTreeMap::new();
    for commit in &history.commits {
        let kind = history.kind_of(commit);
        if !kind.is_preflight() && !kind.is_drift_check() {
            continue;
        }
        let rows = run.read_part(&commit.part, Detail::Rankings).await?;
        for row in rows.into_iter().filter(|row| check.place(row.element).is_some()) {
            let query = by_query.entry(row.element.query).or_default();
            if kind.is_drift_check() {
                query.last.extend(row.fetched)
            } else {
                query.first = row.fetched
            }
        }
    }
    let mut queries: Vec<_> = by_query.into_values().collect();
    queries.retain(|query| query.first.is_some() && !query.last.is_empty());
    Ok(warnings(plan, &queries))
}

fn warnings(plan: &Plan, queries: &[RepeatedQuery]) -> Vec<String> {
    let total = queries.len();
    if total == 0 {
        return vec![
            "the drift check has no query that was answered at the start and the end".into(),
        ];
    }
    let mut warnings = Vec::new();
    let mut warn = |finding: &str, when: &str, found: fn(&RepeatedQuery) -> bool| {
        let count = queries.iter().filter(|query| found(query)).count();
        if count > 0 {
            warnings.push(format!(
                "{finding}: {count} of {total} repeated queries are ranked differently {when}, \
                 so settings may differ by that alone"
            ));
        }
    };
    warn(
        "the index changed during the run, or the service does not rank repeatably",
        "at the end than at the start",
        |query| query.has_changed() == Some(true),
    );
    if let Some(pair) = queries.iter().find_map(RepeatedQuery::disagreeing_replicas) {
        let replicas: Vec<_> = plan.replicas().collect();
        let [a, b] = pair.map(|at| replicas.get(at).map(|it| it.base()).unwrap_or_default());
        warn("the replicas disagree", &format!("by two of them, such as {a} and {b}"), |query| {
            query.disagreeing_replicas().is_some()
        });
    }
    warn(
        "the index changed, or the replicas disagree",
        "at the end, when another replica answered",
        RepeatedQuery::differs_unexplained,
    );
    warnings
}
