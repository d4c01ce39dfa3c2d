//! What to ask a model about a pair, and what its reply means. No I/O.

mod prompt;
mod reply;
mod score_map;

pub use self::prompt::{Excerpt, Prompt, Question, RerankShape};
pub use self::reply::{BadReply, Rating, Reply, Tokens, may_be_context_size};
pub use self::score_map::ScoreMap;
