//! A URL's parameters, with errors that name the one at fault.

use axum::extract::{FromRequestParts, Query};
use axum::http::request::Parts;
use serde::de::DeserializeOwned;

use crate::error::ApiError;
use crate::fresh::Reading;

pub(crate) struct Params<T>(pub T);

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Params<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, ApiError> {
        Ok(Self(Query::try_from_uri(&parts.uri)?.0))
    }
}

/// A reading route's own parameters, and those of a fresh read.
pub(crate) struct WithReading<T>(pub T, pub Reading);

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for WithReading<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, ApiError> {
        // Serde cannot flatten one struct into another that refuses unknown fields.
        let is_own =
            |pair: &&str| !Reading::PARAMS.contains(&pair.split('=').next().unwrap_or(pair));
        let own = Vec::from_iter(parts.uri.query().unwrap_or_default().split('&').filter(is_own));
        let own = format!("/?{}", own.join("&")).parse().expect("it is part of a valid URI");
        Ok(Self(Query::try_from_uri(&own)?.0, Query::try_from_uri(&parts.uri)?.0))
    }
}
