//! Two settings, of one run or of two, compared query by query.

mod choice;
mod comparison;
mod gate;
mod matched;
mod matching;
mod movers;
mod options;
mod overlap;
mod requirement;
mod run_scores;
mod run_verdict;
mod setting;
mod significance;
mod warnings;

use rufous_model::Plan;
use rufous_store::ResultsError;

pub use self::choice::{Choice, check_columns, shared_metric};
pub use self::comparison::{
    ComparedQuery, ComparedSetting, Comparison, GateOutcome, LeftOut, MetricComparison, Overlap,
    PValue, QueryComparison, SegmentComparison, SignificanceTests,
};
pub use self::gate::Gate;
use self::matched::{MatchedQuery, match_queries, paired_scores};
pub use self::matching::{shared_metrics, shared_queries};

pub use self::options::{CompareOptions, Side};
pub use self::requirement::requirement;
use self::run_scores::RunScores;
use self::run_verdict::RunVerdict;
pub use self::setting::find_setting;
use self::significance::compare_family;
use crate::judgements::stored_judgements;
use crate::pass::Pass;
pub use crate::ranking::{GradedHit, ServedRanking};
pub use crate::rescoring::Rescoring;
use crate::table::Segments;

/// Compares the second side with the first. Memory grows with the queries plus the settings.
pub fn compare<'a>(sides: [Side<'a>; 2], options: &'a CompareOptions<'a>) -> Pass<'a, Comparison> {
    Box::pin(read_comparison(sides, options))
}

async fn read_comparison(
    sides: [Side<'_>; 2],
    options: &CompareOptions<'_>,
) -> Result<Comparison, ResultsError> {
    let plans = sides.map(|side| &*side.run.plan);
    let run_verdict = RunVerdict::read(sides, options.target[0], options.overview).await?;
    let sides = sides.map(|side| run_verdict.mark_winner(side));
    let (first, second) = RunScores::read_sides(sides, options).await?;
    let scores = [&first, second.as_ref().unwrap_or(&first)];
    let (queries, left_out) = match_queries(sides, scores, options.target);

    let second_judgements = stored_judgements(sides[1].run).await?;
    let first_judgements = if plans[0].judgements == plans[1].judgements {
        second_judgements.clone()
    } else {
        stored_judgements(sides[0].run).await?
    };
    let judgements = [&*first_judgements, &*second_judgements];

    let mut by_metric = Vec::new();
    for metric in shared_metrics(plans) {
        by_metric.push((plans[0].metrics[metric[0]].name.clone(), paired_scores(&queries, metric)));
    }
    let [mut gains, mut losses] = movers::largest_gains_and_losses(&queries, judgements, options);
    let one = options.query.map(|query| movers::one_query(&queries, query, judgements, options));
    let mut query = one.transpose()?;
    let (before, after) = gains
        .iter_mut()
        .chain(&mut losses)
        .chain(&mut query)
        .map(|it| (&mut it.before, &mut it.after))
        .unzip();
    movers::add_titles(sides[0].run, before).await?;
    movers::add_titles(sides[1].run, after).await?;
    let mut comparison = Comparison {
        before: describe(sides, 0, &queries),
        after: describe(sides, 1, &queries),
        metric: plans[0].metrics[options.target[0]].name.clone(),
        alpha: options.alpha,
        queries: queries.len(),
        weighted: paired_scores(&queries, options.target).has_unequal_weights(),
        left_out,
        metrics: compare_family(by_metric, options),
        tags: options.by.iter().map(|column| by_column(plans, &queries, column, options)).collect(),
        overlap: overlap::measure(&queries, options.depth),
        gains,
        losses,
        query,
        best: run_verdict.best.map(|best| plans[0].grid.param_map(best)),
        verdict: run_verdict.verdict,
        warnings: Vec::new(),
        gates: Vec::new(),
        all_queries: movers::all_queries(&queries, options.target),
        lower_is_better: plans[0]
            .metrics
            .iter()
            .filter(|it| it.formula.lower_is_better())
            .map(|it| it.name.clone())
            .collect(),
    };
    comparison.gates =
        requirement::check_all(options.required, &comparison, sides, &queries).await?;
    comparison.warnings =
        warnings::list(&comparison, sides, &queries, judgements, options.rescoring.is_some())
            .await?;
    Ok(comparison)
}

/// Describes the side with this index: 0 is before, and 1 is after.
fn describe(sides: [Side; 2], index: usize, queries: &[MatchedQuery]) -> ComparedSetting {
    let Side { run, setting, picked_as_best } = sides[index];
    let responses = || queries.iter().map(|query| query.sides[index].response);
    ComparedSetting {
        run: run.location(),
        params: run.plan.grid.param_map(setting),
        values: run.plan.grid.value_map(setting),
        is_baseline: run.plan.grid.baseline() == Some(setting),
        picked_as_best,
        failed: responses().filter(|response| response.failure.is_some()).count(),
        stale: responses().filter(|response| response.is_stale).count(),
    }
}

/// Compares the target metric for each value of a column, from the first query file that has it.
fn by_column(
    plans: [&Plan; 2],
    queries: &[MatchedQuery],
    column: &str,
    options: &CompareOptions,
) -> SegmentComparison {
    let segments = Segments::by_column(plans[0], column).unwrap_or_else(|| {
        let of_second = Segments::by_column(plans[1], column).unwrap_or_default();
        let renumbered = queries.iter().filter_map(|MatchedQuery { sides: [before, after] }| {
            Some((before.index, *of_second.names_of(after.index).first()?))
        });
        renumbered.collect()
    });
    let by_value = paired_scores(queries, options.target).split(&segments);
    let named =
        by_value.into_iter().map(|(value, scores)| (value.unwrap_or("").to_owned(), scores));
    SegmentComparison { column: column.to_owned(), values: compare_family(named, options) }
}
