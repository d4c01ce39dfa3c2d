//! Appends a file's judgements to a job's set.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use rufous_analysis::file_judgements;
use rufous_formats::readers::{Rating, ReadJudgements, read_ratings};
use rufous_formats::{MAX_INPUT_BYTES, read_limited};
use rufous_model::{
    Diagnostic, InputError, JudgementFormat, JudgementKey, JudgementOptions, LabelKind, Plan,
    QueryKey, normal_query,
};
use rufous_store::{Detail, Label, ResultsError};
use serde::Serialize;

use crate::Results;

const LONGEST_NAME: usize = 100;

/// Who gave a file's grades, and how to read it.
pub struct Import {
    /// The rater of the grades that the file gives no rater for.
    pub by: Option<String>,
    /// The kind of the grades that the file does not call a model's or the clicks'.
    pub kind: LabelKind,
    pub options: JudgementOptions,
}

/// What adding a file has done.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Added {
    pub set: String,
    pub version: u64,
    /// The labels that were appended.
    pub added: usize,
    /// How many of those replace the same rater's earlier grade.
    pub replaced: usize,
    /// The labels that the set had already.
    pub unchanged: usize,
    pub warnings: Vec<String>,
}

/// Returns a rater's name as a set keeps it.
pub fn check_rater(name: &str) -> Result<String, Diagnostic> {
    let name = name.trim();
    if name.is_empty() || name.chars().count() > LONGEST_NAME || name.contains(char::is_control) {
        let fix = format!("write from 1 to {LONGEST_NAME} characters, on one line");
        return Err(Diagnostic::new("this cannot be a rater's name").fix(fix));
    }
    Ok(name.to_owned())
}

impl Results {
    /// Appends a file's grades to the job's judgement set, all of them or none.
    #[doc(hidden)]
    pub async fn add_judgements(&self, path: &Path, import: Import) -> Result<Added, ResultsError> {
        let (plan, file) = (self.run.loaded_plan().await?, path.display().to_string());
        let bytes = read_limited(path, MAX_INPUT_BYTES).map_err(|error| {
            InputError::new(&file, format!("cannot read it: {error}")).fix("name a judgement file")
        })?;
        let mut set = self.judgement_set().await?;
        let scale = set.scale_for(&plan, &*file_judgements(&self.run).await?);
        let mut options = JudgementOptions { shown: plan.shown_names(), ..import.options };
        if options.labels.is_empty() {
            options.labels.clone_from(&plan.judgement_file().options.labels);
        }
        let mut read = read_ratings(&file, &bytes, &options, &scale)?;
        let keys = query_keys(&plan, &file, &mut read)?;

        let (mut labels, mut replaced, mut unchanged) = (Vec::new(), 0, 0);
        for (Rating { query, id, rater, grade }, own_kind) in ratings(&read) {
            let kind = if own_kind == LabelKind::Person { import.kind } else { own_kind };
            let usual = (kind == LabelKind::Clicks).then(|| kind.name().to_owned());
            let Some(by) = rater.or(import.by.clone()).or(usual) else {
                let error = InputError::new(&file, "it does not say who gave its grades");
                return Err(error.fix("name the rater with --by").into());
            };
            let by = check_rater(&by).map_err(|problem| problem.context(format!("{by:?}")))?;
            for key in &keys[read.judgements.query(&query).expect("it has been read")] {
                match set.pair(key, &id).and_then(|pair| pair.grade_by(kind, &by)) {
                    Some(earlier) if earlier == grade => unchanged += 1,
                    earlier => {
                        replaced += usize::from(earlier.is_some());
                        labels.push(Label::now(key, &id, Some(grade), kind, &by));
                    }
                }
            }
        }
        let mut warnings = read.warnings;
        warnings.extend(self.unranked_warning(&plan, &labels).await?);
        let added = labels.len();
        if added > 0 {
            set.add(&scale, labels).await?;
        }
        Ok(Added {
            set: set.name().to_owned(),
            version: set.version(),
            added,
            replaced,
            unchanged,
            warnings,
        })
    }

