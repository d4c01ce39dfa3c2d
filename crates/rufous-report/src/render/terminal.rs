//! A view as plain text.

use comfy_table::{CellAlignment, Table, presets};

use crate::view::{Block, DataTable, Figure, Section, Text, View};

/// The spaces in front of each column.
const GAP: u16 = 2;

/// Writes a view as plain text, with an empty line between its blocks.
pub fn terminal(view: &View) -> String {
    blocks(&view.blocks)
}

fn blocks(blocks: &[Block]) -> String {
    Vec::from_iter(blocks.iter().map(block)).join("\n")
}

fn block(block: &Block) -> String {
    match block {
        Block::Summary { headline, facts } => lines([headline].into_iter().chain(facts)),
        Block::Lines(texts) => lines(texts),
        Block::Note(note) => lines([note]),
        Block::Table(data) => table(data),
        Block::Code(code) => format!("{code}\n"),
        Block::Section(Section { title, note, blocks: content }) => {
            format!("{title}:\n{}\n{}", lines(note), blocks(content))
        }
        Block::Figures(figures) => Vec::from_iter(figures.iter().map(figure)).join("\n"),
        Block::Plot(plot) => lines(plot.dots.iter().map(|dot| &dot.label)),
        Block::HeatMap(map) => table(&DataTable::of_heat_map(map)),
        Block::GainBar(_) => String::new(),
        Block::Cards(lists) => {
            self::block(&Block::Figures(lists.iter().map(Figure::of_cards).collect()))
        }
        Block::Folded { figure: folded, .. } => figure(folded),
    }
}

fn figure(Figure { caption, content }: &Figure) -> String {
    format!("{caption}\n\n{}", block(content))
}

fn lines<'a>(texts: impl IntoIterator<Item = &'a Text>) -> String {
    texts.into_iter().map(|text| format!("{text}\n")).collect()
}

/// Aligns every column to the right but the last, which holds names and remarks.
fn table(data: &DataTable) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(&data.header).add_rows(&data.rows);
    for column in table.column_iter_mut() {
        column.set_padding((GAP, 0));
        if column.index + 1 < data.header.len() {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    table.trim_fmt() + "\n"
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::view::quoted;

    #[test]
    fn a_table_has_no_borders_and_one_line_for_each_row() {
        let mut data = DataTable::new(["rank", "w", ""]);
        data.add_row(["1", "a\nb", "best"].map(quoted));
        data.add_row(["10", "東京", ""].map(quoted));
        assert_eq!(terminal(&data.into()), "  rank     w\n     1  a\\nb  best\n    10  東京\n");
    }

    #[test]
    fn a_very_long_cell_loses_nothing() {
        let mut data = DataTable::new(["id", "grade"]);
        data.add_row(["x".repeat(70_000), "1".to_owned()]);
        assert_eq!(terminal(&data.into()).matches('x').count(), 70_000);
    }
}
