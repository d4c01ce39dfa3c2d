//! Parses `{{name|filter}}` and `${VARIABLE}` into templates.

use std::collections::BTreeMap;

use rufous_formats::Field;
use rufous_model::template::{Escape, Filter, Piece, Slot, Template};
use rufous_model::{Annotations, Diagnostic, Grid, InputError, Query, ValueKind, Varying, suggest};

use super::axes::plain_text;
use super::members;
use super::uses::Uses;
use crate::loader::{Loader, is_variable_name};

/// Knows what a job's placeholders can name, and which of those it has used so far.
pub(super) struct Placeholders<'a> {
    pub grid: &'a Grid,
    pub queries: &'a [Query],
    pub annotations: Annotations,
    /// For each axis with values that hold placeholders, the templates of those values.
    pub axis_templates: BTreeMap<usize, BTreeMap<String, Template>>,
    pub uses: Uses,
    slots: Vec<(&'a str, Slot)>,
}

impl<'a> Placeholders<'a> {
    pub fn new(
        root: &Field,
        grid: &'a Grid,
        queries: &'a [Query],
        columns: &'a [String],
    ) -> Result<Self, InputError> {
        let mut slots = vec![("query", Slot::Query), ("queryId", Slot::QueryId)];
        for (index, axis) in grid.axes.iter().enumerate() {
            if slots.iter().any(|(name, _)| *name == axis.name) {
                return Err(root
                    .require("grid")?
                    .error(format!("`{}` already names the query", axis.name))
                    .fix("rename the axis"));
            }
            slots.push((&axis.name, Slot::Axis(index)));
        }
        for (index, (name, _)) in grid.rules.derived.iter().enumerate() {
            let axes = grid.rules.axes_behind(index, grid.axes.len()).into_iter().map(Slot::Axis);
            slots.push((name, Slot::Derived { index, axes: axes.collect() }));
        }
        slots.extend(
            columns.iter().enumerate().map(|(index, name)| (name.as_str(), Slot::Column(index))),
        );
        // A query table's own headings, unless an axis or column has taken the name.
        for (name, slot) in [("id", Slot::QueryId), ("text", Slot::Query)] {
            if !slots.iter().any(|(taken, _)| *taken == name) {
                slots.push((name, slot));
            }
        }
        Ok(Self {
            grid,
            queries,
            annotations: Annotations::default(),
            axis_templates: BTreeMap::new(),
            slots,
            uses: Uses::default(),
        })
    }

    pub fn set_annotations(&mut self, annotations: Annotations) {
        self.annotations = annotations;
        self.slots.push(("originalQuery", Slot::OriginalQuery));
    }

    /// Returns the slot that a template consists of, if it may have no value.
    pub fn may_lack(&self, template: &Template) -> Option<Slot> {
        let [Piece::Value { slot, .. }] = &template.0[..] else { return None };
        let slot = if let Slot::Nested { axis, .. } = slot { axis } else { slot };
        let is_conditional =
            |part: &Slot| matches!(part, Slot::Axis(axis) if self.grid.rules.is_conditional(*axis));
        let is_optional = matches!(slot, Slot::Optional(_));
        (is_optional || slot.parts().into_iter().any(is_conditional)).then(|| slot.clone())
    }

    /// Parses `text`, which stands in `field`, for a place that needs `escape`.
    pub fn parse(
        &mut self,
        field: &Field,
        mut text: &str,
        escape: Escape,
        loader: &mut Loader,
    ) -> Result<Template, InputError> {
        // What is written, what it stands for, and how many bytes that takes. The last two take only
        // the brace or dollar sign, and leave the placeholder after it.
        const LITERALS: [(&str, &str, usize); 4] =
            [("{{{{", "{{", 4), ("$${", "${", 3), ("{{{", "{", 1), ("${{", "$", 1)];
        let (mut template, whole_length) = (Template::default(), text.len());
        while let Some(next) = text.chars().next() {
            if let Some((_, literal, length)) =
                LITERALS.iter().find(|(start, ..)| text.starts_with(start))
            {
                template.push_text(literal);
                text = &text[*length..];
            } else if let Some(rest) = text.strip_prefix("{{") {
                let Some((inner, rest)) = rest.split_once("}}") else {
                    return Err(field
                        .error("a {{ is never closed")
                        .fix("close it with }}, or write {{{{ for a literal {{"));
                };
                let piece = self.placeholder(field, inner, escape)?;
                let is_embedded = inner.len() + "{{}}".len() < whole_length;
                match self.may_lack(&Template(vec![piece.clone()])).filter(|_| is_embedded) {
                    Some(Slot::Optional(_)) | None => {}
                    Some(slot) => self.uses.add_embedded(field, inner.trim(), slot),
                }
                template.0.push(piece);
                text = rest;
            } else if let Some(rest) = text.strip_prefix("${") {
                let variable = rest.split_once('}').filter(|(name, _)| is_variable_name(name));
                let Some((name, rest)) = variable else {
                    return Err(field
                        .error("a ${ is not followed by a variable's name and }")
                        .fix("write ${NAME}, or $${ for a literal ${"));
                };
                let value = loader.variable(field, name)?;
                loader.secrets.insert(name, &value);
                template.0.push(Piece::Value {
                    slot: Slot::Secret(name.to_owned()),
                    filters: Vec::new(),
                    escape,
                });
                text = rest;
            } else {
                template.push_text(&text[..next.len_utf8()]);
                text = &text[next.len_utf8()..];
            }
        }
        Ok(template)
    }

