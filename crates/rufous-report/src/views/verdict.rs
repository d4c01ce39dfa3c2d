//! Says which setting to use, how sure that is, and what qualifies it.

use rufous_analysis::{CONFIRMED, LabellingStatus, Leaderboard, SearchSummary, Standing, Verdict};

use super::answer::{
    Advice, CUT_SHORT, NONE_MEETS, baseline_breaks_guardrail, breaks_guardrail, is_estimated,
    machine_judges,
};
use super::phrases::warning;
use super::phrases::{FAILED_THROUGHOUT, UNJUDGED, WEIGHTLESS, left_out, setting};
use super::{guardrails, judges, labelling, latency};
use crate::view::{Block, GainBar, Section, Text, Tick, ValueRange, quoted, text};
use crate::words::{count, grouped, queries, score, signed};

/// A score below this is shown as 0, and a percentage of it would say nothing.
const LEAST_SHOWN_SCORE: f64 = 0.00005;
const SEE_JUDGE_PAGE: &str = ": see the console's Judge page";

/// What a headline rests on, in the order in which a terminal lists it.
#[derive(Default)]
struct Evidence {
    scope: Vec<Text>,
    gain: Option<Text>,
    guardrails: Vec<Text>,
    /// The state of the labelling, and what to do next.
    labels: Vec<Text>,
    details: Vec<Text>,
}

impl Evidence {
    fn of(board: &Leaderboard, advice: Advice) -> Self {
        let scope = match &board.best {
            Some(best) => return evidence(best, board, advice),
            None if !board.top.is_empty() => guardrails::none_meets(board),
            None => board.without_judgements.iter().flat_map(labelling::first_facts).collect(),
        };
        Self { scope, ..Self::default() }
    }
}

/// Gives the answer in a few lines.
pub fn summary(board: &Leaderboard) -> Block {
    let advice = Advice::of_leaderboard(board);
    let Evidence { scope, gain, guardrails, labels, details } = Evidence::of(board, advice);
    let facts =
        [scope, Vec::from_iter(gain), guardrails, labels, details, warnings(board)].concat();
    Block::Summary { headline: judged_headline(board, advice), facts }
}

/// Gives the answer for people who decide: the recommendation, the gain and the guardrails. The
/// details are returned apart, to stand further down.
pub(super) fn recommendation(board: &Leaderboard) -> (Vec<Block>, Vec<Text>) {
    let advice = Advice::of_leaderboard(board);
    let Evidence { scope, gain, guardrails, labels, details } = Evidence::of(board, advice);
    let facts = [scope, labels, warnings(board)].concat();
    let mut blocks = vec![Block::Summary { headline: judged_headline(board, advice), facts }];
    if let Some(sentence) = gain {
        let mut section =
            Section::new("The gain over the baseline", Block::Lines(vec![text![sentence, "."]]));
        section.blocks.extend(board.verdict.as_ref().and_then(gain_bar));
        blocks.push(section.into());
    }
    if !guardrails.is_empty() {
        let has_any = board.verdict.as_ref().is_some_and(|verdict| !verdict.guardrails.is_empty());
        blocks.push(
            Section::new(if has_any { "Guardrails" } else { "Speed" }, Block::Lines(guardrails))
                .into(),
        );
    }
    (blocks, details)
}

/// Draws a gain that was measured. An optimistic one would look as sure as any other.
fn gain_bar(verdict: &Verdict) -> Option<Block> {
    let gain = verdict.gain.as_ref().filter(|it| !it.optimistic && it.method != "unconfirmed")?;
    let tick = |at: f64| Tick { at, label: signed(at) };
    Some(Block::GainBar(GainBar {
        description: format!(
            "A gain of {}",
            labelling::with_interval(gain.value, (gain.low, gain.high), gain.confidence)
        ),
        range: ValueRange::of([0.0, gain.low, gain.high]),
        low: tick(gain.low),
        value: tick(gain.value),
        high: tick(gain.high),
        sides: ["worse", "better"],
    }))
}

fn warnings(board: &Leaderboard) -> Vec<Text> {
    // These warnings name axes, their values and sources.
    let warnings = board.verdict.iter().flat_map(|verdict| &verdict.warnings);
    warnings.map(|it| warning(it, Text::message)).chain(latency::cache_warning(board)).collect()
}

fn judged_headline(board: &Leaderboard, advice: Advice) -> Text {
    match board.verdict.as_ref().and_then(machine_judges) {
        Some(judges) if advice != Advice::AwaitEnd => {
            text![format!("By {judges}: "), headline(board, advice)]
        }
        _ => headline(board, advice),
    }
}

/// Says why a leaderboard has no best setting.
pub fn why_none_is_best(board: &Leaderboard) -> &'static str {
    match board.settings {
        _ if board.without_judgements.is_some() => {
            "there are no judgements yet, so no setting is best"
        }
        0 => "no setting has a score for every query, so none is best",
        _ => "no setting is shown to meet the guardrails, so none is best",
    }
}

