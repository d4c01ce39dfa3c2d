//! Matches one search's actions with its impressions.

use super::counts::{ABOVE_THE_TOP, Counts, NO_QUERY, Outcome};
use super::events::{Event, EventKind};

/// How to read one application's events.
pub(super) struct Habits {
    pub first_position: u16,
    /// Whether it logs no impressions, so that the hits of its query records stand for them.
    pub lists_hits: bool,
}

/// The impressions of one document at one place, and how many of them had each action.
struct Shown {
    place: u16,
    impressions: u64,
    times: Vec<u64>,
}

/// Counts the events of one search. `habits` has an entry for each source.
pub(super) fn count_search(events: &mut [Event], habits: &[Habits], counts: &mut Counts) {
    // A search box that searches while one types sends several queries under one id. The text that
    // the other events name is then the best guess, and otherwise the last.
    let is_record = |event: &Event| matches!(event.kind, EventKind::Search | EventKind::Listed);
    let of_events = events.iter().rev().filter(|it| !is_record(it)).find_map(|it| it.query);
    let usual_query = of_events.or_else(|| events.iter().rev().find_map(|event| event.query));
    let has_impressions = events.iter().any(|event| event.kind == EventKind::Impression);
    for event in events.iter_mut() {
        let habits = &habits[usize::from(event.source)];
        if event.kind == EventKind::Listed && (has_impressions || !habits.lists_hits) {
            event.kind = EventKind::Search;
        }
        if !is_record(event) {
            event.query = event.query.or(usual_query);
            event.position = event.position.and_then(|it| it.checked_sub(habits.first_position));
        }
    }
    events.sort_by_key(|event| (event.kind == EventKind::Search, event.query, event.document));
    let counted = events.partition_point(|event| event.kind != EventKind::Search);
    for of_pair in events[..counted].chunk_by(|a, b| (a.query, a.document) == (b.query, b.document))
    {
        match of_pair[0].query {
            Some(query) => count_pair(query, of_pair, counts),
            None => counts.drop(NO_QUERY, of_pair.len() as u64, None),
        }
    }
}

/// Counts the events of one query and document, whose positions start at 0.
fn count_pair(query: u32, events: &[Event], counts: &mut Counts) {
    let mut shown: Vec<Shown> = Vec::new();
    for event in events.iter().filter(|event| !matches!(event.kind, EventKind::Action(_))) {
        let Some(place) = event.position else {
            counts.drop(ABOVE_THE_TOP, 1, None);
            continue;
        };
        match shown.iter_mut().find(|shown| shown.place == place) {
            Some(shown) => shown.impressions += 1,
            None => {
                shown.push(Shown { place, impressions: 1, times: vec![0; counts.actions.len()] })
            }
        }
    }
    for event in events {
        let EventKind::Action(action) = event.kind else { continue };
        let action = usize::from(action);
        let reason = match shown.is_empty() {
            true => "an action on a document that its search did not show",
            false => "an action that repeats one on the same impression",
        };
        let without_action = shown.iter_mut().filter(|it| it.times[action] < it.impressions);
        match without_action.min_by_key(|shown| Some(shown.place) != event.position) {
            Some(shown) => shown.times[action] += 1,
            None => counts.drop(reason, 1, None),
        }
    }
    for Shown { place, impressions, times } in shown {
        let outcome = Outcome::new(impressions, &times, &counts.actions);
        counts.add((query, events[0].document, place), outcome);
    }
}
