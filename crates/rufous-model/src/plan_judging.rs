//! What a plan says about its judgements, its judgement set and its estimates.

use std::collections::BTreeSet;

use rufous_metrics::{Judgements, Unjudged};

use crate::template::Slot;
use crate::{
    Formula, Judge, JudgementSource, LabelKind, Plan, QueryKey, Scale, Search, Service, Strategy,
    content_hash,
};

/// Without `minGain`, a gain matters from this share of the baseline's value.
const USUAL_MIN_GAIN: f64 = 0.01;
const DEPTH_WITHOUT_CUTOFF: usize = 10;
/// A longer value of a column, such as a vector, enters a query's key as its hash.
const LONGEST_KEY_VALUE: usize = 200;

impl Plan {
    pub fn set_name(&self) -> &str {
        self.judging.set.as_ref().unwrap_or(&self.name)
    }

    /// Returns the scale on which the job labels: its own, or else the one that its set's first label
    /// has fixed, or that of its judgement file, or 0 to 3, which clicks have too.
    pub fn scale(&self, of_set: Option<&Scale>, file: &Judgements) -> Scale {
        let usual = Scale::default();
        let has_clicks = self.judgement_file().kinds.contains_key(&LabelKind::Clicks);
        let is_usual = file.is_empty() || (has_clicks && usual.holds(file.top_grade()));
        let of_file = || if is_usual { usual } else { Scale::reaching(file.top_grade()) };
        self.judging.scale.as_ref().or(of_set).cloned().unwrap_or_else(of_file)
    }

    pub fn judge(&self) -> Option<&Judge> {
        self.judging.judge.as_deref()
    }

    /// Lists the secrets that searching needs, which are all but those of the judge alone.
    pub fn search_secrets(&self) -> impl Iterator<Item = &String> {
        self.secrets.iter().filter(|name| {
            self.judge().is_none_or(|judge| judge.secret_names().all(|it| it != *name))
                || self.sources.iter().any(|source| source.needs_secret(name))
        })
    }

    /// Returns whose opinion the run's judgements are: the kind that most of the set's come from, or
    /// most of all. A model or clicks need only one of those majorities. Returns `None` for a file of
    /// people's judgements alone.
    pub fn judged_by(&self) -> Option<LabelKind> {
        let of_set = self.applied_set.as_ref().and_then(|set| set.judged_by);
        let of_all = self.judgements.kinds.iter().max_by_key(|(_, count)| **count).map(|it| *it.0);
        of_set.filter(|kind| *kind != LabelKind::Person).or(of_all).or(of_set)
    }

    /// Returns the job's own judgement file, without the set.
    pub fn judgement_file(&self) -> &JudgementSource {
        self.applied_set.as_ref().map_or(&self.judgements, |set| &set.file)
    }

    /// Returns whether the run has any judgement, from a file or from its set.
    pub fn has_judgements(&self) -> bool {
        self.judgements.exists()
    }

    /// Returns whether unjudged hits get an estimated gain, which takes at least one judgement.
    pub fn estimates(&self) -> bool {
        self.scoring.unjudged == Unjudged::Estimate && self.has_judgements()
    }

    /// Returns whether the run waits for its first labels: its first metric needs some, and has none.
    pub fn lacks_judgements(&self) -> bool {
        !self.has_judgements() && self.metrics[0].formula.needs_judgements()
    }

    /// Returns the least gain that matters, where the baseline has this value.
    pub fn min_gain(&self, of_baseline: f64) -> f64 {
        self.judging.min_gain.unwrap_or(USUAL_MIN_GAIN * of_baseline.abs())
    }

    /// Returns whether the first metric follows from the order of the hits and what each is worth.
    pub fn is_decided_by_ranking(&self) -> bool {
        let counts_each_hit = matches!(self.scoring.unjudged, Unjudged::Zero | Unjudged::Estimate);
        self.estimable(0).is_some() && counts_each_hit && self.scoring.validations.is_empty()
    }

    /// Returns the strategy that a search follows. With no label to steer by, it is random.
    pub fn strategy(&self, search: &Search) -> Strategy {
        if self.lacks_judgements() { Strategy::Random } else { search.strategy }
    }

    /// Returns a metric's index among [`Self::ranked_metrics`], if it can take estimated grades.
    pub fn estimable(&self, metric: usize) -> Option<usize> {
        let is_ranked = |formula: &&Formula| matches!(formula, Formula::Ranked(_));
        let before = self.metrics[..metric].iter().map(|it| &it.formula).filter(is_ranked);
        matches!(&self.metrics[metric].formula, Formula::Ranked(it) if it.takes_estimates())
            .then(|| before.count())
    }

    /// Returns whether a metric's scores hold estimates for the unjudged hits.
    pub fn estimates_for(&self, metric: usize) -> bool {
        self.estimates() && self.estimable(metric).is_some()
    }

    pub fn shown_names(&self) -> Vec<String> {
        self.show.iter().map(|field| field.name.clone()).collect()
    }

    /// Returns how many of each ranking's hits matter to people who label for a metric: its cut-off,
    /// or else ten.
    pub fn shown_depth(&self, metric: usize) -> usize {
        match &self.metrics[metric].formula {
            Formula::Ranked(metric) => metric.depth().unwrap_or(DEPTH_WITHOUT_CUTOFF),
            _ => DEPTH_WITHOUT_CUTOFF,
        }
    }

    /// Returns whether both plans have the same judgements, read in the same way.
    pub fn has_judgements_of(&self, other: &Self) -> bool {
        let (own, other) = (&self.judgements, &other.judgements);
        (&own.hash, &own.options.labels, &own.options.columns)
            == (&other.hash, &other.options.labels, &other.options.columns)
    }

    /// Lists the indexes of the query file's columns that go into the request.
    pub fn requested_columns(&self) -> BTreeSet<usize> {
        let column = |slot: &Slot| if let Slot::Column(it) = slot { Some(*it) } else { None };
        self.sources.iter().flat_map(Service::slots).filter_map(column).collect()
    }

    /// Lists each query's key. The plan's long columns must be loaded.
    pub fn query_keys(&self) -> Vec<QueryKey> {
        let used = self.requested_columns();
        let mut keys = Vec::with_capacity(self.queries.len());
        for query in &self.queries {
            let mut key = QueryKey::of_text(&query.text);
            for &column in &used {
                let value = match &*query.columns[column] {
                    "" => continue,
                    long if long.len() > LONGEST_KEY_VALUE => content_hash(long.as_bytes()),
                    short => short.to_owned(),
                };
                key.columns.insert(self.columns[column].to_lowercase(), value);
            }
            keys.push(key);
        }
        keys
    }
}
