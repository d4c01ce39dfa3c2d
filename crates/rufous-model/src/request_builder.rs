//! Builds an element's request from its plan.

use std::borrow::Cow;

use crate::template::{Escape, Template, Values};
use crate::{
    Body, Edit, Element, Method, Plan, ReplacedPart, Replacement, Request, RequestHash,
    RequestTemplate, ResponseFormat, Secrets,
};

pub(crate) struct EditedTemplate<'a> {
    pub params: NamedTemplates<'a>,
    pub headers: NamedTemplates<'a>,
    pub body: Option<Cow<'a, Body>>,
}

pub(crate) type NamedTemplates<'a> = Vec<(&'a str, Cow<'a, Template>)>;

impl EditedTemplate<'_> {
    fn replace(&mut self, Replacement { within, token, value }: &Replacement) {
        let fields = match within {
            ReplacedPart::Params => &mut self.params,
            ReplacedPart::Headers => &mut self.headers,
            ReplacedPart::Body => {
                if let Some(Body::Text { text, .. }) = self.body.as_mut().map(Cow::to_mut) {
                    *text = text.replacing(token, value);
                }
                return;
            }
        };
        for (_, template) in fields {
            *template = Cow::Owned(template.replacing(token, value));
        }
    }
}

impl Plan {
    /// Builds an element's request to one source. Without `secrets`, each appears as `${NAME}`, so
    /// the request can be printed but not sent.
    pub fn request(&self, element: Element, source: usize, secrets: Option<&Secrets>) -> Request {
        let (service, values) = (&self.sources[source], self.values(element, secrets));
        let edited = self.edited(element, source);

        let mut path_and_query = String::with_capacity(256);
        service.request.path.fill_into(&values, &mut path_and_query);
        let separator = if path_and_query.contains('?') { "&" } else { "?" };
        write_form(edited.params, &values, separator, &mut path_and_query);

        let mut headers: Vec<_> = edited
            .headers
            .iter()
            .filter(|(_, value)| !value.is_left_out(&values))
            .map(|(name, value)| ((*name).to_owned(), value.fill(&values)))
            .collect();
        let body = edited.body.as_deref().map(|body| {
            let mut text = String::new();
            let content_type = match body {
                Body::Text { content_type, text: template } => {
                    template.fill_into(&values, &mut text);
                    content_type
                }
                Body::Form(fields) => {
                    write_form(by_name(fields), &values, "", &mut text);
                    "application/x-www-form-urlencoded"
                }
            };
            if !headers.iter().any(|(name, _)| name.eq_ignore_ascii_case("content-type")) {
                headers.push(("Content-Type".to_owned(), content_type.to_owned()));
            }
            text
        });
        Request {
            target: self.target(source, element.setting).0,
            method: service.request.method,
            path_and_query,
            headers,
            body,
            query: matches!(service.response, ResponseFormat::Client(_))
                .then(|| values.query_text(&[]).into_owned()),
        }
    }

    /// Hashes a request, which must have been built without secrets, and its source's variables.
    pub fn request_hash(&self, request: &Request) -> RequestHash {
        let method = if request.method == Method::Get { "GET" } else { "POST" };
        let (source, target) = self.targets().nth(request.target).expect("it is of this plan");
        let service = &self.sources[source];
        let variables = self.variables.iter().filter(|(name, _)| service.holds_variable(name));
        // Two sources may be sent the same path on different hosts.
        let source = Some(&service.name).filter(|name| !name.is_empty());
        let chosen_by =
            target.chosen_by.iter().chain(source).chain(&request.query).map(String::as_str);
        let headers = request.headers.iter().flat_map(|(name, value)| [name.as_str(), value]);
        let body = request.body.as_deref().unwrap_or_default();
        let mut hasher = blake3::Hasher::new();
        for field in
            [method, &request.path_and_query, body].into_iter().chain(chosen_by).chain(headers)
        {
            // No UTF-8 text holds this byte, so fields cannot run into each other.
            hasher.update(field.as_bytes()).update(&[0xFF]);
        }
        for (_, hash) in variables {
            hasher.update(hash.as_bytes());
        }
        *hasher.finalize().as_bytes().first_chunk().expect("a hash has 32 bytes")
    }

    /// Lists the first source's URL parameters in request order, unescaped, with secrets as
    /// `${NAME}`.
    pub fn url_params(&self, element: Element) -> Vec<(&str, String)> {
        let values = self.values(element, None);
        self.edited(element, 0)
            .params
            .into_iter()
            .map(|(name, value)| (name, value.fill(&values)))
            .collect()
    }

    pub(crate) fn values<'a>(
        &'a self,
        element: Element,
        secrets: Option<&'a Secrets>,
    ) -> Values<'a> {
        Values {
            query: &self.queries[element.query as usize],
            rewritten: self.annotations.rewritten(&self.grid, element),
            grid: &self.grid,
            setting: element.setting,
            secrets,
        }
    }

    /// Returns the template of what is sent, which for a search may ask for a deeper page.
    pub(crate) fn edited(&self, element: Element, source: usize) -> EditedTemplate<'_> {
        let deeper = self.search.as_ref().and_then(|search| search.deeper_request.as_ref());
        self.edit(deeper.unwrap_or(&self.sources[source].request), element)
    }

    pub(crate) fn edit<'a>(
        &'a self,
        template: &'a RequestTemplate,
        element: Element,
    ) -> EditedTemplate<'a> {
        let mut edited = EditedTemplate {
            params: by_name(&template.params),
            headers: by_name(&template.headers),
            body: template.body.as_ref().map(Cow::Borrowed),
        };
        let of_axes = |axes: std::ops::Range<usize>| {
            axes.flat_map(move |axis| &self.grid.value(element.setting, axis).edits)
        };
        let edits = of_axes(0..template.query_edits_at)
            .chain(&self.queries[element.query as usize].edits)
            .chain(of_axes(template.query_edits_at..self.grid.axes.len()));
        let mut replacements = Vec::new();
        for edit in edits {
            match edit {
                Edit::AddParam(name, value) => edited.params.push((name, Cow::Borrowed(value))),
                Edit::DropParam(name) => edited.params.retain(|(other, _)| other != name),
                Edit::AddHeader(name, value)
                    if edited.headers.contains(&(name, Cow::Borrowed(value))) => {}
                Edit::AddHeader(name, value) => edited.headers.push((name, Cow::Borrowed(value))),
                Edit::DropHeaders => edited.headers.clear(),
                Edit::SetBody(body) => edited.body = Some(Cow::Borrowed(body)),
                Edit::Replace(replacement) => replacements.push(replacement),
            }
        }
        replacements.into_iter().for_each(|replacement| edited.replace(replacement));
        edited
    }
}

pub(crate) fn by_name(fields: &[(String, Template)]) -> NamedTemplates<'_> {
    fields.iter().map(|(name, value)| (name.as_str(), Cow::Borrowed(value))).collect()
}

fn write_form(
    fields: NamedTemplates,
    values: &Values,
    mut separator: &'static str,
    out: &mut String,
) {
    let mut text = String::new();
    for (name, template) in fields {
        let mut write = |value: &str| {
            out.push_str(std::mem::replace(&mut separator, "&"));
            Escape::Form.write(name, out);
            out.push('=');
            Escape::Form.write(value, out);
        };
        if let Some(items) = template.list(values) {
            items.iter().for_each(|item| write(item));
        } else {
            text.clear();
            template.fill_into(values, &mut text);
            write(&text);
        }
    }
}
