//! A run's report as one HTML file.

use maud::{DOCTYPE, Markup, PreEscaped, html};
use rufous_analysis::Overview;
use rufous_results::Results;

use crate::{render, views};

/// The style sheet that the HTML renderer's markup needs.
pub const STYLE: &str = include_str!("page.css");

const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";

/// Writes the run as one self-contained page, with no script and no outside asset.
pub fn page(results: &Results, metric: usize, overview: &Overview) -> Markup {
    let (plan, run) = (&results.run().plan, results.run());
    let began =
        run.started_at.get(.."2000-01-01T00:00".len()).unwrap_or_default().replace('T', " at ");
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width";
                meta http-equiv="Content-Security-Policy" content=(CONTENT_SECURITY_POLICY);
                title { (results.id()) ": Rufous" }
                style { (PreEscaped(STYLE)) }
            }
            body {
                main {
                    h1 { (plan.name) }
                    p.note { "This is run " (run.id) ", which began on " (began) " UTC." }
                    (render::html(&views::report::findings(plan, metric, overview, false)))
                }
            }
        }
    }
}
