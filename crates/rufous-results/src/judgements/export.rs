//! Writes a job's judgement set for other tools.

use std::collections::{HashMap, HashSet};
use std::io::Write;
use std::time::{Duration, UNIX_EPOCH};

use rufous_analysis::file_judgements;
use rufous_formats::export::{
    ExportedPair, write_judgement_csv, write_qrels, write_quepid_book, write_records,
    write_workbench_judgements,
};
use rufous_judging::JudgedPair;
use rufous_model::{Query, QueryKey};
use rufous_store::{Label, ResultsError};

use crate::Results;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SetFormat {
    /// Each pair's grade, as `query,docid,rating`.
    Csv,
    /// Every entry of the set, as a table.
    Raw,
    Trec,
    QuepidBook,
    Workbench,
}

impl Results {
    /// Writes the job's judgement set as it stands, and returns what the output does not show.
    #[doc(hidden)]
    pub async fn export_judgements(
        &self,
        format: SetFormat,
        out: &mut (dyn Write + Send),
    ) -> Result<Vec<String>, ResultsError> {
        let (plan, set) = (self.run.loaded_plan().await?, self.judgement_set().await?);
        let judged = set.pairs();
        let ids: HashSet<_> = set.labels().iter().map(|label| label.id.as_str()).collect();
        let has_documents = matches!(format, SetFormat::Raw | SetFormat::QuepidBook);
        let documents = self.run.documents(|id| has_documents && ids.contains(id)).await?;
        let keys = plan.query_keys();
        let queries: HashMap<&QueryKey, &Query> = keys.iter().zip(&plan.queries).rev().collect();
        let mut keys_by_text: HashMap<&str, HashSet<&QueryKey>> = HashMap::new();
        for key in keys.iter().chain(judged.iter().map(|pair| pair.query())) {
            keys_by_text.entry(&key.text).or_default().insert(key);
        }
        let exported = |pair: &JudgedPair| {
            let (key, (kind, grade)) = (pair.query(), pair.grade());
            let ratings = pair.labels().filter(|(label, _)| label.kind == kind);
            ExportedPair {
                query: match keys_by_text[key.text.as_str()].len() {
                    1 => queries.get(key).map_or(&key.text, |query| &query.text).clone(),
                    _ => key.to_string(),
                },
                query_id: queries.get(key).map(|query| query.id.clone()),
                id: pair.id().to_owned(),
                grade,
                ratings: ratings.map(|(label, grade)| (label.by.clone(), grade)).collect(),
                document: documents.get(pair.id()).cloned().unwrap_or_default(),
            }
        };
        let pairs = Vec::from_iter(judged.iter().map(exported));
        let mut warnings = Vec::new();
        match format {
            SetFormat::Csv => write_judgement_csv(&pairs, out)?,
            SetFormat::Raw => {
                let title = |id: &str| documents.get(id).and_then(|it| it.title(&plan.show));
                write_entries(set.labels(), title, out)?;
            }
            SetFormat::Trec => {
                let rounded = pairs.iter().filter(|pair| pair.grade.fract() != 0.0).count();
                if rounded > 0 {
                    warnings.push(format!("TREC's grades are whole, so {rounded} are rounded"));
                }
                write_qrels(&pairs, out)?;
            }
            SetFormat::QuepidBook => {
                let scale = set.scale_for(&plan, &*file_judgements(&self.run).await?);
                write_quepid_book(set.name(), &scale, &pairs, out)?;
            }
            SetFormat::Workbench => write_workbench_judgements(set.name(), &pairs, out)?,
        }
        if set.labels().is_empty() {
            warnings.push(format!("the judgement set {} has no label yet", set.name()));
        }
        out.flush()?;
        Ok(warnings)
    }
}

/// Writes every label in the order in which it was given. One that takes a grade back has no rating.
fn write_entries(
    labels: &[Label],
    title: impl Fn(&str) -> Option<String>,
    out: &mut dyn Write,
) -> std::io::Result<()> {
    let header =
        ["query", "docid", "rating", "by", "kind", "time", "reason", "chance", "title", "prompt"];
    let number = |value: Option<f64>| value.map(|it| it.to_string()).unwrap_or_default();
    let record = |label: &Label| {
        vec![
            label.query.to_string(),
            label.id.clone(),
            number(label.grade),
            label.by.clone(),
            label.kind.name().to_owned(),
            humantime::format_rfc3339_millis(UNIX_EPOCH + Duration::from_millis(label.at))
                .to_string(),
            label.reason.clone().unwrap_or_default(),
            number(label.chance),
            title(&label.id).unwrap_or_default(),
            label.asked.as_ref().map(|asked| asked.prompt.clone()).unwrap_or_default(),
        ]
    };
    write_records(
        [header.map(str::to_owned).to_vec()].into_iter().chain(labels.iter().map(record)),
        out,
    )
}
