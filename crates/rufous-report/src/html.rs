//! Markup. Users' text reaches a page through `text` only.

pub fn text(text: &str) -> String {
    let escape = |c: char| match c {
        '<' | '>' | '&' | '"' | '\'' => format!("&#{};", u32::from(c)),
        _ => c.to_string(),
    };
    text.chars().map(escape).collect()
}

/// The cells are plain text.
pub fn table(header: &[String], rows: impl Iterator<Item = Vec<String>>) -> String {
    markup_table(&texts(header), rows.map(|cells| texts(&cells)))
}

pub fn texts(cells: &[impl AsRef<str>]) -> Vec<String> {
    cells.iter().map(|cell| text(cell.as_ref())).collect()
}

/// The cells are markup.
pub fn markup_table(header: &[String], rows: impl Iterator<Item = Vec<String>>) -> String {
    let row = |tag: &str, cells: &[String]| {
        let cells: String = cells.iter().map(|cell| format!("<{tag}>{cell}</{tag}>")).collect();
        format!("<tr>{cells}</tr>\n")
    };
    let body: String = rows.map(|cells| row("td", &cells)).collect();
    format!("<div class=scroll><table>\n{}{body}</table></div>\n", row("th", header))
}

/// Both are plain text.
pub fn link(address: &str, label: &str) -> String {
    format!("<a href='{}'>{}</a>", text(address), text(label))
}

/// Lines of plain text, of which the first stands out.
pub fn verdict(lines: impl IntoIterator<Item: AsRef<str>>) -> String {
    let lines: String =
        lines.into_iter().map(|line| format!("<p>{}</p>", text(line.as_ref()))).collect();
    format!("<div class=verdict>{lines}</div>\n")
}

/// `title` and `note` are plain text, `content` is markup. No content, no section.
pub fn section(title: &str, note: &str, content: &str) -> String {
    if content.is_empty() {
        return String::new();
    }
    format!(
        "<section><h2>{}</h2><p class=note>{}</p>\n{content}</section>\n",
        text(title),
        text(note)
    )
}

pub fn figure(caption: &str, content: &str) -> String {
    format!("<figure><figcaption>{}</figcaption>{content}</figure>\n", text(caption))
}
