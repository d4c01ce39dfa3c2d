//! Deals one run's pairs to raters, and takes their grades.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, RwLock};
use std::time::{Duration, Instant};

use rufous_analysis::LabellingStatus;
use rufous_analysis::labelling::Study;
use rufous_judging::{JudgementSet, Pair};
use rufous_model::{Diagnostic, Document, LabelKind, Scale};
use rufous_results::Results;
use rufous_store::{Label, ResultsError};
use serde::{Deserialize, Serialize};
use tokio::sync::Mutex;

use super::card::{Card, PairName};
use super::chooser::{Choice, Chooser};

/// A rater's page holds this many cards, so that the next one is there at once.
const CARDS_HELD: usize = 3;
/// A dealt card goes to nobody else for this long.
const CARD_LEASE: Duration = Duration::from_secs(120);
/// One card in this many is one that somebody else has judged, which measures their agreement.
const CARDS_PER_OVERLAP: usize = 10;
/// Such a card is looked for among this many of the latest labels.
const RECENT_LABELS: usize = 2000;
const LONGEST_ID: usize = 4096;

/// What a rater's page sends after each key.
#[derive(Deserialize)]
pub(super) struct Turn {
    /// A link has its own rater.
    #[serde(default)]
    pub rater: String,
    label: Option<Graded>,
    skip: Option<PairName>,
    /// The cards that the page still has to show.
    #[serde(default)]
    held: Vec<PairName>,
    /// The cards whose grades the page has yet to send.
    #[serde(default)]
    pending: Vec<PairName>,
}

#[derive(Deserialize)]
struct Graded {
    pair: PairName,
    /// `None` takes the rater's grade back.
    grade: Option<f64>,
}

#[derive(Serialize)]
pub(super) struct Dealt {
    cards: Vec<Card>,
    /// The grade that the rater's label has replaced, which undoing restores.
    replaced: Option<f64>,
    /// What a model has made of the pair that the rater has just graded. No card says so before that.
    model: Option<ModelsGrade>,
    /// Whether more labels would be wasted.
    enough: bool,
}

#[derive(Serialize)]
struct ModelsGrade {
    grade: f64,
    reason: Option<String>,
}

impl ModelsGrade {
    fn of(set: &JudgementSet, pair: &PairName) -> Option<Self> {
        let mut labels = set.pair(&pair.query, &pair.id)?.labels();
        let (label, grade) = labels.find(|(label, _)| label.kind == LabelKind::Model)?;
        Some(Self { grade, reason: label.reason.clone() })
    }
}

pub(super) struct Desk {
    pub study: Arc<Study>,
    pub scale: Scale,
    documents: HashMap<String, Document>,
    table: Mutex<Table>,
    chooser: Mutex<Chooser>,
    /// The latest choice, and why there is no newer one if that has failed.
    choice: RwLock<(Arc<Choice>, Option<String>)>,
    is_choosing: AtomicBool,
    /// Whether somebody has judged since the last choice. Only then is a draw begun unasked.
    has_rater: AtomicBool,
}

/// What changes with every card.
struct Table {
    set: JudgementSet,
    /// The dealt cards, each with its rater and the time at which it is free again.
    leases: HashMap<PairName, (String, Instant)>,
    raters: HashMap<String, RaterState>,
}

#[derive(Default)]
struct RaterState {
    dealt: usize,
    skipped: HashSet<PairName>,
}

impl Desk {
    pub async fn open(results: Results) -> Result<Self, ResultsError> {
        let study = Study::read(results.run()).await?;
        let set = results.judgement_set().await?;
        let mut chooser = Chooser::new(study.clone(), set.clone());
        Ok(Self {
            choice: RwLock::new((Arc::new(chooser.choose().await?), None)),
            documents: results.run().documents(|_| true).await?,
            scale: study.scale(&set),
            table: Mutex::new(Table { set, leases: HashMap::new(), raters: HashMap::new() }),
            chooser: Mutex::new(chooser),
            is_choosing: AtomicBool::new(false),
            has_rater: AtomicBool::new(false),
            study,
        })
    }

    pub fn choice(&self) -> (Arc<Choice>, Option<String>) {
        self.choice.read().unwrap().clone()
    }

