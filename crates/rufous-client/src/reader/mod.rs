//! Reads a ranking from a response's bytes. One scan finds where the wanted nodes begin, and only
//! those are decoded.

mod explain;
mod json;
mod no_hits;
#[cfg(test)]
mod properties;
mod scan;
mod scores;
mod shape;
mod signs;
mod tree;
mod values;
mod vespa;

use rufous_model::response::{EngineTime, FilterPath, ResponseSpec, Selector, Step};
use rufous_model::{FailureKind, Ranking};
use serde_json_path::JsonPath;

use self::json::Json;
use self::scan::{HitOffsets, Match, Program, ScanResult};
use self::tree::Tree;
use crate::collector::SourceDocuments;
use crate::{FetchError, MOST_RESPONSE_BYTES};

/// The slot of scores that do not lie within the hits. Partial signs follow it, then named values.
const SCORES_SLOT: usize = 0;
/// The slot of the hit list, where the hits themselves come from a tree.
const LIST_SLOT: usize = usize::MAX;
const STATUS_SLOT: usize = usize::MAX - 1;
const ENGINE_TIME_SLOT: usize = usize::MAX - 2;
const USUAL_ID_BYTES: usize = 12;

/// A [`ResponseSpec`], compiled once for all of a job's responses.
#[derive(Debug)]
pub struct ResponseReader {
    spec: ResponseSpec,
    program: Program,
    queries: Vec<Query>,
    /// Whether hits are the items of a list, rather than whatever ids a search finds.
    hits_are_items: bool,
    /// The request's `filter_path`, under which a result without hits has no hit list.
    filter: Option<FilterPath>,
    documents: Option<SourceDocuments>,
    /// Present if the engine's own time is read.
    millis_per_unit: Option<f64>,
}

#[derive(Debug)]
struct Query {
    path: Result<JsonPath, String>,
    then: Vec<Step>,
    finds: Finds,
}

#[derive(Debug)]
enum Finds {
    Hits { score: Option<Vec<Step>> },
    Matches { slot: usize },
}

impl Query {
    fn new(json_path: &str, then: &[Step], finds: Finds) -> Self {
        let path = JsonPath::parse(json_path).map_err(|error| format!("`{json_path}`: {error}"));
        Self { path, then: then.to_vec(), finds }
    }
}

impl ResponseReader {
    pub fn new(spec: &ResponseSpec) -> Self {
        let mut reader = Self {
            spec: spec.clone(),
            program: Program::default(),
            queries: Vec::new(),
            hits_are_items: true,
            filter: None,
            documents: None,
            millis_per_unit: None,
        };
        let scores_lie_in_hits = reader.add_hits(&spec.ids, spec.scores.as_ref());
        if let Some(scores) = spec.scores.as_ref().filter(|_| !scores_lie_in_hits) {
            reader.add_matches(scores, SCORES_SLOT);
        }
        for (index, sign) in spec.partial_signs.iter().enumerate() {
            reader.add_matches(sign.selector(), sign_slot(index));
        }
        if let Some(statuses) = &spec.statuses {
            reader.add_matches(statuses, STATUS_SLOT);
        }
        for (index, value) in spec.values.iter().enumerate() {
            reader.program.add_matches(&value.steps, reader.value_slot(index));
        }
        reader
    }

    /// Tells the reader of the request's `filter_path`.
    pub fn with_filter(self, filter: Option<FilterPath>) -> Self {
        Self { filter, ..self }
    }

    /// Has the reader note how long the engine says that each search took.
    pub(crate) fn with_engine_time(mut self, time: Option<&EngineTime>) -> Self {
        if let Some(time) = time {
            self.add_matches(&time.selector, ENGINE_TIME_SLOT);
            self.millis_per_unit = Some(time.millis_per_unit);
        }
        self
    }

    /// Has the reader hand every hit to a collector.
    pub(crate) fn with_documents(self, documents: Option<SourceDocuments>) -> Self {
        Self { documents, ..self }
    }

