//! Lowers Kolibri's job JSON. Each dialect finds the same parts under its own names, and
//! `evaluation` makes a plan of those.

mod axes;
mod connections;
mod dialect;
mod evaluation;
mod execution;
mod first_dialect;
mod key_files;
mod keyed_lists;
mod later;
mod mapped;
mod metrics;
mod permutation;
mod queries;
mod regexes;
mod selectors;
mod tagging;
mod warnings;

use rufous_formats::Field;
use rufous_job::Loader;
use rufous_job::layers::Layer;
use rufous_model::{InputError, Plan};

pub use self::dialect::recognises;
pub use self::execution::load_execution;

/// Lowers a job in Kolibri's format to a plan.
pub fn lower(root: &Field, loader: &mut Loader) -> Result<(Plan, Layer), InputError> {
    if let Some(search) = root.get("search")? {
        return Err(search
            .error("a job in Kolibri's format always runs its whole grid")
            .fix("remove `search`, or write a short job (`rufous init` starts one)")
            .console_fix("remove `search`, or write a short job (a template starts one)"));
    }
    if dialect::is_later(root) {
        return later::read(root, loader)?.into_plan(loader);
    }
    dialect::refuse_execution(root)?;
    first_dialect::read(root, loader)?.into_plan(loader)
}
