//! Lays a job's judgement set over its judgement file, for one run.

use std::sync::Arc;

use rufous_job::layers;
use rufous_judging::JudgementSet;
use rufous_metrics::{Judgements, Scorer};
use rufous_model::{AppliedSet, Diagnostic, LabelKind, Plan};
use rufous_store::ResultsError;

/// The judgements of a new run, with the files that it stores of them.
#[derive(Clone)]
pub struct Judged {
    pub judgements: Arc<Judgements>,
    /// The judgement file, and then that file merged with the set if the set has anything to add.
    files: Vec<Arc<Vec<u8>>>,
}

impl Judged {
    pub fn of_file(judgements: Arc<Judgements>, bytes: Arc<Vec<u8>>) -> Self {
        Self { judgements, files: vec![bytes] }
    }

    pub fn files(&self) -> Vec<&[u8]> {
        self.files.iter().map(|bytes| &bytes[..]).collect()
    }

    /// Lays the set over these judgements of a file, to which the plan's queries must be linked.
    /// The plan then has the two merged, and the set's version. An empty set changes nothing.
    pub fn under_set(
        mut self,
        set: &JudgementSet,
        plan: &mut Arc<Plan>,
    ) -> Result<Self, ResultsError> {
        if set.version() == 0 {
            return Ok(self);
        }
        let plan = Arc::make_mut(plan);
        let (mut merged, mut kinds) = (Judgements::builder(), LabelKind::ALL.map(|kind| (0, kind)));
        for (query, key) in plan.queries.iter().zip(plan.query_keys()) {
            let link = query.judged_as.as_ref().and_then(|name| self.judgements.query(name));
            for (id, grade, kind) in link.into_iter().flat_map(|it| self.judgements.labelled(it)) {
                merged.add_of_kind(&query.id, id, grade, kind);
            }
            for pair in set.pairs_of(&key) {
                let (kind, grade) = pair.grade();
                merged.add_of_kind(&query.id, pair.id(), grade, kind);
                kinds.iter_mut().for_each(|(count, own)| *count += u64::from(*own == kind));
            }
        }
        let judged_by =
            kinds.into_iter().filter(|(count, _)| *count > 0).max().map(|(_, kind)| kind);
        let file = plan.judgements.clone();
        plan.applied_set =
            Some(AppliedSet { version: set.version(), judged_by, file: file.clone() });
        if judged_by.is_none() {
            return Ok(self);
        }

        let own_name = format!("the judgement set {}", set.name());
        let name = if file.exists() { format!("{} + {own_name}", file.file) } else { own_name };
        let layer = layers::write(name, &merged.build(), file.options.labels.clone())?;
        for query in &mut plan.queries {
            query.judged_as = layer.judgements.query(&query.id).map(|_| query.id.clone());
        }
        plan.judgements = layer.source;
        plan.judgements.base = Some(file.version().to_owned());
        self.judgements = Arc::new(layer.judgements);
        self.files.push(Arc::new(layer.bytes));
        Scorer::new(plan.ranked_metrics(), &plan.scoring, self.judgements.clone())
            .map_err(|error| Diagnostic::from(error).context(&plan.judgements.file))?;
        Ok(self)
    }
}
