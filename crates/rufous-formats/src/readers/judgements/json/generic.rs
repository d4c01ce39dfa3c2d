//! Reads JSON of no tool's own: a dictionary `{query: {document: grade}}`, or one record for each
//! judgement.

use rufous_metrics::QueryDetails;
use rufous_model::{InputError, JudgementOptions, LabelKind};
use serde_json::Value;

use super::values::{add, add_by_id};
use crate::field::Field;
use crate::readers::column_names::{DOCUMENT_ID, FINAL_GRADE, GRADE, QUERY, QUERY_ID};
use crate::readers::json::{cell_text, exact_text, find_member};
use crate::readers::judgements::collector::JudgementCollector;
use crate::readers::table::column_key;

fn members_all(value: &Value, test: impl Fn(&Value) -> bool) -> bool {
    value.as_object().is_some_and(|members| members.values().all(test))
}

fn is_scalar(value: &Value) -> bool {
    !value.is_object() && !value.is_array()
}

/// Returns whether every member is an object of grades. A query may have any name, even one that
/// marks another format.
pub(super) fn is_dictionary_of_grades(document: &Field) -> bool {
    members_all(document.value, |grades| members_all(grades, is_scalar))
}

/// Returns whether every member is a list of ids, and not all of them are empty.
pub(super) fn is_dictionary_of_lists(document: &Field) -> bool {
    let is_list = |ids: &Value| ids.as_array().is_some_and(|ids| ids.iter().all(is_scalar));
    members_all(document.value, is_list) && !members_all(document.value, |ids| ids.get(0).is_none())
}

/// The members of a record.
struct Record<'a> {
    query: Field<'a>,
    query_id: Option<Field<'a>>,
    document: Field<'a>,
    grade: Field<'a>,
}

impl<'a> Record<'a> {
    fn find(document: &Field<'a>, options: &JudgementOptions) -> Option<Self> {
        let members = document.members().ok()?;
        let find = |keys: &[&str]| {
            let (_, member) = &members[find_member(&members, keys)?];
            is_scalar(member.value).then(|| member.clone())
        };
        if let Some(names) = &options.columns {
            let [query, document, grade] = names.each_ref().map(|name| find(&[&column_key(name)]));
            return Some(Self {
                query: query?,
                query_id: None,
                document: document?,
                grade: grade?,
            });
        }
        let has_text = find_member(&members, QUERY) != find_member(&members, QUERY_ID);
        Some(Self {
            query: find(QUERY)?,
            query_id: find(QUERY_ID).filter(|_| has_text),
            document: find(DOCUMENT_ID)?,
            grade: find(FINAL_GRADE).or_else(|| find(GRADE))?,
        })
    }
}

pub(super) fn is_record(document: &Field, options: &JudgementOptions) -> bool {
    Record::find(document, options).is_some()
}

pub(super) fn read(
    document: &Field,
    options: &JudgementOptions,
    collector: &mut JudgementCollector,
) -> Result<(), InputError> {
    if let Some(record) = Record::find(document, options) {
        collector.kind = LabelKind::of_name(document.value["kind"].as_str().unwrap_or_default());
        return read_record(&record, collector);
    }
    for (query, judged) in document.members()? {
        if is_scalar(judged.value) {
            return Err(document
                .error("this is neither a judgement nor a dictionary of them")
                .fix(
                    r#"write {"query": "oak", "docid": "d1", "rating": 2}, or {"oak": {"d1": 2}}"#,
                ));
        }
        if judged.value.is_object() {
            add_by_id(query, &judged, collector)?;
            continue;
        }
        collector.warn_once("documents that are listed without grades have the grade 1");
        for id in judged.items()? {
            collector.add(query, &exact_text(&id)?, 1.0).map_err(|error| id.place(error))?;
        }
    }
    Ok(())
}

fn read_record(record: &Record, collector: &mut JudgementCollector) -> Result<(), InputError> {
    if record.grade.value.is_null() {
        collector.warn_once("records without a grade are skipped");
        return Ok(());
    }
    let text = exact_text(&record.query)?.trim().to_owned();
    let query = match &record.query_id {
        Some(id) => {
            let id = Some(cell_text(id.value)).filter(|id| !id.is_empty());
            collector.describe(
                &text,
                QueryDetails { id, text: Some(text.clone()), ..Default::default() },
            )
        }
        None => text,
    };
    add(&query, &record.document, &record.grade, collector)
}
