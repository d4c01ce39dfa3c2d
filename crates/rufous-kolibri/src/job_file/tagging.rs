//! Reads a job's taggers and the excluded parameters, which decide the file and row of each
//! score.

use std::collections::{BTreeMap, BTreeSet};

use rufous_formats::Field;
use rufous_job::Loader;
use rufous_model::kolibri::{LengthTagger, RequestRows, ResultFiles, RowIdentity, Tagger};
use rufous_model::template::Template;
use rufous_model::{Body, Edit, InputError, Plan, ReplacedPart, suggest};

use super::queries::{adds_param, replacements};
use super::warnings::warn;

/// The fields of a job's two taggers.
pub(super) struct Taggers<'a> {
    pub of_request: Field<'a>,
    pub of_response: Field<'a>,
}

impl<'a> Taggers<'a> {
    /// Finds those of a `taggingConfiguration`.
    pub fn of_configuration(field: &Field<'a>) -> Result<Self, InputError> {
        field.require("resultTagger")?.require("type")?.word(&["NOTHING"])?;
        Ok(Self {
            of_request: field.require("initTagger")?,
            of_response: field.require("processedTagger")?,
        })
    }
}

pub(super) struct Tagging<'a> {
    /// Without them, scores are tagged by their query.
    taggers: Option<Taggers<'a>>,
    rows: RequestRows,
}

impl<'a> Tagging<'a> {
    /// Takes the lists of parameters that a row is not told by: where its request worked, and where it failed.
    pub fn new(
        taggers: Option<Taggers<'a>>,
        excluded: &Field,
        excluded_if_failed: &Field,
    ) -> Result<Self, InputError> {
        let rows = RequestRows {
            excluded: BTreeSet::from_iter(excluded.strings()?),
            excluded_if_failed: BTreeSet::from_iter(excluded_if_failed.strings()?),
            headers: BTreeSet::new(),
            body: false,
        };
        Ok(Self { taggers, rows })
    }

    pub fn excludes_alike(&self) -> bool {
        self.rows.excluded == self.rows.excluded_if_failed
    }

    pub fn result_files(
        mut self,
        query_param: &str,
        plan: &Plan,
        loader: &mut Loader,
    ) -> Result<ResultFiles, InputError> {
        let (tagger, length) = match &self.taggers {
            Some(Taggers { of_request, of_response }) => (
                request_tagger(of_request, plan, loader)?,
                length_tagger(of_response, plan, loader)?,
            ),
            None => (Tagger::Parameter(query_param.to_owned()), None),
        };
        for alternatives in alternative_edits(plan) {
            add_varying_columns(&mut self.rows, &alternatives, plan);
        }
        Ok(ResultFiles { tagger, length, rows: RowIdentity::ByRequest(self.rows) })
    }
}

fn all_edits(plan: &Plan) -> impl Iterator<Item = &[Edit]> {
    let of_axes = plan.grid.axes.iter().flat_map(|axis| &axis.values).map(|value| &value.edits[..]);
    of_axes.chain(plan.queries.iter().map(|query| &query.edits[..]))
}

fn request_tagger(field: &Field, plan: &Plan, loader: &mut Loader) -> Result<Tagger, InputError> {
    field.require("type")?.word(&["REQUEST_PARAMETER"])?;
    let parameter = field.require("parameter")?.str()?;
    if field.require("extend")?.bool()? {
        warn(
            loader,
            field,
            "there is no earlier tag to extend, so this tags nothing; set `extend` to false",
        );
        return Ok(Tagger::Nothing);
    }
    let is_fixed = plan.sources[0].request.params.iter().any(|(name, _)| name == parameter);
    if !is_fixed && !all_edits(plan).any(|edits| adds_param(edits, parameter)) {
        warn(
            loader,
            field,
            format!("no request has the parameter `{parameter}`, so this tags nothing"),
        );
    }
    Ok(Tagger::Parameter(parameter.to_owned()))
}

fn length_tagger(
    field: &Field,
    plan: &Plan,
    loader: &mut Loader,
) -> Result<Option<LengthTagger>, InputError> {
    if field.require("type")?.word(&["LENGTH", "NOTHING"])? == "NOTHING" {
        return Ok(None);
    }
    let key_field = field.require("key")?;
    let (key, extend) = (key_field.str()?, field.require("extend")?.bool()?);
    let response = plan.sources[0].selectors().expect("a job in this format has selectors");
    match response.value(key) {
        Some((value, kind)) if kind.is_list() => {
            Ok(Some(LengthTagger { key: key.to_owned(), value, extend }))
        }
        Some(_) => {
            let problem = format!("the selector `{key}` gives one value, which has no length");
            Err(key_field.error(problem).fix("name a selector that gives a list"))
        }
        None => {
            let advice = suggest(key, &response.value_names());
            warn(
                loader,
                &key_field,
                format!("no selector is named `{key}`, so this tags nothing; {advice}"),
            );
            Ok(None)
        }
    }
}

/// Returns the sets of alternatives for one query: the values of each axis, and the variants of
/// each query.
fn alternative_edits(plan: &Plan) -> Vec<Vec<&[Edit]>> {
    let mut by_text = BTreeMap::<&str, Vec<&[Edit]>>::new();
    for query in &plan.queries {
        by_text.entry(&query.text).or_default().push(&query.edits);
    }
    let axes = plan.grid.axes.iter();
    let of_axes = axes.map(|axis| axis.values.iter().map(|value| &value.edits[..]).collect());
    of_axes.chain(by_text.into_values()).collect()
}

/// Gives a header or the body a column only where it tells alternatives apart, so that other jobs
/// keep Kolibri's columns.
fn add_varying_columns(rows: &mut RequestRows, alternatives: &[&[Edit]], plan: &Plan) {
    let drops_headers = |edits: &&[Edit]| edits.contains(&Edit::DropHeaders);
    if alternatives.iter().any(drops_headers) && !alternatives.iter().all(drops_headers) {
        rows.headers.extend(all_edits(plan).flat_map(headers).map(|(name, _)| name.clone()));
    }
    for (one, other) in alternatives.iter().zip(&alternatives[1..]) {
        let differ_within = |part| !replacements(one, part).eq(replacements(other, part));
        rows.body |= body(one) != body(other) || differ_within(ReplacedPart::Body);
        if differ_within(ReplacedPart::Headers) {
            let is_changed = |value: &Template| {
                replacements(one, ReplacedPart::Headers).any(|it| value.holds_text(&it.token))
            };
            let changed = all_edits(plan).flat_map(headers).filter(|(_, value)| is_changed(value));
            rows.headers.extend(changed.map(|(name, _)| name.clone()));
        }
        let (one, other) = (headers(one), headers(other));
        let differs = |header: &&_| !one.contains(header) || !other.contains(header);
        rows.headers
            .extend(one.iter().chain(&other).filter(differs).map(|(name, _)| (*name).clone()));
    }
}

fn headers(edits: &[Edit]) -> Vec<(&String, &Template)> {
    let headers = edits.iter().filter_map(|edit| match edit {
        Edit::AddHeader(name, value) => Some((name, value)),
        _ => None,
    });
    headers.collect()
}

fn body(edits: &[Edit]) -> Option<&Body> {
    edits.iter().rev().find_map(|edit| match edit {
        Edit::SetBody(body) => Some(body),
        _ => None,
    })
}
