//! Starts a search from what the job's earlier runs have tried, as far as their rankings are reused.

use std::collections::{BTreeSet, HashMap, HashSet};

use rufous_analysis::compare::shared_queries;
use rufous_analysis::table::ScoreTable;
use rufous_model::{Axis, Element, Grid, Search, SearchBudget};
use rufous_store::{Detail, ResultsError, Run};

/// How many of the latest runs are looked through.
const RUNS_READ: usize = 5;
const MOST_PER_QUERY: usize = 40;

/// Lists the untried elements that cost no request. They fill half of the strategy's budget at most.
pub(crate) async fn free_elements(
    run: &Run,
    search: &Search,
    table: &ScoreTable,
) -> Result<Vec<Element>, ResultsError> {
    let (plan, mut reused) = (run.loaded_plan().await?, HashSet::new());
    for part in run.history.reuse.iter().flat_map(|reuse| &reuse.parts) {
        reused.extend(run.read_answers(part).await?.iter().map(|answer| answer.request));
    }
    if reused.is_empty() {
        return Ok(Vec::new());
    }
    let is_free = |element: &Element| {
        let is_reused =
            |source| reused.contains(&plan.request_hash(&plan.request(*element, source, None)));
        let is_tried =
            table.query(element.query).is_some_and(|it| it.get(element.setting).is_some());
        search.training.binary_search(&element.query).is_ok()
            && !is_tried
            && plan.sources_of(*element).all(is_reused)
    };
    let (most, mut free) = (SearchBudget::of(&plan, search).training as usize / 2, BTreeSet::new());
    let ids = Run::ids(&run.store, &plan.name).await?;
    let earlier = &ids[..ids.iter().position(|id| *id == run.id).unwrap_or(ids.len())];
    for id in earlier.iter().rev().take(RUNS_READ) {
        if free.len() == most {
            break;
        }
        // A run that cannot be read is not reused either, which the job has been told.
        let tried = tried_in(run, id).await.unwrap_or_default();
        free.extend(tried.into_iter().filter(is_free).take(most - free.len()));
    }
    Ok(free.into_iter().collect())
}

/// Lists what an earlier run has tried, as this run's elements. Every query has its turn before any has its next.
async fn tried_in(run: &Run, id: &str) -> Result<Vec<Element>, ResultsError> {
    let earlier = Run::open(&run.store, &run.plan.name, id).await?;
    let queries: HashMap<_, _> = shared_queries([&earlier.plan, &run.plan])
        .into_iter()
        .map(<(usize, usize)>::from)
        .collect();
    let (mut scan, mut settings, mut tried) =
        (earlier.scan(Detail::Scores), HashMap::new(), Vec::new());
    while let Some(rows) = scan.next().await? {
        let Some(query) = queries.get(&(rows[0].element.query as usize)) else { continue };
        // A stride spreads a whole grid's first turns over all of its settings.
        let stride = rows.len().div_ceil(MOST_PER_QUERY);
        for (turn, row) in rows.iter().skip(query % stride).step_by(stride).enumerate() {
            let own = settings.entry(row.element.setting).or_insert_with(|| {
                same_setting(&earlier.plan.grid, row.element.setting, &run.plan.grid)
            });
            tried.extend(own.map(|setting| (turn, Element { query: *query as u32, setting })));
        }
    }
    tried.sort_unstable();
    Ok(tried.into_iter().map(|(_, element)| element).collect())
}

/// Finds the point with a setting's values. An axis that is new takes the baseline's.
fn same_setting(old: &Grid, setting: u64, new: &Grid) -> Option<u64> {
    let position =
        |(index, axis): (usize, &Axis)| match old.axes.iter().position(|it| it.name == axis.name) {
            Some(own) => axis
                .values
                .iter()
                .position(|value| value.text == old.written_value(setting, own).text),
            None => new.baseline_position(index),
        };
    let positions: Option<Vec<_>> = new.axes.iter().enumerate().map(position).collect();
    new.resolved(new.point(positions?))
}
