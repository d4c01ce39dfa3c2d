//! One request, ready to send to any replica of its target.

/// The methods that search services take.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Method {
    Get,
    Post,
}

/// It may hold secrets, so it is neither `Debug` nor serialisable.
#[derive(Clone, PartialEq, Eq)]
pub struct Request {
    /// Which of the plan's targets it goes to.
    pub target: usize,
    pub method: Method,
    /// Escaped, and appended to a connection's base as it stands.
    pub path_and_query: String,
    /// In order; a name may repeat. Holds `Content-Type` where there is a body.
    pub headers: Vec<(String, String)>,
    pub body: Option<String>,
}
