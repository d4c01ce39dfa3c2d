//! Grades by query and document id, laid out for lookups that do not allocate.

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::HashMap;
use foldhash::fast::RandomState;

use crate::{LabelKind, QueryDetails};

/// The grades of documents, by query. Queries and ids are compared as exact text.
#[derive(Debug, Clone, Default)]
pub struct Judgements {
    queries: Vec<JudgedQuery>,
    query_by_name: HashMap<Box<str>, usize>,
    /// Every id, end to end, so that no judgement needs an allocation of its own.
    ids: String,
    hasher: RandomState,
    len: usize,
    top_grade: f64,
}

#[derive(Debug, Clone)]
struct JudgedQuery {
    name: Box<str>,
    details: Option<Box<QueryDetails>>,
    entries: Vec<JudgedDocument>,
    /// An open-addressing table of positions in `entries`: a power of two long, at most half full.
    slots: Box<[u32]>,
}

#[derive(Debug, Clone)]
struct JudgedDocument {
    id: Range<usize>,
    grade: f64,
    kind: LabelKind,
}

const VACANT: u32 = u32::MAX;

impl JudgedQuery {
    /// Finds the slot that holds `id`, or else the vacant one where it belongs.
    fn slot(&self, id: &str, ids: &str, hasher: &RandomState) -> usize {
        let mask = self.slots.len() - 1;
        let holds_id = |position: u32| {
            ids.as_bytes()[self.entries[position as usize].id.clone()] == *id.as_bytes()
        };
        let mut slot = hasher.hash_one(id) as usize & mask;
        while self.slots[slot] != VACANT && !holds_id(self.slots[slot]) {
            slot = (slot + 1) & mask;
        }
        slot
    }
}

impl Judgements {
    pub fn builder() -> JudgementsBuilder {
        JudgementsBuilder::default()
    }

    /// Returns a query's index, or `None` if it has no judgements.
    pub fn query(&self, name: &str) -> Option<usize> {
        self.query_by_name.get(name).copied()
    }

    /// Lists the judged queries by index, which is the order of their first judgements.
    pub fn queries(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        self.queries.iter().map(|query| &*query.name)
    }

    /// Returns what the file says about a query beside its name.
    pub fn details(&self, query: usize) -> Option<&QueryDetails> {
        self.queries.get(query)?.details.as_deref()
    }

    pub fn has_details(&self) -> bool {
        self.queries.iter().any(|query| query.details.is_some())
    }

    /// Finds a query whose name is known to be an id, and whose text the file does not give.
    pub fn query_without_text(&self) -> Option<&str> {
        let lacks_text =
            |query: &&JudgedQuery| query.details.as_ref().is_some_and(|it| it.text.is_none());
        self.queries.iter().find(lacks_text).map(|query| &*query.name)
    }

    pub fn grade(&self, query: usize, id: &str) -> Option<f64> {
        self.find(query, id).map(|(_, grade)| grade)
    }

    /// Returns a document's grade unless it is negative, which marks the document as unjudged.
    pub fn given_grade(&self, query: usize, id: &str) -> Option<f64> {
        self.grade(query, id).filter(|grade| *grade >= 0.0)
    }

    /// Lists a query's ids and grades, in the order they were first added.
    pub fn judged(&self, query: usize) -> impl ExactSizeIterator<Item = (&str, f64)> + Clone {
        self.entries(query).iter().map(|entry| (&self.ids[entry.id.clone()], entry.grade))
    }

    /// Lists what [`Self::judged`] does, each with who gave it.
    pub fn labelled(&self, query: usize) -> impl Iterator<Item = (&str, f64, LabelKind)> + Clone {
        self.entries(query).iter().map(|it| (&self.ids[it.id.clone()], it.grade, it.kind))
    }

    /// Counts the judgements of each kind. It is empty if all are people's.
    pub fn kinds(&self) -> BTreeMap<LabelKind, u64> {
        let entries = || self.queries.iter().flat_map(|query| &query.entries);
        let mut counts = BTreeMap::new();
        if entries().any(|entry| entry.kind != LabelKind::Person) {
            entries().for_each(|entry| *counts.entry(entry.kind).or_default() += 1);
        }
        counts
    }

    /// Returns the highest grade of any query, or 0 if there is no judgement.
    pub fn top_grade(&self) -> f64 {
        self.top_grade
    }

    /// Returns the number of judgements.
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Finds an id's position among its query's judgements, and its grade.
    pub(crate) fn find(&self, query: usize, id: &str) -> Option<(usize, f64)> {
        let query = self.queries.get(query)?;
        let position = query.slots[query.slot(id, &self.ids, &self.hasher)] as usize;
        query.entries.get(position).map(|entry| (position, entry.grade))
    }

    pub(crate) fn grades(&self, query: usize) -> impl ExactSizeIterator<Item = f64> + Clone {
        self.entries(query).iter().map(|entry| entry.grade)
    }