    /// Compiles the selector for the ids. Returns whether the scores are found along with the hits.
    fn add_hits(&mut self, ids: &Selector, scores: Option<&Selector>) -> bool {
        let list = ids.fixed_start();
        match ids {
            Selector::Steps(steps) => {
                let last_open = steps.iter().rposition(|step| !step.is_fixed());
                let each = last_open.filter(|&last| steps[last] == Step::Each);
                self.hits_are_items = each.is_some();
                let (hit, id) = steps.split_at(each.map_or(steps.len(), |each| each + 1));
                let score = match scores {
                    Some(Selector::Steps(steps)) => steps.strip_prefix(hit),
                    _ => None,
                };
                let score = score.filter(|steps| steps.iter().all(Step::is_fixed));
                self.program.add_hits(list, &hit[list.len()..], id, score);
                score.is_some()
            }
            Selector::Query { json_path, then, .. } => {
                let score = match scores {
                    Some(Selector::Query { json_path: same, then, .. }) if same == json_path => {
                        Some(then)
                    }
                    _ => None,
                };
                self.program.add_matches(list, LIST_SLOT);
                self.queries.push(Query::new(
                    json_path,
                    then,
                    Finds::Hits { score: score.cloned() },
                ));
                score.is_some()
            }
        }
    }

    fn add_matches(&mut self, selector: &Selector, slot: usize) {
        match selector {
            Selector::Steps(steps) => self.program.add_matches(steps, slot),
            Selector::Query { json_path, then, .. } => {
                self.queries.push(Query::new(json_path, then, Finds::Matches { slot }));
            }
        }
    }

    fn value_slot(&self, index: usize) -> usize {
        sign_slot(self.spec.partial_signs.len()) + index
    }

    pub fn read(&self, body: &[u8]) -> Result<Ranking, FetchError> {
        if body.len() > MOST_RESPONSE_BYTES {
            return Err(FetchError::too_large());
        }
        let json = Json(body);
        let mut found = self.program.scan(json).map_err(|fault| explain::malformed(json, fault))?;
        if !self.queries.is_empty() {
            self.run_queries(json, &mut found)?;
        }
        self.check_complete(json, &found)?;
        self.check_hit_list(json, &found)?;
        if self.spec.has_group_nodes {
            self.drop_group_nodes(json, &mut found)?;
        }

        let mut ranking = self.ids(json, &found)?;
        let in_hits = found.hits.iter().filter_map(|hit| hit.score);
        scores::read(json, in_hits.chain(found.in_slot(SCORES_SLOT)), &mut ranking);
        for (index, value) in self.spec.values.iter().enumerate() {
            let nodes: Vec<_> = found.in_slot(self.value_slot(index)).collect();
            ranking.push_value(values::named(json, value, &nodes)?);
        }
        if let Some(millis_per_unit) = self.millis_per_unit {
            let time = found
                .in_slot(ENGINE_TIME_SLOT)
                .find_map(|at| json.number(at))
                .filter(|time| *time >= 0.0);
            ranking.engine_micros =
                time.map(|time| (1000.0 * millis_per_unit * time).round() as u32);
        }
        if let Some(documents) = &self.documents {
            documents.add(ranking.ids().zip(found.hits.iter().map(|hit| &body[hit.at..])));
        }
        Ok(ranking)
    }

    fn run_queries(&self, json: Json, found: &mut ScanResult) -> Result<(), FetchError> {
        let mut tree = Tree::parse(json)?;
        for query in &self.queries {
            let path = query
                .path
                .as_ref()
                .map_err(|error| FetchError::new(FailureKind::NoHitList, error))?;
            let nodes = tree.query(path).into_iter();
            let mut follow = |at, steps: &[Step]| tree.walker.follow(at, steps);
            match &query.finds {
                Finds::Hits { score } => {
                    let list = found.in_slot(LIST_SLOT).last();
                    (found.list, found.has_holder) = (list, true);
                    found.hits.extend(nodes.map(|at| HitOffsets {
                        order: 0,
                        at,
                        id: follow(at, &query.then),
                        score: score.as_ref().and_then(|steps| follow(at, steps)),
                    }));
                }
                &Finds::Matches { slot } => {
                    let ends = nodes.filter_map(|at| follow(at, &query.then));
                    found.matches.extend(ends.map(|at| Match { slot, order: 0, at }));
                }
            }
        }
        Ok(())
    }

