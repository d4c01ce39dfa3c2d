//! Deals one run's pairs to raters, and takes their grades.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, RwLock};
use std::time::{Duration, Instant};

use rufous_analysis::LabellingStatus;
use rufous_analysis::labelling::Study;
use rufous_judging::{JudgementSet, Pair};
use rufous_model::{Diagnostic, Document, LabelKind, Plan, Scale};
use rufous_results::Results;
use rufous_store::{Label, ResultsError};
use serde::{Deserialize, Serialize};
use tokio::sync::{Mutex, OnceCell};

use super::adviser::Adviser;
use super::card::{Card, PairName};
use super::chooser::Choice;
use super::offer::Offer;
use crate::console::shown_run::is_large;

/// A rater's page holds this many cards, so that the next one is there at once.
const CARDS_HELD: usize = 3;
/// A dealt card goes to nobody else for this long.
const CARD_LEASE: Duration = Duration::from_secs(120);
/// One card in this many is one that somebody else has judged, which measures their agreement.
const CARDS_PER_OVERLAP: usize = 10;

const LONGEST_ID: usize = 4096;
/// While a large run is being read, its cards come from this many queries.
const OPENING_QUERIES: usize = 4;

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
    pub scale: Scale,
    results: Results,
    /// The study that the desk was opened with. That of a large run holds only a few queries.
    opening: Arc<Study>,
    /// That study's unjudged pairs, the most disputed first. They are dealt until there is an adviser.
    opening_pairs: Vec<Pair>,
    /// A large run has none until all of it has been read.
    adviser: OnceCell<Adviser>,
    documents: HashMap<String, Document>,
    table: Mutex<Table>,
    /// Why there is no newer choice, if choosing has failed.
    problem: RwLock<Option<String>>,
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
        let (run, set) = (results.run(), results.judgement_set().await?);
        let (opening, opening_pairs, adviser) = if is_large(&run.plan) {
            let study = Study::read_heaviest_queries(run, OPENING_QUERIES).await?;
            let (grades, mut pairs) = (study.evidence(&set).grades, study.by_dispute());
            pairs.retain(|pair| grades.of(*pair).is_none());
            (study, pairs, None)
        } else {
            let adviser = Adviser::read(&results).await?;
            (adviser.study.clone(), Vec::new(), Some(adviser))
        };
        Ok(Self {
            scale: opening.scale(&set),
            documents: run.documents(|_| true).await?,
            table: Mutex::new(Table { set, leases: HashMap::new(), raters: HashMap::new() }),
            adviser: OnceCell::new_with(adviser),
            problem: RwLock::default(),
            is_choosing: AtomicBool::new(false),
            has_rater: AtomicBool::new(false),
            results,
            opening,
            opening_pairs,
        })
    }

    pub fn plan(&self) -> &Plan {
        self.opening.plan()
    }

    /// Returns the latest choice. There is none while a large run is being read.
    pub fn choice(&self) -> Option<Arc<Choice>> {
        self.adviser.get().map(Adviser::choice)
    }

    pub fn problem(&self) -> Option<String> {
        self.problem.read().unwrap().clone()
    }

    /// Waits until the whole run has been read.
    async fn adviser(&self) -> Result<&Adviser, ResultsError> {
        self.adviser.get_or_try_init(|| Adviser::read(&self.results)).await
    }

    pub fn card(&self, pair: PairName) -> Card {
        let text =
            self.opening.query(&pair.query).map_or(&pair.query.text, |query| &query.text).clone();
        let document = self.documents.get(&pair.id).cloned().unwrap_or_default();
        Card::new(pair, &text, &document, &self.plan().show)
    }

    /// Makes cards of those of a query's documents that the set has no grade for.
    pub async fn ungraded_cards(&self, query: usize, ids: &[&str]) -> Vec<Card> {
        let (table, key) = (self.table.lock().await, self.opening.key(query));
        let ungraded = ids.iter().filter(|id| table.set.pair(key, id).is_none());
        ungraded
            .map(|id| self.card(PairName { query: key.clone(), id: (*id).to_owned() }))
            .collect()
    }

    pub fn title(&self, id: &str) -> Option<String> {
        self.documents.get(id)?.title(&self.plan().show)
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
        let rater = rater.to_lowercase();
        let mut cards = self.deal(&mut table, &rater, &turn);
        drop(table);
        self.has_rater.store(true, Ordering::SeqCst);
        self.choose_in_background();
        if cards.is_empty() && turn.held.is_empty() && !self.adviser.initialized() {
            // The opening pairs are used up, which does not mean that nothing is left.
            self.adviser().await?;
            cards = self.deal(&mut *self.table.lock().await, &rater, &turn);
        }
        let is_enough = |choice: Arc<Choice>| {
            let status = choice.assessment.labelling.status;
            !matches!(status, LabellingStatus::MoreLabels | LabellingStatus::Confirm)
        };
        Ok(Dealt {
            cards: cards.into_iter().map(|pair| self.card(pair)).collect(),
            replaced,
            model,
            enough: self.choice().is_some_and(is_enough),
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
        let is_ours = self.opening.query(&query).is_some() && (1..=LONGEST_ID).contains(&id.len());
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

    fn deal(&self, table: &mut Table, rater: &str, turn: &Turn) -> Vec<PairName> {
        let (mut held, pending) = (turn.held.clone(), &turn.pending);
        let (Table { set, leases, raters }, now) = (table, Instant::now());
        let adviser = self.adviser.get();
        let choice = adviser.map(Adviser::choice);
        let offer = Offer {
            study: adviser.map_or(&self.opening, |adviser| &adviser.study),
            assessment: choice.as_ref().map(|choice| &choice.assessment),
            opening_pairs: &self.opening_pairs,
            set,
        };
        let state = raters.entry(rater.to_owned()).or_default();
        state
            .skipped
            .extend(turn.skip.clone().filter(|pair| offer.is_pooled(&pair.query, &pair.id)));
        leases.retain(|pair, (holder, until)| {
            *until > now && (holder != rater || held.contains(pair) || pending.contains(pair))
        });
        let already_held = held.len();
        while held.len() < CARDS_HELD {
            let is_free = |pair: &PairName| {
                !leases.contains_key(pair) && !held.contains(pair) && !pending.contains(pair)
            };
            let is_welcome = |pair: &PairName| is_free(pair) && !state.skipped.contains(pair);
            let overlap = || offer.judged_by_one_other(rater).find(is_welcome);
            let is_overlap_due = (state.dealt + 1).is_multiple_of(CARDS_PER_OVERLAP);
            let next = is_overlap_due.then(overlap).flatten();
            // A draw counts only once it is complete, so its skipped pairs come round again.
            let next = next
                .or_else(|| offer.drawn().find(is_welcome))
                .or_else(|| offer.drawn().find(is_free).filter(|_| held.is_empty()))
                .or_else(|| offer.wanted().find(is_welcome));
            let Some(pair) = next else { break };
            state.dealt += 1;
            leases.insert(pair.clone(), (rater.to_owned(), now + CARD_LEASE));
            held.push(pair);
        }
        held.split_off(already_held)
    }

    fn choose_in_background(self: &Arc<Self>) {
        if self.is_choosing.swap(true, Ordering::SeqCst) {
            return;
        }
        let desk = self.clone();
        tokio::spawn(async move {
            let problem = desk.catch_up().await.err().map(|error| error.to_string());
            *desk.problem.write().unwrap() = problem;
            desk.is_choosing.store(false, Ordering::SeqCst);
        });
    }

    /// Chooses anew until the choice has every label, and begins a draw if one is called for.
    async fn catch_up(&self) -> Result<(), ResultsError> {
        let adviser = self.adviser().await?;
        loop {
            let version = self.table.lock().await.set.version();
            if !adviser.advance(version, &self.has_rater).await? {
                return Ok(());
            }
        }
    }

    /// Begins a draw to confirm the leader, however clear that is. It goes on if the caller hangs up.
    pub async fn draw_now(self: Arc<Self>) -> Result<(), ResultsError> {
        let draw = tokio::spawn(async move { self.adviser().await?.draw().await });
        draw.await.expect("a draw does not panic")
    }
}
