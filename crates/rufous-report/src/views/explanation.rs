//! One query's rankings as documents, with their grades and what has moved.

use rufous_analysis::explanation::{Explanation, ShownHit, ShownRanking};
use rufous_model::DocumentParts;

use crate::view::{Block, Card, CardList, Inline, Movement, Section, Text, View, quoted, text};
use crate::words::{count, escape_controls_except, score};

/// A card shows this much of a long value.
const TEXT_CHARACTERS: usize = 240;
const FIELD_CHARACTERS: usize = 80;

/// What depends on where an explanation is shown.
#[derive(Clone, Copy)]
pub struct ExplanationLayout<'a> {
    /// What each side is called.
    pub names: [&'a str; 2],
    /// Absent where the rankings have no scores.
    pub metric: Option<&'a str>,
    /// Whether the page may load pictures from other sites.
    pub has_pictures: bool,
    pub has_requests: bool,
}

/// Shows the rankings side by side, and then the relevant documents that they miss.
pub fn explanation(found: &Explanation, layout: ExplanationLayout) -> View {
    let mut view = View::from(sides(found, layout));
    view.extend(missed(found, layout));
    view
}

pub(super) fn sides(found: &Explanation, layout: ExplanationLayout) -> Block {
    Block::Cards((0..found.sides.len()).map(|side| ranking(found, side, layout)).collect())
}

fn ranking(found: &Explanation, side: usize, layout: ExplanationLayout) -> CardList {
    let own = &found.sides[side];
    let mut caption = quoted(layout.names[side]);
    if !own.setting.is_empty() {
        caption.push(text![": ", quoted(&own.setting)]);
    }
    let mut cards = Vec::new();
    for (rank, hit) in (1..).zip(own.hits.iter().take(found.depth)) {
        let mut card = Card { rank: Some(rank), ..card(hit, found.top_grade, layout) };
        let other =
            found.sides.get(1 - side).filter(|other| other.request.is_some() && !hit.id.is_empty());
        card.movement =
            other.and_then(|other| movement(side, rank, other.rank_of(&hit.id), layout.names));
        cards.push(card);
    }
    let request = own.request.as_deref().filter(|_| layout.has_requests);
    let request = request.map(|text| escape_controls_except(text, &['\n', '\t']));
    CardList { caption, remarks: remarks(own, found.depth, layout), cards, request }
}

fn remarks(ranking: &ShownRanking, depth: usize, layout: ExplanationLayout) -> Vec<Text> {
    if ranking.request.is_none() && ranking.hits.is_empty() {
        return vec!["The query was not tried under this setting.".into()];
    }
    let shown = &ranking.hits[..ranking.hits.len().min(depth)];
    let judged = shown.iter().filter(|hit| hit.grade.is_some()).count();
    let mut outcome = match layout.metric.zip(ranking.value) {
        Some((metric, value)) => text![quoted(metric), " ", Inline::Strong(score(value)), ", "],
        None => Text::default(),
    };
    outcome.push(format!("{}, {judged} judged", count(shown.len() as u64, "hit", "hits")));
    let mut remarks = vec![outcome];
    remarks.extend(
        ranking
            .failures
            .iter()
            .map(|it| text![Inline::Strong("Failed:".to_owned()), " ", quoted(it)]),
    );
    remarks.extend(
        ranking
            .rewritten_query
            .iter()
            .map(|it| text!["The annotators rewrote the query to ", quoted(it)]),
    );
    remarks
}

/// Says how a hit's rank changes from the first side to the second.
fn movement(
    side: usize,
    rank: usize,
    other: Option<usize>,
    names: [&str; 2],
) -> Option<(Movement, Text)> {
    let name = quoted(names[1 - side]);
    Some(match (side, other) {
        (_, Some(other)) if other == rank => return None,
        (0, None) => (Movement::Down, text!["▼ gone in ", name]),
        (0, Some(other)) if other > rank => {
            (Movement::Down, text![format!("▼ falls to {other} in "), name])
        }
        (0, Some(other)) => (Movement::Up, text![format!("▲ rises to {other} in "), name]),
        (_, None) => (Movement::Up, "▲ new".into()),
        (_, Some(other)) if other > rank => (Movement::Up, format!("▲ up from {other}").into()),
        (_, Some(other)) => (Movement::Down, format!("▼ down from {other}").into()),
    })
}

fn card(hit: &ShownHit, top_grade: f64, layout: ExplanationLayout) -> Card {
    let grade = match hit.grade {
        Some(grade) => {
            let shade = if top_grade > 0.0 { (grade / top_grade).clamp(0.0, 1.0) } else { 0.0 };
            Inline::Grade { label: format!("grade {}", (grade * 100.0).round() / 100.0), shade }
                .into()
        }
        None => "unjudged".into(),
    };
    let DocumentParts { title, text, image, link, fields } = &hit.document;
    let document = DocumentParts {
        title: title.as_ref().map(|title| shortened(title, TEXT_CHARACTERS)),
        text: text.as_ref().map(|text| shortened(text, TEXT_CHARACTERS)),
        image: image.clone().filter(|_| layout.has_pictures),
        link: link.clone(),
        fields: fields
            .iter()
            .map(|(name, value)| (name.clone(), shortened(value, FIELD_CHARACTERS)))
            .collect(),
    };
    let sources = hit
        .sources
        .iter()
        .map(|(name, rank)| text!["from ", quoted(name), format!(" at rank {rank}")]);
    Card {
        rank: None,
        id: hit.id.clone(),
        document,
        grade,
        movement: None,
        remarks: sources.collect(),
    }
}

fn shortened(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", text[..end].trim_end()),
        None => text.to_owned(),
    }
}

fn missed(found: &Explanation, layout: ExplanationLayout) -> Option<Section> {
    let mut cards = Vec::new();
    for hit in &found.missed {
        let ranks = found.sides.iter().zip(layout.names).filter_map(|(side, name)| {
            Some(text![format!("rank {} in ", side.rank_of(&hit.id)?), quoted(name)])
        });
        cards.push(Card { remarks: ranks.collect(), ..card(hit, found.top_grade, layout) });
    }
    let all = count(found.missed_count as u64, "relevant document is", "relevant documents are");
    let place = if found.sides.len() > 1 { "in neither side's" } else { "not in the" };
    let mut caption = format!("{all} {place} top {}", found.depth);
    if found.missed_count > cards.len() {
        caption += &format!(". These {} have the highest grades", cards.len());
    }
    let lacks_values = cards.iter().any(|card| card.document == DocumentParts::default());
    let remarks =
        lacks_values.then(|| "A document that no response has had is known only by its id.".into());
    let list = CardList {
        caption: caption.into(),
        remarks: Vec::from_iter(remarks),
        cards,
        request: None,
    };
    (found.missed_count > 0).then(|| Section::new("Missed", Block::Cards(vec![list])))
}
