//! Collects the judgements of any format, and handles what they share: grades, labels, repeats and
//! warnings.

use foldhash::HashMap;
use rufous_metrics::{Judgements, JudgementsBuilder, QueryDetails};
use rufous_model::{InputError, JudgementFormat, LabelKind, Scale, plain_id, plain_spacing};

use super::described::DescribedQueries;
use super::outliers::TopGrades;
use crate::readers::lookalikes::lookalike_warning;
use crate::readers::messages::quote_value;
use crate::readers::number;
use crate::readers::number::BadNumber;

/// An RRE group multiplies its queries by its documents, so the file's size alone is no bound.
const MAX_JUDGEMENTS: usize = 50_000_000;

/// The revision of the rules by which files are read. It rises when a file that could be read comes
/// to be read differently, and each such place asks [`JudgementCollector::may_correct`].
pub(super) const LATEST_REVISION: u32 = 1;

/// What reading a judgement file gives.
#[derive(Debug, Clone)]
pub struct ReadJudgements {
    pub judgements: Judgements,
    pub format: JudgementFormat,
    /// The earliest revision of the rules that reads the file this way.
    pub revision: u32,
    /// What was skipped or assumed. Each names the file.
    pub warnings: Vec<String>,
    /// The single grades behind those judgements that are a mean. Only a read for a set keeps them.
    pub ratings: Vec<Rating>,
}

/// One rater's grade for one document of one query.
#[derive(Debug, Clone, PartialEq)]
pub struct Rating {
    pub query: String,
    pub id: String,
    /// Absent where the file does not name them.
    pub rater: Option<String>,
    pub grade: f64,
}

/// The rules that may be used, and those that have been needed.
struct Revision {
    allowed: u32,
    needed: u32,
}

impl Revision {
    fn may_correct(&mut self) -> bool {
        self.needed = self.allowed.min(LATEST_REVISION);
        self.needed > 0
    }
}

pub(super) struct JudgementCollector<'a> {
    pub file: &'a str,
    pub warnings: Vec<String>,
    pub commas_are_decimal: bool,
    /// The line of the judgements that are being added, if they have one of their own.
    pub line: Option<usize>,
    /// Who gave the judgements that are being added.
    pub kind: LabelKind,
    revision: Revision,
    described: DescribedQueries,
    top_grades: TopGrades,
    /// The grades, by label in lower case.
    labels: HashMap<String, f64>,
    builder: JudgementsBuilder,
    added: usize,
    /// The scale of the set that the file is read for, if it is.
    scale: Option<&'a Scale>,
    ratings: Vec<Rating>,
}

impl<'a> JudgementCollector<'a> {
    pub fn new(file: &'a str, labels: &[(String, f64)], revision: u32) -> Result<Self, InputError> {
        let mut grades = HashMap::default();
        for (label, grade) in labels {
            let earlier = grades.insert(label.trim().to_lowercase(), *grade);
            if !(-1e15..=1e15).contains(grade) || earlier.is_some_and(|earlier| earlier != *grade) {
                return Err(InputError::new(file, format!("the label {} cannot have the grade {grade}", quote_value(label)))
                    .fix("give each label one grade, of at most 1e15; letter case does not tell labels apart"));
            }
        }
        let builder = JudgementsBuilder::default();
        Ok(Self {
            file,
            warnings: Vec::new(),
            commas_are_decimal: false,
            line: None,
            kind: LabelKind::Person,
            revision: Revision { allowed: revision, needed: 0 },
            described: DescribedQueries::default(),
            top_grades: TopGrades::default(),
            labels: grades,
            builder,
            added: 0,
            scale: None,
            ratings: Vec::new(),
        })
    }

    pub fn for_set(self, scale: &'a Scale) -> Self {
        Self { scale: Some(scale), ..self }
    }

    fn check_on_scale(&self, id: &str, grade: f64) -> Result<(), InputError> {
        let Some(Scale { top, .. }) = self.scale.filter(|scale| !scale.holds(grade)) else {
            return Ok(());
        };
        let id = quote_value(id);
        Err(self.error(format!("the grade {grade} of {id} is off the set's scale, 0 to {top}")).fix(
            "correct it; a set that has no label yet takes its scale from the job's `judgementSet`",
        ))
    }

    /// Adds the mean of some raters' grades, of which there is at least one.
    pub fn add_mean(
        &mut self,
        query: &str,
        id: &str,
        grades: &[(Option<&str>, f64)],
    ) -> Result<(), InputError> {
        for &(rater, grade) in grades.iter().filter(|_| self.scale.is_some()) {
            self.check_on_scale(id, grade)?;
            let (query, id, rater) = (query.to_owned(), id.to_owned(), rater.map(str::to_owned));
            self.ratings.push(Rating { query, id, rater, grade });
        }
        let sum: f64 = grades.iter().map(|(_, grade)| grade).sum();
        self.add(query, id, sum / grades.len() as f64)
    }

