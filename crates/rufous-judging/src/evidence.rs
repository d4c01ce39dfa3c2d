//! The grades that a pool's documents have been given.

use rufous_model::LabelKind;

use crate::pool::{Pair, PooledQuery};
use crate::set::JudgedPair;

/// Whose grades count.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Opinion {
    /// People's, or else a model's, or else those of the clicks.
    Anyones,
    /// A model's grade, or that of the clicks, is then only a hint at what people would say.
    Peoples,
}

/// What one pair has been given.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Given {
    pub grade: Option<f64>,
    /// The set's version that first had the grade. It is 0 for a file's.
    pub since: u64,
    pub hint: Option<f64>,
}

impl Given {
    fn of_file(grade: f64, kind: LabelKind, opinion: Opinion) -> Self {
        match (opinion, kind) {
            (Opinion::Anyones, _) | (_, LabelKind::Person) => {
                Self { grade: Some(grade), ..Self::default() }
            }
            (Opinion::Peoples, _) => Self { hint: Some(grade), ..Self::default() },
        }
    }

    /// Lays what a set has over this, which is a file's.
    fn under(self, pair: JudgedPair, opinion: Opinion) -> Self {
        let (grade, since, hint) = match opinion {
            Opinion::Anyones => (Some(pair.grade().1), pair.first_graded(), None),
            Opinion::Peoples => {
                (pair.mean_of(LabelKind::Person), pair.first_by_person(), pair.by_machine())
            }
        };
        Self {
            grade: grade.or(self.grade),
            since: since.filter(|_| self.grade.is_none()).unwrap_or(0),
            hint: hint.or(self.hint),
        }
    }
}

/// One query's grades.
#[derive(Debug, Clone, Default)]
pub struct QueryGrades {
    /// One for each pooled document.
    pub(crate) pooled: Vec<Given>,
    /// The grades of documents that no setting has returned.
    pub(crate) others: Vec<f64>,
}

impl QueryGrades {
    /// Lays a set's pairs over a file's grades. A negative grade counts as none.
    pub fn new<'a>(
        query: &PooledQuery,
        file: impl Iterator<Item = (&'a str, f64, LabelKind)>,
        set: &[JudgedPair],
        opinion: Opinion,
    ) -> Self {
        let (mut pooled, mut others) = (vec![Given::default(); query.ids.len()], Vec::new());
        let is_in_set = |id: &str| set.binary_search_by_key(&id, |pair| pair.id()).is_ok();
        for (id, grade, kind) in file.filter(|(_, grade, _)| *grade >= 0.0) {
            let given = Given::of_file(grade, kind, opinion);
            match query.document(id) {
                Some(document) => pooled[document] = given,
                None => others.extend(given.grade.filter(|_| !is_in_set(id))),
            }
        }
        for pair in set {
            match query.document(pair.id()) {
                Some(document) => pooled[document] = pooled[document].under(*pair, opinion),
                None => others.extend(Given::default().under(*pair, opinion).grade),
            }
        }
        Self { pooled, others }
    }

    /// Lists all of its grades, of pooled documents and of others.
    pub(crate) fn all(&self) -> impl Iterator<Item = f64> {
        self.pooled.iter().filter_map(|given| given.grade).chain(self.others.iter().copied())
    }
}

/// The grades of each of a pool's queries.
#[derive(Debug, Clone)]
pub struct Grades(pub Vec<QueryGrades>);

impl Grades {
    pub(crate) fn given(&self, pair: Pair) -> Given {
        self.0[pair.query].pooled[pair.document]
    }

    pub fn of(&self, pair: Pair) -> Option<f64> {
        self.given(pair).grade
    }

    pub fn hint(&self, pair: Pair) -> Option<f64> {
        self.given(pair).hint
    }

    /// Returns the hints as if they were the grades, or `None` if there is none.
    pub(crate) fn hints(&self) -> Option<Self> {
        let as_grade = |given: &Given| Given { grade: given.hint, ..Given::default() };
        let of_query = |query: &QueryGrades| QueryGrades {
            pooled: query.pooled.iter().map(as_grade).collect(),
            others: Vec::new(),
        };
        let has_any = self.pairs().any(|pair| self.hint(pair).is_some());
        has_any.then(|| Self(self.0.iter().map(of_query).collect()))
    }

    /// Lists all pooled pairs, judged or not.
    pub fn pairs(&self) -> impl Iterator<Item = Pair> {
        let of_query = |(query, grades): (usize, &QueryGrades)| {
            (0..grades.pooled.len()).map(move |document| Pair { query, document })
        };
        self.0.iter().enumerate().flat_map(of_query)
    }

    /// Counts the grades.
    pub fn count(&self) -> usize {
        self.0.iter().map(|query| query.all().count()).sum()
    }
}
