//! The best setting's request, and how it differs from the baseline's.

use rufous_analysis::{Leaderboard, RequestChange};

use crate::view::{Block, Figure, Section};

const CHANGES_LISTED: usize = 20;
/// A longer value is cut, since the whole request has it.
const LONGEST_VALUE: usize = 400;

/// Lists what has to change in the baseline's request. Returns `None` if nothing has.
pub(super) fn changes(board: &Leaderboard) -> Option<Section> {
    let changes =
        Some(&board.deployment.as_ref()?.changes).filter(|changes| !changes.is_empty())?;
    let mut lines = Vec::from_iter(changes.iter().take(CHANGES_LISTED).flat_map(lines));
    if changes.len() > CHANGES_LISTED {
        lines.push(format!("and {} more", changes.len() - CHANGES_LISTED));
    }
    Some(Section::new(
        "From the baseline's request to the best setting's",
        Block::code(&lines.join("\n")),
    ))
}

fn lines(change: &RequestChange) -> impl Iterator<Item = String> {
    let values =
        [('-', &change.before), ('+', &change.after)].into_iter().filter_map(|(sign, value)| {
            let text = value.as_ref()?.to_string();
            let kept = &text[..text.floor_char_boundary(LONGEST_VALUE)];
            Some(format!("  {sign} {kept}{}", if kept.len() < text.len() { "…" } else { "" }))
        });
    [change.path.clone()].into_iter().chain(values)
}

pub(super) fn request(board: &Leaderboard) -> Option<Section> {
    let request = Block::code(&format!("{:#}", board.deployment.as_ref()?.request));
    let mut section = Section::new("The best setting's request", request)
        .with_note("The query's placeholders stay as the job has them.");
    if let Some(command) = &board.request {
        let figure = Box::new(Figure::new("As a command, for one query", Block::code(command)));
        section.blocks.push(Block::Folded { figure, is_open: false });
    }
    Some(section)
}