    pub fn error(&self, problem: impl Into<String>) -> InputError {
        InputError::new(self.file, problem)
    }

    /// Warns of something that holds for the whole file.
    pub fn warn_once(&mut self, what: &str) {
        let warning = format!("{}: {what}", self.file);
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    /// Returns whether the file may be read differently than by revision 0, and notes that it was.
    /// Only a run that was stored under revision 0 forbids it.
    pub fn may_correct(&mut self) -> bool {
        self.revision.may_correct()
    }

    /// Returns the key under which to add the judgements of a query that has more than a name.
    pub fn describe(&mut self, name: &str, details: QueryDetails) -> String {
        self.described.key(name, details, || self.revision.may_correct())
    }

    /// Looks the text up as a label, or else parses it as a number.
    pub fn parse_grade(&self, text: &str, commas_are_decimal: bool) -> Result<f64, BadNumber> {
        if !self.labels.is_empty()
            && let Some(&grade) = self.labels.get(&text.trim().to_lowercase())
        {
            return Ok(grade);
        }
        number::parse(text, commas_are_decimal)
    }

    /// Reads a grade, or says what is wrong with it.
    pub fn grade(&self, text: &str) -> Result<f64, InputError> {
        self.parse_grade(text, self.commas_are_decimal).map_err(|bad| {
            let error = self.error(format!("the grade {} {}", quote_value(text), bad.problem()));
            if bad == BadNumber::NotANumber && text.trim().starts_with(char::is_alphabetic) {
                error.fix("write a number, or give each label its grade in `labels`, such as E=1, S=0.1, C=0.01, I=0")
            } else {
                error.fix(bad.fix())
            }
        })
    }

    /// Refuses `count` more judgements at once if they would pass the limit.
    pub fn check_room_for(&self, count: usize) -> Result<(), InputError> {
        if self.added.saturating_add(count) > MAX_JUDGEMENTS {
            return Err(self
                .error("more than 50 million judgements")
                .fix("keep only the queries that you need"));
        }
        Ok(())
    }

    pub fn add(&mut self, query: &str, id: &str, grade: f64) -> Result<(), InputError> {
        if id.is_empty() {
            let name = quote_value(self.described.name_of(query).unwrap_or(query));
            return Err(self
                .error(format!("a judgement of query {name} has no document id"))
                .fix("fill in the id, or remove the judgement"));
        }
        self.check_room_for(1)?;
        self.check_on_scale(id, grade)?;
        self.added += 1;
        self.top_grades.add(grade, id, self.line);
        self.builder.add_of_kind(query, id, grade, self.kind);
        Ok(())
    }

    /// Adds the judgement that a line holds, and places any error there.
    pub fn add_from_line(
        &mut self,
        line: usize,
        query: &str,
        id: &str,
        grade: &str,
    ) -> Result<(), InputError> {
        self.line = Some(line);
        let added = self.grade(grade).and_then(|grade| self.add(query, id, grade));
        added.map_err(|error| error.at_line(line))
    }

    pub fn finish(self, format: JudgementFormat) -> Result<ReadJudgements, InputError> {
        let Self {
            file,
            mut warnings,
            mut builder,
            described,
            top_grades,
            labels,
            revision,
            mut ratings,
            ..
        } = self;
        warnings.extend(described.warning(file));
        let mut names = described.into_names();
        for rating in &mut ratings {
            if let Some((name, _)) = names.get(&rating.query) {
                rating.query.clone_from(name);
            }
        }
        builder.describe_queries(|key| names.remove(key));
        let (mut first_conflict, mut conflicts) = (None, 0);
        let judgements = builder.build_reporting(|conflict| {
            first_conflict.get_or_insert(conflict);
            conflicts += 1;
        });
        if judgements.is_empty() {
            return Err(InputError::new(file, format!("read as `{format}`, the file holds no judgement"))
                .fix("check the file and its `format`; each judgement needs a query, a document id and a grade"));
        }
        if let Some(conflict) = first_conflict {
            let others = if conflicts > 1 {
                format!(", here and in {} more cases", conflicts - 1)
            } else {
                String::new()
            };
            warnings.push(format!(
                "{file}: document {} of query {} is graded {} and then {}; the last grade counts{others}",
                quote_value(&conflict.id),
                quote_value(&conflict.query),
                conflict.dropped,
                conflict.kept,
            ));
        }
        // Grades that the user has given to labels are meant.
        if labels.is_empty() {
            warnings.extend(top_grades.warning(file));
        }
        let names_ids = matches!(format, JudgementFormat::Trec | JudgementFormat::Beir);
        let spelling = if names_ids { plain_id } else { plain_spacing };
        warnings.extend(lookalike_warning(file, judgements.queries(), spelling));
        Ok(ReadJudgements { judgements, format, revision: revision.needed, warnings, ratings })
    }
}
