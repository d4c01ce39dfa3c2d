//! Adds up what all logs show of each pair at each position, and what they had to drop.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;
use rufous_model::clicks::{ClickLog, Dropped, Exposure, LogSummary};
use rufous_model::normal_query;

use crate::readers::messages::quote_value;
use crate::readers::table::column_key;

pub(super) const CLICK: &str = "click";
const USUAL_ACTIONS: [&str; 3] = [CLICK, "add_to_cart", "purchase"];
pub(super) const LAST_POSITION: u16 = 1000;

pub(super) const NO_QUERY: &str = "no query";
pub(super) const NO_DOCUMENT: &str = "no document id";
pub(super) const ABOVE_THE_TOP: &str = "position 0, where the others start at 1";
pub(super) const NO_POSITION: &str = "no position from 0 to 1000";

/// Gives each distinct text a number.
#[derive(Default)]
pub(super) struct Numbering {
    numbers: HashMap<Arc<str>, u32>,
    pub texts: Vec<Arc<str>>,
}

impl Numbering {
    pub fn number(&mut self, text: &str) -> u32 {
        if let Some(number) = self.numbers.get(text) {
            return *number;
        }
        let (text, number) = (Arc::<str>::from(text), self.texts.len() as u32);
        self.numbers.insert(text.clone(), number);
        self.texts.push(text);
        number
    }
}

/// What a user can do with a hit that counts in its favour.
pub(super) struct Action {
    pub name: String,
    /// Its name as columns and events are compared.
    pub key: String,
    pub weight: f64,
    /// Whether the user has given it a weight, and no log has had it yet.
    pub is_awaited: bool,
}

/// A query, a document and a position, by their numbers.
pub(super) type Slot = (u32, u32, u16);

#[derive(Clone, Copy, Default)]
pub(super) struct Outcome {
    impressions: u64,
    clicks: u64,
    worth: f64,
}

impl Outcome {
    /// Takes how many of the impressions had each action. Where several have happened, they are
    /// taken to have been on the same impressions, and the one with the highest weight counts.
    pub fn new(impressions: u64, times: &[u64], actions: &[Action]) -> Self {
        let (mut clicks, mut worth) = (0, 0.0);
        for (times, action) in times.iter().zip(actions) {
            worth += times.saturating_sub(clicks) as f64 * action.weight;
            clicks = clicks.max(*times);
        }
        Self { impressions, clicks, worth }
    }

    pub fn add(&mut self, other: Self) {
        self.impressions += other.impressions;
        self.clicks += other.clicks;
        self.worth += other.worth;
    }
}

/// Finds out whether a source calls its top position 0 or 1.
#[derive(Clone, Copy, Default)]
pub(super) struct TopPosition {
    zeros: u64,
    ones: u64,
    has_any: bool,
}

impl TopPosition {
    pub fn note(&mut self, position: u16) {
        self.zeros += u64::from(position == 0);
        self.ones += u64::from(position == 1);
        self.has_any = true;
    }

    /// A stray 0 among many a 1 is a fault of that event.
    pub fn get(self) -> Option<u16> {
        self.has_any.then(|| u16::from(self.zeros == 0 || 20 * self.zeros < self.ones))
    }
}

pub(super) fn parse_position(text: &str) -> Option<u16> {
    let number: f64 = text.trim().parse().ok()?;
    let is_position = number.fract() == 0.0 && (0.0..=f64::from(LAST_POSITION)).contains(&number);
    is_position.then_some(number as u16)
}

pub(super) struct Counts {
    /// The highest weight first.
    pub actions: Vec<Action>,
    pub summary: LogSummary,
    pub documents: Numbering,
    queries: Numbering,
    /// The number of each way in which a query has been spelt, unless it is empty.
    spellings: HashMap<Box<str>, Option<u32>>,
    /// Its positions start at 0.
    outcomes: HashMap<Slot, Outcome>,
    dropped: BTreeMap<String, (u64, Option<String>)>,
}

