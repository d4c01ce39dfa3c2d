//! Which settings and which metric a user's words pick for a comparison.

use rufous_model::{Diagnostic, Plan, suggest};
use rufous_store::{ResultsError, Run};

use super::matching::{shared_metrics, shared_queries};
use super::options::Side;
use super::setting::find_setting;

/// Finds a metric's index in each plan. Without a name, it takes the first metric that both have.
pub fn shared_metric(plans: [&Plan; 2], name: Option<&str>) -> Result<[usize; 2], Diagnostic> {
    let wanted = name.map(|name| plans[0].metric_index(name)).transpose()?;
    let is_wanted = |metric: &[usize; 2]| wanted.is_none_or(|wanted| wanted == metric[0]);
    shared_metrics(plans).into_iter().find(is_wanted).ok_or_else(|| {
        let metric = name.unwrap_or("any metric of the first");
        Diagnostic::new(format!("the second run did not compute {metric}"))
            .fix("give both jobs the same `metrics`")
    })
}

/// Refuses a column to group by that neither query file has.
pub fn check_columns(columns: &[String], plans: [&Plan; 2]) -> Result<(), Diagnostic> {
    let mut known: Vec<_> = plans.iter().flat_map(|plan| &plan.columns).collect();
    known.sort();
    known.dedup();
    if let Some(column) = columns.iter().find(|column| !known.contains(column)) {
        let problem = format!("the query file has no column `{column}`");
        return Err(Diagnostic::new(problem).fix(suggest(column, &known)));
    }
    Ok(())
}

/// The user's words for each side, as [`find_setting`] takes them. No words mean the default.
pub struct Choice<'a> {
    pub before: &'a [String],
    pub after: &'a [String],
    /// The metric that picks the best, as its index in each plan.
    pub target: [usize; 2],
    /// What stands in front of `before` and `after` in messages.
    pub option_prefix: &'a str,
}

impl Choice<'_> {
    /// Finds the side before and the side after, in one run or in two.
    pub async fn sides<'a>(
        &self,
        first: &'a Run,
        second: Option<&'a Run>,
    ) -> Result<[Side<'a>; 2], ResultsError> {
        match second {
            Some(second) => self.of_two_runs(first, second).await,
            None => self.of_one_run(first).await,
        }
    }

    async fn of_one_run<'a>(&self, run: &'a Run) -> Result<[Side<'a>; 2], ResultsError> {
        // A named winner may turn out to be the baseline itself, so a named side is not refused.
        if run.plan.grid.setting_count() == 1 && self.after.is_empty() {
            let refusal = Diagnostic::new("this run has only one setting");
            return Err(refusal.fix("name a second run to compare it with").into());
        }
        let before = self.side(run, 0, self.before, "baseline").await?;
        Ok([before, self.side(run, 1, self.after, "best").await?])
    }

    async fn of_two_runs<'a>(
        &self,
        first: &'a Run,
        second: &'a Run,
    ) -> Result<[Side<'a>; 2], ResultsError> {
        if shared_queries([&first.plan, &second.plan]).is_empty() {
            let refusal = Diagnostic::new("the runs share no query, by id or by text");
            return Err(refusal.fix("run both on the same queries").into());
        }
        let has_baseline = |run: &Run| run.plan.grid.baseline().is_some();
        let default = |run: &Run| if has_baseline(run) { "baseline" } else { "best" };
        let before = self.side(first, 0, self.before, default(first)).await?;

        // An index means nothing in another grid, so the setting is looked up by its values.
        let values: Vec<_> = (first.plan.grid.params(before.setting))
            .map(|(name, value)| format!("{name}={value}"))
            .collect();
        let follows_before = !self.before.is_empty() || !has_baseline(second);
        if self.after.is_empty() && follows_before && !values.is_empty() {
            match self.side(second, 1, &values, "").await {
                Ok(after) => return Ok([before, after]),
                Err(error) if !self.before.is_empty() && second.plan.grid.setting_count() > 1 => {
                    return Err(error);
                }
                Err(_) => {}
            }
        }
        Ok([before, self.side(second, 1, self.after, default(second)).await?])
    }

    /// Finds the side with this index: 0 is before, and 1 is after.
    async fn side<'a>(
        &self,
        run: &'a Run,
        index: usize,
        given: &[String],
        default: &str,
    ) -> Result<Side<'a>, ResultsError> {
        let words = if given.is_empty() {
            vec![default]
        } else {
            given.iter().map(String::as_str).collect()
        };
        let option = format!("{}{}", self.option_prefix, ["before", "after"][index]);
        let setting = find_setting(run, &option, &words, self.target[index]).await?;
        Ok(Side {
            run,
            setting,
            picked_as_best: words == ["best"] && run.plan.grid.setting_count() > 1,
        })
    }
}
