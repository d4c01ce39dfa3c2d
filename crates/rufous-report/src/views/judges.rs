//! What a job's judge costs, and how far a model or clicks agree with people.

use rufous_analysis::Agreement;
use rufous_run::judge::{CheckedJudge, JudgeProbe, JudgeUsage};

use crate::view::{Block, Inline, Text, View, quoted, text};
use crate::words::{NO_VALUE, count, grouped};

fn pairs(number: u64) -> String {
    count(number, "pair", "pairs")
}

/// Says on one line how much of its budget the judge has spent.
pub fn progress(usage: &JudgeUsage) -> String {
    format!("the judge has graded {} of at most {}", grouped(usage.graded), pairs(usage.budget))
}

pub fn usage(usage: &JudgeUsage) -> View {
    Block::Lines(usage_lines(usage)).into()
}

pub(super) fn usage_lines(usage: &JudgeUsage) -> Vec<Text> {
    let JudgeUsage { model, budget, graded, prompt_tokens, completion_tokens, .. } = usage;
    let mut line = text![
        "The judge ",
        quoted(model),
        format!(" graded {}, of a budget of {}", pairs(*graded), grouped(*budget))
    ];
    if prompt_tokens + completion_tokens > 0 {
        line.push(format!(
            ", with {}: {} read and {} written",
            count(prompt_tokens + completion_tokens, "token", "tokens"),
            grouped(*prompt_tokens),
            grouped(*completion_tokens)
        ));
    }
    let mut lines = vec![line];
    for (reason, failure) in &usage.failures {
        let failed = text![grouped(failure.count), " had no grade, for ", quoted(reason)];
        lines.push(text![Inline::Indent, failed, "  ", quoted(&failure.example)]);
    }
    lines
}

/// Says what a run may ask of the judge.
pub(super) fn outlook(judge: &CheckedJudge) -> Text {
    let basis =
        if judge.knows_documents { "" } else { " if every document is as long as it may be" };
    let most = format!(
        " is asked about at most {}: about {} tokens{basis}",
        pairs(judge.pairs),
        grouped(judge.tokens)
    );
    text!["The judge ", quoted(&judge.model), most]
}

pub(super) fn probe(probe: &JudgeProbe) -> Vec<Block> {
    let asked = text!["The judge's prompt for ", quoted(&probe.id), ":"];
    let mut blocks = vec![Block::Lines(vec![asked]), Block::code(&probe.prompt)];
    if let Some(grade) = probe.grade {
        let tokens = (probe.tokens > 0).then(|| format!(", for {} tokens", grouped(probe.tokens)));
        let mut line = Text::from(format!(
            "Its grade is {}{}",
            (grade * 100.0).round() / 100.0,
            tokens.unwrap_or_default()
        ));
        probe.reason.iter().for_each(|reason| line.push(text![": ", quoted(reason)]));
        blocks.push(Block::Lines(vec![line]));
    }
    blocks
}

/// Says how far grades agree with people's.
pub(super) fn agreement(agreement: &Agreement) -> String {
    let whose = agreement.whose();
    let figure = |value: Option<f64>| value.map_or(NO_VALUE.to_owned(), |it| format!("{it:.2}"));
    format!(
        "On the {} that people have judged too, {:.0}% of {whose} grades are the same (kappa {}, correlation {}), and they are {:.2} {} on average",
        pairs(agreement.pairs),
        100.0 * agreement.same,
        figure(agreement.kappa),
        figure(agreement.correlation),
        agreement.bias.abs(),
        if agreement.bias < 0.0 { "lower" } else { "higher" },
    )
}
