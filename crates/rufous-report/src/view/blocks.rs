//! A view, and the blocks that it is made of.

use super::cards::CardList;
use super::charts::{GainBar, HeatMap, Plot};
use super::text::{Inline, Text, quoted, text};
use crate::words::escape_controls_except;

/// What is shown of a result, from top to bottom.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct View {
    pub(crate) blocks: Vec<Block>,
}

/// One part of a view. Every renderer matches on all of these, so none can miss a new one.
#[derive(Debug, Clone, PartialEq)]
pub enum Block {
    /// The answer in one sentence, and the facts that qualify it.
    Summary {
        headline: Text,
        facts: Vec<Text>,
    },
    /// Statements of equal rank, one to a line.
    Lines(Vec<Text>),
    /// A remark on how to read what is next to it.
    Note(Text),
    Table(DataTable),
    /// Text whose line breaks and spaces matter, such as a shell command.
    Code(String),
    Section(Section),
    /// Figures that stand side by side where there is room.
    Figures(Vec<Figure>),
    Plot(Plot),
    HeatMap(HeatMap),
    GainBar(GainBar),
    /// Lists of documents, which stand side by side where there is room.
    Cards(Vec<CardList>),
    /// A block that a page shows only when its caption is clicked, unless it begins open.
    Folded {
        figure: Box<Figure>,
        is_open: bool,
    },
}

/// Blocks under a heading.
#[derive(Debug, Clone, PartialEq)]
pub struct Section {
    pub(crate) title: Text,
    /// Says how to read the section.
    pub(crate) note: Option<Text>,
    pub(crate) blocks: Vec<Block>,
}

/// A table or a chart with its caption.
#[derive(Debug, Clone, PartialEq)]
pub struct Figure {
    pub(crate) caption: Text,
    pub(crate) content: Block,
}

/// Rows below a header. Every row has one cell for each heading.
#[derive(Debug, Clone, PartialEq)]
pub struct DataTable {
    pub(crate) header: Vec<Text>,
    pub(crate) rows: Vec<Vec<Text>>,
}

impl View {
    /// Gives each query's name the address of its page.
    pub fn link_queries(mut self, address_of: &dyn Fn(&str) -> String) -> Self {
        let mut link = |text: &mut Text| {
            for inline in &mut text.0 {
                if let Inline::Query { key, address, .. } = inline {
                    *address = Some(address_of(key));
                }
            }
        };
        self.blocks.iter_mut().for_each(|block| block.each_text(&mut link));
        self
    }

    pub(crate) fn push(&mut self, block: impl Into<Block>) {
        self.blocks.push(block.into());
    }

    pub(crate) fn extend(&mut self, blocks: impl IntoIterator<Item: Into<Block>>) {
        self.blocks.extend(blocks.into_iter().map(Into::into));
    }
}

impl<B: Into<Block>> From<B> for View {
    fn from(block: B) -> Self {
        Self { blocks: vec![block.into()] }
    }
}

impl Block {
    /// Visits the texts in which a query may be named.
    fn each_text(&mut self, visit: &mut dyn FnMut(&mut Text)) {
        match self {
            Self::Summary { facts: texts, .. } | Self::Lines(texts) => {
                texts.iter_mut().for_each(visit)
            }
            Self::Table(table) => table.rows.iter_mut().flatten().for_each(visit),
            Self::Section(section) => {
                section.blocks.iter_mut().for_each(|block| block.each_text(visit))
            }
            Self::Figures(figures) => {
                figures.iter_mut().for_each(|figure| figure.content.each_text(visit))
            }
            Self::Folded { figure, .. } => figure.content.each_text(visit),
            Self::Note(note) => visit(note),
            Self::Code(_)
            | Self::Plot(_)
            | Self::HeatMap(_)
            | Self::GainBar(_)
            | Self::Cards(_) => {}
        }
    }

    /// Keeps the text's line breaks and tabs, and escapes its other control characters.
    pub(crate) fn code(text: &str) -> Self {
        Self::Code(escape_controls_except(text, &['\n', '\t']))
    }
}

impl Section {
    pub(crate) fn new(title: impl Into<Text>, content: impl Into<Block>) -> Self {
        Self { title: title.into(), note: None, blocks: vec![content.into()] }
    }

    pub(crate) fn with_note(self, note: impl Into<Text>) -> Self {
        Self { note: Some(note.into()), ..self }
    }
}

impl From<Section> for Block {
    fn from(section: Section) -> Self {
        Self::Section(section)
    }
}

impl Figure {
    /// Lays cards out as a table, for a medium of plain text.
    pub(crate) fn of_cards(list: &CardList) -> Self {
        let mut table = DataTable::new(["rank", "grade", "document"]);
        for card in &list.cards {
            let rank = card.rank.map(|rank| rank.to_string()).unwrap_or_default();
            let name = quoted(card.document.title.as_ref().unwrap_or(&card.id));
            table.add_row([rank.into(), card.grade.clone(), name]);
        }
        Self::new(text![list.caption.clone(), ": ", Text::join(list.remarks.clone(), "; ")], table)
    }

    pub(crate) fn new(caption: impl Into<Text>, content: impl Into<Block>) -> Self {
        Self { caption: caption.into(), content: content.into() }
    }
}

impl DataTable {
    pub fn new(header: impl IntoIterator<Item: Into<Text>>) -> Self {
        Self { header: header.into_iter().map(Into::into).collect(), rows: Vec::new() }
    }

    pub fn add_row(&mut self, cells: impl IntoIterator<Item: Into<Text>>) {
        let row = Vec::from_iter(cells.into_iter().map(Into::into));
        self.rows.push(row);
    }

    /// Lays a heat map out as a table, for a medium without colour.
    pub(crate) fn of_heat_map(map: &HeatMap) -> Self {
        let mut table = Self::new([Text::default()].into_iter().chain(map.columns.clone()));
        for (heading, cells) in &map.rows {
            let labels = cells.iter().map(|cell| cell.label.clone());
            table.add_row([heading.clone()].into_iter().chain(labels));
        }
        table
    }
}

impl From<DataTable> for Block {
    fn from(table: DataTable) -> Self {
        Self::Table(table)
    }
}
