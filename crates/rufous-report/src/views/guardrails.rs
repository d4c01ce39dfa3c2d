//! Says which guardrails the best setting meets, and what each has cost.

use rufous_analysis::{GuardrailOutcome, Leaderboard, Standing};

use super::phrases::setting;
use crate::view::{Text, quoted, text};
use crate::words::{count, grouped, score};

/// A cost below this is shown as 0.
const LEAST_SHOWN_COST: f64 = 0.00005;

fn outcomes(board: &Leaderboard) -> &[GuardrailOutcome] {
    board.verdict.as_ref().map_or(&[], |verdict| &verdict.guardrails)
}

/// Gives a line for each guardrail, and one for what they cost together.
pub(super) fn facts(board: &Leaderboard) -> Vec<Text> {
    let mut facts =
        Vec::from_iter(outcomes(board).iter().map(|it| text![state(it), ". ", cost(it, board)]));
    let is_named = |leader: &&Standing| {
        outcomes(board).iter().any(|it| it.best_without.as_ref() == Some(&leader.params))
    };
    let leader =
        board.ruled_out.first().filter(|leader| outcomes(board).len() > 1 && !is_named(leader));
    if let Some((best, leader)) = board.best.as_ref().zip(leader) {
        let cost = score((leader.value - best.value).abs());
        facts.push(text![
            "Together they cost ",
            cost,
            ": the best mean of all is that of ",
            setting(&leader.params)
        ]);
    }
    facts.extend(unmeasured(board));
    facts
}

/// Explains a leaderboard on which no setting meets all guardrails.
pub(super) fn none_meets(board: &Leaderboard) -> Vec<Text> {
    let leader = &board.top[0];
    let mut facts = vec![text![
        "Best mean: ",
        setting(&leader.params),
        ", with ",
        quoted(&board.metric),
        " ",
        score(leader.value)
    ]];
    facts.extend(outcomes(board).iter().map(|it| text![state(it), ". ", ruled_out(it, board)]));
    facts.extend(unmeasured(board));
    facts.push(match board.search {
        Some(_) => {
            "Loosen a guardrail, give the axes other values, or raise the search's `budget`".into()
        }
        None => "Loosen a guardrail, or give the axes other values".into(),
    });
    facts
}

fn state(outcome: &GuardrailOutcome) -> Text {
    let state = match outcome.met {
        Some(true) => " holds: ",
        Some(false) => " is not met: ",
        None => " is undecided: ",
    };
    text!["Guardrail ", quoted(&outcome.condition), state, quoted(&outcome.reason)]
}

fn ruled_out(outcome: &GuardrailOutcome, board: &Leaderboard) -> String {
    let baseline =
        if outcome.baseline_met == Some(false) { ", the baseline among them" } else { "" };
    let all = count(board.settings, "setting", "settings");
    format!("It rules out {} of {all}{baseline}", grouped(outcome.ruled_out))
}

fn cost(outcome: &GuardrailOutcome, board: &Leaderboard) -> Text {
    let cost = outcome.cost.filter(|cost| *cost >= LEAST_SHOWN_COST);
    let metric = quoted(&board.metric);
    match cost.zip(outcome.best_without.as_ref()) {
        _ if outcome.met.is_none() => "A new run of the job would measure it".into(),
        Some((cost, other)) if outcome.cost_is_estimated => {
            text![
                "It costs an estimated ",
                score(cost),
                " of ",
                metric,
                ", against ",
                setting(other)
            ]
        }
        Some((cost, other)) => {
            text![
                ruled_out(outcome, board),
                ", and costs ",
                score(cost),
                " of ",
                metric,
                ": without it, ",
                setting(other),
                " would be best"
            ]
        }
        None if board.search.is_some() => {
            "The search came across no better setting that it rules out; only a run without it would show its cost".into()
        }
        None if outcome.ruled_out == 0 => "It rules out no setting".into(),
        None => text![ruled_out(outcome, board), ", and costs nothing by itself"],
    }
}

/// Warns if settings with better means lost only because their latency was not measured.
fn unmeasured(board: &Leaderboard) -> Option<Text> {
    let is_unmeasured =
        |standing: &&Standing| standing.breaks.iter().all(|breach| !breach.measured);
    let leader = board.ruled_out.iter().find(is_unmeasured)?;
    Some(Text::warning(text![
        "settings such as ",
        setting(&leader.params),
        " may meet the guardrails with a better mean, but were not measured; run the job again, with more `latency.finalists` if need be"
    ]))
}

/// Says why a setting cannot win, for its row of a table.
pub(super) fn notes(standing: &Standing) -> impl Iterator<Item = Text> {
    standing.breaks.iter().map(|breach| match breach.measured {
        true => text!["breaks ", quoted(&breach.condition), " (", quoted(&breach.reason), ")"],
        false => quoted(&breach.reason),
    })
}