    /// Parses a value that must stay out of the plan. One without a variable or placeholder is hidden whole.
    pub fn credential(
        &mut self,
        field: &Field,
        escape: Escape,
        loader: &mut Loader,
    ) -> Result<Template, InputError> {
        let template = self.parse(field, &plain_text(field.value), escape, loader)?;
        Ok(match &template.0[..] {
            [Piece::Text(literal)] => Template::secret(loader.hide(literal), escape),
            _ => template,
        })
    }

    /// Reads `text`, which is a plain value or one placeholder, and parses every value that it can
    /// take.
    pub fn varying<T>(
        &mut self,
        field: &Field,
        text: &str,
        parse: impl Fn(&str) -> Result<T, Diagnostic>,
    ) -> Result<Varying<T>, InputError> {
        let text = text.trim();
        let Some(name) = text.strip_prefix("{{").and_then(|rest| rest.strip_suffix("}}")) else {
            return parse(text).map(Varying::Fixed).map_err(|diagnostic| field.refuse(diagnostic));
        };
        let refuse = |origin: String, diagnostic| {
            let mut error = field.refuse(diagnostic);
            error.problem = format!("{origin}, {}", error.problem);
            error
        };
        let slot = self.slot(field, name.trim(), false)?;
        self.uses.add(&slot);
        let mut values = Vec::new();
        match slot {
            Slot::Axis(axis) => {
                for value in self.grid.all_values(axis) {
                    let parsed = parse(value.text.trim());
                    values.push(parsed.map_err(|error| {
                        refuse(format!("in the axis `{}`", name.trim()), error)
                    })?);
                }
                Ok(Varying::ByAxis(axis, values))
            }
            Slot::Column(column) => {
                for query in self.queries {
                    let parsed = parse(query.columns[column].trim());
                    values.push(
                        parsed.map_err(|error| {
                            refuse(format!("for the query {:?}", query.id), error)
                        })?,
                    );
                }
                Ok(Varying::ByQuery(values))
            }
            _ => Err(field
                .error(format!("{{{{{name}}}}} cannot stand here"))
                .fix("name an axis of the grid, or a further column of the queries")),
        }
    }

    /// Parses what stands between `{{` and `}}`: a name and its filters.
    fn placeholder(
        &mut self,
        field: &Field,
        inner: &str,
        mut escape: Escape,
    ) -> Result<Piece, InputError> {
        let (name, mut chain) =
            inner.split_once('|').map_or((inner, None), |(name, chain)| (name, Some(chain)));
        let is_optional = inner.split('|').skip(1).any(|filter| filter.trim() == "optional");
        let slot = self.slot(field, name.trim(), is_optional)?;
        let slot = if is_optional { Slot::Optional(slot.into()) } else { slot };
        let mut filters = Vec::new();
        let mut is_inserted_as_json = false;
        while let Some(rest) = chain.take() {
            // The separator takes all that follows, so that it can hold a | itself.
            if let Some(separator) = rest.trim_start().strip_prefix("words:") {
                filters.push(Filter::Words(separator.to_owned()));
                break;
            }
            let (filter, more) =
                rest.split_once('|').map_or((rest, None), |(filter, more)| (filter, Some(more)));
            chain = more;
            match filter.trim() {
                "lucene" => filters.push(Filter::Lucene),
                "lower" => filters.push(Filter::Lower),
                "words" => filters.push(Filter::Words(" ".to_owned())),
                "optional" => {}
                "json" => {
                    if let Some(value) = self.find_value(&slot, &|text| !is_json(text)) {
                        let fix = "mend it, or remove |json to insert it as text";
                        return Err(field.error(format!("{value} is not JSON")).fix(fix));
                    }
                    is_inserted_as_json = true;
                    escape = if escape == Escape::JsonString { Escape::None } else { escape };
                }
                other => {
                    return Err(field
                        .error(format!("`{other}` is not a filter"))
                        .fix(suggest(other, &["lucene", "json", "words", "lower", "optional"])));
                }
            }
        }
        self.uses.add(&slot);
        let slot = self.with_templates(slot, is_inserted_as_json);
        if escape == Escape::Path
            && let Some(value) = self.find_value(&slot, &|text| text == "." || text == "..")
        {
            let problem = format!("{value} would change the URL's path");
            return Err(field.error(problem).fix("send it as a parameter"));
        }
        Ok(Piece::Value { slot, filters, escape })
    }

