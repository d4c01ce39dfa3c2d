//! A judgement set: what its log says, with each rater's latest grade for each pair.

use foldhash::HashMap;
use rufous_metrics::Judgements;
use rufous_model::{Diagnostic, LabelKind, Plan, QueryKey, Scale};
use rufous_store::{Draw, Label, ResultsError, SetLog, SetRecord, Store, StoreError, Unanswered};

/// A set as of some version. Other processes may add to it at any time.
#[derive(Clone)]
pub struct JudgementSet {
    log: SetLog,
    name: String,
    version: u64,
    scale: Option<Scale>,
    labels: Vec<Label>,
    pairs: HashMap<QueryKey, HashMap<String, Standing>>,
    draws: Vec<RecordedDraw>,
    unanswered: Vec<Unanswered>,
    /// The chance with which each pair was last drawn for people.
    chances: HashMap<(QueryKey, String), f64>,
}

/// The labels of one pair that have not been replaced or taken back.
#[derive(Clone, Default)]
struct Standing {
    labels: Vec<usize>,
    /// The version that first had a grade for it, and that which first had a person's.
    first_graded: Option<u64>,
    first_by_person: Option<u64>,
}

#[derive(Debug, Clone)]
pub struct RecordedDraw {
    /// The set's version when it was drawn.
    pub version: u64,
    pub draw: Draw,
}

/// A pair of query and document that has at least one grade.
#[derive(Clone, Copy)]
pub struct JudgedPair<'a> {
    set: &'a JudgementSet,
    standing: &'a Standing,
}

impl<'a> JudgedPair<'a> {
    pub fn query(self) -> &'a QueryKey {
        &self.set.labels[self.standing.labels[0]].query
    }

    pub fn id(self) -> &'a str {
        &self.set.labels[self.standing.labels[0]].id
    }

    /// Lists each rater's latest label, with its grade.
    pub fn labels(self) -> impl Iterator<Item = (&'a Label, f64)> + Clone {
        let labels = self.standing.labels.iter().map(|index| &self.set.labels[*index]);
        labels.filter_map(|label| Some((label, label.grade?)))
    }

    pub fn grades_of(self, kind: LabelKind) -> impl Iterator<Item = f64> + Clone {
        self.labels().filter(move |(label, _)| label.kind == kind).map(|(_, grade)| grade)
    }

    pub fn grade_by(self, kind: LabelKind, rater: &str) -> Option<f64> {
        let is_own = |(label, _): &(&Label, f64)| label.kind == kind && label.is_by(rater);
        self.labels().find(is_own).map(|(_, grade)| grade)
    }

    /// Returns the grade that a model has given, or else the clicks.
    pub fn by_machine(self) -> Option<f64> {
        self.mean_of(LabelKind::Model).or(self.mean_of(LabelKind::Clicks))
    }

    pub fn mean_of(self, kind: LabelKind) -> Option<f64> {
        let count = self.grades_of(kind).count();
        (count > 0).then(|| self.grades_of(kind).sum::<f64>() / count as f64)
    }

    /// Returns the grade that counts: the mean of the highest kind that has given any.
    pub fn grade(self) -> (LabelKind, f64) {
        let of_kind = |kind| Some((kind, self.mean_of(kind)?));
        LabelKind::ALL.into_iter().find_map(of_kind).expect("a judged pair has a grade")
    }

    /// Returns how far the people's grades lie apart.
    pub fn dispute(self) -> f64 {
        let grades = self.grades_of(LabelKind::Person);
        (grades.clone().fold(0.0, f64::max) - grades.fold(f64::INFINITY, f64::min)).max(0.0)
    }

    pub(crate) fn first_graded(self) -> Option<u64> {
        self.standing.first_graded
    }

    pub(crate) fn first_by_person(self) -> Option<u64> {
        self.standing.first_by_person
    }
}

