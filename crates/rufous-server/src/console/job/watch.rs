//! A job's schedule and gates: their form, and what they have to tell.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use axum::Form;
use axum::extract::State;
use axum::response::Redirect;
use maud::{Markup, html};
use rufous_model::Diagnostic;
use rufous_report::render::message;
use rufous_run::{JobId, JobReport};
use rufous_store::{JobWatch, Run, Schedule, Status};
use serde::Deserialize;

use super::name::JobName;
use crate::console::addresses;
use crate::console::frame::ConsolePage;
use crate::console::widgets::{run_link, time};
use crate::kept_jobs::KeptJob;
use crate::server::Server;
use crate::sessions::now;
use crate::watch::{DAY, HOUR, WEEK, check_gates, next_time, open_failure};

const PERIODS: [(u64, &str); 4] =
    [(0, "never"), (HOUR, "every hour"), (DAY, "every day"), (WEEK, "every week")];
/// Each with the days since a Thursday, which 1970 began with.
const WEEKDAYS: [(u64, &str); 7] = [
    (4, "Monday"),
    (5, "Tuesday"),
    (6, "Wednesday"),
    (0, "Thursday"),
    (1, "Friday"),
    (2, "Saturday"),
    (3, "Sunday"),
];
const USUAL_OFFSET: u64 = 4 * DAY + 2 * HOUR;

/// Tells of a failed gate, of a scheduled run that did not start, and of a watched run that broke off.
pub(crate) fn alerts(name: &str, watch: &JobWatch, latest: Option<&JobReport>) -> Markup {
    let is_watched = watch.schedule.is_some() || !watch.gates.is_empty();
    let broken =
        latest.filter(|run| is_watched && matches!(run.status, Status::Failed | Status::TimedOut));
    html! {
        @if let Some(check) = open_failure(watch) {
            @let [run, against] = [&check.run, check.against.as_ref().unwrap_or(&check.run)].map(|it| JobId::new(name, it));
            div.problem data-key=(run) {
                p { b { "A gate has failed: " } (run_link(&run)) " against " (run_link(&against)) }
                @for failure in &check.failures { p { (message(failure)) } }
                form.row method="post" action={ (addresses::job(name)) "/accept" } {
                    a href=(addresses::comparison(&against, &run)) { "See what changed" }
                    button name="run" value=(check.run) { "Accept this run as the new standard" }
                }
            }
        }
        @if let Some(trouble) = &watch.trouble {
            p.problem { a href=(addresses::job(name)) { (name) } ": " (message(trouble)) }
        }
        @if let Some(run) = broken { p.problem { (run_link(&run.id)) " did not come to its end." } }
    }
}

pub(crate) fn next_run(watch: &JobWatch) -> Option<Markup> {
    let seconds = next_time(watch.schedule?, watch.scheduled_at.min(now()));
    Some(time(
        &humantime::format_rfc3339_seconds(SystemTime::UNIX_EPOCH + Duration::from_secs(seconds))
            .to_string(),
    ))
}

