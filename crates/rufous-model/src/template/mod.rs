//! Text with placeholders, parsed once and filled for every request.

mod escape;
mod fill;
mod filter;
mod pattern;
mod pieces;
mod rewritten;

pub use self::escape::Escape;
pub use self::fill::Values;
pub use self::filter::Filter;
pub(crate) use self::pieces::push_comma;
pub use self::pieces::{Piece, Slot, Template};
