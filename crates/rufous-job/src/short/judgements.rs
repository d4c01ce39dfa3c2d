//! Reads `judgements`, `judgementSet` and `minGain`, and the queries that the judgements belong to.

use rufous_formats::Field;
use rufous_model::{
    FOLDER_NAME_RULE, InputError, JudgementFormat, JudgementKey, JudgementOptions, Judging, Query,
    Scale, ShownField, can_name_folder, suggest,
};

use super::queries;
use crate::layers::{self, Layer};
use crate::loader::Loader;

const MAX_GRADES: usize = 101;

/// Returns the job's judgement files merged into one, its queries, and their further columns.
pub(super) fn with_queries(
    root: &Field,
    show: &[ShownField],
    loader: &mut Loader,
) -> Result<(Layer, Vec<Query>, Vec<String>), InputError> {
    let mut files = Vec::new();
    for field in root.get("judgements")?.iter().flat_map(Field::one_or_many) {
        files.push(file(&field, show, loader)?);
    }
    if files.len() != 1 && root.get("queries")?.is_none() {
        let fix = "name a file with one query a line; `rufous queries` makes one from a log";
        return Err(root
            .error("`queries` is missing, and no single judgement file lists them")
            .fix(fix)
            .console_fix("paste some queries, or choose a query log"));
    }
    if files.len() <= 1 {
        let judged = files.pop().unwrap_or_default();
        let (queries, columns) = queries::read(root, &judged, loader)?;
        return Ok((judged, queries, columns));
    }
    let (mut queries, columns) = queries::read(root, &Layer::default(), loader)?;
    let naming = JudgementKey::of(&queries, &files[0].judgements);
    for layer in &mut files {
        layer.check(&queries, naming)?;
        loader.warnings.append(&mut layer.warnings);
    }
    loader.warnings.extend(layers::conflict_warning(&files, &queries, naming));
    let mut merged = layers::merge(files, &queries, naming)?;
    // Every file is the job's own, so a change to any of them is a new version.
    merged.source.base = None;
    naming.link(&mut queries, &merged.judgements);
    Ok((merged, queries, columns))
}

fn file(field: &Field, show: &[ShownField], loader: &mut Loader) -> Result<Layer, InputError> {
    let shown = show.iter().map(|field| field.name.clone()).collect();
    if !field.value.is_object() {
        return loader.judgements(field, JudgementOptions { shown, ..Default::default() });
    }
    field.only(&["file", "format", "labels", "columns"])?;
    let format = field.optional("format", judgement_format)?;
    let mut labels = Vec::new();
    for (label, grade) in field.optional("labels", Field::members)?.unwrap_or_default() {
        labels.push((label.to_owned(), grade.number()?));
    }
    let columns = field.optional("columns", column_names)?;
    loader.judgements(
        &field.require("file")?,
        JudgementOptions { format, labels, columns, layout: None, shown },
    )
}

fn judgement_format(field: &Field) -> Result<JudgementFormat, InputError> {
    let name = field.str()?;
    name.parse().map_err(|_| {
        field
            .error(format!("`{name}` is not a format"))
            .fix(suggest(name, &JudgementFormat::NAMES[..]))
    })
}

fn column_names(field: &Field) -> Result<[String; 3], InputError> {
    let fix = "name the columns of query, document and grade, in that order";
    field
        .strings()?
        .try_into()
        .map_err(|_| field.error("this is not a list of three names").fix(fix))
}

pub(super) fn judging(root: &Field) -> Result<Judging, InputError> {
    let min_gain = root.optional("minGain", |field| match field.number()? {
        gain if gain > 0.0 => Ok(gain),
        _ => Err(field
            .error("this is not above 0")
            .fix("write a difference of scores, such as 0.005")),
    })?;
    let (set, scale) = match root.get("judgementSet")? {
        None => (None, None),
        Some(field) if field.value.is_object() => {
            field.only(&["name", "scale"])?;
            (field.optional("name", set_name)?, field.optional("scale", scale)?)
        }
        Some(field) => (Some(set_name(&field)?), None),
    };
    Ok(Judging { set, scale, min_gain, judge: None })
}

fn set_name(field: &Field) -> Result<String, InputError> {
    if !can_name_folder(field.str()?) {
        return Err(field.error("this cannot name a judgement set").fix(FOLDER_NAME_RULE));
    }
    Ok(field.str()?.to_owned())
}

fn scale(field: &Field) -> Result<Scale, InputError> {
    let fix = "list what each grade is called, from 0 up: [\"irrelevant\", \"good\", \"perfect\"]";
    let mut names: Vec<String> = Vec::new();
    for (grade, item) in (0..).zip(field.items()?) {
        let name =
            item.value.as_str().map_or_else(|| item.value.to_string(), |it| it.trim().into());
        let is_other_number = name.parse().is_ok_and(|number: f64| number != f64::from(grade));
        let is_repeat = names.iter().any(|other| other.to_lowercase() == name.to_lowercase());
        if name.is_empty() || is_other_number || is_repeat {
            return Err(item.error(format!("this cannot name the grade {grade}")).fix(fix));
        }
        names.push(name);
        if names.len() > MAX_GRADES {
            break;
        }
    }
    if !(2..=MAX_GRADES).contains(&names.len()) {
        return Err(field.error(format!("a scale has from 2 to {MAX_GRADES} grades")).fix(fix));
    }
    Ok(Scale::named(names))
}