impl JudgementSet {
    /// Opens a job's set as it stands. It must hold all that the plan has seen of it.
    pub async fn latest(store: &Store, plan: &Plan) -> Result<Self, ResultsError> {
        let version = SetLog::new(store, plan.set_name()).latest_version().await?;
        let seen = plan.applied_set.as_ref().map_or(0, |set| set.version);
        Self::at(store, plan, version.max(seen)).await
    }

    /// Opens a job's set as the plan has seen it.
    pub async fn as_applied(store: &Store, plan: &Plan) -> Result<Self, ResultsError> {
        Self::at(store, plan, plan.applied_set.as_ref().map_or(0, |set| set.version)).await
    }

    async fn at(store: &Store, plan: &Plan, version: u64) -> Result<Self, ResultsError> {
        let mut set = Self {
            log: SetLog::new(store, plan.set_name()),
            name: plan.set_name().to_owned(),
            version: 0,
            scale: None,
            labels: Vec::new(),
            pairs: HashMap::default(),
            draws: Vec::new(),
            unanswered: Vec::new(),
            chances: HashMap::default(),
        };
        for records in set.log.read(version).await? {
            set.apply(records);
        }
        if let Some(scale) = &plan.judging.scale {
            set.check_scale(scale)?;
        }
        Ok(set)
    }

    fn check_scale(&self, wanted: &Scale) -> Result<(), Diagnostic> {
        let Some(own) = self.scale.as_ref().filter(|own| own.top != wanted.top) else {
            return Ok(());
        };
        let (name, own, wanted) = (&self.name, own.top, wanted.top);
        let problem = format!(
            "the judgement set {name} has the grades 0 to {own}, and the job has 0 to {wanted}"
        );
        Err(Diagnostic::new(problem)
            .fix("give the job's `judgementSet` that scale, or another name"))
    }

    /// Reads what others have added.
    pub async fn refresh(&mut self) -> Result<(), StoreError> {
        while let Some(records) = self.log.entry_after(self.version).await? {
            self.apply(records);
        }
        Ok(())
    }

    fn apply(&mut self, records: Vec<SetRecord>) {
        for record in records {
            match record {
                SetRecord::Scale(scale) => self.scale = Some(scale),
                SetRecord::Label(label) => self.apply_label(label),
                SetRecord::Draw(draw) => {
                    for pair in draw.pairs.iter().filter(|_| draw.judge.is_none()) {
                        self.chances.insert((pair.query.clone(), pair.id.clone()), pair.chance);
                    }
                    self.draws.push(RecordedDraw { version: self.version, draw });
                }
                SetRecord::Unanswered(unanswered) => self.unanswered.push(unanswered),
            }
        }
        self.version += 1;
    }

    fn apply_label(&mut self, label: Label) {
        let of_query = self.pairs.entry(label.query.clone()).or_default();
        let standing = of_query.entry(label.id.clone()).or_default();
        standing.labels.retain(|index| !label.replaces(&self.labels[*index]));
        if label.grade.is_some() {
            standing.labels.push(self.labels.len());
        }
        let since = standing.first_graded.unwrap_or(self.version + 1);
        standing.first_graded = (!standing.labels.is_empty()).then_some(since);
        if label.kind == LabelKind::Person {
            let has_person = standing
                .labels
                .iter()
                .any(|index| self.labels.get(*index).is_none_or(|it| it.kind == LabelKind::Person));
            let since = standing.first_by_person.unwrap_or(self.version + 1);
            standing.first_by_person = has_person.then_some(since);
        }
        self.labels.push(label);
    }

    /// Appends labels whose grades lie on `scale`. Once this returns, they are on the disk.
    pub async fn add(&mut self, scale: &Scale, labels: Vec<Label>) -> Result<(), ResultsError> {
        if let Some(grade) = labels.iter().filter_map(|it| it.grade).find(|it| !scale.holds(*it)) {
            let problem = format!("the grade {grade} is off the set's scale, 0 to {}", scale.top);
            return Err(Diagnostic::new(problem).into());
        }
        loop {
            self.refresh().await?;
            self.check_scale(scale)?;
            let mut records =
                Vec::from_iter(self.scale.is_none().then(|| SetRecord::Scale(scale.clone())));
            for label in &labels {
                let pair = (label.query.clone(), label.id.clone());
                let chance = self.chances.get(&pair).filter(|_| label.kind == LabelKind::Person);
                records.push(SetRecord::Label(Label { chance: chance.copied(), ..label.clone() }));
            }
            if self.try_append(records).await? {
                return Ok(());
            }
        }
    }

