//! Markup. Users' text reaches a page through `text` only.

pub(crate) fn text(text: &str) -> String {
    let escape = |c: char| match c {
        '<' | '>' | '&' | '"' | '\'' => format!("&#{};", u32::from(c)),
        _ => c.to_string(),
    };
    text.chars().map(escape).collect()
}

/// The cells are plain text.
pub(crate) fn table(header: &[String], rows: impl Iterator<Item = Vec<String>>) -> String {
    let row = |tag: &str, cells: &[String]| {
        let cells: String =
            cells.iter().map(|cell| format!("<{tag}>{}</{tag}>", text(cell))).collect();
        format!("<tr>{cells}</tr>\n")
    };
    let body: String = rows.map(|cells| row("td", &cells)).collect();
    format!("<div class=scroll><table>\n{}{body}</table></div>\n", row("th", header))
}

/// `title` and `note` are plain text, `content` is markup. No content, no section.
pub(crate) fn section(title: &str, note: &str, content: &str) -> String {
    if content.is_empty() {
        return String::new();
    }
    format!(
        "<section><h2>{}</h2><p class=note>{}</p>\n{content}</section>\n",
        text(title),
        text(note)
    )
}

pub(crate) fn figure(caption: &str, content: &str) -> String {
    format!("<figure><figcaption>{}</figcaption>{content}</figure>\n", text(caption))
}