pub(super) fn form(
    server: &Server,
    name: &str,
    watch: &JobWatch,
    kept: Option<&KeptJob>,
) -> Markup {
    let Schedule { period, offset } =
        watch.schedule.unwrap_or(Schedule { period: 0, offset: USUAL_OFFSET });
    let clock = format!("{:02}:{:02}", offset % DAY / HOUR, offset % HOUR / 60);
    let names = kept.iter().flat_map(|kept| &kept.definition.variables);
    let in_memory = Vec::from_iter(
        names.filter(|name| server.policy.variable(name).is_none()).map(String::as_str),
    );
    html! {
        section #watch {
            h2 { "Schedule and gates" }
            form.stack method="post" action={ (addresses::job(name)) "/watch" } {
                div.row hidden[kept.is_none()] {
                    label {
                        "Run it "
                        select name="period" {
                            @for (seconds, label) in PERIODS { option value=(seconds) selected[seconds == period] { (label) } }
                        }
                    }
                    label.weekly {
                        "on "
                        select name="day" {
                            @for (day, label) in WEEKDAYS { option value=(day) selected[day == offset / DAY] { (label) } }
                        }
                    }
                    label.timed { "at " input type="time" name="time" value=(clock) required; " UTC" }
                }
                @if let Some(next) = next_run(watch) {
                    p.note {
                        "The next run starts on " (next) "."
                        @if !in_memory.is_empty() {
                            " The server keeps " (in_memory.join(", ")) " only in memory. After a restart, run the job once from this page."
                        }
                    }
                }
                label {
                    "Gates, one a line"
                    textarea name="gates" rows="3" spellcheck="false" { (watch.gates.join("\n")) }
                    small {
                        (message("Each run is held against the last that passed. `drop > 2%` and `any significant drop` say when it fails; \
                                  `nDCG@10[tier=head] >= baseline` says what it must meet."))
                    }
                }
                p { button { "Save the schedule and gates" } }
            }
        }
    }
}

#[derive(Deserialize)]
pub(super) struct WatchFields {
    period: u64,
    day: u64,
    time: String,
    gates: String,
}

impl WatchFields {
    fn schedule(&self) -> Result<Option<Schedule>, Diagnostic> {
        let number = |text: &str, bound: u64| text.parse::<u64>().ok().filter(|it| *it < bound);
        let seconds = self
            .time
            .split_once(':')
            .and_then(|(hour, minute)| Some(number(hour, 24)? * HOUR + number(minute, 60)? * 60));
        let is_offered = PERIODS.iter().any(|(period, _)| *period == self.period) && self.day < 7;
        let seconds = seconds.filter(|_| is_offered).ok_or_else(|| {
            Diagnostic::new("this is no schedule").fix("choose a time such as 02:30")
        })?;
        Ok((self.period > 0)
            .then_some(Schedule { period: self.period, offset: self.day * DAY + seconds }))
    }
}

pub(super) async fn save(
    State(server): State<Arc<Server>>,
    JobName(name): JobName,
    Form(fields): Form<WatchFields>,
) -> Result<Redirect, ConsolePage> {
    let schedule = fields.schedule()?;
    let gates = Vec::from_iter(
        fields.gates.lines().map(str::trim).filter(|it| !it.is_empty()).map(str::to_owned),
    );
    if !gates.is_empty() {
        let unrun = || {
            Diagnostic::new("gates are checked against the job's metrics, and it has not run")
                .fix("run it once")
        };
        check_gates(
            &gates,
            &Run::latest(server.node.store(), &name).await?.ok_or_else(unrun)?.plan,
        )?;
    }
    if schedule.is_some() && KeptJob::of_job(&server, &name).await?.is_none() {
        return Err(ConsolePage::not_found("the server has no file of this job"));
    }
    let change = |watch: &mut JobWatch| {
        if watch.schedule != schedule {
            watch.scheduled_at = now();
        }
        (watch.schedule, watch.gates, watch.trouble) = (schedule, gates, None);
    };
    server.watches.change(&name, change).await?;
    server.watches.call_for_gates();
    Ok(Redirect::to(&format!("{}#watch", addresses::job(&name))))
}

#[derive(Deserialize)]
pub(super) struct AcceptedRun {
    run: String,
}

pub(super) async fn accept(
    State(server): State<Arc<Server>>,
    JobName(name): JobName,
    Form(AcceptedRun { run }): Form<AcceptedRun>,
) -> Result<Redirect, ConsolePage> {
    let accept = |watch: &mut JobWatch| {
        watch.checks.iter_mut().filter(|it| it.run == run).for_each(|it| it.is_accepted = true)
    };
    server.watches.change(&name, accept).await?;
    Ok(Redirect::to(&addresses::job(&name)))
}
