//! A request to a search service, and the template that it is built from.

use serde::{Deserialize, Serialize};

use crate::template::Template;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Method {
    Get,
    Post,
}

/// One request, ready to send to any replica of its target.
/// It may hold secrets, so it is neither `Debug` nor serialisable.
#[derive(Clone, PartialEq, Eq)]
pub struct Request {
    /// Which of the plan's targets it goes to.
    pub target: usize,
    pub method: Method,
    /// The escaped path and query string, appended unchanged to a connection's base URL.
    pub path_and_query: String,
    /// The headers, in order. A name may repeat. They include `Content-Type` if there is a body.
    pub headers: Vec<(String, String)>,
    pub body: Option<String>,
    /// The query's text, for a source that has a client of its own.
    pub query: Option<String>,
}

/// Identifies a request whichever replica it goes to and whatever its credentials are.
pub type RequestHash = [u8; 16];

/// A request with placeholders, which each element fills in.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RequestTemplate {
    pub method: Method,
    /// The escaped path. It may end in a query string, which `params` then continue.
    pub path: Template,
    pub params: Vec<(String, Template)>,
    pub headers: Vec<(String, Template)>,
    pub body: Option<Body>,
    /// A query's edits apply before those of the axis with this index.
    pub query_edits_at: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Body {
    Text { content_type: String, text: Template },
    Form(Vec<(String, Template)>),
}

/// A change that a query or an axis's value makes to the request, in the order of the axes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Edit {
    AddParam(String, Template),
    DropParam(String),
    AddHeader(String, Template),
    DropHeaders,
    SetBody(Body),
    /// It applies after all other edits.
    Replace(Replacement),
}

/// Puts a value in place of each occurrence of a token, as it is.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Replacement {
    pub within: ReplacedPart,
    pub token: String,
    pub value: Template,
}

/// Where a token is looked for. Of parameters and headers, only the values count.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum ReplacedPart {
    Params,
    Headers,
    Body,
}
