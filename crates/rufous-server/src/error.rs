//! Turns every error into a status code and a JSON body.

use axum::Json;
use axum::extract::rejection::{BytesRejection, JsonRejection, QueryRejection};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use rufous_actors::Error;
use rufous_formats::line_of_field;
use rufous_fresh::FreshError;
use rufous_model::{Audience, Diagnostic, InputError, Missing};
use rufous_store::{ResultsError, StoreError};
use serde::Serialize;
use utoipa::ToSchema;

/// The `file` of an error in the posted job itself.
pub(crate) const THE_JOB: &str = "the job";

pub(crate) type JsonResult<T> = Result<Json<T>, ApiError>;

#[derive(Debug, Clone)]
pub(crate) struct ApiError {
    pub status: StatusCode,
    pub body: Box<ErrorBody>,
}

#[derive(Debug, Clone, Default, Serialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[schema(as = Error)]
pub(crate) struct ErrorBody {
    pub error: String,
    /// "the job", "the execution", or a file that it names.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub file: Option<String>,
    /// A field such as `grid.title.stepSize`, or a URL parameter.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub field: Option<String>,
    /// The line in that file, counted from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub line: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub fix: Option<String>,
    /// The fix in the console's words, where they differ.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub console_fix: Option<String>,
    /// A file that the job names and that was not sent.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub missing_file: Option<String>,
    /// A variable that the job names and that has no value.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub missing_variable: Option<String>,
}

impl ApiError {
    /// Makes an error of a problem that has no fix in it. For a `Diagnostic`, use [`Self::diagnosed`].
    pub fn new(status: StatusCode, problem: impl Into<String>) -> Self {
        let body = ErrorBody { error: problem.into(), ..ErrorBody::default() };
        Self { status, body: Box::new(body) }
    }

    /// Makes an error that has the diagnostic's place and fixes under keys of their own.
    pub fn diagnosed(status: StatusCode, diagnostic: &Diagnostic) -> Self {
        let place = diagnostic.place().cloned().unwrap_or_default();
        let fix = diagnostic.advice();
        let console_fix = diagnostic.advice_for(Audience::Console).filter(|it| Some(*it) != fix);
        let body = ErrorBody {
            error: diagnostic.placed_problem(),
            file: place.file,
            field: place.field,
            line: place.line,
            fix: fix.map(str::to_owned),
            console_fix: console_fix.map(str::to_owned),
            ..ErrorBody::default()
        };
        Self { status, body: Box::new(body) }
    }

    pub fn field(mut self, field: impl Into<String>) -> Self {
        self.body.field = Some(field.into());
        self
    }

    /// Sets the field, unless the error names one already.
    pub fn or_field(mut self, find_field: impl FnOnce() -> Option<String>) -> Self {
        self.body.field = self.body.field.or_else(find_field);
        self
    }

    pub fn fix(mut self, fix: impl Into<String>) -> Self {
        self.body.fix = Some(fix.into());
        self
    }

    /// Words the fix differently for the console.
    pub fn console_fix(mut self, wording: impl Into<String>) -> Self {
        self.body.console_fix = Some(wording.into());
        self
    }

    /// Adds the line of the field, if the error is in the job whose `text` this is.
    pub fn in_text(error: InputError, text: &str) -> Self {
        Self::in_file(error, THE_JOB, text)
    }

    /// Adds the line of the field, if the error is in the `file` whose `text` this is.
    pub fn in_file(error: InputError, file: &str, text: &str) -> Self {
        let field = error.field().filter(|_| error.file == file);
        let line = field.and_then(|field| line_of_field(text, field));
        let mut error = Self::from(error);
        error.body.line = error.body.line.or(line);
        error
    }

    /// Returns the problem and its fix as the console words them.
    pub fn for_console(&self) -> String {
        match self.body.console_fix.as_ref().or(self.body.fix.as_ref()) {
            Some(fix) => format!("{}\nFix: {fix}", self.body.error),
            None => self.body.error.clone(),
        }
    }

    /// Rewords one of axum's own refusals.
    fn rejected(status: StatusCode, text: String) -> Self {
        match status {
            StatusCode::PAYLOAD_TOO_LARGE => Self::new(status, "the body is too large").fix(
                "send at most 512 MiB to /api/v1/jobs, /api/v1/check and /api/v1/pipelines, and 16 MiB to other routes",
            ),
            StatusCode::METHOD_NOT_ALLOWED => Self::new(status, "this route takes another method")
                .fix("use one that the Allow header names"),
            StatusCode::UNPROCESSABLE_ENTITY => Self::new(StatusCode::BAD_REQUEST, text),
            _ if text.is_empty() => Self::new(status, status.to_string()),
            _ => Self::new(status, text),
        }
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        (self.status, Json(self.body)).into_response()
    }
}

