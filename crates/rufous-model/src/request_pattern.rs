//! A setting's request as readable JSON, for whoever puts that setting into production.
//!
//! The axes' values are filled in. The query's placeholders stay, and each secret is `${NAME}`.

use serde_json::{Map, Value, json};

use crate::request_builder::{NamedTemplates, by_name};
use crate::template::Values;
use crate::{Body, Element, Merge, Method, Plan, Varying};
use rufous_metrics::fusion::{Method as Fusion, Normalisation};

impl Plan {
    /// Describes the request of an element's setting. A federated job has one for each source, and
    /// their merge. Axes that choose an annotator are listed, since they change no template.
    pub fn request_pattern(&self, element: Element) -> Value {
        let mut pattern = match &self.merge {
            None => self.source_pattern(element, 0),
            Some(merge) => {
                let sources = self.sources_used(merge, element);
                let named = sources
                    .iter()
                    .map(|it| (self.sources[*it].name.clone(), self.source_pattern(element, *it)));
                json!({ "sources": Map::from_iter(named), "merge": self.merge_pattern(merge, element, &sources) })
            }
        };
        for axis in &self.annotations.axes {
            pattern["annotators"][&self.grid.axes[*axis].name] =
                self.grid.value(element.setting, *axis).typed();
        }
        pattern
    }

    /// Lists the sources that the setting asks for some query.
    fn sources_used(&self, merge: &Merge, element: Element) -> Vec<usize> {
        let is_used = |source: &usize| {
            merge.choices.iter().all(|choice| match choice.axis() {
                Some(_) => choice.get(&self.grid, element).contains(source),
                None => choice.all().iter().any(|chosen| chosen.contains(source)),
            })
        };
        (0..self.sources.len()).filter(is_used).collect()
    }

    fn source_pattern(&self, element: Element, source: usize) -> Value {
        let template = &self.sources[source].request;
        let edited = self.edit(template, element);
        let values = self.values(element, None);
        let base = self.target(source, element.setting).1.replicas[0].shown_base();
        let mut pattern = json!({
            "method": if template.method == Method::Get { "GET" } else { "POST" },
            "url": base + &template.path.showing_query_placeholders(&self.columns, false).fill(&values),
        });
        let form = if let Some(Body::Form(fields)) = edited.body.as_deref() {
            by_name(fields)
        } else {
            Vec::new()
        };
        for (name, fields) in
            [("params", edited.params), ("headers", edited.headers), ("form", form)]
        {
            let fields = self.fields_pattern(&fields, &values);
            if !fields.is_empty() {
                pattern[name] = fields.into();
            }
        }
        if let Some(Body::Text { content_type, text }) = edited.body.as_deref() {
            let is_json = content_type.contains("json");
            let filled = text.showing_query_placeholders(&self.columns, is_json).fill(&values);
            pattern["body"] =
                filled.parse().ok().filter(|_| is_json).unwrap_or(Value::String(filled));
        }
        pattern
    }

    /// Lists fields by name. One that is sent several times has a list of values.
    fn fields_pattern(&self, fields: &NamedTemplates, values: &Values) -> Map<String, Value> {
        let mut pattern = Map::new();
        for (name, template) in fields {
            let template = template.showing_query_placeholders(&self.columns, false);
            for text in template.list(values).unwrap_or_else(|| vec![template.fill(values)]) {
                match pattern.entry(*name).or_insert(Value::Null) {
                    first @ Value::Null => *first = text.into(),
                    Value::Array(earlier) => earlier.push(text.into()),
                    one => *one = json!([one.take(), text]),
                }
            }
        }
        pattern
    }

    /// Describes the merge by the fields that its method reads, as a job writes them.
    fn merge_pattern(&self, merge: &Merge, element: Element, sources: &[usize]) -> Value {
        let method = *merge.method.get(&self.grid, element);
        let normalisation = *merge.normalisation.get(&self.grid, element);
        let mut pattern = json!({ "method": self.shown(&merge.method, element, |it| name_of(&Fusion::NAMES, it)) });
        if method.uses_normalisation() {
            pattern["normalise"] =
                self.shown(&merge.normalisation, element, |it| name_of(&Normalisation::NAMES, it));
        }
        if method == Fusion::Rrf {
            pattern["k"] = self.shown(&merge.k, element, |k| json!(k));
        }
        if method == Fusion::LeastSquares
            || (method.uses_normalisation() && normalisation == Normalisation::LeastSquares)
        {
            pattern["reference"] =
                self.shown(&merge.reference, element, |it| json!(self.sources[*it].name));
        }
        for source in sources.iter().filter(|_| method.uses_weights()) {
            // A weight such as 1 - 0.7 is written without the error of binary fractions.
            let rounded = |weight: &f64| json!((weight * 1e10).round() / 1e10);
            pattern["weights"][&self.sources[*source].name] =
                self.shown(&merge.weights[*source], element, rounded);
        }
        pattern
    }

    fn shown<T>(
        &self,
        varying: &Varying<T>,
        element: Element,
        show: impl Fn(&T) -> Value,
    ) -> Value {
        match varying {
            Varying::ByQuery(_) => "each query's own".into(),
            _ => show(varying.get(&self.grid, element)),
        }
    }
}

fn name_of<T: PartialEq>(names: &[(&str, T)], value: &T) -> Value {
    json!(names.iter().find(|(_, named)| named == value).map(|(name, _)| name))
}