    pub fn card(&self, pair: PairName) -> Card {
        let text =
            self.study.query(&pair.query).map_or(&pair.query.text, |query| &query.text).clone();
        let document = self.documents.get(&pair.id).cloned().unwrap_or_default();
        Card::new(pair, &text, &document, &self.study.plan().show)
    }

    /// Makes cards of those of a query's documents that the set has no grade for.
    pub async fn ungraded_cards(&self, query: usize, ids: &[&str]) -> Vec<Card> {
        let (table, key) = (self.table.lock().await, self.study.key(query));
        let ungraded = ids.iter().filter(|id| table.set.pair(key, id).is_none());
        ungraded
            .map(|id| self.card(PairName { query: key.clone(), id: (*id).to_owned() }))
            .collect()
    }

    pub fn title(&self, id: &str) -> Option<String> {
        self.documents.get(id)?.title(&self.study.plan().show)
    }

    /// Takes in what other processes have added to the set.
    pub async fn refresh(self: &Arc<Self>) -> Result<(), ResultsError> {
        self.table.lock().await.set.refresh().await?;
        self.choose_in_background();
        Ok(())
    }

    /// Stores a rater's grade, and deals them cards until their page holds enough.
    pub async fn take_turn(
        self: &Arc<Self>,
        rater: &str,
        mut turn: Turn,
    ) -> Result<Dealt, ResultsError> {
        let mut table = self.table.lock().await;
        table.set.refresh().await?;
        let graded = turn.label.as_ref().filter(|label| label.grade.is_some());
        let model = graded.and_then(|label| ModelsGrade::of(&table.set, &label.pair));
        let replaced = match turn.label.take() {
            Some(graded) => self.store_label(&mut table.set, rater, graded).await?,
            None => None,
        };
        let (choice, _) = self.choice();
        let cards = self.deal(&mut table, &rater.to_lowercase(), &choice, turn);
        drop(table);
        self.has_rater.store(true, Ordering::SeqCst);
        self.choose_in_background();
        let status = choice.assessment.labelling.status;
        Ok(Dealt {
            cards: cards.into_iter().map(|pair| self.card(pair)).collect(),
            replaced,
            model,
            enough: !matches!(status, LabellingStatus::MoreLabels | LabellingStatus::Confirm),
        })
    }

    /// Returns the rater's earlier grade. A label that is sent twice is stored once.
    async fn store_label(
        &self,
        set: &mut JudgementSet,
        rater: &str,
        graded: Graded,
    ) -> Result<Option<f64>, ResultsError> {
        let Graded { pair: PairName { query, id }, grade } = graded;
        let known = set.pair(&query, &id);
        let is_ours = self.study.query(&query).is_some() && (1..=LONGEST_ID).contains(&id.len());
        if known.is_none() && !is_ours {
            return Err(Diagnostic::new("the job has no such query and document")
                .fix("load the page again")
                .into());
        }
        let earlier = known.and_then(|pair| pair.grade_by(LabelKind::Person, rater));
        if earlier != grade {
            set.add(&self.scale, vec![Label::now(&query, &id, grade, LabelKind::Person, rater)])
                .await?;
        }
        Ok(earlier)
    }

    fn deal(&self, table: &mut Table, rater: &str, choice: &Choice, turn: Turn) -> Vec<PairName> {
        let Turn { skip, mut held, pending, .. } = turn;
        let (Table { set, leases, raters }, now) = (table, Instant::now());
        let state = raters.entry(rater.to_owned()).or_default();
        state
            .skipped
            .extend(skip.filter(|pair| self.study.pairs(&pair.query, &pair.id).next().is_some()));
        leases.retain(|pair, (holder, until)| {
            *until > now && (holder != rater || held.contains(pair) || pending.contains(pair))
        });
        let already_held = held.len();
        while held.len() < CARDS_HELD {
            let is_free = |pair: &PairName| {
                !leases.contains_key(pair) && !held.contains(pair) && !pending.contains(pair)
            };
            let is_welcome = |pair: &PairName| is_free(pair) && !state.skipped.contains(pair);
            let overlap = || self.judged_by_one_other(set, rater).find(is_welcome);
            let is_overlap_due = (state.dealt + 1).is_multiple_of(CARDS_PER_OVERLAP);
            let next = is_overlap_due.then(overlap).flatten();
            // A draw counts only once it is complete, so its skipped pairs come round again.
            let next = next
                .or_else(|| self.drawn(set, choice).find(is_welcome))
                .or_else(|| self.drawn(set, choice).find(is_free).filter(|_| held.is_empty()))
                .or_else(|| self.wanted(set, choice).find(is_welcome));
            let Some(pair) = next else { break };
            state.dealt += 1;
            leases.insert(pair.clone(), (rater.to_owned(), now + CARD_LEASE));
            held.push(pair);
        }
        held.split_off(already_held)
    }

