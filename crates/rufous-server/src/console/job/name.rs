//! Reads a job's name from a page's address.

use axum::extract::{FromRequestParts, Path};
use axum::http::request::Parts;
use rufous_model::can_name_folder;

use crate::console::frame::ConsolePage;

/// The name in a path, which is safe to look for in the store.
pub(super) struct JobName(pub String);

impl<S: Send + Sync> FromRequestParts<S> for JobName {
    type Rejection = ConsolePage;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, ConsolePage> {
        match Path::<String>::from_request_parts(parts, state).await {
            Ok(Path(name)) if can_name_folder(&name) => Ok(Self(name)),
            _ => Err(ConsolePage::not_found("this address names no job")),
        }
    }
}
