//! Maps a reranker's scores onto the scale.

use rufous_model::{Judge, Scale};

use crate::grade_model::logistic;

/// How a reranker's scores are read.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ScoreMap {
    /// Linearly, between the scores of the lowest and the highest grade.
    Range([f64; 2]),
    /// As the log odds of being relevant.
    Logits,
}

impl ScoreMap {
    /// Takes the job's range. Without one, the scores are chances unless any of those that the model
    /// has given lies outside 0 to 1.
    pub fn new(judge: &Judge, mut scores: impl Iterator<Item = f64>) -> Self {
        match judge.scores {
            Some(range) => Self::Range(range),
            None if scores.all(|score| (0.0..=1.0).contains(&score)) => Self::Range([0.0, 1.0]),
            None => Self::Logits,
        }
    }

    /// Says what stands in the set as the reason for a grade.
    pub fn reason(score: f64) -> String {
        format!("The reranker's score is {score:.4}.")
    }

    pub fn grade(self, score: f64, scale: &Scale) -> f64 {
        let share = match self {
            Self::Range([low, high]) => ((score - low) / (high - low)).clamp(0.0, 1.0),
            Self::Logits => logistic(score),
        };
        f64::from(scale.top) * share
    }
}
