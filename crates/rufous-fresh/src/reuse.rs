//! Copies rankings that are still fresh from a job's earlier runs into a new run.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use futures_util::{StreamExt, stream};
use rufous_client::Outbound;
use rufous_model::freshness::Freshness;
use rufous_model::{Element, Fetched, Plan, RequestHash, Row, Secrets};
use rufous_store::{Detail, PartRef, Record, Reuse, Run, Status, StoreError};

use crate::cell::index_version;
use crate::column::Column;
use crate::column_read::{CONCURRENT_CELLS, ColumnRead, StoredCell};
use crate::setup::Params;
use crate::{Catalogue, Freshener, versions};

const ANSWERS_PER_PART: usize = 1000;
/// This many answers, or answers with this many hits, are buffered and sorted before they are
/// written, so that a batch finds its answers in a few parts.
const MAX_BUFFERED_ANSWERS: usize = 100_000;
const MAX_BUFFERED_HITS: usize = 2_000_000;

/// Decides what a run reuses, and returns the journal records that say so. Called before a run
/// starts or resumes. `may_send_more` is false for a run that is resumed with nothing left to do.
pub async fn reuse(
    run: &Run,
    may_send_more: bool,
    catalogue: &Catalogue,
    secrets: &Secrets,
    outbound: &Outbound,
) -> Result<Vec<Record>, StoreError> {
    let Some(freshness) = &run.plan.freshness else { return Ok(Vec::new()) };
    if run.history.reuse.is_none() {
        let (reuse, warnings) = import(run, freshness, catalogue, secrets, outbound).await?;
        return Ok(warnings
            .into_iter()
            .map(Record::Warning)
            .chain([Record::Reuse(reuse)])
            .collect());
    }
    let Some(change) = index_change(run, freshness, secrets, outbound).await else {
        return Ok(Vec::new());
    };
    let warning =
        format!("{change}; the run may mix the rankings of two indexes, and a new one would not");
    // Clearing the version keeps later runs from attributing these rankings to either index.
    let mut records = vec![Record::Warning(warning), Record::Reuse(Reuse::default())];
    records.extend(may_send_more.then_some(Record::IndexChanged));
    Ok(records)
}

/// Checks a resumed run's index version against the one it began with. Returns a message if the
/// version has changed or can no longer be read.
async fn index_change(
    run: &Run,
    freshness: &Freshness,
    secrets: &Secrets,
    outbound: &Outbound,
) -> Option<String> {
    let original = run.history.index_version()?;
    match versions::index_version(&run.plan, &freshness.params, Ok(secrets), outbound).await {
        Ok(current) if current == original => None,
        Ok(_) => Some("the index has changed since the run began".to_owned()),
        Err(problem) => Some(problem),
    }
}

/// Copies the rankings that are still fresh into `run`. What goes wrong with an earlier run or with
/// the policy only costs requests, so it is a warning.
async fn import(
    run: &Run,
    freshness: &Freshness,
    catalogue: &Catalogue,
    secrets: &Secrets,
    outbound: &Outbound,
) -> Result<(Reuse, Vec<String>), StoreError> {
    let active = match catalogue.activate(Freshener::of_job(freshness)).await {
        Ok(active) => Arc::new(active),
        Err(problem) => {
            return Ok((Reuse::default(), vec![format!("nothing is reused: {problem}")]));
        }
    };
    let column_read = ColumnRead::new(
        active,
        Column::Rankings,
        &run.plan,
        &Params::new(),
        Ok(secrets),
        outbound,
        None,
    )
    .await;
    let index_version = column_read.versions.index.clone().ok();
    if freshness.policies.iter().any(|policy| policy == "always") {
        return Ok((Reuse { index_version, ..Reuse::default() }, Vec::new()));
    }
    let mut import = Import {
        run,
        column_read,
        wanted: None,
        taken: HashSet::default(),
        buffered_answers: Vec::new(),
        buffered_hits: 0,
        parts: Vec::new(),
        warnings: Vec::new(),
        has_seen_index_version: false,
        has_warned_of_policy: false,
    };
    if let (Err(problem), true) =
        (&import.column_read.versions.index, freshness.params.contains_key("versionUrl"))
    {
        import.warnings.push(format!("nothing is reused: {problem}"));
    } else {
        import.import_all_runs().await?;
    }
    Ok((Reuse { parts: import.parts, index_version }, import.warnings))
}

type RequestKey = (u32, RequestHash);

