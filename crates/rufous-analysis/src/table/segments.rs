//! Groups of queries: by a column of the query file, or by the concepts that annotators found.

use std::collections::BTreeMap;

use rufous_model::{Plan, normal_query};

/// Names the segments that each query belongs to. A query may be in several, or in none.
#[derive(Debug, Clone, Default)]
pub struct Segments<'a> {
    names_by_query: BTreeMap<u32, Vec<&'a str>>,
}

impl<'a> Segments<'a> {
    /// Makes a segment of each value in a column. Returns `None` if the query file lacks the column.
    pub fn by_column(plan: &'a Plan, column: &str) -> Option<Self> {
        let index = plan.columns.iter().position(|name| name == column)?;
        // Values that differ only in letter case or spacing go by their first spelling.
        let mut spellings = BTreeMap::new();
        let values = plan.queries.iter().map(|query| {
            let value = query.columns.get(index).map_or("", AsRef::as_ref);
            *spellings.entry(normal_query(value)).or_insert(value)
        });
        Some((0..).zip(values).collect())
    }

    /// Makes a segment of each concept.
    pub fn by_concept(plan: &'a Plan) -> Self {
        let mut members = Vec::new();
        for (concept, queries) in &plan.annotations.concepts {
            members.extend(queries.iter().map(|query| (*query, concept.as_str())));
        }
        members.into_iter().collect()
    }

    /// Returns the names of a query's segments.
    pub fn names_of(&self, query: u32) -> &[&'a str] {
        self.names_by_query.get(&query).map_or(&[], Vec::as_slice)
    }

    /// Sorts items into their queries' segments, keeping their order. `None` holds those in no segment.
    pub(super) fn group<T: Copy>(
        &self,
        items: &[T],
        query_of: impl Fn(&T) -> u32,
    ) -> BTreeMap<Option<&'a str>, Vec<T>> {
        let mut groups: BTreeMap<_, Vec<T>> = BTreeMap::new();
        for item in items {
            let names = self.names_of(query_of(item));
            if names.is_empty() {
                groups.entry(None).or_default().push(*item);
            }
            for name in names {
                groups.entry(Some(*name)).or_default().push(*item);
            }
        }
        groups
    }
}

impl<'a> FromIterator<(u32, &'a str)> for Segments<'a> {
    /// Takes pairs of a query and the name of a segment that it belongs to.
    fn from_iter<I: IntoIterator<Item = (u32, &'a str)>>(members: I) -> Self {
        let mut segments = Self::default();
        for (query, name) in members {
            segments.names_by_query.entry(query).or_default().push(name);
        }
        segments
    }
}
