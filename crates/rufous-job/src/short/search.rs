//! Reads `search`, and splits the queries into training and held-out ones.

use rufous_formats::Field;
use rufous_model::{
    DriftCheck, Guardrail, InputError, Plan, Search, SearchBudget, Strategy, content_hash,
};

use crate::checks::MAX_ELEMENTS;

/// A search holds every score of its target metric in memory.
const MAX_BUDGET: u64 = 5_000_000;
const DEFAULT_HOLDOUT: f64 = 0.25;
const MAX_HOLDOUT: f64 = 0.9;
/// Fewer held-out queries give no useful confidence interval.
const MIN_HELD_OUT: usize = 3;
const DRIFT_QUERIES: usize = 12;
/// Without `budget`, a search may send this many requests for each query, and a few more if those are few.
const CEILING_PER_QUERY: u64 = 100;
const LEAST_CEILING: u64 = 3000;
/// One that cannot tell when to stop sends this many.
const USUAL_PER_QUERY: u64 = 40;
/// A grid of at most this many settings is run whole, unless the job has a budget.
const SMALL_GRID: u64 = 24;

/// Sets the plan's search and its drift check.
pub(super) fn read(
    field: &Field,
    plan: &mut Plan,
    warnings: &mut Vec<String>,
) -> Result<(), InputError> {
    field.only(&["strategy", "budget", "seed", "holdout", "driftCheck"])?;
    let strategy = match field.require("strategy")?.word(&["grid", "random", "adaptive"])? {
        "random" => Some(Strategy::Random),
        "adaptive" => Some(Strategy::Adaptive),
        _ => None,
    };
    let seed = field.optional("seed", |seed| seed.whole(0, u64::MAX))?.unwrap_or(1);
    // A job that reuses rankings has its own rule for when they are out of date.
    let checks_by_default = strategy == Some(Strategy::Adaptive) && plan.freshness.is_none();
    let checks_drift = field.optional("driftCheck", Field::bool)?.unwrap_or(checks_by_default);
    let queries = counting_queries(plan, seed);
    plan.drift_check = drift_check(plan, &queries).filter(|_| checks_drift);
    let Some(strategy) = strategy else { return refuse_for_grid(field) };

    let holdout = field.optional("holdout", holdout_share)?.unwrap_or(DEFAULT_HOLDOUT);
    let budget = field.optional("budget", |budget| budget.whole(0, MAX_ELEMENTS))?;
    let whole_grid = plan.elements().saturating_add(plan.latency_elements());
    if let Some(budget) = budget.filter(|budget| *budget >= whole_grid) {
        let mut warning =
            format!("the budget covers all {whole_grid} requests, so the grid is run");
        if budget < whole_grid + plan.drift_repeats() {
            plan.drift_check = None;
            warning += "; it has no room for the drift check";
        }
        warnings.push(warning);
        return Ok(());
    }
    if budget.is_none() && strategy == Strategy::Adaptive && plan.grid.setting_count() <= SMALL_GRID
    {
        warnings.push(format!(
            "a search would save little of the {whole_grid} requests, so the grid is run"
        ));
        return Ok(());
    }
    // Where no query is judged at all, a later check names the cause.
    if queries.is_empty()
        && plan.has_judgements()
        && plan.queries.iter().all(|query| query.judged_as.is_none())
    {
        return Ok(());
    }

    let (training, held_out) = queries.split_at(training_count(field, queries.len(), holdout)?);
    plan.drift_check = drift_check(plan, training).filter(|_| checks_drift);
    let mut search = Search {
        strategy,
        budget: budget.unwrap_or_default(),
        seed,
        training: sorted(training),
        held_out: sorted(held_out),
        learns_rankings: strategy == Strategy::Adaptive && plan.is_decided_by_ranking(),
        deeper_request: None,
        stops_by_itself: false,
    };
    let least = SearchBudget::of(plan, &search).least.min(whole_grid);
    if budget.is_none() && strategy == Strategy::Adaptive && least <= MAX_BUDGET {
        search.stops_by_itself = can_tell_when_to_stop(plan);
        let per_query = if search.stops_by_itself { CEILING_PER_QUERY } else { USUAL_PER_QUERY };
        let ceiling =
            (per_query * training.len() as u64).max(LEAST_CEILING * per_query / CEILING_PER_QUERY);
        search.budget = (least + ceiling).min(whole_grid - whole_grid / 4).clamp(least, MAX_BUDGET);
    } else {
        check_budget(field, &search, least)?;
    }
    plan.search = Some(search);
    Ok(())
}