struct Import<'a> {
    run: &'a Run,
    column_read: ColumnRead,
    /// For a whole grid: the requests that still lack an answer, each with the first and last
    /// setting that sends it.
    wanted: Option<HashMap<RequestKey, (u64, u64)>>,
    /// For a search, whose requests are not known in advance: the requests that have an answer.
    taken: HashSet<RequestKey>,
    buffered_answers: Vec<(u32, (u64, u64), Arc<Fetched>)>,
    buffered_hits: usize,
    parts: Vec<PartRef>,
    warnings: Vec<String>,
    /// Whether a run with an index version has been seen. Only the latest such run causes a
    /// warning.
    has_seen_index_version: bool,
    has_warned_of_policy: bool,
}

impl Import<'_> {
    async fn import_all_runs(&mut self) -> Result<(), StoreError> {
        let (store, plan) = (&self.run.store, &self.run.plan);
        let mut ids = Run::ids(store, &plan.name).await?;
        ids.retain(|id| *id != self.run.id);
        if plan.search.is_none() && !ids.is_empty() {
            self.wanted = Some(requests_of(plan).await);
        }
        // Newest first, but a rescore may hold old rankings under a new number, so it comes last.
        let mut queue: Vec<_> = ids.into_iter().map(|id| (id, false)).collect();
        while let Some((id, was_deferred)) = queue.pop().filter(|_| !self.is_complete()) {
            let taken = match Run::open_if_made(store, &plan.name, &id).await {
                Ok(Some(old)) if !was_deferred && old.first_version().is_rescore => {
                    queue.insert(0, (id, true));
                    continue;
                }
                Ok(Some(old)) if !failed_preflight(&old) => self.import_run(&old).await,
                other => other.map(drop),
            };
            match taken {
                Err(error @ StoreError::Io { action: "write", .. }) => return Err(error),
                Err(error) => self.warnings.push(format!("run {id} is not reused: {error}")),
                Ok(()) => {}
            }
        }
        self.flush().await
    }

    fn is_complete(&self) -> bool {
        self.wanted.as_ref().is_some_and(HashMap::is_empty)
    }

    fn lacks(&self, key: &RequestKey) -> bool {
        match &self.wanted {
            Some(wanted) => wanted.contains_key(key),
            None => !self.taken.contains(key),
        }
    }

    async fn import_run(&mut self, old: &Run) -> Result<(), StoreError> {
        let replicas = match_replicas(&old.plan, &self.run.plan);
        if replicas.iter().all(Option::is_none) {
            return Ok(());
        }
        // A fresh read's rankings have versions of their own.
        self.has_seen_index_version |= old.history.refreshed.is_some();
        if let (Some(then), Ok(now)) =
            (old.history.index_version(), &self.column_read.versions.index)
            && then != now
            && !self.has_seen_index_version
        {
            self.warnings.push(format!("the index's version has changed since run {}", old.id));
        }
        self.has_seen_index_version |= old.history.index_version().is_some();
        let has_hits = sources_with_hits(old).await?;
        let (queries, first) = (match_queries(&old.plan, &self.run.plan), &old.first_version());
        let mut scan = old.scan(Detail::Rankings);
        while let Some(rows) = scan.next().await?.filter(|_| !self.is_complete()) {
            let queries = &queries[rows[0].element.query as usize];
            let mut seen = HashSet::default();
            let mut candidates: Vec<(&Row, &Arc<Fetched>, usize)> = Vec::new();
            for row in &rows {
                for (_, fetched) in row.answers().filter(|(source, _)| has_hits[*source]) {
                    if let Some(Some(replica)) = replicas.get(fetched.replica)
                        && queries.iter().any(|query| self.lacks(&(*query, fetched.request)))
                        && seen.insert(fetched.request)
                    {
                        candidates.push((row, fetched, *replica));
                    }
                }
            }
            let checks = Vec::from_iter(candidates.iter().map(|(row, fetched, _)| {
                self.column_read.is_fresh(StoredCell {
                    run: old,
                    first,
                    row,
                    fetched: Some(fetched),
                })
            }));
            let answers: Vec<_> = stream::iter(checks).buffered(CONCURRENT_CELLS).collect().await;
            for ((_, fetched, replica), is_fresh) in candidates.into_iter().zip(answers) {
                match is_fresh {
                    Ok(true) => self.buffer_answer(old, fetched, replica, queries),
                    Ok(false) => {}
                    Err(problem) => self.warn_of_policy(&problem),
                }
            }
            if self.buffered_answers.len() >= MAX_BUFFERED_ANSWERS
                || self.buffered_hits >= MAX_BUFFERED_HITS
            {
                self.flush().await?;
            }
        }
        Ok(())
    }

    fn warn_of_policy(&mut self, problem: &str) {
        if !std::mem::replace(&mut self.has_warned_of_policy, true) {
            let warning = "rankings that the policy could not judge are not reused";
            self.warnings.push(format!("{warning}: {problem}"));
        }
    }

    fn buffer_answer(&mut self, old: &Run, fetched: &Fetched, replica: usize, queries: &[u32]) {
        // A ranking of the run's own version needs no note, and so stays as it was, byte for byte.
        let version = index_version(old, fetched);
        let is_own_version = version == self.column_read.versions.index.as_deref().ok();
        let index_version = (!is_own_version).then(|| version.unwrap_or_default().to_owned());
        self.buffered_hits += fetched.ranking.len();
        let copy = Arc::new(Fetched { replica, index_version, ..fetched.clone() });
        for query in queries {
            let key = (*query, fetched.request);
            let settings = match &mut self.wanted {
                Some(wanted) => wanted.remove(&key),
                None => self.taken.insert(key).then_some((0, u64::MAX)),
            };
            if let Some(settings) = settings {
                self.buffered_answers.push((*query, settings, copy.clone()));
            }
        }
    }

    async fn flush(&mut self) -> Result<(), StoreError> {
        let mut buffered_answers = std::mem::take(&mut self.buffered_answers);
        self.buffered_hits = 0;
        buffered_answers.sort_by_key(|(query, settings, _)| (*query, *settings));
        for chunk in buffered_answers.chunks(ANSWERS_PER_PART) {
            let answers = Vec::from_iter(chunk.iter().map(|(query, _, it)| (*query, it.clone())));
            let part = self.run.write_reused_answers(self.parts.len(), &answers).await?;
            let (_, (first, _), _) = chunk[0];
            let ends = chunk.iter().map(|(query, (_, last), _)| (*query, *last));
            self.parts
                .push(PartRef { settings: ends.max().map(|(_, last)| (first, last)), ..part });
        }
        Ok(())
    }
}