    /// Notes the pairs to which a judge gave no grade.
    pub async fn add_unanswered(&mut self, pairs: Vec<Unanswered>) -> Result<(), StoreError> {
        let records = Vec::from_iter(pairs.into_iter().map(SetRecord::Unanswered));
        while !self.try_append(records.clone()).await? {
            self.refresh().await?;
        }
        Ok(())
    }

    /// Records a draw, unless another has been recorded since the set had `known` of them.
    pub async fn record_draw(&mut self, draw: Draw, known: usize) -> Result<(), StoreError> {
        loop {
            self.refresh().await?;
            let is_rival =
                |other: &Draw| other.question == draw.question && other.judge == draw.judge;
            let is_overtaken = self.draws[known..].iter().any(|it| is_rival(&it.draw));
            if is_overtaken || self.try_append(vec![SetRecord::Draw(draw.clone())]).await? {
                return Ok(());
            }
        }
    }

    async fn try_append(&mut self, records: Vec<SetRecord>) -> Result<bool, StoreError> {
        let is_ours = self.log.append(self.version, &records).await?;
        if is_ours {
            self.apply(records);
        }
        Ok(is_ours)
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn version(&self) -> u64 {
        self.version
    }

    /// Returns the scale on which a job with this judgement file labels.
    pub fn scale_for(&self, plan: &Plan, file: &Judgements) -> Scale {
        plan.scale(self.scale.as_ref(), file)
    }

    pub fn unanswered(&self) -> &[Unanswered] {
        &self.unanswered
    }

    /// Returns the hash of the prompt by which a judge has last graded a pair of a wanted query.
    pub fn latest_prompt(&self, is_wanted: impl Fn(&QueryKey) -> bool) -> Option<&str> {
        let mut given =
            self.labels.iter().rev().filter(|it| it.grade.is_some() && is_wanted(&it.query));
        given.find_map(|label| Some(label.asked.as_ref()?.prompt.as_str()))
    }

    /// Lists every label that was ever given or taken back, in order.
    pub fn labels(&self) -> &[Label] {
        &self.labels
    }

    pub fn draws(&self) -> &[RecordedDraw] {
        &self.draws
    }

    fn judged<'a>(&'a self, standing: &'a Standing) -> Option<JudgedPair<'a>> {
        (!standing.labels.is_empty()).then_some(JudgedPair { set: self, standing })
    }

    pub fn pair(&self, query: &QueryKey, id: &str) -> Option<JudgedPair<'_>> {
        self.judged(self.pairs.get(query)?.get(id)?)
    }

    /// Lists a query's judged pairs, by id.
    pub fn pairs_of(&self, query: &QueryKey) -> Vec<JudgedPair<'_>> {
        let standings = self.pairs.get(query).into_iter().flat_map(HashMap::values);
        let mut pairs = Vec::from_iter(standings.filter_map(|standing| self.judged(standing)));
        pairs.sort_unstable_by_key(|pair| pair.id());
        pairs
    }

    /// Lists all judged pairs, by query and id.
    pub fn pairs(&self) -> Vec<JudgedPair<'_>> {
        let mut queries = Vec::from_iter(self.pairs.keys());
        queries.sort_unstable();
        queries.into_iter().flat_map(|query| self.pairs_of(query)).collect()
    }

    /// Lists the pairs on which people disagree, the widest gap first.
    pub fn disputed(&self) -> Vec<JudgedPair<'_>> {
        let mut pairs = self.pairs();
        pairs.retain(|pair| pair.dispute() > 0.0);
        pairs.sort_by(|a, b| b.dispute().total_cmp(&a.dispute()));
        pairs
    }
}
