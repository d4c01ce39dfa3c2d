//! Phrases that several views share.

use rufous_analysis::UNJUDGED_ADVICE;
use serde_json::{Map, Value};

use crate::view::{Text, quoted, text};
use crate::words::{params, queries, score};

pub(super) const UNJUDGED: &str = "without judgements";
pub(super) const WEIGHTLESS: &str = "with a weight of 0";
pub(super) const FAILED_THROUGHOUT: &str = "that failed under every setting";

/// Follows the name of such a metric, wherever its gains are listed.
pub const LOWER_IS_BETTER: &str = " (lower is better, so a gain is a fall)";

/// Returns a difference of scores that is positive where `after` is the better one.
pub(super) fn gain(before: f64, after: f64, lower_is_better: bool) -> f64 {
    if lower_is_better { before - after } else { after - before }
}

pub(super) fn setting(values: &Map<String, Value>) -> Text {
    quoted(&params(values))
}

/// Writes one query's score, and marks it if it only stands for a failed request.
pub fn query_score(value: f64, has_failed: bool) -> String {
    if has_failed { format!("{} (failed)", score(value)) } else { score(value) }
}

/// Says that queries do not count, and why. Returns `None` if there are none.
pub(super) fn left_out(number: u64, why: &str) -> Option<Text> {
    (number > 0).then(|| format!("Left out: {} {why}", queries(number)).into())
}

/// Says how many of a setting's elements failed. Returns `None` if none did.
pub(super) fn failed_as_worst(number: u64) -> Option<Text> {
    (number > 0).then(|| format!("{number} failed, counted as the worst score").into())
}

/// Shows one of a result's warnings. `as_text` says whether a user's text may be in it.
pub(super) fn warning(message: &str, as_text: fn(&str) -> Text) -> Text {
    Text::warning(match message.strip_suffix(UNJUDGED_ADVICE) {
        Some(finding) => text![
            as_text(finding),
            Text::advice(UNJUDGED_ADVICE, "; more labels would make the scores surer")
        ],
        None => as_text(message),
    })
}
