//! Which of Kolibri's result files a job writes, and the file and row that an element goes to.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::{Edit, Element, Plan};

pub(crate) const BODY_COLUMN: &str = "request:body";

pub(crate) fn header_column(name: &str) -> String {
    format!("header:{name}")
}

/// What identifies a row: each column's values, in request order.
pub type RowKey = BTreeMap<String, Vec<String>>;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ResultFiles {
    pub(crate) tagger: Tagger,
    pub(crate) length: Option<LengthTagger>,
    pub(crate) rows: Rows,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Tagger {
    Nothing,
    /// `q=<the query's text>`
    Query,
    /// `<name>=<value>`
    Parameter(String),
}

/// `<key>-size=<length>`
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct LengthTagger {
    pub key: String,
    pub value: usize,
    /// Whether it joins the request's tag instead of standing beside it.
    pub extend: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Rows {
    BySetting,
    ByRequest(RequestRows),
}

/// Rows are told apart by the URL parameters that are not excluded, these headers, and the body.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct RequestRows {
    pub excluded: BTreeSet<String>,
    pub excluded_if_failed: BTreeSet<String>,
    pub headers: BTreeSet<String>,
    pub body: bool,
}

/// Where an element's scores go.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Placement {
    /// The tag that comes from the request, with the length joined to it if the job says so.
    pub request_tag: Option<String>,
    /// A tag that comes from the response alone.
    pub length_tag: Option<String>,
    pub row: RowKey,
}

impl ResultFiles {
    /// A file for each query, with a row for each setting.
    pub fn by_query() -> Self {
        Self { tagger: Tagger::Query, length: None, rows: Rows::BySetting }
    }

    /// The index of the selected list whose length goes into a tag.
    pub fn length_of(&self) -> Option<usize> {
        self.length.as_ref().map(|tagger| tagger.value)
    }

    pub fn place(
        &self,
        plan: &Plan,
        element: Element,
        failed: bool,
        length: Option<u32>,
    ) -> Placement {
        let params = match self.rows {
            Rows::BySetting => Vec::new(),
            Rows::ByRequest(_) => plan.url_params(element),
        };
        let mut request_tag = self.request_tag(plan, element, &params);
        let mut length_tag = None;
        if let (Some(tagger), Some(length)) = (&self.length, length) {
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
        let row = match &self.rows {
            Rows::ByRequest(rows) => rows.key(plan, element, failed, params),
            Rows::BySetting => {
                let cell = |(name, value): (&str, &str)| (name.to_owned(), vec![value.to_owned()]);
                plan.grid.params(element.setting).map(cell).collect()
            }
        };
        Placement { request_tag, length_tag, row }
    }

    /// For each query, the last query that can add to the files of its request tags.
    pub fn last_contributors(&self, plan: &Plan) -> Vec<u32> {
        let queries = 0..plan.queries.len() as u32;
        let changes_tag = |edit: &Edit| match (edit, &self.tagger) {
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
            self.request_tag(plan, element, &plan.url_params(element))
        };
        let tags: Vec<_> = queries.clone().map(tag).collect();
        let mut last = BTreeMap::new();
        last.extend(tags.iter().zip(queries));
        tags.iter().map(|tag| last[tag]).collect()
    }

    fn request_tag(
        &self,
        plan: &Plan,
        element: Element,
        params: &[(&str, String)],
    ) -> Option<String> {
        match &self.tagger {
            Tagger::Nothing => None,
            Tagger::Query => Some(format!("q={}", plan.queries[element.query as usize].text)),
            Tagger::Parameter(tagged) => {
                let values = params.iter().filter(|(name, _)| name == tagged);
                let mut pairs: Vec<_> =
                    values.map(|(name, value)| format!("{name}={value}")).collect();
                pairs.sort_unstable();
                (!pairs.is_empty()).then(|| pairs.join("&"))
            }
        }
    }
}

impl RequestRows {
    fn key(
        &self,
        plan: &Plan,
        element: Element,
        failed: bool,
        params: Vec<(&str, String)>,
    ) -> RowKey {
        let excluded = if failed { &self.excluded_if_failed } else { &self.excluded };
        let mut key = RowKey::new();
        let mut add = |column: String, value: String| {
            if !excluded.contains(&column) {
                key.entry(column).or_default().push(value);
            }
        };
        params.into_iter().for_each(|(name, value)| add(name.to_owned(), value));
        if self.body || !self.headers.is_empty() {
            let request = plan.request(element, 0, None);
            for (name, value) in request.headers {
                if self.headers.contains(&name) {
                    add(header_column(&name), value);
                }
            }
            if let Some(body) = request.body.filter(|_| self.body) {
                add(BODY_COLUMN.to_owned(), body);
            }
        }
        key
    }
}
