//! Reads Kolibri's JSON lines.

use rufous_model::kolibri::KolibriKeys;
use rufous_model::{InputError, LabelKind};
use serde_json::Value;

use super::values::add;
use crate::field::Field;
use crate::readers::json::exact_text;
use crate::readers::judgements::collector::JudgementCollector;

pub(super) fn read(
    document: &Field,
    keys: &KolibriKeys,
    collector: &mut JudgementCollector,
) -> Result<(), InputError> {
    let query = exact_text(&document.require(&keys.query)?)?;
    collector.kind = LabelKind::of_name(document.value["kind"].as_str().unwrap_or_default());
    let products = document.require(&keys.products)?;
    let (mut ids, mut scores) = (Vec::new(), Vec::new());
    find_ids_and_scores(&products, keys, &mut ids, &mut scores)?;
    if ids.len() != scores.len() || (ids.is_empty() && !products.items()?.is_empty()) {
        return Err(products
            .error(format!(
                "found {} of `{}` and {} of `{}`",
                ids.len(),
                keys.id,
                scores.len(),
                keys.grade
            ))
            .fix("give every product both"));
    }
    ids.iter().zip(&scores).try_for_each(|(id, score)| add(&query, id, score, collector))
}

/// Collects ids and scores at any depth, as Kolibri does, which then pairs them by position.
fn find_ids_and_scores<'a>(
    field: &Field<'a>,
    keys: &KolibriKeys,
    ids: &mut Vec<Field<'a>>,
    scores: &mut Vec<Field<'a>>,
) -> Result<(), InputError> {
    match field.value {
        Value::Array(_) => field
            .items()?
            .iter()
            .try_for_each(|item| find_ids_and_scores(item, keys, ids, scores))?,
        Value::Object(_) => {
            for (name, member) in field.members()? {
                match name {
                    _ if name == keys.id => ids.push(member),
                    _ if name == keys.grade => scores.push(member),
                    _ => find_ids_and_scores(&member, keys, ids, scores)?,
                }
            }
        }
        _ => {}
    }
    Ok(())
}
