//! The one shape of every complaint about a user's file.

use std::fmt;

/// Bad input: which file, where in it, what is wrong and how to mend it.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct InputError {
    /// The file as the user named it.
    pub file: String,
    /// A line (`line 7`) or a field (`grid.title.stepSize`).
    pub place: Option<String>,
    /// What is wrong.
    pub problem: String,
    /// What to do about it.
    pub fix: Option<String>,
}

impl InputError {
    #[doc(hidden)]
    pub fn new(file: impl Into<String>, problem: impl Into<String>) -> Self {
        Self { file: file.into(), place: None, problem: problem.into(), fix: None }
    }

    #[doc(hidden)]
    pub fn at(mut self, place: impl Into<String>) -> Self {
        self.place = Some(place.into());
        self
    }

    #[doc(hidden)]
    pub fn at_line(self, line: usize) -> Self {
        self.at(format!("line {line}"))
    }

    #[doc(hidden)]
    pub fn fix(mut self, fix: impl Into<String>) -> Self {
        self.fix = Some(fix.into());
        self
    }

    /// The field that the place names, as in `grid.title.stepSize`.
    pub fn field(&self) -> Option<&str> {
        match self.place.as_deref()? {
            "the metrics" => Some("metrics"),
            "the queries" => Some("queries"),
            place => place.strip_prefix("field `")?.strip_suffix('`'),
        }
    }

    /// The line that the place names.
    pub fn line(&self) -> Option<usize> {
        let rest = self.place.as_deref()?.strip_prefix("line ")?;
        rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
    }
}

impl fmt::Display for InputError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.file)?;
        if let Some(place) = &self.place {
            write!(f, ", {place}")?;
        }
        write!(f, ": {}", self.problem)?;
        if let Some(fix) = &self.fix {
            write!(f, "\n  fix: {fix}")?;
        }
        Ok(())
    }
}

impl std::error::Error for InputError {}

/// Advice for a word that is none of `known`: the nearest one, or else all of them.
pub fn suggest<S: AsRef<str>>(word: &str, known: &[S]) -> String {
    let likeness = |other: &str| strsim::jaro_winkler(&word.to_lowercase(), &other.to_lowercase());
    let names = || known.iter().map(AsRef::as_ref);
    match names().max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
        Some(nearest) if likeness(nearest) > 0.84 => format!("did you mean `{nearest}`?"),
        Some(_) => format!("use one of: {}", names().take(40).collect::<Vec<_>>().join(", ")),
        None => "remove it".to_owned(),
    }
}
