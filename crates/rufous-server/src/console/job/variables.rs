//! The fields in which a user gives a kept job its variables.

use maud::{Markup, html};

use crate::job_memory::Variables;
use crate::kept_jobs::KeptJob;
use crate::server::Server;

/// Keeps a variable's field apart from the form's own.
const PREFIX: &str = "variable.";

/// Asks for the variables that the server lacks. Those that it has can be replaced.
pub(crate) fn fields(server: &Server, kept: &KeptJob) -> Markup {
    let missing = kept.missing_variables(server);
    let known = Vec::from_iter(
        kept.definition.variables.iter().filter(|name| !missing.contains(&name.as_str())),
    );
    let field = |name: &str, is_required: bool| {
        html! { label { (name) " " input type="password" name={ (PREFIX) (name) } autocomplete="off" required[is_required]; } }
    };
    html! {
        @for name in &missing { (field(name, true)) }
        @if !known.is_empty() {
            details { summary { "Give its variables other values" } div.row { @for name in known { (field(name, false)) } } }
        }
    }
}

/// Remembers the variables that a form has values for.
pub(crate) fn remember(server: &Server, kept: &KeptJob, form: &Variables) {
    let value = |name: &String| {
        let value = form.get(&format!("{PREFIX}{name}")).filter(|value| !value.is_empty())?;
        Some((name.clone(), value.clone()))
    };
    server
        .kept
        .remember(&kept.definition, &kept.definition.variables.iter().filter_map(value).collect());
}