fn headline(board: &Leaderboard, advice: Advice) -> Text {
    if advice == Advice::AwaitEnd {
        return CUT_SHORT.into();
    }
    if board.without_judgements.is_some() {
        return "There are no judgements yet, so no setting is best.".into();
    }
    if advice == Advice::NoneMeets {
        return text![NONE_MEETS, "."];
    }
    let Some(best) = &board.best else {
        return "No setting has a score for every query, so none is best.".into();
    };
    let result = |standing: &Standing| text![quoted(&board.metric), " ", score(standing.value)];
    if best.params.is_empty() {
        return result(best);
    }
    let labelling = board.verdict.as_ref().and_then(|verdict| verdict.labelling.as_ref());
    let is_partly_judged = labelling.is_some_and(|labelling| labelling.unjudged > 0);
    if advice == Advice::AwaitLabels {
        let start = if is_partly_judged { "By the estimates, the" } else { "The" };
        return text![format!("No answer yet. {start} leader is "), with_result(best, board)];
    }
    if advice == Advice::AwaitLatency {
        return text![
            "No answer yet, since latency was not measured. The leader is ",
            with_result(best, board)
        ];
    }
    let within = if board.ruled_out.is_empty() { "" } else { " within the guardrails" };
    match &board.baseline {
        Some(baseline)
            if advice == Advice::KeepBaseline
                && board.verdict.as_ref().is_some_and(breaks_guardrail) =>
        {
            text![
                "Keep the baseline, ",
                setting(&baseline.params),
                ": the best setting breaks a guardrail once the held-out queries count"
            ]
        }
        Some(baseline) if advice == Advice::KeepBaseline => {
            let beats =
                if baseline == best && !is_partly_judged { "beats" } else { "is shown to beat" };
            let reason = text![": no setting ", beats, " its ", result(baseline), within];
            text!["Keep the baseline, ", setting(&baseline.params), reason]
        }
        None if board.settings == 1 && board.search.is_none() => with_result(best, board),
        _ => text!["Use ", with_result(best, board)],
    }
}

/// Names the best setting with its score, and with the baseline's if that is another.
fn with_result(best: &Standing, board: &Leaderboard) -> Text {
    let mut line =
        text![setting(&best.params), ", with ", quoted(&board.metric), " ", score(best.value)];
    if let Some(baseline) = board.baseline.as_ref().filter(|baseline| *baseline != best) {
        line.push(format!(" against the baseline's {}", score(baseline.value)));
        if baseline.value.abs() >= LEAST_SHOWN_SCORE {
            let percent = 100.0 * (best.value - baseline.value) / baseline.value.abs();
            let lower = if board.lower_is_better { "; lower is better" } else { "" };
            line.push(format!(" ({percent:+.1}%{lower})"));
        }
    }
    line
}

/// Lists what the headline rests on.
fn evidence(best: &Standing, board: &Leaderboard, advice: Advice) -> Evidence {
    let mut facts = Vec::new();
    match advice {
        Advice::AwaitEnd => facts.push(text!["Best mean so far: ", with_result(best, board)]),
        Advice::KeepBaseline | Advice::NoneMeets if board.baseline != board.best => {
            let start = if board.ruled_out.is_empty() {
                "Best mean: "
            } else {
                "Best mean within the guardrails: "
            };
            facts.push(text![start, with_result(best, board)]);
        }
        Advice::UseBest if board.verdict.as_ref().is_some_and(baseline_breaks_guardrail) => {
            facts.push("The baseline breaks a guardrail, so it cannot be kept".into());
        }
        _ => {}
    }
    if let Some(search) = &board.search {
        facts.push(search_coverage(search, board).into());
        facts.push(hold_out(search, board).into());
    }
    let verdict = board.verdict.as_ref().filter(|verdict| !verdict.cut_short);
    let mut evidence =
        Evidence { scope: facts, ..verdict.map(|it| certainty(it, board)).unwrap_or_default() };
    let facts = &mut evidence.details;
    if board.weighted {
        facts.push(format!("Each score is a weighted mean over {}", queries(board.queries)).into());
    }
    facts.extend(left_out(board.weightless_queries, WEIGHTLESS));
    facts.extend(left_out(board.unjudged_queries, UNJUDGED));
    facts.extend(left_out(board.failed_queries, FAILED_THROUGHOUT));
    if let Some(search) = &board.search {
        let why = "that had no weight or no judgements when the search ran";
        facts.extend(left_out(search.unsent_queries, why));
        let left = search
            .expected_left
            .map(|left| format!("More requests would be expected to gain {} at most", score(left)));
        evidence.scope.extend(left.map(Text::from));
    }
    evidence
}

fn search_coverage(search: &SearchSummary, board: &Leaderboard) -> String {
    format!(
        "That is on the {} of the {} search. It tried {} of {}, and {} on all of those queries",
        count(board.queries, "training query", "training queries"),
        search.strategy,
        grouped(search.tried_settings),
        count(search.grid_settings, "setting", "settings"),
        grouped(board.settings),
    )
}