async fn requests_of(plan: &Plan) -> HashMap<RequestKey, (u64, u64)> {
    let mut requests = HashMap::default();
    for query in 0..plan.queries.len() as u32 {
        for setting in plan.grid.settings() {
            let element = Element { query, setting };
            for source in plan.sources_of(element) {
                let hash = plan.request_hash(&plan.request(element, source, None));
                requests.entry((query, hash)).or_insert((setting, setting)).1 = setting;
            }
            tokio::task::consume_budget().await;
        }
    }
    requests
}

/// Returns whether a run failed in its preflight. Its answers are then unusable, for example
/// because the index was still empty.
fn failed_preflight(run: &Run) -> bool {
    run.history.ending.as_ref().is_some_and(|ending| ending.status == Status::Failed)
        && run.history.rounds.last().is_some_and(|round| round.kind.is_preflight())
}

/// Returns, for each source, whether a run has any hit of it. If not,
/// its index may have been empty all along, which no probe can notice.
async fn sources_with_hits(run: &Run) -> Result<Vec<bool>, StoreError> {
    let mut has_hits = vec![false; run.plan.sources.len()];
    for commit in run.history.results() {
        if has_hits.iter().all(|has_hits| *has_hits) {
            break;
        }
        let rows = run.read_part(&commit.part, Detail::Rankings).await?;
        for (source, fetched) in rows.iter().flat_map(Row::answers) {
            has_hits[source] |= !fetched.ranking.is_empty();
        }
    }
    Ok(has_hits)
}

/// Maps each of `old`'s replicas to one of `new`'s that gives the same answers and is parsed the
/// same way. This needs checking, since a request's hash covers neither.
fn match_replicas(old: &Plan, new: &Plan) -> Vec<Option<usize>> {
    let mut places = Vec::new();
    for (source, target) in old.targets() {
        let (was, mut first, mut same) = (&old.sources[source], 0, None);
        for (source, other) in new.targets() {
            let is = &new.sources[source];
            if (&was.name, &was.response, &target.chosen_by)
                == (&is.name, &is.response, &other.chosen_by)
                && other
                    .replicas
                    .iter()
                    .any(|new| target.replicas.iter().any(|it| it.is_same_as(new)))
            {
                same = Some((first, &other.replicas));
            }
            first += other.replicas.len();
        }
        places.extend(target.replicas.iter().map(|replica| {
            let (first, others) = same?;
            Some(first + others.iter().position(|other| other.is_same_as(replica)).unwrap_or(0))
        }));
    }
    places
}

/// Maps each of `old`'s queries to those of `new` that have the same id or the same text.
fn match_queries(old: &Plan, new: &Plan) -> Vec<Vec<u32>> {
    let mut named: HashMap<(bool, &str), Vec<u32>> = HashMap::default();
    for (query, index) in new.queries.iter().zip(0..) {
        named.entry((true, &query.id)).or_default().push(index);
        named.entry((false, &query.text)).or_default().push(index);
    }
    let same = |query: &rufous_model::Query| {
        let names = [(true, query.id.as_str()), (false, query.text.as_str())];
        names.iter().filter_map(|name| named.get(name)).flatten().copied().collect()
    };
    old.queries.iter().map(same).collect()
}
