//! Lays a view out for a medium. A renderer decides no wording and formats no result.

mod cards;
mod html;
mod markdown;
mod svg;
mod terminal;

pub use self::html::{html, markup_table, message, sortable_table};
pub use self::markdown::markdown;
pub use self::terminal::terminal;
