//! Converts the API's results to and from the structs that the store writes in a run's summary.
//!
//! Every conversion names every field, so a new field does not compile until someone has decided
//! whether it is stored.

use rufous_store::summary::{
    StoredAgreement, StoredAxisEffect, StoredBreach, StoredByConcept, StoredBySegment,
    StoredChangedQuery, StoredConceptGain, StoredConceptStanding, StoredConfirmation,
    StoredConnectionLatency, StoredDeployment, StoredGain, StoredGuardrailOutcome, StoredLabelling,
    StoredLatencyComparison, StoredLeaderboard, StoredMeasuredLatency, StoredNearestSetting,
    StoredPercentiles, StoredRequestChange, StoredSearchSummary, StoredSegmentStanding,
    StoredSettingChange, StoredSettingLatency, StoredSourceStanding, StoredStanding, StoredTimings,
    StoredVerdict, StoredWithoutJudgements,
};
use serde_json::json;

use crate::deployment::{Deployment, RequestChange};
use crate::guardrails::{Breach, GuardrailOutcome};
use crate::latency::{LatencyComparison, MeasuredLatency};
use crate::leaderboard::{Leaderboard, SearchSummary, Standing};
use crate::per_source::SourceStanding;
use crate::segments::{ByConcept, BySegment, ConceptGain, ConceptStanding, SegmentStanding};
use crate::timings::{ConnectionLatency, Percentiles, SettingLatency, Timings};
use crate::verdict::{
    Agreement, AxisEffect, Confirmation, Gain, Labelling, LabellingStatus, NearestSetting, Verdict,
};
use crate::without_judgements::{ChangedQuery, SettingChange, WithoutJudgements};

/// Implements `From` both ways between two structs with the same fields. A field is moved as it is,
/// or through the function that follows its name.
macro_rules! convert {
    ($api:ident <=> $stored:ident: $($fields:tt)+) => {
        convert!($api => $stored: $($fields)+);
        convert!($stored => $api: $($fields)+);
    };
    ($from:ident => $to:ident: $($field:ident $(by $function:ident)?),+) => {
        impl From<$from> for $to {
            fn from($from { $($field),+ }: $from) -> Self {
                Self { $($field: $($function)?($field)),+ }
            }
        }
    };
}

fn nested<A, B: From<A>>(value: A) -> B {
    B::from(value)
}

fn optional<A, B: From<A>>(value: Option<A>) -> Option<B> {
    value.map(B::from)
}

fn list<A, B: From<A>>(values: Vec<A>) -> Vec<B> {
    values.into_iter().map(B::from).collect()
}

convert!(Leaderboard <=> StoredLeaderboard:
    metric, best by optional, baseline by optional, top by list, ruled_out by list, settings, queries, weighted, lower_is_better, weightless_queries, unjudged_queries, failed_queries, request,
    deployment by optional, latency by optional, segments by list, verdict by optional,
    search by optional, sources by list, stale, by_concept by optional,
    without_judgements by optional
);
convert!(SearchSummary <=> StoredSearchSummary:
    strategy, budget, grid_requests, grid_settings, tried_settings, held_out_queries,
    held_out_best, held_out_baseline, unsent_queries, expected_left
);
convert!(SourceStanding <=> StoredSourceStanding: name, params, value, metrics, queries, failures);

convert!(Verdict <=> StoredVerdict:
    beats_baseline, cut_short, gain by optional, ties, tied, nearest by optional,
    guardrails by list, axes by list, judged_by,
    confirmation by optional, labelling by optional, agreement by optional, warnings
);
convert!(Confirmation <=> StoredConfirmation:
    params, value, low, high, confidence, labels, approximate, judged_by
);
convert!(Agreement <=> StoredAgreement: judges, pairs, same, kappa, correlation, bias);
convert!(WithoutJudgements <=> StoredWithoutJudgements:
    depth, queries, settings, reference by optional, most_different by list, most_changed by list,
    empty_queries, empty_examples
);
convert!(SettingChange <=> StoredSettingChange: params, empty, overlap, changed_queries, failed);
convert!(ChangedQuery <=> StoredChangedQuery: query, overlap);
convert!(Gain <=> StoredGain: value, low, high, confidence, method, optimistic);
convert!(AxisEffect <=> StoredAxisEffect: name, overall, at_best, estimated);

convert!(ByConcept <=> StoredByConcept: params, concepts by list);
convert!(ConceptStanding <=> StoredConceptStanding: concept, queries, value, baseline by optional);
convert!(ConceptGain <=> StoredConceptGain: value, gain, interval, wins, losses);

convert!(BySegment <=> StoredBySegment: column, params, segments by list);
convert!(SegmentStanding <=> StoredSegmentStanding:
    segment, queries, value, baseline by optional, hurt
);
convert!(GuardrailOutcome <=> StoredGuardrailOutcome:
    condition, met, baseline_met, met_held_out, values, baseline_values, reason, ruled_out, cost,
    cost_is_estimated, best_without
);
convert!(Breach <=> StoredBreach: condition, measured, reason);
convert!(NearestSetting <=> StoredNearestSetting: params, value, changed_axes);
convert!(Deployment <=> StoredDeployment: request, changes by list);
convert!(RequestChange <=> StoredRequestChange: path, before, after);
convert!(LatencyComparison <=> StoredLatencyComparison:
    clock, engine_too_quick, settings by list
);
convert!(MeasuredLatency <=> StoredMeasuredLatency:
    params, value, latency by nested, mean, failed, ratio, interval
);
convert!(Timings <=> StoredTimings: stages, connections by list, settings by list, comparable);
convert!(ConnectionLatency <=> StoredConnectionLatency: address, source, latency by nested);
convert!(SettingLatency <=> StoredSettingLatency: params, latency by nested);
convert!(Percentiles <=> StoredPercentiles: answers, p50, p90, p99, max);

impl From<Standing> for StoredStanding {
    /// The setting's index is not stored.
    fn from(standing: Standing) -> Self {
        let Standing { rank, params, values, value, metrics, failed, breaks, setting: _ } =
            standing;
        Self { rank, params, values, value, metrics, failed, breaks: list(breaks) }
    }
}

impl From<StoredStanding> for Standing {
    fn from(stored: StoredStanding) -> Self {
        let StoredStanding { rank, params, values, value, metrics, failed, breaks } = stored;
        Self { rank, params, values, value, metrics, failed, breaks: list(breaks), setting: 0 }
    }
}

impl From<Labelling> for StoredLabelling {
    fn from(labelling: Labelling) -> Self {
        let Labelling { status, more_labels, judged, unjudged, chance_best, min_gain } = labelling;
        let status = json!(status).as_str().unwrap_or_default().to_owned();
        Self { status, more_labels, judged, unjudged, chance_best, min_gain }
    }
}

impl From<StoredLabelling> for Labelling {
    fn from(stored: StoredLabelling) -> Self {
        let StoredLabelling { status, more_labels, judged, unjudged, chance_best, min_gain } =
            stored;
        let status = serde_json::from_value(json!(status)).unwrap_or(LabellingStatus::MoreLabels);
        Self { status, more_labels, judged, unjudged, chance_best, min_gain }
    }
}
