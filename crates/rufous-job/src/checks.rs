//! The checks that a lowered job must pass, whichever format it was written in.

use rufous_formats::Field;
use rufous_metrics::{Judgements, Unjudged};
use rufous_model::{FOLDER_NAME_RULE, InputError, MOST_LISTED_POINTS, Plan, can_name_folder};

/// The most elements that a job may ask for.
pub const MAX_ELEMENTS: u64 = 1_000_000_000;
/// The most elements whose unjudged hits are estimated, which takes their rankings in memory.
pub(crate) const MAX_ESTIMATED_ELEMENTS: u64 = 20_000_000;
/// The most settings of a full grid, before `when` and `where` leave some out. Reading the results
/// takes memory for each setting.
const MAX_SETTINGS: u64 = MOST_LISTED_POINTS;

/// Refuses a job's name that cannot name its folder of results.
pub(crate) fn check_name(root: &Field, name: &str) -> Result<(), InputError> {
    if can_name_folder(name) {
        return Ok(());
    }
    Err(root.require("jobName")?.error("this cannot name a folder").fix(FOLDER_NAME_RULE))
}

/// Refuses a full grid that is too large. A search is limited by its budget instead.
pub(crate) fn check_size(root: &Field, plan: &Plan) -> Result<(), InputError> {
    if plan.search.is_some() {
        return Ok(());
    }
    let is_pooled = plan.scoring.unjudged == Unjudged::Estimate || plan.judge().is_some();
    if is_pooled && plan.elements() > MAX_ESTIMATED_ELEMENTS {
        let problem = format!(
            "its {} requests are above the limit of {MAX_ESTIMATED_ELEMENTS} for a job whose unjudged hits are estimated or go to a judge",
            plan.elements()
        );
        return Err(root.error(problem).fix("use fewer queries or values, or add a `search`"));
    }
    let settings = plan.grid.allowed_points() as f64;
    let queries = plan.queries.len();
    let problem = if settings * queries as f64 > MAX_ELEMENTS as f64 {
        format!(
            "{queries} queries under {settings:.0} settings make more than {MAX_ELEMENTS} requests"
        )
    } else if settings > MAX_SETTINGS as f64 {
        format!("the grid has {settings:.0} settings, and a whole grid's limit is {MAX_SETTINGS}")
    } else {
        return Ok(());
    };
    let fix = "give the axes fewer values, or try a part of them: search: { strategy: \"adaptive\", budget: 10000 }";
    Err(root.error(problem).fix(fix))
}

/// Warns of queries without judgements, and refuses a job in which none has any.
pub(crate) fn check_judged(
    file: &str,
    plan: &Plan,
    judgements: &Judgements,
    warnings: &mut Vec<String>,
) -> Result<(), InputError> {
    let are_needed = plan.metrics.iter().any(|metric| metric.formula.needs_judgements());
    if !plan.has_judgements()
        || !are_needed
        || plan.queries.iter().any(|query| query.judged_as.is_some())
    {
        warnings.extend(plan.unjudged_queries_warning());
        return Ok(());
    }
    let judged_query = judgements.queries().next().unwrap_or_default();
    let problem = format!(
        "no query has judgements: the job has {:?}, and {} has {judged_query:?}",
        plan.queries[0].id, plan.judgements.file
    );
    Err(InputError::new(file, problem)
        .at_section("queries")
        .fix("name queries by the same id or the same text in both files"))
}
