//! Parses and prints metric names, such as `nDCG(dcg='exp-log2')@10`.

use std::fmt;
use std::str::FromStr;

use crate::metric::{Metric, MetricKind};
use crate::scoring::ScoringError;

/// The error for a metric name that cannot be parsed.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("metric `{name}`: {problem}; {fix}")]
#[non_exhaustive]
pub struct MetricError {
    pub name: String,
    pub problem: String,
    pub fix: String,
}

/// Each kind's own name, then its aliases in lower case and without separators.
const NAMES: [(MetricKind, &str, &[&str]); 13] = [
    (MetricKind::Ndcg, "nDCG", &["ndcgcut"]),
    (MetricKind::Dcg, "DCG", &[]),
    (MetricKind::Precision, "P", &["precision", "prec"]),
    (MetricKind::Recall, "R", &["recall"]),
    (MetricKind::AveragePrecision, "AP", &["map", "mapcut", "averageprecision"]),
    (MetricKind::ReciprocalRank, "RR", &["mrr", "reciprank", "reciprocalrank"]),
    (MetricKind::RPrecision, "Rprec", &["rprecision"]),
    (MetricKind::Success, "Success", &["hitrate"]),
    (MetricKind::Bpref, "Bpref", &[]),
    (MetricKind::Judged, "Judged", &[]),
    (MetricKind::Err, "ERR", &[]),
    (MetricKind::Rbp, "RBP", &[]),
    (MetricKind::Empty, "Empty", &["zeroresults"]),
];

impl MetricKind {
    fn name(self) -> &'static str {
        NAMES.iter().find(|(kind, ..)| *kind == self).map_or("", |(_, name, _)| name)
    }

    fn parameters(self) -> &'static [&'static str] {
        match self {
            Self::Ndcg | Self::Dcg => &["cutoff", "dcg", "gains", "judged_only"],
            Self::Precision
            | Self::Recall
            | Self::AveragePrecision
            | Self::ReciprocalRank
            | Self::Success => &["cutoff", "rel", "judged_only"],
            Self::RPrecision => &["rel", "judged_only"],
            Self::Bpref => &["rel"],
            Self::Judged => &["cutoff", "count"],
            Self::Err => &["cutoff", "max_rel", "stretch", "judged_only"],
            Self::Rbp => &["cutoff", "p", "rel", "gains", "judged_only"],
            Self::Empty => &[],
        }
    }
}

impl fmt::Display for Metric {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parameters = [
            self.exponential.then(|| "dcg='exp-log2'".to_owned()),
            self.persistence.map(|p| format!("p={p}")),
            self.rel.map(|rel| format!("rel={rel}")),
            (!self.gains.is_empty()).then(|| format!("gains={}", self.gains_text())),
            self.max_rel.map(|grade| format!("max_rel={grade}")),
            self.stretch.then(|| "stretch=True".to_owned()),
            self.counts.then(|| "count=True".to_owned()),
            self.judged_only.then(|| "judged_only=True".to_owned()),
        ];
        let parameters: Vec<String> = parameters.into_iter().flatten().collect();
        let mut name = self.kind.name().to_owned();
        if !parameters.is_empty() {
            name += &format!("({})", parameters.join(","));
        }
        name.extend(self.cutoff.map(|cutoff| format!("@{cutoff}")));
        f.pad(&name)
    }
}

impl FromStr for Metric {
    type Err = MetricError;

    fn from_str(name: &str) -> Result<Self, MetricError> {
        let compact: String = name.to_lowercase().split_whitespace().collect();
        parse(&compact).map_err(|ScoringError { problem, fix }| MetricError {
            name: name.to_owned(),
            problem,
            fix,
        })
    }
}

impl TryFrom<String> for Metric {
    type Error = MetricError;

    fn try_from(name: String) -> Result<Self, MetricError> {
        name.parse()
    }
}

impl From<Metric> for String {
    fn from(metric: Metric) -> Self {
        metric.to_string()
    }
}

