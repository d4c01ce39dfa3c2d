//! Takes one step on a draft, and then checks the draft.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::Json;
use axum::extract::{Request, State};
use maud::{Markup, html};
use rufous_formats::{EditableText, Field};
use rufous_job::setup::{self, FileField, Role};
use rufous_model::Diagnostic;
use rufous_report::views::query_log;
use rufous_results::QueryLog;
use rufous_run::check::Checked;
use serde::{Deserialize, Serialize};
use tokio::runtime::Handle;

use super::parts;
use super::sample::show_hits;
use crate::console::widgets::{refusal, warnings};
use crate::error::{ApiError, JsonResult, THE_JOB};
use crate::intake::Admission;
use crate::job_memory::Variables;
use crate::probe::probe;
use crate::sent_job::SentJob;
use crate::server::{Server, blocking};
use crate::submission::{Submission, decode_files, encode_files};

/// The file that is written of a query log.
const LOGGED_QUERIES: &str = "logged-queries.csv";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Asked {
    submission: Submission,
    step: Step,
    /// What the sample searches for.
    words: String,
    /// Whether large files were left out, so that the draft cannot be checked.
    is_partial: bool,
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum Step {
    Check,
    Probe,
    Paste {
        request: String,
    },
    Search,
    Pick {
        role: Role,
        field: String,
    },
    Tune {
        place: String,
    },
    Untune {
        axis: String,
    },
    Values {
        axis: String,
        value: String,
    },
    Budget {
        value: String,
    },
    Name {
        value: String,
    },
    /// Names a file in a field, or with none clears the field.
    File {
        field: FileField,
        file: Option<String>,
    },
    /// Makes the query file of logs, which come in base64.
    Log {
        logs: BTreeMap<String, String>,
        sample: Option<usize>,
    },
}

impl Step {
    /// Names the part of the page that says how the step went.
    fn part(&self) -> Option<&'static str> {
        match self {
            Self::Check | Self::Probe | Self::Name { .. } => None,
            Self::Paste { .. } | Self::Search | Self::Pick { .. } => Some("hits"),
            Self::Tune { .. } | Self::Untune { .. } | Self::Values { .. } | Self::Budget { .. } => {
                Some("tuning-outcome")
            }
            Self::File { .. } | Self::Log { .. } => Some("files-outcome"),
        }
    }
}

#[derive(Default, Serialize)]
pub(super) struct Answer {
    job: String,
    name: String,
    words: String,
    /// The variables that need a field. Absent if the text cannot be read.
    variables: Option<Vec<String>>,
    /// The values that were taken out of a pasted request, for those fields.
    secrets: Variables,
    /// The file that each of the job's fields names.
    named: BTreeMap<&'static str, String>,
    /// Files to add to the draft, in base64.
    files: BTreeMap<String, String>,
    /// The job's line that is at fault.
    line: Option<usize>,
    /// The new content of parts of the page, by their ids.
    parts: BTreeMap<&'static str, String>,
}

pub(super) async fn take(
    State(server): State<Arc<Server>>,
    request: Request,
) -> JsonResult<Answer> {
    let (Json(asked), admission) = server.intake.read_body::<Json<Asked>>(request).await?;
    blocking(move || Handle::current().block_on(answer(&server, asked, admission)).map(Json)).await
}

async fn answer(
    server: &Server,
    mut asked: Asked,
    admission: Admission,
) -> Result<Answer, ApiError> {
    let sent = asked.submission.take_job()?;
    let answer = Answer { job: sent.text.clone(), words: asked.words, ..Answer::default() };
    let mut draft = Draft { server, sent, answer, admission: Some(admission) };
    let (part, should_probe) = (asked.step.part(), matches!(asked.step, Step::Probe));
    let check = match EditableText::parse(THE_JOB, &draft.sent.text) {
        Ok(mut job) => {
            let outcome =
                draft.take(&mut job, asked.step).await.unwrap_or_else(|error| refusal(&error));
            draft.answer.parts.extend(part.map(|part| (part, outcome.into_string())));
            draft.describe(&job);
            match parts::next_step(&job).or(asked.is_partial.then(parts::unchecked)) {
                Some(advice) => Ok(advice),
                None => draft.check(should_probe).await,
            }
        }
        Err(error) => {
            let error = draft.sent.located(error);
            draft.answer.parts.extend(part.map(|part| (part, refusal(&error).into_string())));
            Err(error)
        }
    };
    let check = check.unwrap_or_else(|error| {
        draft.answer.line = error.body.line.filter(|_| error.body.file.as_deref() == Some(THE_JOB));
        parts::mistake(&error, draft.answer.line)
    });
    draft.answer.parts.insert("check", check.into_string());
    Ok(draft.answer)
}

