//! The model that a job asks for grades.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::template::Template;
use crate::{Limits, Method, Replica, Request, Secrets, Transport};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum JudgeApi {
    /// OpenAI's chat completions.
    Chat,
    /// A cross-encoder behind `/rerank`.
    Rerank,
}

/// A job's `judge`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Judge {
    pub api: JudgeApi,
    /// A rerank server that has only one model needs no name.
    pub model: Option<String>,
    /// The most pairs that one run asks about.
    pub budget: u64,
    pub instructions: Option<String>,
    /// The user's own prompt: literal text and the names of placeholders, in turns.
    pub prompt: Option<Vec<String>>,
    /// The most characters of a document that the model sees.
    pub max_characters: usize,
    /// The size of the server's context, if the job gives it.
    pub context_tokens: Option<u64>,
    /// The reranker's scores for the lowest and the highest grade, if the job gives them.
    pub scores: Option<[f64; 2]>,
    /// Members that are laid over each request's body. A null removes one.
    pub body: Map<String, Value>,
    pub replicas: Vec<Replica>,
    /// It holds only text and secrets, as do the headers.
    pub path: Template,
    pub headers: Vec<(String, Template)>,
    pub transport: Transport,
    pub limits: Limits,
}

impl Judge {
    /// Returns the name under which its grades stand in the set.
    pub fn rater(&self) -> &str {
        self.model.as_deref().unwrap_or("reranker")
    }

    /// Lists its replicas' origins, each once and in order.
    pub fn origins(&self) -> Vec<String> {
        Replica::origins(&self.replicas)
    }

    /// Lists the names of the secrets that its requests need.
    pub fn secret_names(&self) -> impl Iterator<Item = &str> {
        let templates = self.headers.iter().map(|(_, value)| value).chain([&self.path]);
        let of_replicas = self.replicas.iter().flat_map(Replica::templates);
        templates
            .chain(of_replicas)
            .chain(self.transport.templates())
            .flat_map(Template::secret_names)
    }

    pub fn request(&self, body: String, secrets: &Secrets) -> Request {
        let fill =
            |(name, value): &(String, Template)| (name.clone(), value.fill_secrets(Some(secrets)));
        let mut headers = Vec::from_iter(self.headers.iter().map(fill));
        if !headers.iter().any(|(name, _)| name.eq_ignore_ascii_case("content-type")) {
            headers.push(("Content-Type".to_owned(), "application/json".to_owned()));
        }
        let path_and_query = self.path.fill_secrets(Some(secrets));
        Request {
            target: 0,
            query: None,
            method: Method::Post,
            path_and_query,
            headers,
            body: Some(body),
        }
    }
}