impl Counts {
    pub fn new(weights: &[(String, f64)]) -> Self {
        let usual = USUAL_ACTIONS.iter().map(|name| (*name, 1.0, false));
        let given = weights.iter().map(|(name, weight)| (name.as_str(), *weight, true));
        let mut actions: Vec<Action> = Vec::new();
        for (name, weight, is_awaited) in usual.chain(given) {
            let key = action_key(name);
            actions.retain(|earlier| earlier.key != key);
            actions.push(Action { name: name.to_owned(), key, weight, is_awaited });
        }
        actions.retain(|action| action.weight > 0.0);
        actions.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        Self {
            actions,
            summary: LogSummary::default(),
            documents: Numbering::default(),
            queries: Numbering::default(),
            spellings: HashMap::default(),
            outcomes: HashMap::default(),
            dropped: BTreeMap::new(),
        }
    }

    /// Finds the action that an event or a column has this name for.
    pub fn action(&mut self, name: &str) -> Option<usize> {
        let key = action_key(name);
        let index = self.actions.iter().position(|action| action.key == key)?;
        self.actions[index].is_awaited = false;
        Some(index)
    }

    /// Returns a query's number, or `None` if it has no text.
    pub fn query(&mut self, text: &str) -> Option<u32> {
        if let Some(number) = self.spellings.get(text) {
            return *number;
        }
        let normal = normal_query(text);
        let number = (!normal.is_empty()).then(|| self.queries.number(&normal));
        self.spellings.insert(text.into(), number);
        number
    }

    pub fn add(&mut self, slot: Slot, outcome: Outcome) {
        self.outcomes.entry(slot).or_default().add(outcome);
    }

    /// Counts records that are left out. `place` is their file and line, if they have one.
    pub fn drop(&mut self, reason: &str, count: u64, place: Option<(&str, usize)>) {
        if let Some((sum, _)) = self.dropped.get_mut(reason) {
            *sum += count;
        } else {
            let first = place.map(|(file, line)| format!("{file}, line {line}"));
            self.dropped.insert(reason.to_owned(), (count, first));
        }
    }

    pub fn drop_outcome(&mut self, reason: &str, outcome: Outcome) {
        self.drop(reason, outcome.impressions, None);
    }

    pub fn into_log(self) -> ClickLog {
        let Self { actions, mut summary, documents, queries, outcomes, dropped, .. } = self;
        let names = |(query, document, _): Slot| {
            (&*queries.texts[query as usize], &*documents.texts[document as usize])
        };
        let mut outcomes = Vec::from_iter(outcomes);
        outcomes.sort_unstable_by_key(|(slot, _)| (names(*slot), slot.2));
        let (mut pairs, mut exposures) = (Vec::new(), Vec::with_capacity(outcomes.len()));
        for of_pair in outcomes.chunk_by(|(a, _), (b, _)| (a.0, a.1) == (b.0, b.1)) {
            for &((_, _, place), Outcome { impressions, clicks, worth }) in of_pair {
                let (pair, place) = (pairs.len(), usize::from(place));
                exposures.push(Exposure { pair, place, impressions, clicks, worth });
            }
            let (query, document) = names(of_pair[0].0);
            pairs.push((query.to_owned(), document.to_owned()));
        }
        let listed = |(reason, (count, first))| Dropped { reason, count, first };
        summary.dropped = dropped.into_iter().map(listed).collect();
        summary.dropped.sort_by_key(|dropped| std::cmp::Reverse(dropped.count));
        for action in actions.iter().filter(|action| action.is_awaited) {
            let name = quote_value(&action.name);
            summary.warnings.push(format!("no log has the action {name}, which has a weight"));
        }
        ClickLog { pairs, exposures, summary }
    }
}

/// Reduces the ways in which logs name the usual actions to one.
fn action_key(name: &str) -> String {
    match column_key(name).as_str() {
        "clicked" | "clicks" | "isclick" | "isclicked" => CLICK,
        "cart" | "carts" | "carted" | "addedtocart" => "addtocart",
        "purchased" | "purchases" => "purchase",
        other => other,
    }
    .to_owned()
}
