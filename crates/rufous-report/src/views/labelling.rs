//! Says how far the labelling has come, and what a run shows before it has begun.

use rufous_analysis::labelling::Assessment;
use rufous_analysis::{Confirmation, Labelling, LabellingStatus, SettingChange, WithoutJudgements};
use rufous_model::Plan;

use super::phrases::setting;
use crate::view::{Block, DataTable, Section, Text, View, quoted, text};
use crate::words::{count, grouped, interval, queries, score, signed};

const CONTENDERS_LISTED: usize = 5;

/// Says whether to go on labelling.
pub fn advice(labelling: &Labelling) -> String {
    let labels = count(labelling.more_labels, "more label", "more labels");
    let min_gain = score(labelling.min_gain);
    match labelling.status {
        LabellingStatus::Decided => "It is decided, so the labelling can stop".to_owned(),
        LabellingStatus::TooClose => format!(
            "It is too close to matter: no setting is likely to gain {min_gain} over the baseline, so the labelling can stop"
        ),
        LabellingStatus::MoreQueries => {
            "The leader's gain varies too much between queries for more labels to show it; that takes more queries".to_owned()
        }
        LabellingStatus::Confirm => format!("A random draw can confirm the leader, with {labels}"),
        _ => format!("About {labels} should make the leader clear"),
    }
}

/// Says what people should do next, where the verdict may be a model's or the clicks'.
pub(super) fn advice_on(labelling: &Labelling, is_by_machine: bool) -> String {
    match labelling.status {
        LabellingStatus::Confirm if is_by_machine => format!(
            "People have not confirmed this. A random draw of {} would tell what they think",
            count(labelling.more_labels, "label", "labels")
        ),
        LabellingStatus::Decided if is_by_machine => "People have not confirmed this".to_owned(),
        _ => advice(labelling),
    }
}

/// Names a draw by who has graded it.
pub(super) fn draw_of(confirmation: Option<&Confirmation>) -> &'static str {
    match confirmation.is_none_or(Confirmation::is_by_people) {
        true => "a random draw of labels",
        false => "a random draw of the model's grades",
    }
}

/// Names the command that lists those labels, if any are needed.
pub fn next_command(labelling: &Labelling) -> Option<String> {
    match labelling.status {
        LabellingStatus::MoreLabels => Some("`rufous unjudged`".to_owned()),
        LabellingStatus::Confirm => Some("`rufous unjudged --confirm`".to_owned()),
        _ => None,
    }
}

pub(super) fn progress(labelling: &Labelling) -> String {
    format!(
        "The scores rest on {}, and on estimates for {}. By those, the leader's chance of being the best is {}",
        count(labelling.judged, "judged pair", "judged pairs"),
        count(labelling.unjudged, "unjudged one", "unjudged ones"),
        percent(labelling.chance_best),
    )
}

pub(super) fn confirmation(confirmation: &Confirmation) -> Text {
    let Confirmation { params, value, low, high, confidence, labels, .. } = confirmation;
    let by = if confirmation.is_by_people() { "" } else { " by the model" };
    let draw =
        format!("A random draw of {}{by} puts the gain of ", count(*labels, "label", "labels"));
    text![draw, setting(params), " at ", with_interval(*value, (*low, *high), *confidence)]
}

/// Writes a gain with its interval: `+0.0125 (95% interval -0.0010 to +0.0260)`.
pub(super) fn with_interval(gain: f64, bounds: (f64, f64), confidence: f64) -> String {
    let percent = (confidence * 10_000.0).floor() / 100.0;
    format!("{} ({percent}% interval {})", signed(gain), interval(bounds))
}

fn percent(share: f64) -> String {
    format!("{:.0}%", 100.0 * share)
}

