//! Finds the result file, and the row in it, that an element's scores go to.

use std::collections::BTreeMap;

use rufous_model::kolibri::{RequestRows, ResultFiles, RowIdentity, RowKey, Tagger};
use rufous_model::{Edit, Element, Plan};

pub(crate) const BODY_COLUMN: &str = "request:body";

pub(crate) fn header_column(name: &str) -> String {
    format!("header:{name}")
}

/// Where an element's scores go.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Placement {
    /// The tag that comes from the request, with the length joined to it if the job says so.
    pub request_tag: Option<String>,
    /// A tag that comes from the response alone.
    pub length_tag: Option<String>,
    pub row: RowKey,
}

/// Places an element. `length` is that of the list which the job tags by, if it has one.
pub(crate) fn place(
    files: &ResultFiles,
    plan: &Plan,
    element: Element,
    failed: bool,
    length: Option<u32>,
) -> Placement {
    let params = match files.rows {
        RowIdentity::BySetting => Vec::new(),
        RowIdentity::ByRequest(_) => plan.url_params(element),
    };
    let mut request_tag = request_tag(files, plan, element, &params);
    let mut length_tag = None;
    if let (Some(tagger), Some(length)) = (&files.length, length) {
        let tag = format!("{}-size={length}", tagger.key);
        match &mut request_tag {
            Some(first) if tagger.extend => {
                let mut both = [first.as_str(), &tag];
                both.sort_unstable();
                *first = both.join("-");
            }
            None if tagger.extend => {}
            _ => length_tag = Some(tag),
        }
    }
    let row = match &files.rows {
        RowIdentity::ByRequest(rows) => row_key(rows, plan, element, failed, params),
        RowIdentity::BySetting => {
            let cell = |(name, value): (&str, String)| (name.to_owned(), vec![value]);
            plan.grid.params(element.setting).map(cell).collect()
        }
    };
    Placement { request_tag, length_tag, row }
}

/// Returns, for each query, the last query that can add to the files of its request tags.
pub(crate) fn last_contributors(files: &ResultFiles, plan: &Plan) -> Vec<u32> {
    let queries = 0..plan.queries.len() as u32;
    let changes_tag = |edit: &Edit| match (edit, &files.tagger) {
        (Edit::AddParam(name, _) | Edit::DropParam(name), Tagger::Parameter(tagged)) => {
            name == tagged
        }
        _ => false,
    };
    let values = plan.grid.axes.iter().flat_map(|axis| &axis.values);
    if values.flat_map(|value| &value.edits).any(changes_tag) {
        return vec![u32::MAX; queries.len()];
    }
    let tag = |query| {
        let element = Element { query, setting: 0 };
        request_tag(files, plan, element, &plan.url_params(element))
    };
    let tags: Vec<_> = queries.clone().map(tag).collect();
    let mut last = BTreeMap::new();
    last.extend(tags.iter().zip(queries));
    tags.iter().map(|tag| last[tag]).collect()
}

fn request_tag(
    files: &ResultFiles,
    plan: &Plan,
    element: Element,
    params: &[(&str, String)],
) -> Option<String> {
    match &files.tagger {
        Tagger::Nothing => None,
        Tagger::Query => Some(format!("q={}", plan.queries[element.query as usize].text)),
        Tagger::Parameter(tagged) => {
            let values = params.iter().filter(|(name, _)| name == tagged);
            let mut pairs: Vec<_> = values.map(|(name, value)| format!("{name}={value}")).collect();
            pairs.sort_unstable();
            (!pairs.is_empty()).then(|| pairs.join("&"))
        }
    }
}

fn row_key(
    rows: &RequestRows,
    plan: &Plan,
    element: Element,
    failed: bool,
    params: Vec<(&str, String)>,
) -> RowKey {
    let excluded = if failed { &rows.excluded_if_failed } else { &rows.excluded };
    let mut key = RowKey::new();
    let mut add = |column: String, value: String| {
        if !excluded.contains(&column) {
            key.entry(column).or_default().push(value);
        }
    };
    for (name, value) in params {
        add(name.to_owned(), value);
    }
    if rows.body || !rows.headers.is_empty() {
        let request = plan.request(element, 0, None);
        for (name, value) in request.headers {
            if rows.headers.contains(&name) {
                add(header_column(&name), value);
            }
        }
        if let Some(body) = request.body.filter(|_| rows.body) {
            add(BODY_COLUMN.to_owned(), body);
        }
    }
    key
}
