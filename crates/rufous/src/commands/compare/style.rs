//! The difference between a page for the terminal and one in Markdown.

use std::io::{self, Write};

use crate::view;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Terminal,
    Markdown,
}

impl Style {
    /// A user's text. In Markdown it is code, where no markup, link or mention takes effect.
    pub fn quote(self, text: &str) -> String {
        let text = view::printable(text);
        if self == Self::Terminal || text.is_empty() {
            return text;
        }
        let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
        let (fence, gap) = ("`".repeat(longest_run + 1), if longest_run > 0 { " " } else { "" });
        format!("{fence}{gap}{text}{gap}{fence}")
    }

    pub fn heading(self, text: &str, out: &mut impl Write) -> io::Result<()> {
        match self {
            Self::Terminal => writeln!(out, "\n{text}:"),
            Self::Markdown => writeln!(out, "\n### {text}"),
        }
    }

    pub fn item(self, text: &str, out: &mut impl Write) -> io::Result<()> {
        writeln!(out, "{}{text}", if self == Self::Markdown { "- " } else { "" })
    }

    /// The first row is the header.
    pub fn table(self, rows: &[Vec<String>], out: &mut impl Write) -> io::Result<()> {
        writeln!(out)?;
        if self == Self::Terminal {
            return view::table(rows, out);
        }
        for (index, row) in rows.iter().enumerate() {
            let cells: Vec<_> = row.iter().map(|cell| cell.replace('|', "\\|")).collect();
            writeln!(out, "| {} |", cells.join(" | "))?;
            if index == 0 {
                writeln!(out, "|{}", "---|".repeat(row.len()))?;
            }
        }
        Ok(())
    }
}
