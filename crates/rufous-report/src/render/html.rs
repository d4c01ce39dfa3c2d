//! A view as HTML. Its classes are those of `page.css`.

use std::fmt::Display;

use maud::{Markup, Render, html};

use super::{cards, svg};
use crate::view::{Block, Figure, HeatMap, Inline, Text, View};

/// Writes a view as the content of a page.
pub fn html(view: &View) -> Markup {
    html! { @for block in &view.blocks { (block) } }
}

/// A table with more columns than this becomes a list on a narrow screen.
const COLUMNS_ON_A_PHONE: usize = 4;

/// Writes a table whose cells may be any markup, such as a form's controls.
pub fn markup_table<Cell: Render>(header: &[impl Render + Display], rows: &[Vec<Cell>]) -> Markup {
    sortable_table(header, header, rows)
}

/// Writes a table whose `headings` are markup for its columns' `names`.
pub fn sortable_table<Cell: Render>(
    names: &[impl Display],
    headings: &[impl Render],
    rows: &[Vec<Cell>],
) -> Markup {
    let is_wide = names.len() > COLUMNS_ON_A_PHONE;
    let names = Vec::from_iter(names.iter().map(ToString::to_string));
    html! {
        div.scroll tabindex="0" {
            table class=[is_wide.then_some("many")] {
                thead {
                    tr {
                        @for (name, heading) in names.iter().zip(headings) {
                            @if name.is_empty() { td {} } @else { th { (heading) } }
                        }
                    }
                }
                @for row in rows {
                    tr { @for (name, cell) in names.iter().zip(row) { td data-label=[is_wide.then_some(name)] { (cell) } } }
                }
            }
        }
    }
}

/// Writes a message, in which a pair of backticks marks a name.
pub fn message(text: &str) -> Markup {
    let has_pairs = text.matches('`').count().is_multiple_of(2);
    html! {
        @if has_pairs {
            @for (index, piece) in text.split('`').enumerate() {
                @if index % 2 == 0 { (piece) } @else { code { (piece) } }
            }
        } @else { (text) }
    }
}

impl Render for Block {
    fn render(&self) -> Markup {
        match self {
            Self::Summary { headline, facts } => html! {
                div.verdict {
                    p { (headline) }
                    @for fact in facts { p { (fact) } }
                }
            },
            Self::Lines(lines) => html! { @for line in lines { p { (line) } } },
            Self::Note(note) => html! { p.note { (note) } },
            Self::Table(table) => markup_table(&table.header, &table.rows),
            Self::Code(code) => html! { pre tabindex="0" { (code) } },
            Self::Section(section) => html! {
                section {
                    h2 { (section.title) }
                    @if let Some(note) = &section.note { p.note { (note) } }
                    @for block in &section.blocks { (block) }
                }
            },
            Self::Figures(all) => figures(all),
            Self::Plot(plot) => svg::plot(plot),
            Self::HeatMap(map) => heat_map(map),
            Self::GainBar(bar) => svg::gain_bar(bar),
            Self::Cards(lists) => cards::lists(lists),
            Self::Folded { figure, is_open } => html! {
                details open[*is_open] { summary { (figure.caption) } (figure.content) }
            },
        }
    }
}

impl Render for Text {
    fn render(&self) -> Markup {
        html! {
            @for inline in &self.0 {
                @match inline {
                    Inline::Words(text) | Inline::Message(text) => { (message(text)) }
                    Inline::Quoted(text) | Inline::Query { label: text, address: None, .. } => { (text) }
                    Inline::Advice { page, .. } => { (message(page)) }
                    Inline::Strong(words) => { strong { (words) } }
                    Inline::Query { label, address: Some(address), .. } => { a href=(address) { (label) } }
                    Inline::Grade { label, shade } => {
                        span.grade style=(shade_style(*shade)) { (label) }
                    }
                    Inline::Indent => {}
                }
            }
        }
    }
}

/// Charts keep their own size, and tables share the page's width.
fn figures(figures: &[Figure]) -> Markup {
    let is_chart = |figure: &Figure| matches!(figure.content, Block::Plot(_) | Block::HeatMap(_));
    let is_wide = !figures.iter().any(is_chart);
    html! {
        div.figures.wide[is_wide] {
            @for Figure { caption, content } in figures {
                figure { figcaption { (caption) } (content) }
            }
        }
    }
}

fn heat_map(map: &HeatMap) -> Markup {
    html! {
        div.scroll tabindex="0" {
            table.heat {
                tr { td {} @for heading in &map.columns { th { (heading) } } }
                @for (heading, cells) in &map.rows {
                    tr {
                        th { (heading) }
                        @for cell in cells {
                            td class=[cell.is_best.then_some("best")] style=(shade_style(cell.shade)) {
                                (cell.label)
                            }
                        }
                    }
                }
            }
        }
    }
}

fn shade_style(shade: f64) -> String {
    format!("--shade:{shade:.2}")
}