struct Draft<'a> {
    server: &'a Server,
    sent: SentJob,
    answer: Answer,
    /// It is given back before a service is waited for.
    admission: Option<Admission>,
}

impl Draft<'_> {
    /// Takes the step, and returns what there is to say of it.
    async fn take(&mut self, job: &mut EditableText, step: Step) -> Result<Markup, ApiError> {
        match step {
            Step::Check | Step::Probe => {}
            _ if is_kolibris(job) => {
                if !matches!(step, Step::File { .. }) {
                    return Err(Diagnostic::new("the job is in Kolibri's format")
                        .fix("edit its text")
                        .into());
                }
            }
            Step::Paste { request } => {
                let pasted = setup::paste_request(job, &request, &self.answer.words)?;
                let values = pasted.variables.into_iter().filter(|(_, value)| !value.is_empty());
                (self.answer.words, self.answer.secrets) = (pasted.words, values.collect());
                self.sent.bundle.variables.extend(self.answer.secrets.clone());
                return self.show_hits(job, None).await;
            }
            Step::Search => return self.show_hits(job, None).await,
            Step::Pick { role, field } => return self.show_hits(job, Some((role, &field))).await,
            Step::Tune { place } => setup::tune(job, &place)?,
            Step::Untune { axis } => setup::untune(job, &axis)?,
            Step::Values { axis, value } => setup::set_values(job, &axis, &value)?,
            Step::Budget { value } => {
                let budget =
                    Some(value.trim()).filter(|text| !text.is_empty()).map(str::parse).transpose();
                setup::set_budget(
                    job,
                    budget.map_err(|_| {
                        Diagnostic::new("this is no number of requests")
                            .fix("write one such as 5000")
                    })?,
                );
            }
            Step::Name { value } => job.set("jobName", &value.trim().into()),
            Step::File { field, file } => field.set(job, file.as_deref()),
            Step::Log { logs, sample } => return self.read_logs(job, logs, sample),
        }
        Ok(Markup::default())
    }

    async fn show_hits(
        &mut self,
        job: &mut EditableText,
        picked: Option<(Role, &str)>,
    ) -> Result<Markup, ApiError> {
        self.admission = None;
        show_hits(self.server, &mut self.sent, job, &self.answer.words, picked).await
    }

    fn read_logs(
        &mut self,
        job: &mut EditableText,
        logs: BTreeMap<String, String>,
        sample: Option<usize>,
    ) -> Result<Markup, ApiError> {
        let (mut log, mut remarks, mut file) = (QueryLog::default(), Vec::new(), Vec::new());
        for (name, bytes) in decode_files(logs)? {
            remarks.extend(log.add(&name, &bytes, None)?);
        }
        let written = log
            .write(sample.filter(|size| *size > 0), 1, &mut file)
            .expect("memory takes every write");
        remarks.extend(query_log::warning(&written));
        FileField::Queries.set(job, Some(LOGGED_QUERIES));
        let files = BTreeMap::from([(LOGGED_QUERIES.to_owned(), file)]);
        self.sent.bundle.files.extend(files.clone());
        self.answer.files = encode_files(files);
        Ok(html! { p.fine { (query_log::outcome(&written)) } (warnings(&remarks)) })
    }

    /// Puts what the page shows of the job's text into the answer.
    fn describe(&mut self, job: &EditableText) {
        job.text().clone_into(&mut self.sent.text);
        let answer = &mut self.answer;
        job.text().clone_into(&mut answer.job);
        job.document()["jobName"].as_str().unwrap_or_default().clone_into(&mut answer.name);
        let mut variables = setup::variable_names(job.document());
        variables.retain(|name| self.server.policy.variable(name).is_none());
        answer.variables = Some(variables);
        answer.named.extend(
            FileField::ALL
                .into_iter()
                .filter_map(|field| Some((field.name(), field.file(job)?.to_owned()))),
        );
        answer.parts.insert("numbers", parts::numbers(job).into_string());
    }

    async fn check(&mut self, should_probe: bool) -> Result<Markup, ApiError> {
        let admission = match self.admission.take() {
            Some(admission) => admission,
            None => self.server.intake.wait_for_admission().await?,
        };
        let job = self.sent.load(&self.server.policy).inspect_err(|error| {
            // A file of the job may name variables too.
            let unlisted = error.body.missing_variable.clone();
            let names = self.answer.variables.get_or_insert_default();
            names.extend(unlisted.filter(|name| !names.contains(name)));
        })?;
        let (mut checked, storable) =
            (Checked::of(&job), self.sent.check_storable(Some(&job.plan)));
        drop(admission);
        if should_probe {
            probe(self.server, job, &mut checked).await?;
        }
        Ok(parts::outlook(&checked, storable.err()))
    }
}

fn is_kolibris(job: &EditableText) -> bool {
    rufous_kolibri::recognises(&Field::root(THE_JOB, job.document()))
}