/// A model of the first metric alone does not know what guardrails rule out, nor what labels to come will say.
fn can_tell_when_to_stop(plan: &Plan) -> bool {
    plan.guardrails.iter().all(Guardrail::is_about_latency)
        && plan.judge().is_none()
        && !plan.lacks_judgements()
}

/// Refuses the fields that mean nothing to the strategy `"grid"`.
fn refuse_for_grid(search: &Field) -> Result<(), InputError> {
    match search.get("budget")?.or(search.get("holdout")?) {
        Some(field) => Err(field
            .error("the strategy \"grid\" tries every setting on every query")
            .fix("remove this field, or write strategy: \"adaptive\"")),
        None => Ok(()),
    }
}

fn holdout_share(field: &Field) -> Result<f64, InputError> {
    let share = field.number()?;
    if (0.0..=MAX_HOLDOUT).contains(&share) {
        return Ok(share);
    }
    let fix = format!("write a share from 0 to {MAX_HOLDOUT}, such as {DEFAULT_HOLDOUT}");
    Err(field.error(format!("{share} is out of range")).fix(fix))
}

/// Returns the queries that count for the target metric. The seed shuffles them, whatever their
/// order in the file.
fn counting_queries(plan: &Plan, seed: u64) -> Vec<u32> {
    let counts = |query: &u32| {
        (plan.counts_for(*query as usize, 0) || !plan.has_judgements() || plan.judge().is_some())
            && plan.queries[*query as usize].weight > 0.0
    };
    let mut queries: Vec<_> = (0..plan.queries.len() as u32).filter(counts).collect();
    queries.sort_by_cached_key(|query| {
        content_hash(format!("{seed} {}", plan.queries[*query as usize].id).as_bytes())
    });
    queries
}

fn sorted(queries: &[u32]) -> Vec<u32> {
    let mut queries = queries.to_vec();
    queries.sort();
    queries
}

/// Plans to repeat the baseline, or else the middle of the grid, on the first few of `queries`.
fn drift_check(plan: &Plan, queries: &[u32]) -> Option<DriftCheck> {
    let grid = &plan.grid;
    let centre = grid.point(grid.axes.iter().map(|axis| axis.values.len() / 2));
    let middle = || grid.resolved(centre).unwrap_or(grid.usual_setting());
    (!queries.is_empty()).then(|| DriftCheck {
        setting: grid.baseline().unwrap_or_else(middle),
        queries: sorted(&queries[..queries.len().min(DRIFT_QUERIES)]),
    })
}

/// Returns how many of the queries are left for training once the holdout is taken.
fn training_count(search: &Field, queries: usize, holdout: f64) -> Result<usize, InputError> {
    if queries == 0 {
        return Err(search
            .error("it has no training query: none has both judgements and a weight above 0")
            .fix("give the judged queries a weight"));
    }
    let held_out = (queries as f64 * holdout).round() as usize;
    if holdout == 0.0 || (MIN_HELD_OUT..queries).contains(&held_out) {
        return Ok(queries - held_out);
    }
    let problem = format!(
        "a holdout of {holdout} keeps {held_out} of the {queries} queries that count; \
         it needs at least {MIN_HELD_OUT}, and one more for training"
    );
    let field = search.get("holdout")?.unwrap_or_else(|| search.clone());
    Err(field.error(problem).fix("add queries, change `holdout`, or write holdout: 0"))
}

fn check_budget(field: &Field, search: &Search, least: u64) -> Result<(), InputError> {
    let (budget, given) = (search.budget, field.get("budget")?);
    if least > MAX_BUDGET {
        return Err(field
            .error(format!("it needs {least} requests, and a search's limit is {MAX_BUDGET}"))
            .fix("use fewer queries"));
    }
    match given {
        None => Err(field
            .error("`budget` is missing")
            .fix(format!("add `budget`, the most requests to send: {least} or more"))),
        Some(field) if budget < least => Err(field
            .error(format!("{budget} requests are too few for this job"))
            .fix(format!("write {least} or more, or use fewer queries"))),
        Some(field) if budget > MAX_BUDGET => Err(field
            .error(format!("{budget} is above a search's limit of {MAX_BUDGET} requests"))
            .fix(format!("write {MAX_BUDGET} or less"))),
        Some(_) => Ok(()),
    }
}
