//! What to take out of a search response, as plain data that a plan can keep.

mod engine;
mod engine_time;
mod filter_path;
mod json_path;
mod layout;
mod partial_sign;
mod selector;
mod spec;

pub use self::engine::{Engine, PageSize};
pub use self::engine_time::EngineTime;
pub use self::filter_path::FilterPath;
pub use self::json_path::parse_json_path;
pub use self::layout::{Grouping, Layout};
pub use self::partial_sign::PartialSign;
pub use self::selector::{Selector, Step, describe_steps};
pub use self::spec::{NamedValue, ResponseSpec, SelectedKind};
