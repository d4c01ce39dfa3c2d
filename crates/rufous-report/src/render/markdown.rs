//! A view as GitHub's Markdown.

use comfy_table::{Table, presets};

use crate::view::{Block, DataTable, Figure, Inline, Section, Text, View};

/// Writes a view as Markdown. A user's text is code, where no markup, link or mention takes effect.
pub fn markdown(view: &View) -> String {
    blocks(&view.blocks)
}

fn blocks(blocks: &[Block]) -> String {
    Vec::from_iter(blocks.iter().map(block)).join("\n")
}

fn block(block: &Block) -> String {
    match block {
        Block::Summary { headline, facts } => format!("{}\n\n{}", line(headline), list(facts)),
        Block::Lines(texts) => list(texts),
        Block::Note(note) => format!("{}\n", line(note)),
        Block::Table(data) => table(data),
        Block::Code(code) => {
            let fence = "`".repeat(longest_backtick_run(code).max(2) + 1);
            format!("{fence}\n{code}\n{fence}\n")
        }
        Block::Section(Section { title, note, blocks: content }) => {
            let note = note.as_ref().map(|note| format!("{}\n\n", line(note)));
            format!("### {}\n\n{}{}", line(title), note.unwrap_or_default(), blocks(content))
        }
        Block::Figures(figures) => Vec::from_iter(figures.iter().map(figure)).join("\n"),
        Block::Plot(plot) => list(plot.dots.iter().map(|dot| &dot.label)),
        Block::HeatMap(map) => table(&DataTable::of_heat_map(map)),
        Block::GainBar(_) => String::new(),
        Block::Cards(lists) => {
            self::block(&Block::Figures(lists.iter().map(Figure::of_cards).collect()))
        }
        Block::Folded { figure: folded, .. } => figure(folded),
    }
}

fn figure(Figure { caption, content }: &Figure) -> String {
    format!("{}\n\n{}", line(caption), block(content))
}

fn list<'a>(texts: impl IntoIterator<Item = &'a Text>) -> String {
    texts.into_iter().map(|text| format!("- {}\n", line(text))).collect()
}

fn table(data: &DataTable) -> String {
    // A pipe ends a cell even within a code span.
    let cell = |text: &Text| line(text).replace('|', "\\|");
    let mut table = Table::new();
    table.load_style(presets::ASCII_MARKDOWN).set_header(data.header.iter().map(cell));
    for row in &data.rows {
        table.add_row(row.iter().map(cell));
    }
    format!("{table}\n")
}

fn line(text: &Text) -> String {
    text.0.iter().map(inline).collect()
}

fn inline(inline: &Inline) -> String {
    match inline {
        Inline::Words(words) | Inline::Advice { command: words, .. } => words.clone(),
        Inline::Strong(words) => format!("**{words}**"),
        Inline::Quoted(text) | Inline::Message(text) | Inline::Query { label: text, .. } => {
            code_span(text)
        }
        Inline::Grade { label, .. } => format!("[{label}]"),
        Inline::Indent => String::new(),
    }
}

fn code_span(text: &str) -> String {
    if text.is_empty() {
        return String::new();
    }
    let backticks = longest_backtick_run(text);
    let fence = "`".repeat(backticks + 1);
    let gap = if backticks > 0 { " " } else { "" };
    format!("{fence}{gap}{text}{gap}{fence}")
}

fn longest_backtick_run(text: &str) -> usize {
    text.split(|character| character != '`').map(str::len).max().unwrap_or(0)
}
