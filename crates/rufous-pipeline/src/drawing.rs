//! The graph as text and as DOT.

use rufous_report::words::printable;

use crate::Pipeline;
use crate::pipeline::Step;

/// One line for each node. Its values run down a lane of their own, to its last subscriber.
pub(crate) fn text(pipeline: &Pipeline) -> String {
    let steps = &pipeline.steps;
    let mut last_subscriber = vec![None; steps.len()];
    for &at in &pipeline.order {
        steps[at].links.iter().for_each(|link| last_subscriber[link.source] = Some(at));
    }
    let mut lanes: Vec<Option<usize>> = Vec::new();
    let mut lines = Vec::new();
    for &at in &pipeline.order {
        let feeds =
            |lane: &Option<usize>| steps[at].links.iter().any(|it| Some(it.source) == *lane);
        let ends = |lane: &Option<usize>| lane.is_some_and(|it| last_subscriber[it] == Some(at));
        // The node stands right of all that feeds it, so that every line reads left to right.
        let from = lanes.iter().rposition(feeds).unwrap_or(0);
        let own = (from..).find(|it| lanes.get(*it).is_none_or(|it| it.is_none() || ends(it)));
        let own = own.expect("there is always a further lane");
        lanes.resize(lanes.len().max(own + 1), None);
        let joined = lanes.iter().position(feeds).unwrap_or(own)..own;

        let mut line = String::new();
        for (place, lane) in lanes.iter().enumerate() {
            let stroke = if joined.contains(&place) { '─' } else { ' ' };
            let mark = match (feeds(lane), ends(lane), place == joined.start) {
                _ if place == own => '●',
                (true, true, true) => '└',
                (true, true, false) => '┴',
                (true, false, true) => '├',
                (true, false, false) => '┼',
                _ if lane.is_some() => '│',
                _ => stroke,
            };
            line.extend([mark, stroke]);
        }
        lines.push((line, &steps[at]));
        lanes.iter_mut().filter(|lane| ends(lane)).for_each(|lane| *lane = None);
        lanes[own] = last_subscriber[at].map(|_| at);
    }
    let width = 2 * lanes.len();
    let line = |(marks, step): (String, &Step)| format!("{marks:width$}{}\n", caption(step, steps));
    lines.into_iter().map(line).collect()
}

fn caption(step: &Step, steps: &[Step]) -> String {
    let sources = step.links.iter().map(|link| match (&steps[link.source].report, &*link.label) {
        (source, "") => source.component.clone(),
        (source, label) => format!("{} as {label}", source.component),
    });
    let (arrow, sources) =
        (if step.links.is_empty() { "" } else { " ← " }, Vec::from_iter(sources));
    let (name, type_name) = (&step.report.component, &step.report.type_name);
    printable(&format!("{name} ({type_name}){arrow}{}", sources.join(", ")))
}

pub(crate) fn dot(pipeline: &Pipeline) -> String {
    let escaped = |text: &str| printable(text).replace('\\', "\\\\").replace('"', "\\\"");
    let mut dot = format!("digraph \"{}\" {{\n  node [shape=box]\n", escaped(&pipeline.name));
    for (at, Step { report, links, .. }) in pipeline.steps.iter().enumerate() {
        let (name, type_name) = (escaped(&report.component), escaped(&report.type_name));
        dot += &format!("  n{at} [label=\"{name}\\n{type_name}\"]\n");
        for link in links {
            dot += &format!("  n{} -> n{at} [label=\"{}\"]\n", link.source, escaped(&link.label));
        }
    }
    dot + "}\n"
}