    /// Fails if the response says that its search failed or is partial.
    fn check_complete(&self, json: Json, found: &ScanResult) -> Result<(), FetchError> {
        if let Some(statuses) = &self.spec.statuses {
            for at in found.in_slot(STATUS_SLOT) {
                signs::check_status(json, statuses, at)?;
            }
        }
        for (index, sign) in self.spec.partial_signs.iter().enumerate() {
            for at in found.in_slot(sign_slot(index)) {
                signs::check_sign(json, sign, at)?;
            }
        }
        Ok(())
    }

    /// Removes Vespa's grouping results from the hits. Fails if the only hits lie inside them.
    fn drop_group_nodes(&self, json: Json, found: &mut ScanResult) -> Result<(), FetchError> {
        let mut has_hits_in_groups = false;
        found.hits.retain(|hit| {
            let is_group = vespa::is_group_node(json, hit);
            has_hits_in_groups |= is_group && vespa::holds_hits(json, hit.at);
            !is_group
        });
        if found.hits.is_empty() && has_hits_in_groups {
            let detail = "all hits lie inside groups; select them with a path such as `$.root.children..documentid`";
            return Err(FetchError::new(FailureKind::NoIds, detail));
        }
        Ok(())
    }

    /// Fails if there are no hits because the selector does not fit the response. An empty result
    /// passes.
    fn check_hit_list(&self, json: Json, found: &ScanResult) -> Result<(), FetchError> {
        if !found.hits.is_empty() {
            return Ok(());
        }
        let steps = self.spec.ids.fixed_start();
        let missing = || Err(explain::no_hit_list(json, &self.spec.describe_ids(), steps));
        let Some(list) = found.list else {
            let is_filtered = |filter| no_hits::is_filtered_to_nothing(json, filter);
            let is_empty = (self.spec.omits_empty_list && no_hits::has_parent(json, steps))
                || self.filter.as_ref().is_some_and(is_filtered);
            return if is_empty { Ok(()) } else { missing() };
        };
        match json.first_inside(list) {
            None if !json.is_container(list) => missing(),
            Some(_) if self.hits_are_items && !found.has_holder => match &self.spec.ids {
                Selector::Steps(steps) if no_hits::ends_in_empty_list(json, steps) => Ok(()),
                _ => missing(),
            },
            Some(_) if self.spec.has_group_nodes && vespa::has_only_counts(json, list) => Ok(()),
            Some(first_hit) if !self.hits_are_items && json.byte(list) == b'[' => {
                Err(explain::no_ids(json, &self.spec.describe_ids(), first_hit))
            }
            _ => Ok(()),
        }
    }

    fn ids(&self, json: Json, found: &ScanResult) -> Result<Ranking, FetchError> {
        let plain = found.hits.iter().map(|hit| json.plain_text(hit.id?));
        if let Some(ranking) = Ranking::from_ascii(plain, USUAL_ID_BYTES).filter(Ranking::has_an_id)
        {
            return Ok(ranking);
        }
        let mut ranking =
            Ranking::with_capacity(found.hits.len(), found.hits.len() * USUAL_ID_BYTES);
        for hit in &found.hits {
            let Some(at) = hit.id else {
                ranking.push_id("");
                continue;
            };
            let id = values::id(json, at, self.spec.refuses_null_ids).ok_or_else(|| {
                let what = format!("the id of hit {} at `{}`", ranking.len() + 1, self.spec.ids);
                explain::wrong_type(json, &what, at, "a string or a number")
            })?;
            ranking.push_id(&id);
        }
        match found.hits.first() {
            Some(first) if !ranking.has_an_id() => {
                Err(explain::no_ids(json, &self.spec.describe_ids(), first.at))
            }
            _ => Ok(ranking),
        }
    }
}

fn sign_slot(index: usize) -> usize {
    SCORES_SLOT + 1 + index
}