fn hold_out(search: &SearchSummary, board: &Leaderboard) -> String {
    if search.held_out_queries == 0 {
        return "No query was held out, so its score is optimistic".to_owned();
    }
    let queries = count(search.held_out_queries, "held-out query", "held-out queries");
    let Some(best) = search.held_out_best.map(score) else {
        return format!("It was not run on the {queries}, so its score is optimistic");
    };
    match search.held_out_baseline.map(score) {
        Some(baseline) if board.baseline != board.best => {
            format!("On the {queries} it has {best} against the baseline's {baseline}")
        }
        _ => format!("On the {queries} it has {best}"),
    }
}

fn certainty(verdict: &Verdict, board: &Leaderboard) -> Evidence {
    let has_rival = board.baseline.is_some() && board.baseline != board.best;
    Evidence {
        scope: Vec::new(),
        gain: has_rival.then(|| gain_over_baseline(verdict).into()),
        guardrails: guardrails::facts(board).into_iter().chain(latency::of_best(board)).collect(),
        labels: label_facts(verdict, board),
        details: ties_and_axes(verdict, board),
    }
}

fn label_facts(verdict: &Verdict, board: &Leaderboard) -> Vec<Text> {
    let is_gain = verdict.gain.as_ref().is_some_and(|gain| gain.method == CONFIRMED);
    let mut facts = Vec::from_iter(
        verdict.confirmation.as_ref().filter(|_| !is_gain).map(labelling::confirmation),
    );
    let is_by_machine = machine_judges(verdict).is_some();
    if let Some(state) = &verdict.labelling {
        let is_models_turn = state.status == LabellingStatus::MoreLabels
            && verdict.judged_by.as_deref() == Some("model");
        let next = match labelling::next_command(state) {
            _ if is_models_turn => Text::advice(
                ": raise the judge's `budget`, or see `rufous judge`",
                ": raise the judge's `budget`",
            ),
            Some(command) => Text::advice(
                format!(": see {command}, or the console's Judge page"),
                SEE_JUDGE_PAGE,
            ),
            None => Text::default(),
        };
        facts.extend((state.unjudged > 0).then(|| labelling::progress(state).into()));
        facts.push(text![labelling::advice_on(state, is_by_machine), next]);
    } else if is_by_machine && board.baseline.is_some() {
        let next = Text::advice(
            ": see `rufous unjudged --confirm`, or the console's Judge page",
            SEE_JUDGE_PAGE,
        );
        facts.push(text!["People can check it with a random draw", next]);
    }
    facts.extend(verdict.agreement.as_ref().map(|it| judges::agreement(it).into()));
    facts
}

fn ties_and_axes(verdict: &Verdict, board: &Leaderboard) -> Vec<Text> {
    let mut facts: Vec<Text> = Vec::new();
    if verdict.ties > 0 {
        let others = count(verdict.ties, "other setting", "other settings");
        facts.push(format!("{others} cannot be told apart from it, query by query").into());
    }
    if let Some(nearest) = &verdict.nearest {
        let result = format!(
            " {}; it changes {}",
            score(nearest.value),
            count(nearest.changed_axes, "axis", "axes")
        );
        facts.push(text![
            "Of those, the nearest to the baseline is ",
            setting(&nearest.params),
            ", with ",
            quoted(&board.metric),
            result
        ]);
    }
    if verdict.axes.len() > 1 {
        let by = if verdict.axes[0].estimated { " by an estimated: " } else { " by: " };
        let effects =
            verdict.axes.iter().map(|axis| text![quoted(&axis.name), " ", score(axis.overall)]);
        facts.push(text!["Each axis moves ", quoted(&board.metric), by, Text::join(effects, ", ")]);
    }
    facts
}

/// Says what the best setting gains, and whether that shows it to beat the baseline.
pub(super) fn gain_over_baseline(verdict: &Verdict) -> String {
    let Some(gain) = &verdict.gain else {
        return "There are too few queries to say whether it beats the baseline".to_owned();
    };
    let amount = labelling::with_interval(gain.value, (gain.low, gain.high), gain.confidence);
    let draw = labelling::draw_of(verdict.confirmation.as_ref());
    if gain.method == "unconfirmed" {
        "People have checked another setting, so this one needs a draw of its own".to_owned()
    } else if is_estimated(verdict) {
        "Its gain rests on estimates, so it is optimistic, and does not show that it beats the baseline".to_owned()
    } else if gain.method == CONFIRMED && gain.low > 0.0 {
        format!("It beats the baseline by {amount}, as {draw} confirms")
    } else if gain.method == CONFIRMED {
        format!("It is not shown to beat the baseline: {draw} puts its gain at {amount}")
    } else if gain.optimistic {
        format!(
            "It gains {amount} on the queries that picked it. \
             That is optimistic, and does not show that it beats the baseline"
        )
    } else if gain.low > 0.0 {
        format!("It beats the baseline by {amount}, on queries that did not pick it")
    } else {
        format!(
            "No setting is shown to beat the baseline: \
             on queries that did not pick it, the gain is {amount}"
        )
    }
}
