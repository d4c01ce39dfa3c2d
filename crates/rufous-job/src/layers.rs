//! Merges several judgement files into one that a run can store. Later files override earlier ones.

use std::collections::HashSet;

use rufous_formats::readers::{read_judgements, read_stored_judgements};
use rufous_metrics::{Conflict, Judgements, JudgementsBuilder};
use rufous_model::{
    InputError, JudgementFormat, JudgementKey, JudgementOptions, JudgementSource, LabelKind, Query,
    content_hash,
};
use serde_json::json;

/// A judgement file that has been read. The default stands for no file.
#[derive(Default)]
pub struct Layer {
    pub source: JudgementSource,
    pub bytes: Vec<u8>,
    pub judgements: Judgements,
    pub warnings: Vec<String>,
}

impl Layer {
    pub fn read(
        file: String,
        bytes: Vec<u8>,
        mut options: JudgementOptions,
    ) -> Result<Self, InputError> {
        let read = read_judgements(&file, &bytes, &options)?;
        // Later releases may tell formats apart differently; a stored run keeps the one it was read in.
        options.format = Some(read.format);
        let (hash, revision) = (content_hash(&bytes), read.revision);
        let kinds = read.judgements.kinds();
        let source = JudgementSource { file, hash, options, base: None, revision, kinds };
        Ok(Self { source, bytes, judgements: read.judgements, warnings: read.warnings })
    }

    /// Reads the file that a run has stored, as it was read for that run.
    pub fn stored(source: JudgementSource, bytes: Vec<u8>) -> Result<Self, InputError> {
        let judgements = read_stored_judgements(&source, &bytes)?;
        Ok(Self { source, bytes, judgements, warnings: Vec::new() })
    }

    /// Lists the name and index of each query in the file that none of `links` leads to.
    fn unlinked(&self, links: &[Option<usize>]) -> Vec<(&str, usize)> {
        let linked: HashSet<_> = links.iter().flatten().collect();
        self.judgements.queries().zip(0..).filter(|(_, index)| !linked.contains(index)).collect()
    }

    /// Refuses a file that judges none of the queries, and warns of one that judges others too.
    pub fn check(&mut self, queries: &[Query], usual: JudgementKey) -> Result<(), InputError> {
        let naming = usual.or_better_match(queries, &self.judgements);
        let unknown_queries = self.unlinked(&naming.find(queries, &self.judgements));
        let Some((first, _)) = unknown_queries.first() else { return Ok(()) };
        let (file, count, total) =
            (&self.source.file, unknown_queries.len(), self.judgements.queries().len());
        if count == total {
            let ours = naming.name(&queries[0]);
            let problem =
                format!("it judges no query of the run: it has {first:?}, the run has {ours:?}");
            return Err(InputError::new(file, problem)
                .at_section("queries")
                .fix("name queries by the id or the text that the job gives them"));
        }
        self.warnings.push(format!(
            "{file}: {count} of its {total} queries are not in the run and have no rankings, such as {first:?}"
        ));
        Ok(())
    }

    /// Lists the name and index of each query in the file. The names are converted if the file does
    /// not identify queries by `wanted`.
    pub fn named<'a>(
        &'a self,
        queries: &'a [Query],
        wanted: JudgementKey,
    ) -> Vec<(&'a str, usize)> {
        let own = wanted.or_better_match(queries, &self.judgements);
        let links = own.find(queries, &self.judgements);
        let renamed = |(query, link): (_, &Option<usize>)| Some((wanted.name(query), (*link)?));
        let mut named: Vec<_> = queries.iter().zip(&links).filter_map(renamed).collect();
        if own == wanted {
            named.extend(self.unlinked(&links));
        }
        named.sort_by_key(|&(name, index)| (index, name));
        named.dedup();
        named
    }
}

/// Combines the judgements of all layers, with queries identified by `naming`.
pub fn flatten(layers: &[Layer], queries: &[Query], naming: JudgementKey) -> Judgements {
    collect(layers, queries, naming).build()
}

/// Warns if the layers give one document different grades, as reading one file does.
pub fn conflict_warning(
    layers: &[Layer],
    queries: &[Query],
    naming: JudgementKey,
) -> Option<String> {
    let (mut first, mut conflicts) = (None, 0);
    collect(layers, queries, naming).build_reporting(|conflict| {
        first.get_or_insert(conflict);
        conflicts += 1;
    });
    let Conflict { query, id, dropped, kept } = first?;
    let others = match conflicts - 1 {
        0 => String::new(),
        more => format!(", here and in {more} more cases"),
    };
    Some(format!(
        "{}: document {id:?} of query {query:?} is graded {dropped} and then {kept}; \
         the last grade counts{others}",
        joined_names(layers)
    ))
}

fn joined_names(layers: &[Layer]) -> String {
    Vec::from_iter(layers.iter().map(|layer| layer.source.file.as_str())).join(" + ")
}

fn collect(layers: &[Layer], queries: &[Query], naming: JudgementKey) -> JudgementsBuilder {
    let mut builder = Judgements::builder();
    for layer in layers {
        for (name, query) in layer.named(queries, naming) {
            for (id, grade, kind) in layer.judgements.labelled(query) {
                builder.add_of_kind(name, id, grade, kind);
            }
        }
    }
    builder
}

/// Merges the layers into one. A single layer is returned unchanged.
pub fn merge(
    mut layers: Vec<Layer>,
    queries: &[Query],
    naming: JudgementKey,
) -> Result<Layer, InputError> {
    layers.retain(|layer| layer.source.exists());
    if layers.len() <= 1 {
        return Ok(layers.pop().unwrap_or_default());
    }
    // The labels are kept for the files that are added next.
    let labels = layers.last().map(|last| last.source.options.labels.clone()).unwrap_or_default();
    let mut merged = write(joined_names(&layers), &flatten(&layers, queries, naming), labels)?;
    merged.source.base = Some(layers[0].source.version().to_owned());
    Ok(merged)
}

/// Writes judgements, of which there is at least one, as a file that a run can store.
pub fn write(
    name: String,
    judgements: &Judgements,
    labels: Vec<(String, f64)>,
) -> Result<Layer, InputError> {
    let mut lines = String::new();
    for (query, name) in judgements.queries().enumerate() {
        for kind in LabelKind::ALL {
            // As `3e0`, a grade reads back exactly, and is not taken for a label called `3`.
            let product = |(id, grade, _)| json!({"productId": id, "score": format!("{grade:e}")});
            let of_kind = judgements.labelled(query).filter(|(_, _, own)| *own == kind);
            let products = Vec::from_iter(of_kind.map(product));
            let line = match kind {
                _ if products.is_empty() => continue,
                LabelKind::Person => json!({"query": name, "products": products}),
                _ => json!({"query": name, "kind": kind, "products": products}),
            };
            lines += &format!("{line}\n");
        }
    }
    let options = JudgementOptions {
        format: Some(JudgementFormat::KolibriJson),
        labels,
        ..Default::default()
    };
    Layer::read(name, lines.into_bytes(), options)
}