    /// Adds the templates of an axis's values to its slot, if it has any. In a text that is
    /// inserted as JSON, a placeholder stands between a string's quotes.
    fn with_templates(&self, slot: Slot, is_inserted_as_json: bool) -> Slot {
        let (&[&Slot::Axis(axis)], values) = (&slot.parts()[..], self.axis_values(&slot)) else {
            return slot;
        };
        let Some(all) = self.axis_templates.get(&axis) else { return slot };
        let own = values
            .iter()
            .filter_map(|(text, _)| Some(((*text).to_owned(), all.get(*text)?.clone())));
        let mut templates = BTreeMap::from_iter(own);
        if templates.is_empty() {
            return slot;
        }
        if is_inserted_as_json {
            for (text, _) in values.iter().filter(|(_, kind)| *kind == ValueKind::Text) {
                let template = templates.get_mut(*text);
                for piece in template.into_iter().flat_map(|template| &mut template.0) {
                    if let Piece::Value { escape, .. } = piece {
                        *escape = Escape::JsonString;
                    }
                }
            }
        }
        Slot::Nested { axis: Box::new(slot), templates }
    }

    /// Lists the values that a slot takes from an axis.
    fn axis_values<'s>(&'s self, slot: &'s Slot) -> Vec<(&'s str, ValueKind)> {
        match slot {
            Slot::Axis(axis) => {
                self.grid.all_values(*axis).map(|it| (&*it.text, it.kind)).collect()
            }
            Slot::Member { values, .. } => {
                values.values().map(|(text, kind)| (&**text, *kind)).collect()
            }
            Slot::Optional(inner) => self.axis_values(inner),
            _ => Vec::new(),
        }
    }

    /// Looks a name up. Only a column's name may differ in letter case.
    fn slot(&self, field: &Field, name: &str, is_optional: bool) -> Result<Slot, InputError> {
        let named = |same: fn(&str, &str) -> bool| {
            self.slots.iter().filter(|(other, _)| same(other, name)).collect::<Vec<_>>()
        };
        match (&named(|a, b| a == b)[..], &named(str::eq_ignore_ascii_case)[..]) {
            ([(_, slot)], _) | ([], [(_, slot @ Slot::Column(_))]) => Ok(slot.clone()),
            ([], _) => {
                for (axis, owner) in self.grid.axes.iter().enumerate() {
                    if let Some(path) = name.strip_prefix(&format!("{}.", owner.name)) {
                        let slot = members::slot(self.grid, axis, path, is_optional);
                        return slot.map_err(|problem| field.refuse(problem));
                    }
                }
                let known: Vec<_> = self.slots.iter().map(|(name, _)| *name).collect();
                let is_mustache = name.starts_with(['#', '^', '/', '&', '!', '>', '.'])
                    || field.path().contains("body.source");
                let fix = match is_mustache {
                    true => {
                        "if it is Mustache's, name its member of the body: verbatim: \"source\""
                            .to_owned()
                    }
                    false => suggest(name, &known),
                };
                Err(field
                    .error(format!(
                        "{{{{{name}}}}} is no axis of the grid and no column of the queries"
                    ))
                    .fix(fix))
            }
            _ => Err(field
                .error(format!(
                    "{{{{{name}}}}} names both a column of the queries and something else"
                ))
                .fix("rename the column or the axis")),
        }
    }

    /// Finds a value of the slot that `is_bad` holds for, and describes it for a message.
    fn find_value(&self, slot: &Slot, is_bad: &dyn Fn(&str) -> bool) -> Option<String> {
        let among_queries = |value: &dyn Fn(&'a Query) -> &'a str| {
            let query = self.queries.iter().find(|query| is_bad(value(query)))?;
            Some(format!("the value for the query {:?}", query.id))
        };
        match slot {
            Slot::Query => {
                among_queries(&|query| &query.text).or_else(|| self.find_rewritten(is_bad))
            }
            Slot::OriginalQuery => among_queries(&|query| &query.text),
            Slot::QueryId => among_queries(&|query| &query.id),
            Slot::Column(column) => among_queries(&|query| &query.columns[*column]),
            Slot::Optional(inner) => {
                self.find_value(inner, &|text| !text.is_empty() && is_bad(text))
            }
            Slot::Axis(_) | Slot::Member { .. } => {
                let (text, _) =
                    self.axis_values(slot).into_iter().find(|(text, _)| is_bad(text))?;
                Some(format!("the value {text:?}"))
            }
            Slot::Nested { axis, templates } => {
                let inner = templates.values().flat_map(Template::slots);
                inner.chain([&**axis]).find_map(|slot| self.find_value(slot, is_bad))
            }
            Slot::Secret(_) | Slot::Derived { .. } => None,
        }
    }

    fn find_rewritten(&self, is_bad: impl Fn(&str) -> bool) -> Option<String> {
        for (index, query) in (0..).zip(self.queries) {
            if self.annotations.texts_of(index).any(|text| is_bad(&text)) {
                return Some(format!("once it is rewritten, the query {:?}", query.id));
            }
        }
        None
    }
}

fn is_json(text: &str) -> bool {
    serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok()
}
