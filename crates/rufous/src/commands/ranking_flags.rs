//! The flags with which `best` and `report` rank a run's settings.

use rufous_results::Best;

#[derive(Debug, clap::Args)]
pub struct RankingFlags {
    /// The metric to rank by [default: the job's first]
    #[arg(long, short, value_name = "M")]
    pub metric: Option<String>,
    /// A guardrail in place of the job's, such as 'nDCG@10[tier=head] >= baseline - 0.01'; repeat it for several
    #[arg(long, value_name = "CONDITION")]
    require: Vec<String>,
    /// Rank as if the job had no guardrail
    #[arg(long, conflicts_with = "require")]
    no_guardrails: bool,
    /// Show results for each value of this column of the query file [default: the job's segments]
    #[arg(long, value_name = "COLUMN")]
    by: Vec<String>,
}

impl RankingFlags {
    pub fn options(&self) -> Best {
        let mut options = Best::new().named_as_flags();
        if let Some(name) = &self.metric {
            options = options.metric(name);
        }
        if self.no_guardrails {
            options = options.without_guardrails();
        }
        for condition in &self.require {
            options = options.require(condition);
        }
        for column in &self.by {
            options = options.by(column);
        }
        options
    }
}
