//! A job as it reached the server: its text, with the files and variables that came with it.

use std::borrow::Cow;

use axum::http::StatusCode;
use rufous_formats::{Bundle, line_of_field};
use rufous_job::{LoadOptions, OneSearch, check_shareable, holds_secret, one_search};
use rufous_model::{InputError, Plan, Secrets};
use rufous_run::Job;
use rufous_store::{Definition, DefinitionPlace, StoreError};

use crate::error::{ApiError, THE_JOB};
use crate::policy::{Policy, SubmittedFiles};

const PRIVATE_KEY: &[u8] = b"PRIVATE KEY-----";
/// A larger file is data, and is not searched for a key.
const LARGEST_KEY_FILE: usize = 1 << 20;

// It holds secrets, so it is not `Debug`.
#[derive(Clone, Default)]
pub(crate) struct SentJob {
    pub text: String,
    /// Whether it was sent as an object, so that the text's lines mean nothing to its user.
    pub is_object: bool,
    pub bundle: Bundle,
    pub options: LoadOptions,
}

impl SentJob {
    /// Reads a stored definition's files. It has no variables yet.
    pub async fn of_stored(
        place: &DefinitionPlace<'_>,
        definition: &Definition,
    ) -> Result<Self, StoreError> {
        let options = LoadOptions {
            connections: definition.connections.clone(),
            kolibri_formulas: definition.kolibri_formulas,
            skip_preflight: definition.no_preflight,
            kolibri_layout: None,
        };
        let bundle = Bundle { files: place.files(definition).await?, ..Bundle::default() };
        Ok(Self { text: definition.job.clone(), is_object: false, bundle, options })
    }

    /// Returns what is stored of the job, which has only the names of its variables.
    pub fn definition(&self) -> Definition {
        Definition {
            variables: self.bundle.variables.keys().cloned().collect(),
            connections: self.options.connections.clone(),
            kolibri_formulas: self.options.kolibri_formulas,
            no_preflight: self.options.skip_preflight,
            ..Definition::new(self.text.clone(), &self.bundle.files)
        }
    }

    /// Refuses to have a job stored whose text or files hold a secret. A `plan` shows more of those.
    pub fn check_storable(&self, plan: Option<&Plan>) -> Result<(), ApiError> {
        check_shareable(THE_JOB, &self.text).map_err(|error| self.located(error))?;
        let has_key = |bytes: &[u8]| {
            bytes.len() <= LARGEST_KEY_FILE
                && bytes.windows(PRIVATE_KEY.len()).any(|it| it == PRIVATE_KEY)
        };
        let refusal = |problem: String| ApiError::new(StatusCode::BAD_REQUEST, problem);
        if let Some((path, _)) = self.bundle.files.iter().find(|(_, bytes)| has_key(bytes)) {
            return Err(refusal(format!("{path} holds a private key"))
                .fix("ask the server's operator to keep it in a folder that jobs may read"));
        }
        let has_login = self.options.connections.iter().any(|url| url.contains(['@', '?']));
        if has_login || plan.is_some_and(holds_secret) {
            return Err(refusal("the job or one of its files holds a credential".to_owned())
                .fix("write ${VARIABLE} in its place, and give the value when the job starts"));
        }
        Ok(())
    }

    /// Loads and checks the job.
    pub fn load(&self, policy: &Policy) -> Result<Job, ApiError> {
        let job = Job::load(
            THE_JOB,
            self.text.as_bytes(),
            &self.files(policy),
            &self.options_under(policy),
        );
        let checked = job.and_then(|job| self.check_origins(&job.plan, policy).map(|()| job));
        checked.map_err(|error| self.located(error))
    }

    /// Plans the job's search for one query under one setting.
    pub fn plan_search(
        &self,
        search: OneSearch,
        policy: &Policy,
    ) -> Result<(Plan, Secrets), ApiError> {
        let planned = one_search(
            THE_JOB,
            &self.text,
            search,
            &self.files(policy),
            &self.options_under(policy),
        );
        let checked = planned.and_then(|it| self.check_origins(&it.0, policy).map(|()| it));
        checked.map_err(|error| self.located(error))
    }

    fn files<'a>(&'a self, policy: &'a Policy) -> SubmittedFiles<'a> {
        SubmittedFiles { sent: Cow::Borrowed(&self.bundle), policy }
    }

    fn options_under(&self, policy: &Policy) -> LoadOptions {
        LoadOptions { kolibri_layout: policy.kolibri.judgements.clone(), ..self.options.clone() }
    }

    /// Adds the line of the field at fault.
    pub fn located(&self, error: InputError) -> ApiError {
        if self.is_object { error.into() } else { ApiError::in_text(error, &self.text) }
    }

    /// Refuses a job that calls a forbidden origin, and names the field that holds the origin.
    fn check_origins(&self, plan: &Plan, policy: &Policy) -> Result<(), InputError> {
        let Err(forbidden) = policy.check_origins(plan) else { return Ok(()) };
        let field = if !plan.origins().contains(&forbidden.0) {
            let is_judge = plan.judge().is_some_and(|judge| judge.origins().contains(&forbidden.0));
            if is_judge { "judge.url" } else { "freshness" }
        } else if !self.options.connections.is_empty() {
            "connections"
        } else if plan.merge.is_some() {
            "sources"
        } else if line_of_field(&self.text, "url").is_some() {
            "url"
        } else {
            "connections"
        };
        Err(InputError::from(forbidden).at_field(field))
    }
}