    fn name(&self, pair: Pair) -> PairName {
        PairName { query: self.study.key(pair.query).clone(), id: self.study.id(pair).to_owned() }
    }

    /// Lists the open draw's pairs that no person has judged.
    fn drawn<'a>(
        &'a self,
        set: &'a JudgementSet,
        choice: &'a Choice,
    ) -> impl Iterator<Item = PairName> {
        let remaining = choice.assessment.open_draw.iter().flat_map(|draw| &draw.remaining);
        let by_people = |it: &PairName| set.pair(&it.query, &it.id)?.mean_of(LabelKind::Person);
        remaining.map(|(pair, _)| self.name(*pair)).filter(move |pair| by_people(pair).is_none())
    }

    /// Lists the unjudged pairs, the most valuable first.
    fn wanted<'a>(
        &'a self,
        set: &'a JudgementSet,
        choice: &'a Choice,
    ) -> impl Iterator<Item = PairName> {
        let wanted = choice.assessment.wanted.iter().map(|(pair, _)| *pair);
        let depth = self.study.plan().shown_depth(0);
        let shown = wanted.filter(move |pair| self.study.best_rank(*pair) <= depth);
        shown.map(|pair| self.name(pair)).filter(|pair| set.pair(&pair.query, &pair.id).is_none())
    }

    /// Lists the run's pairs that one other person has judged lately, and nobody else.
    fn judged_by_one_other<'a>(
        &'a self,
        set: &'a JudgementSet,
        rater: &'a str,
    ) -> impl Iterator<Item = PairName> {
        let is_alone = move |label: &&Label| {
            let Some(pair) = set.pair(&label.query, &label.id) else { return false };
            let mut people = pair.labels().filter(|(it, _)| it.kind == LabelKind::Person);
            people.next().is_some_and(|(first, _)| !first.is_by(rater))
                && people.next().is_none()
                && self.study.pairs(&label.query, &label.id).next().is_some()
        };
        let recent = set.labels().iter().rev().take(RECENT_LABELS).filter(is_alone);
        recent.map(|label| PairName { query: label.query.clone(), id: label.id.clone() })
    }

    fn choose_in_background(self: &Arc<Self>) {
        if self.is_choosing.swap(true, Ordering::SeqCst) {
            return;
        }
        let desk = self.clone();
        tokio::spawn(async move {
            let problem = desk.catch_up().await.err().map(|error| error.to_string());
            desk.choice.write().unwrap().1 = problem;
            desk.is_choosing.store(false, Ordering::SeqCst);
        });
    }

    /// Chooses anew until the choice has every label, and begins a draw if one is called for.
    async fn catch_up(&self) -> Result<(), ResultsError> {
        let mut chooser = self.chooser.lock().await;
        loop {
            let (version, (latest, _)) = (self.table.lock().await.set.version(), self.choice());
            let choice = if latest.calls_for_draw() && self.has_rater.swap(false, Ordering::SeqCst)
            {
                chooser.draw(&latest).await?
            } else if latest.version < version {
                chooser.choose().await?
            } else {
                return Ok(());
            };
            self.choice.write().unwrap().0 = Arc::new(choice);
        }
    }

    /// Begins a draw to confirm the leader, however clear that is.
    pub async fn draw_now(self: Arc<Self>) -> Result<(), ResultsError> {
        let draw = tokio::spawn(async move {
            let mut chooser = self.chooser.lock().await;
            let latest = chooser.choose().await?;
            let choice = chooser.draw(&latest).await?;
            self.choice.write().unwrap().0 = Arc::new(choice);
            Ok(())
        });
        draw.await.expect("a draw does not panic")
    }
}