pub(crate) fn no_such_route() -> ApiError {
    ApiError::new(StatusCode::NOT_FOUND, "there is no such route")
        .fix("/api/v1/openapi.json lists them")
}

/// Gives the errors that axum writes as plain text, or with no body, the form of ours.
pub(crate) async fn plain_errors_as_json(response: Response) -> Response {
    let content_type = response.headers().get(header::CONTENT_TYPE);
    let is_plain = content_type.is_none_or(|value| value.as_bytes().starts_with(b"text/plain"));
    if response.status().as_u16() < 400 || !is_plain {
        return response;
    }
    let (mut head, body) = response.into_parts();
    let text = axum::body::to_bytes(body, 1 << 16).await.unwrap_or_default();
    head.headers.remove(header::CONTENT_TYPE);
    head.headers.remove(header::CONTENT_LENGTH);
    (head.headers, ApiError::rejected(head.status, String::from_utf8_lossy(&text).into()))
        .into_response()
}

impl From<Error> for ApiError {
    fn from(error: Error) -> Self {
        let status = match error {
            Error::Store(error) => return error.into(),
            Error::Refused(_) => StatusCode::CONFLICT,
            Error::UnknownJob(_) => StatusCode::NOT_FOUND,
            _ => StatusCode::SERVICE_UNAVAILABLE,
        };
        Self::new(status, error.to_string())
    }
}

impl From<StoreError> for ApiError {
    fn from(error: StoreError) -> Self {
        let status = match error {
            StoreError::NotFound { .. } => StatusCode::NOT_FOUND,
            StoreError::Damaged { .. } | StoreError::TooNew { .. } => {
                StatusCode::INTERNAL_SERVER_ERROR
            }
            _ => StatusCode::SERVICE_UNAVAILABLE,
        };
        Self::diagnosed(status, &error.diagnostic())
    }
}

impl From<ResultsError> for ApiError {
    fn from(error: ResultsError) -> Self {
        match error {
            ResultsError::Input(error) => error.into(),
            ResultsError::Store(error) => error.into(),
            ResultsError::Refused(diagnostic) => diagnostic.into(),
            other => Self::new(StatusCode::INTERNAL_SERVER_ERROR, other.to_string()),
        }
    }
}

impl From<Diagnostic> for ApiError {
    fn from(refusal: Diagnostic) -> Self {
        Self::diagnosed(StatusCode::BAD_REQUEST, &refusal)
    }
}

impl From<FreshError> for ApiError {
    fn from(error: FreshError) -> Self {
        match error {
            FreshError::Store(error) => error.into(),
            refused => Self::new(StatusCode::CONFLICT, refused.to_string()),
        }
    }
}

impl From<InputError> for ApiError {
    fn from(input: InputError) -> Self {
        let missing = input.missing().cloned();
        let mut error = Self::diagnosed(StatusCode::BAD_REQUEST, &input.into());
        // The fixes for these name a flag and a shell command.
        match missing {
            Some(Missing::File(path)) => {
                error.body.missing_file = Some(path);
                error.console_fix("upload it, or ask the server's operator to allow its folder")
            }
            Some(Missing::Variable(name)) => {
                let wording = format!("fill in the field {name}, or write $${{ for a literal ${{");
                error.body.missing_variable = Some(name);
                error.console_fix(wording)
            }
            None => error,
        }
    }
}

impl From<tokio::task::JoinError> for ApiError {
    fn from(error: tokio::task::JoinError) -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, error.to_string())
    }
}

impl From<BytesRejection> for ApiError {
    fn from(rejection: BytesRejection) -> Self {
        Self::rejected(rejection.status(), rejection.body_text())
    }
}

impl From<JsonRejection> for ApiError {
    fn from(rejection: JsonRejection) -> Self {
        let mut error = Self::rejected(rejection.status(), rejection.body_text());
        if matches!(rejection, JsonRejection::JsonDataError(_)) {
            error.body.field = field_at_fault::<serde_json::Error>(&rejection);
        }
        error
    }
}

impl From<QueryRejection> for ApiError {
    fn from(rejection: QueryRejection) -> Self {
        let mut error = Self::rejected(rejection.status(), rejection.body_text());
        error.body.field = field_at_fault::<serde::de::value::Error>(&rejection);
        error
    }
}

/// Returns the path of the value that could not be read, or `None` if the whole is at fault.
/// `E` is the error type of the format that was read.
fn field_at_fault<E: std::error::Error + 'static>(
    rejection: &(dyn std::error::Error + 'static),
) -> Option<String> {
    let error = std::iter::successors(Some(rejection), |error| error.source())
        .find_map(|error| error.downcast_ref::<serde_path_to_error::Error<E>>())?;
    let path = error.path();
    path.iter().next().map(|_| path.to_string())
}
