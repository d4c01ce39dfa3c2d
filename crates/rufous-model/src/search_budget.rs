//! How a search's budget is shared among its preflight, its strategy and its hold-out.

use crate::{Plan, Search, Strategy};

/// The shares of a search's budget, in elements.
#[derive(Debug, Clone, Copy)]
pub struct SearchBudget {
    /// The smallest budget with which the search can run.
    pub least: u64,
    /// The most that the strategy may see, with the preflight and a baseline on the grid.
    pub training: u64,
    /// The most for the preflight, not counting the drift check. It gets its minimum plus a tenth
    /// of the budget above `least`.
    pub preflight: u64,
}

impl SearchBudget {
    /// The preflight's size where the budget has nothing to spare.
    pub const LEAST_PREFLIGHT: u64 = 24;

    pub fn of(plan: &Plan, search: &Search) -> Self {
        let training_queries = search.training.len() as u64;
        let baseline = plan.grid.baseline();
        let is_baseline_off_grid = baseline == Some(plan.grid.points());

        let hold_out = search.held_out.len() as u64 * (1 + u64::from(baseline.is_some()));
        let off_grid_baseline = if is_baseline_off_grid { training_queries } else { 0 };
        let hidden_from_strategy = hold_out + off_grid_baseline + plan.check_elements();

        let fixed = match baseline {
            Some(_) if is_baseline_off_grid => 0,
            Some(_) => training_queries,
            None => plan.drift_check.as_ref().map_or(0, |check| check.queries.len() as u64),
        };
        let chosen = match search.strategy {
            Strategy::Random => training_queries,
            Strategy::Adaptive => 3 * training_queries,
        };
        let least = hidden_from_strategy + Self::LEAST_PREFLIGHT + fixed + chosen;
        Self {
            least,
            training: search.budget.saturating_sub(hidden_from_strategy),
            preflight: Self::LEAST_PREFLIGHT + search.budget.saturating_sub(least) / 10,
        }
    }
}
