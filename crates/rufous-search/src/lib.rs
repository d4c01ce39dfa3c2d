//! Chooses which query to try under which setting. The same observations give the same choice.
//!
//! Adaptive search is Bayesian optimisation: a statistical model of the scores, the *surrogate*,
//! stands in for the search service and says which requests would teach the most. Each round
//!
//! 1. fits the *kernel*, which says how similar two settings' scores are (`hyperparameters`);
//! 2. computes the *posterior*, the model's belief once it has seen the scores (`surrogate`);
//! 3. finds the settings that may be the best (`candidates`);
//! 4. picks the requests that best tell those settings apart (`acquisition`).
//!
//! Where the metric follows from a ranking, a model of each document's score joins the surrogate (`rankings`).
//!
//! Under constraints, each of their measures gets a surrogate of its own (`constrained`).
//!
//! Warning: a search must pick the same pairs when it resumes on another machine or release. Keep
//! the order of all floating-point operations and of all random draws.

mod acquisition;
mod adaptive;
mod candidates;
mod constrained;
mod constraint;
mod design;
mod hyperparameters;
mod kernel;

pub mod matrix;
mod mean_function;
mod observation;
mod outlook;
mod posterior;
mod problem;
mod random;
mod rankings;
mod rng;
mod search;
mod space;
mod surrogate;

pub use constraint::{Constraint, Constraints, Measure};
pub use observation::{Observation, Pair};
pub use rankings::{QueryRankings, RankingMetric, Rankings, Response};
pub use rng::Rng;
pub use search::{Search, Strategy};
pub use space::{Axis, Restriction};