    /// Warns of labels for the run's queries whose documents no ranking holds.
    async fn unranked_warning(
        &self,
        plan: &Plan,
        labels: &[Label],
    ) -> Result<Option<String>, ResultsError> {
        if labels.is_empty() {
            return Ok(None);
        }
        let keys = plan.query_keys();
        let mut unranked: HashMap<&QueryKey, HashSet<&str>> =
            keys.iter().map(|key| (key, HashSet::new())).collect();
        for label in labels {
            unranked.entry(&label.query).and_modify(|ids| _ = ids.insert(&label.id));
        }
        let mut scan = self.run.scan(Detail::Rankings);
        while let Some(rows) = scan.next().await? {
            let ids =
                unranked.get_mut(&keys[rows[0].element.query as usize]).expect("it has all keys");
            for row in &rows {
                if ids.is_empty() {
                    break;
                }
                row.scored_ids(plan).for_each(|id| _ = ids.remove(id));
            }
        }
        let all = unranked.iter().flat_map(|(query, ids)| ids.iter().map(move |id| (query, id)));
        Ok(all.clone().min().map(|(query, id)| {
            format!(
                "no stored ranking holds {} of the added documents, such as {id:?} for {:?}; \
                 if a spreadsheet changed them (007 to 7), open the file with its columns as text",
                all.count(),
                query.text
            )
        }))
    }
}

/// Lists each rater's last grade for each pair, or the pair's one grade where the file has no raters.
fn ratings(read: &ReadJudgements) -> Vec<(Rating, LabelKind)> {
    let mut by_pair: HashMap<(&str, &str), Vec<&Rating>> = HashMap::new();
    for rating in &read.ratings {
        let of_pair = by_pair.entry((&rating.query, &rating.id)).or_default();
        of_pair.retain(|earlier| earlier.rater != rating.rater);
        of_pair.push(rating);
    }
    let mut all = Vec::new();
    for (index, query) in read.judgements.queries().enumerate() {
        for (id, grade, kind) in read.judgements.labelled(index) {
            match by_pair
                .get(&(query, id))
                .filter(|ratings| ratings.iter().any(|it| it.rater.is_some()))
            {
                Some(ratings) => all.extend(ratings.iter().map(|it| (Rating::clone(it), kind))),
                None => {
                    let (query, id) = (query.to_owned(), id.to_owned());
                    all.push((Rating { query, id, rater: None, grade }, kind));
                }
            }
        }
    }
    all
}

/// Finds the keys of each of a file's queries. One that the run lacks is kept under its text, so
/// that a later query file finds its labels. An id alone says nothing, and is refused.
fn query_keys(
    plan: &Plan,
    file: &str,
    read: &mut ReadJudgements,
) -> Result<Vec<Vec<QueryKey>>, InputError> {
    let (judgements, own_keys) = (&read.judgements, plan.query_keys());
    let naming = JudgementKey::of(&plan.queries, judgements);
    let mut keys = vec![Vec::new(); judgements.queries().len()];
    let mut by_name: HashMap<String, Vec<&QueryKey>> = HashMap::new();
    let mut is_by_id = matches!(read.format, JudgementFormat::Trec | JudgementFormat::Beir);
    for ((link, key), query) in
        naming.find(&plan.queries, judgements).into_iter().zip(&own_keys).zip(&plan.queries)
    {
        if let Some(link) = link {
            keys[link].push(key.clone());
            is_by_id |= naming == JudgementKey::QueryId && query.id != query.text;
        }
        by_name.entry(key.text.clone()).or_default().push(key);
        by_name.entry(normal_query(&key.to_string())).or_default().push(key);
    }
    let are_numbers =
        judgements.queries().all(|name| name.bytes().all(|byte| byte.is_ascii_digit()));
    let mut foreign = Vec::new();
    for (index, name) in
        judgements.queries().enumerate().filter(|(it, _)| keys[*it].is_empty()).collect::<Vec<_>>()
    {
        let text = match judgements.details(index) {
            Some(details) => details.text.as_deref(),
            None => Some(name).filter(|_| !is_by_id && !are_numbers),
        };
        if let Some(found) = by_name.get(&normal_query(text.unwrap_or(name))) {
            keys[index].extend(found.iter().copied().cloned());
        } else if let Some(text) = text {
            keys[index].push(QueryKey::of_text(text));
            foreign.push(text);
        } else {
            let problem = format!(
                "the run has no query with the id {name:?}, and a set knows a query by its text"
            );
            return Err(InputError::new(file, problem)
                .at_section("queries")
                .fix("write the query's text in its place, or remove its rows"));
        }
    }
    if let Some(first) = foreign.first() {
        read.warnings.push(format!(
            "{file}: {} of its {} queries are not in the run, such as {first:?}; the set keeps their labels for later",
            foreign.len(),
            keys.len()
        ));
    }
    for keys in &mut keys {
        keys.sort();
        keys.dedup();
    }
    Ok(keys)
}
