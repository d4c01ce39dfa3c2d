//! Reads a job's `calculations`, which name its metrics, its query and its judgements.

use rufous_formats::Field;
use rufous_job::Loader;
use rufous_metrics::{Metric, Scoring, Validation};
use rufous_model::response::ResponseSpec;
use rufous_model::{InputError, PlannedMetric};

use super::resources::Resources;
use crate::job_file::metrics::{MetricList, scoring};
use crate::job_file::warnings::warn;

/// Kolibri counts the judged hits down to each of these ranks, and a short job has an NDCG for each.
const USUAL_CUTOFFS: [usize; 5] = [2, 4, 8, 12, 24];
const SHORT_JOB_THRESHOLD: f64 = 0.2;
/// All `IR_METRICS` of one job have to agree on these.
const SHARED_BY_JUDGED: [&str; 4] = [
    "/queryParamName",
    "/productIdsKey",
    "/judgementsResource/identifier",
    "/metricsCalculation/judgementHandling",
];

pub(super) struct Calculations<'a> {
    pub query_param: Field<'a>,
    pub judgement_file: Field<'a>,
    pub scoring: Scoring,
    judged: MetricList,
    /// The entries that need no judgements.
    selected: Vec<Field<'a>>,
}

impl<'a> Calculations<'a> {
    /// Reads some lists of calculations. Also returns the field that names the selector of the ids.
    pub fn of_lists(
        lists: &[Field<'a>],
        resources: &Resources<'a>,
    ) -> Result<(Self, Field<'a>), InputError> {
        let (mut judged, mut selected, mut first) = (MetricList::default(), Vec::new(), None);
        for list in lists {
            for entry in list.items()? {
                if entry.require("type")?.str()? != "IR_METRICS" {
                    selected.push(entry);
                    continue;
                }
                check_agreement(first.get_or_insert(entry.clone()), &entry)?;
                let metrics = entry.require("metricsCalculation")?.require("metrics")?;
                judged.add_judged(&metrics, &["DCG", "NDCG", "PRECISION", "RECALL", "ERR"])?;
            }
        }
        let first = first.ok_or_else(|| {
            let problem =
                "there is no `IR_METRICS` calculation, by which Rufous knows the query and the ids";
            lists[0].error(problem).fix("add one")
        })?;
        let provider = first.require("judgementsResource")?.require("identifier")?;
        let supplier = resources.find(&provider, "JUDGEMENT_PROVIDER")?;
        supplier.require("type")?.word(&["JUDGEMENTS_FROM_FILE"])?;
        let handling = first.require("metricsCalculation")?.require("judgementHandling")?;
        let calculations = Self {
            query_param: first.require("queryParamName")?,
            judgement_file: supplier.require("file")?,
            scoring: Scoring { is_later_kolibri: true, ..scoring(&handling)? },
            judged,
            selected,
        };
        Ok((calculations, first.require("productIdsKey")?))
    }

    pub fn of_short_job(job: &Field<'a>) -> Result<Self, InputError> {
        let mut judged = MetricList::default();
        for k in USUAL_CUTOFFS {
            judged.add_implied(format!("NDCG@{k}"), Metric::kolibri_ndcg(k));
        }
        for k in [2, 4] {
            let name = |kind: &str| format!("{kind}@k={k},t={SHORT_JOB_THRESHOLD}");
            judged
                .add_implied(name("PRECISION"), Metric::kolibri_precision(k, SHORT_JOB_THRESHOLD));
            judged.add_implied(name("RECALL"), Metric::kolibri_recall(k, SHORT_JOB_THRESHOLD));
        }
        let validations = vec![Validation::ExistResults, Validation::ExistJudgements];
        Ok(Self {
            query_param: job.require("queryParameter")?,
            judgement_file: job.require("judgementFilePath")?,
            scoring: Scoring { validations, is_later_kolibri: true, ..Scoring::default() },
            judged,
            selected: job.optional("otherCalculations", Field::items)?.unwrap_or_default(),
        })
    }

    /// Lists all metrics, and warns of those that are left out.
    pub fn metrics(
        self,
        response: &ResponseSpec,
        loader: &mut Loader,
    ) -> Result<Vec<PlannedMetric>, InputError> {
        let mut list = self.judged;
        for entry in &self.selected {
            let kind = entry.require("type")?;
            if kind.str()? == "STRING_SEQUENCE_VALUE_OCCURRENCE_HISTOGRAM" {
                let name = entry.require("name")?.str()?;
                warn(
                    loader,
                    entry,
                    format!(
                        "the histogram `{name}` is left out, since a metric in Rufous is one number"
                    ),
                );
            } else {
                list.add_selected(entry, &kind, response, loader)?;
            }
        }
        for k in USUAL_CUTOFFS {
            list.add_implied(format!("J@{k}"), Metric::kolibri_judged(k));
        }
        list.finish(&self.query_param)
    }
}

fn check_agreement(first: &Field, other: &Field) -> Result<(), InputError> {
    let differs = |pointer: &&str| first.value.pointer(pointer) != other.value.pointer(pointer);
    let Some(pointer) = SHARED_BY_JUDGED.into_iter().find(differs) else { return Ok(()) };
    let name = pointer[1..].replace('/', ".");
    let problem =
        format!("its `{name}` differs from that of the first `IR_METRICS`, and a job has only one");
    Err(other.error(problem).fix("move this calculation into a job of its own"))
}
