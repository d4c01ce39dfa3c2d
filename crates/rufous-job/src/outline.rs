//! A short job's plan, before its real queries and judgements are known.

use serde_json::Value;

use crate::loader::Loader;
use crate::{Field, Files, InputError, LoadOptions, Plan, kolibri, short};

/// Checks the fields and reads the files, but not whether the queries and judgements fit each other.
pub fn outline(
    file: &str,
    document: &Value,
    files: &dyn Files,
    options: &LoadOptions,
) -> Result<Plan, InputError> {
    let root = Field::root(file, document);
    if kolibri::recognises(&root) {
        let error = root.error("a job in Kolibri's format takes no inputs");
        return Err(error.fix("write it as a short job"));
    }
    Ok(short::lower(&root, &mut Loader::new(files, options))?.0)
}