    pub(crate) fn all_grades(&self) -> impl Iterator<Item = f64> {
        (0..self.queries.len()).flat_map(|query| self.grades(query))
    }

    fn entries(&self, query: usize) -> &[JudgedDocument] {
        self.queries.get(query).map_or(&[], |query| &query.entries)
    }
}

/// Equal when both hold the same judgements in the same order.
impl PartialEq for Judgements {
    fn eq(&self, other: &Self) -> bool {
        self.queries().eq(other.queries())
            && (0..self.queries.len()).all(|query| self.judged(query).eq(other.judged(query)))
    }
}

/// Collects (query, id, grade).
impl<Q: AsRef<str>, I: AsRef<str>> FromIterator<(Q, I, f64)> for Judgements {
    fn from_iter<T: IntoIterator<Item = (Q, I, f64)>>(rows: T) -> Self {
        let mut builder = Self::builder();
        for (query, id, grade) in rows {
            builder.add(query.as_ref(), id.as_ref(), grade);
        }
        builder.build()
    }
}

/// Collects judgements one at a time.
#[derive(Debug, Default)]
pub struct JudgementsBuilder {
    judgements: Judgements,
    /// The query of the last judgement. Files list a query's judgements together, so this saves
    /// most lookups.
    latest_query: usize,
}

/// A document judged twice for one query, with different grades.
#[derive(Debug, Clone, PartialEq)]
pub struct Conflict {
    pub query: String,
    pub id: String,
    pub dropped: f64,
    pub kept: f64,
}

impl JudgementsBuilder {
    /// Adds a person's judgement.
    pub fn add(&mut self, query: &str, id: &str, grade: f64) -> &mut Self {
        self.add_of_kind(query, id, grade, LabelKind::Person)
    }

    /// Adds a judgement; of two for one document the later wins.
    /// An empty id or a grade that is not finite judges nothing, and is ignored.
    pub fn add_of_kind(&mut self, query: &str, id: &str, grade: f64, kind: LabelKind) -> &mut Self {
        if id.is_empty() || !grade.is_finite() {
            return self;
        }
        let Judgements { queries, query_by_name, ids, .. } = &mut self.judgements;
        if queries.get(self.latest_query).is_none_or(|latest| *latest.name != *query) {
            if let Some(&index) = query_by_name.get(query) {
                self.latest_query = index;
            } else {
                self.latest_query = queries.len();
                query_by_name.insert(query.into(), queries.len());
                queries.push(JudgedQuery {
                    name: query.into(),
                    details: None,
                    entries: Vec::new(),
                    slots: Box::default(),
                });
            }
        }
        queries[self.latest_query].entries.push(JudgedDocument {
            id: ids.len()..ids.len() + id.len(),
            grade,
            kind,
        });
        ids.push_str(id);
        self
    }

    /// Gives new names and details to the queries for which `describe` returns them. No two
    /// queries may end up with one name.
    pub fn describe_queries(
        &mut self,
        mut describe: impl FnMut(&str) -> Option<(String, QueryDetails)>,
    ) {
        let Judgements { queries, query_by_name, .. } = &mut self.judgements;
        for (index, query) in queries.iter_mut().enumerate() {
            let Some((name, details)) = describe(&query.name) else { continue };
            query_by_name.remove(&query.name);
            query.name = name.into();
            query.details = Some(Box::new(details));
            query_by_name.insert(query.name.clone(), index);
        }
    }

    pub fn build(self) -> Judgements {
        self.build_reporting(|_| {})
    }

    /// Builds, and reports each grade that a later, different one replaced.
    pub fn build_reporting(self, mut report: impl FnMut(Conflict)) -> Judgements {
        let mut judgements = self.judgements;
        let Judgements { queries, ids, hasher, len, .. } = &mut judgements;
        for query in queries {
            let added = std::mem::take(&mut query.entries);
            query.entries.reserve_exact(added.len());
            query.slots = vec![VACANT; (2 * added.len()).next_power_of_two()].into();
            for entry in added {
                let id = &ids[entry.id.clone()];
                let slot = query.slot(id, ids, hasher);
                if let Some(earlier) = query.entries.get_mut(query.slots[slot] as usize) {
                    earlier.kind = entry.kind;
                    let dropped = std::mem::replace(&mut earlier.grade, entry.grade);
                    if dropped != entry.grade {
                        report(Conflict {
                            query: query.name.to_string(),
                            id: id.to_owned(),
                            dropped,
                            kept: entry.grade,
                        });
                    }
                } else {
                    query.slots[slot] = query.entries.len() as u32;
                    query.entries.push(entry);
                }
            }
            *len += query.entries.len();
        }
        judgements.top_grade = judgements.all_grades().reduce(f64::max).unwrap_or(0.0);
        judgements
    }
}
