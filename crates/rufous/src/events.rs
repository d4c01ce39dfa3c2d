//! Progress and errors as lines of JSON on stderr, for a program that runs the command.
//!
//! The Python package asks for them with `RUFOUS_EVENTS=json`. All other lines stay text.

use rufous_model::Diagnostic;
use serde_json::json;

pub fn are_wanted() -> bool {
    std::env::var_os("RUFOUS_EVENTS").is_some_and(|format| format == "json")
}

pub fn progress(done: u64, total: u64, text: &str) {
    eprintln!("{}", json!({ "event": "progress", "done": done, "total": total, "text": text }));
}

pub fn error(diagnostic: &Diagnostic) {
    let place = diagnostic.place().cloned().unwrap_or_default();
    let (problem, fix) = (diagnostic.problem(), diagnostic.advice());
    let event = json!({ "event": "error", "file": place.file, "place": place.description, "problem": problem, "fix": fix });
    eprintln!("{event}");
}
