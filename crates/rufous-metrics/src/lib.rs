//! Information retrieval metrics, with trec_eval's definitions.
//!
//! ```
//! use std::sync::Arc;
//! use rufous_metrics::{Judgements, Scorer, Scoring, Scratch};
//!
//! let judgements: Judgements = [("oak desk", "d1", 3.0), ("oak desk", "d2", 1.0)].into_iter().collect();
//! let scorer = Scorer::new(vec!["RR".parse()?], &Scoring::default(), Arc::new(judgements))?;
//!
//! let query = scorer.judgements().query("oak desk");
//! let mut scores = Vec::new();
//! scorer.score(query, ["d9", "d1"].into_iter(), &mut Scratch::default(), &mut scores);
//! assert_eq!(scores, [Ok(0.5)]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod calculation;
mod expected;
mod formulas;
pub mod fusion;
mod grade_distribution;
mod identical_ids;
mod judgements;
mod kolibri;
mod label_kind;
mod metric;
mod metric_name;
mod query_details;
mod resolved_metric;
mod score;
mod scorer;
mod scoring;
mod split_mix;
pub mod statistics;

pub use calculation::Calculation;
pub use expected::{ExpectedMetric, Normaliser};
pub use grade_distribution::GradeDistribution;
pub use identical_ids::IdenticalIds;
pub use judgements::{Conflict, Judgements, JudgementsBuilder};
pub use label_kind::LabelKind;
pub use metric::Metric;
pub use metric_name::MetricError;
pub use query_details::QueryDetails;
pub use score::{Score, Unscored};
pub use scorer::{Scorer, Scratch};
pub use scoring::{Formulas, Scoring, ScoringError, Unjudged, Validation};
pub use split_mix::SplitMix64;
