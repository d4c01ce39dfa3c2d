//! What the server knows of kept jobs besides what it stores.
//!
//! Variables are never stored. Those that were typed in the console stay in memory, and only for
//! the very text and files that they were typed for: an edit cannot send them elsewhere.

use std::collections::{BTreeMap, HashMap};
use std::sync::Mutex;

use rufous_store::Definition;

/// Variables' values, by name.
pub(crate) type Variables = BTreeMap<String, String>;

#[derive(Default)]
pub(crate) struct JobMemory {
    /// By the version of the definition that they belong to.
    variables: Mutex<HashMap<String, Variables>>,
    /// Held from looking at a job or a template to replacing or starting it.
    pub changing: tokio::sync::Mutex<()>,
}

impl JobMemory {
    pub fn remember(&self, definition: &Definition, variables: &Variables) {
        if !variables.is_empty() {
            self.variables
                .lock()
                .unwrap()
                .entry(definition.version())
                .or_default()
                .extend(variables.clone());
        }
    }

    pub fn remembered(&self, definition: &Definition) -> Variables {
        self.variables.lock().unwrap().get(&definition.version()).cloned().unwrap_or_default()
    }

    pub fn forget(&self, definition: &Definition) {
        self.variables.lock().unwrap().remove(&definition.version());
    }
}
