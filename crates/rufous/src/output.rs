//! Writes results to stdout, and warnings to stderr.

use std::io::{self, Write};

use rufous_report::words::printable_lines;
use rufous_report::{View, render};
use serde::Serialize;

pub fn print_view(view: &View) -> io::Result<()> {
    print_text(&render::terminal(view))
}

/// Returns an error where `print!` would panic, as on a closed pipe.
pub fn print_text(text: &str) -> io::Result<()> {
    let mut out = io::stdout().lock();
    out.write_all(text.as_bytes())?;
    out.flush()
}

pub fn warn<'a>(warnings: impl IntoIterator<Item = &'a String>) {
    for warning in warnings {
        eprintln!("warning: {}", printable_lines(warning));
    }
}

pub fn print_json(value: &impl Serialize) -> io::Result<()> {
    let mut out = io::BufWriter::new(io::stdout().lock());
    serde_json::to_writer_pretty(&mut out, value)?;
    writeln!(out)?;
    out.flush()
}

/// Prints a result as JSON if `as_json`, and else as its view.
pub fn print<T: Serialize + ?Sized>(
    result: &T,
    as_json: bool,
    view: impl FnOnce(&T) -> View,
) -> io::Result<()> {
    if as_json { print_json(&result) } else { print_view(&view(result)) }
}
