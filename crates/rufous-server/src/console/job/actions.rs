//! Runs a kept job again, resumes or retries one of its runs, and keeps notes.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use axum::Form;
use axum::extract::State;
use axum::response::Redirect;
use maud::{Markup, html};
use rufous_actors::messages::{ListJobs, Submit};
use rufous_model::Diagnostic;
use rufous_run::{JobId, JobReport};
use rufous_store::{DefinitionPlace, Run};

use super::name::JobName;
use super::variables;
use crate::console::addresses::{self, encoded};
use crate::console::frame::ConsolePage;
use crate::console::shown_run::ShownRun;
use crate::error::ApiError;
use crate::kept_jobs::KeptJob;
use crate::server::Server;

pub(crate) const LONGEST_NOTE: usize = 10_000;
/// A run that began this lately, and that the clicked page did not know, is that of an earlier click.
const SAME_CLICK: Duration = Duration::from_secs(30);

type Fields = Form<BTreeMap<String, String>>;
type Outcome = Result<Redirect, ConsolePage>;

/// `latest` is the id of the job's latest run, if it has one.
pub(super) fn run_form(
    server: &Server,
    name: &str,
    kept: &KeptJob,
    latest: Option<JobId>,
) -> Markup {
    html! {
        form.row method="post" action={ (addresses::job(name)) "/run" } {
            input type="hidden" name="latest" value=[&latest];
            button.primary { @if latest.is_some() { "Run again" } @else { "Run" } }
            label { "with the note " input name="note" maxlength=(LONGEST_NOTE); }
            (variables::fields(server, kept))
        }
    }
}

pub(super) async fn run_again(
    State(server): State<Arc<Server>>,
    JobName(name): JobName,
    Form(form): Fields,
) -> Outcome {
    let _changing = server.kept.changing.lock().await;
    let is_news = |job: &JobReport| {
        let began = humantime::parse_rfc3339(&job.started_at).ok();
        let is_fresh =
            began.and_then(|time| time.elapsed().ok()).is_some_and(|age| age < SAME_CLICK);
        is_fresh && form.get("latest").is_some_and(|known| job.id > known.as_str().into())
    };
    if let Some(job) =
        server.node.ask(ListJobs).await?.iter().rfind(|job| job.job_name == name && is_news(job))
    {
        return Ok(Redirect::to(&addresses::run(&job.id)));
    }
    let kept = KeptJob::of_job(&server, &name).await?;
    let kept = kept.ok_or_else(|| ConsolePage::not_found("the server has no file of this job"))?;
    variables::remember(&server, &kept, &form);
    let note = form.get("note").map(|note| note.trim()).filter(|note| !note.is_empty());
    let message = |job| note.into_iter().fold(Submit::new(job), Submit::note);
    let id = kept.load(&server).await?.start(&server, message).await?;
    server.watches.change(&name, |watch| watch.trouble = None).await?;
    Ok(Redirect::to(&addresses::run(&id)))
}

/// Writes a run's button to resume it or to retry its failures, after `fields`.
pub(super) fn resume_button(id: &JobId, is_retry: bool, fields: &Markup) -> Markup {
    html! {
        form.row method="post" action={ (addresses::run(id)) "/resume" } {
            (fields)
            @if is_retry { button name="retry" { "Retry the failed" } } @else { button.primary { "Resume" } }
        }
    }
}

/// Writes that button with the fields of the run's variables.
pub(crate) async fn resume_form(
    server: &Server,
    run: &Run,
    is_retry: bool,
) -> Result<Markup, ApiError> {
    let fields = KeptJob::of_run(server, run).await?.map(|kept| variables::fields(server, &kept));
    Ok(resume_button(&JobId::of(run), is_retry, &fields.unwrap_or_default()))
}

pub(super) async fn resume(run: ShownRun, Form(form): Fields) -> Outcome {
    let (server, is_retry) = (&run.server, form.contains_key("retry"));
    let _changing = server.kept.changing.lock().await;
    let Some(kept) = KeptJob::of_run(server, run.results.run()).await? else {
        return Ok(Redirect::to(&format!("/new?resume={}", encoded(&run.id.to_string()))));
    };
    variables::remember(server, &kept, &form);
    let is_running =
        server.node.ask(ListJobs).await?.iter().any(|job| job.id == run.id && !job.has_ended());
    // The run's page has fields for what is missing.
    if !is_running && kept.missing_variables(server).is_empty() {
        let message = |job| {
            let resume = Submit::new(job).resume_run(run.id.clone());
            if is_retry { resume.retry_failed() } else { resume }
        };
        let started = async { kept.load(server).await?.start(server, message).await };
        let editor = format!("/new?resume={}", encoded(&run.id.to_string()));
        started.await.map_err(|error| {
            ConsolePage::from(error).with_link(&editor, "Give the job's file yourself")
        })?;
    }
    Ok(Redirect::to(&addresses::run(&run.id)))
}

pub(super) async fn save_note(run: ShownRun, Form(form): Fields) -> Outcome {
    let note = form.get("note").map_or("", |note| note.trim());
    if note.chars().count() > LONGEST_NOTE {
        return Err(Diagnostic::new(format!("the note has more than {LONGEST_NOTE} characters"))
            .fix("shorten it")
            .into());
    }
    run.results.run().write_note(note).await?;
    run.cache.histories.clear();
    Ok(Redirect::to(&addresses::job(&run.plan().name)))
}

/// Deletes the job's file and ends its schedule. Its runs stay, each with its own copy.
pub(super) async fn forget(State(server): State<Arc<Server>>, JobName(name): JobName) -> Outcome {
    let _changing = server.kept.changing.lock().await;
    server.watches.change(&name, |watch| *watch = Default::default()).await?;
    let place = DefinitionPlace::of_job(server.node.store(), &name);
    if let Ok(Some(definition)) = place.get().await {
        server.kept.forget(&definition);
    }
    place.delete().await?;
    server.runs.expire().await;
    Ok(Redirect::to("/"))
}