/// Shows the leader and the doubt under the labels as they stand.
pub fn standing(plan: &Plan, assessment: &Assessment) -> View {
    let Assessment { contenders, labelling, .. } = assessment;
    if labelling.judged == 0 {
        return Block::Note("No setting leads yet. The first labels will show one.".into()).into();
    }
    let mut facts = vec![Text::from(progress(labelling))];
    facts.extend(assessment.confirmation.iter().map(|(_, it)| confirmation(it)));
    let mut view = View::from(Block::Summary { headline: advice(labelling).into(), facts });
    let metric = text!["estimated ", quoted(&plan.metrics[0].name)];
    let mut table =
        DataTable::new(["rank".into(), metric, "chance to be best".into(), "setting".into()]);
    for (rank, contender) in (1..).zip(contenders) {
        let is_baseline = Some(contender.setting) == plan.grid.baseline();
        if rank <= CONTENDERS_LISTED || is_baseline {
            let mut name = quoted(&plan.grid.describe(contender.setting));
            name.push(if is_baseline { " (baseline)" } else { "" });
            let rank = if rank <= CONTENDERS_LISTED { rank.to_string() } else { "…".to_owned() };
            table.add_row([
                rank.into(),
                score(contender.mean).into(),
                percent(contender.chance).into(),
                name,
            ]);
        }
    }
    view.push(table);
    view
}

/// Says what a run without judgements has found, and what to do next.
pub(super) fn first_facts(found: &WithoutJudgements) -> Vec<Text> {
    let settings = count(found.settings, "setting", "settings");
    let mut facts = vec![Text::from(format!(
        "The rankings of {} under {settings} are stored",
        queries(found.queries)
    ))];
    if found.empty_queries > 0 {
        let examples =
            found.empty_examples.iter().map(|query| Text::query(&format!("{query:?}"), query));
        let verb = if found.empty_queries == 1 { "finds" } else { "find" };
        let start = format!("{} {verb} nothing under any setting: ", queries(found.empty_queries));
        let more =
            if found.empty_queries > found.empty_examples.len() as u64 { ", ..." } else { "" };
        facts.push(text![start, Text::join(examples, ", "), more]);
    }
    if found.settings > 1 && found.most_different.iter().all(|it| it.changed_queries == 0) {
        facts
            .push(Text::warning("no setting changes any ranking, so no label can tell them apart"));
    }
    let place =
        Text::advice(" (`rufous serve`), or in the sheet that `rufous unjudged` writes", "");
    facts.push(text![
        "Next, label the hits on which the settings differ: on the console's Judge page",
        place
    ]);
    facts
}

/// Shows how much the settings differ, and on which queries.
pub(super) fn differences(found: &WithoutJudgements, most: usize) -> Vec<Section> {
    let Some(reference) = &found.reference else { return Vec::new() };
    let names = reference.params.keys().map(|name| quoted(name));
    let headings = ["empty", "overlap", "changed queries", ""].map(Text::from);
    let mut settings = DataTable::new(names.chain(headings));
    settings.add_row(setting_cells(reference, "reference"));
    for change in found.most_different.iter().take(most) {
        settings.add_row(setting_cells(change, ""));
    }
    let note = format!(
        "Overlap is the share of the top {} that a setting has in common with the reference, which is the baseline if there is one.",
        found.depth
    );
    let mut sections =
        vec![Section::new("The settings that differ most", settings).with_note(note)];
    let mut changed = DataTable::new(["overlap", "query"]);
    for query in &found.most_changed {
        changed.add_row([percent(query.overlap).into(), Text::query(&query.query, &query.query)]);
    }
    sections.extend(
        (!changed.rows.is_empty()).then(|| Section::new("The queries that change most", changed)),
    );
    sections
}

fn setting_cells(change: &SettingChange, note: &str) -> Vec<Text> {
    let mut row =
        Vec::from_iter(change.params.values().map(|it| quoted(it.as_str().unwrap_or_default())));
    let failed = (change.failed > 0).then(|| format!("{} failed", grouped(change.failed)));
    let notes = Some(note.to_owned()).filter(|it| !it.is_empty()).into_iter().chain(failed);
    let cells = [
        percent(change.empty),
        percent(change.overlap),
        grouped(change.changed_queries),
        Vec::from_iter(notes).join("; "),
    ];
    row.extend(cells.map(Text::from));
    row
}
