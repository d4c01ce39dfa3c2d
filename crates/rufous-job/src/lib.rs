//! Job files, and the queries and judgements they name, read into a validated plan.

mod error;
mod field;
pub mod readers;
mod request;
pub mod response;
mod text;

pub use error::{InputError, suggest};
pub use request::{Method, Request};
pub use text::decode;
