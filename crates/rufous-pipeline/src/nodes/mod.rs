//! The built-in types of node.
//!
//! A type is a function that checks a node in its [`Setup`](crate::Setup), and returns its task.

mod annotate;
mod best;
mod compare;
mod evaluation;
mod execution;
mod file_output;
mod gate;
mod inputs;
mod numbers;
mod registry;
mod relative_files;
mod setting_cells;
mod show;
#[cfg(feature = "sql")]
mod sql;

pub use registry::NodeTypes;
