//! An element's request as people read it: nothing is escaped, and JSON is indented.

use serde_json::Value;

use crate::{Body, Element, Method, Plan};

impl Plan {
    /// Writes out what an element sends to each of its sources. Secrets appear as `${NAME}`.
    pub fn request_text(&self, element: Element) -> String {
        let mut texts =
            Vec::from_iter(self.sources_of(element).map(|it| self.source_text(element, it)));
        if self.merge.is_some() {
            texts.push(format!("Merge: {:#}", self.request_pattern(element)["merge"]));
        }
        texts.join("\n\n")
    }

    /// Returns what the annotators make of an element's query, unless they leave it as it is.
    pub fn rewritten_query(&self, element: Element) -> Option<String> {
        self.annotations.rewritten(&self.grid, element).map(ToString::to_string)
    }

    fn source_text(&self, element: Element, source: usize) -> String {
        let request = self.request(element, source, None);
        let base = self.target(source, element.setting).1.replicas[0].shown_base();
        let method = if request.method == Method::Get { "GET" } else { "POST" };
        let (path, query) =
            request.path_and_query.split_once('?').unwrap_or((&request.path_and_query, ""));

        let name = &self.sources[source].name;
        let mut lines = Vec::from_iter((!name.is_empty()).then(|| format!("Source {name}:")));
        lines.push(format!("{method} {base}{path}"));
        lines.extend(parameter_lines(query));
        lines.extend(request.headers.iter().map(|(name, value)| format!("{name}: {value}")));
        match (self.edited(element, source).body.as_deref(), request.body) {
            (Some(Body::Form(_)), Some(form)) => lines.extend(parameter_lines(&form)),
            (_, Some(text)) => {
                lines.push(text.parse::<Value>().map_or(text, |json| format!("{json:#}")))
            }
            (_, None) => {}
        }
        lines.join("\n")
    }
}

fn parameter_lines(encoded: &str) -> impl Iterator<Item = String> {
    form_urlencoded::parse(encoded.as_bytes()).map(|(name, value)| format!("  {name} = {value}"))
}