/// Parses a name that is in lower case and has no white space.
fn parse(name: &str) -> Result<Metric, ScoringError> {
    let (plain, parameters) = match name.split_once('(') {
        None => (name.to_owned(), ""),
        Some((before, rest)) => match rest.rsplit_once(')') {
            Some((parameters, after)) => (format!("{before}{after}"), parameters),
            None => {
                return Err(ScoringError::new(
                    "a bracket is not closed",
                    "write it like P(rel=2)@5",
                ));
            }
        },
    };
    // trec_eval writes `P_5` and `P.5` for `P@5`.
    let word_end = plain.find(|c: char| c == '@' || c.is_ascii_digit()).unwrap_or(plain.len());
    let (word, cutoff) = plain.split_at(word_end);
    let mut metric = Metric::new(parse_kind(&word.replace(['_', '-', '.'], ""), cutoff)?, None);
    if !cutoff.is_empty() {
        set_parameter(&mut metric, "cutoff", cutoff.strip_prefix('@').unwrap_or(cutoff))?;
    }
    let mut rest = parameters;
    while !rest.is_empty() {
        let Some((key, tail)) = rest.split_once('=') else {
            return Err(ScoringError::new(
                format!("`{rest}` is not name=value"),
                "write it like P(rel=2)@5",
            ));
        };
        let end = if tail.starts_with('{') {
            tail.find('}').map(|brace| brace + 1)
        } else {
            tail.find(',')
        };
        let (value, tail) = tail.split_at(end.unwrap_or(tail.len()));
        set_parameter(&mut metric, key, value.trim_matches(['\'', '"']))?;
        rest = tail.strip_prefix(',').unwrap_or(tail);
    }
    if metric.cutoff.is_none()
        && matches!(metric.kind, MetricKind::Precision | MetricKind::Recall | MetricKind::Success)
    {
        return Err(ScoringError::new("it needs a cut-off", format!("write it like {metric}@10")));
    }
    metric.check()?;
    Ok(metric)
}

/// Looks a metric up by name or alias. The error suggests the most similar name.
fn parse_kind(word: &str, cutoff: &str) -> Result<MetricKind, ScoringError> {
    let mut nearest = (0.0, MetricKind::Ndcg);
    for (kind, name, aliases) in NAMES {
        for spelling in aliases.iter().copied().chain([name.to_lowercase().as_str()]) {
            if spelling == word {
                return Ok(kind);
            }
            let similarity = strsim::normalized_damerau_levenshtein(word, spelling);
            if similarity > nearest.0 {
                nearest = (similarity, kind);
            }
        }
    }
    let fix = match nearest {
        (0.6.., kind) => format!("did you mean `{}{cutoff}`?", kind.name()),
        _ => format!("use one of: {}", NAMES.map(|(_, name, _)| name).join(", ")),
    };
    Err(ScoringError::new("there is no such metric", fix))
}

fn set_parameter(metric: &mut Metric, key: &str, value: &str) -> Result<(), ScoringError> {
    let known = metric.kind.parameters();
    if !known.contains(&key) {
        let fix = if known.is_empty() {
            "remove it".to_owned()
        } else {
            format!("it takes: {}", known.join(", "))
        };
        return Err(ScoringError::new(format!("{} takes no `{key}`", metric.kind.name()), fix));
    }
    let wrong = |wanted: &str| {
        ScoringError::new(format!("{key} cannot be `{value}`"), format!("write {wanted}"))
    };
    let number = || value.parse::<f64>().map_err(|_| wrong("a number"));
    let flag = || value.parse::<bool>().map_err(|_| wrong("True or False"));
    match key {
        "cutoff" => metric.cutoff = Some(value.parse().map_err(|_| wrong("a whole number"))?),
        "rel" => metric.rel = Some(number()?),
        "p" => metric.persistence = Some(number()?),
        "max_rel" => metric.max_rel = Some(number()?),
        "stretch" => metric.stretch = flag()?,
        "count" => metric.counts = flag()?,
        "judged_only" => metric.judged_only = flag()?,
        "gains" => {
            metric.gains = parse_gains(value)
                .ok_or_else(|| wrong("grades and their gains, like {0:0,1:1,2:5}"))?
        }
        _ => {
            metric.exponential = match value {
                "log2" => false,
                "exp-log2" => true,
                _ => {
                    return Err(wrong("'log2' for linear gain or 'exp-log2' for exponential gain"));
                }
            }
        }
    }
    Ok(())
}

/// Parses a gain table such as `{0:0,1:1,2:5}`, and sorts it by grade.
fn parse_gains(text: &str) -> Option<Vec<(f64, f64)>> {
    let pair = |pair: &str| {
        let (grade, gain) = pair.split_once(':')?;
        Some((grade.trim_matches(['\'', '"']).parse().ok()?, gain.parse().ok()?))
    };
    let pairs = text.strip_prefix('{')?.strip_suffix('}')?.split_terminator(',');
    let mut gains: Vec<(f64, f64)> = pairs.map(pair).collect::<Option<_>>()?;
    gains.sort_by(|a, b| a.0.total_cmp(&b.0));
    Some(gains)
}
