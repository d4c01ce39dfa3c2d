//! Kolibri's job JSON.

use crate::field::Field;
use crate::loader::{LoadedJudgements, Loader};
use crate::{InputError, Plan};

pub(crate) fn recognises(root: &Field) -> bool {
    root.value.get("requestPermutation").is_some()
}

pub(crate) fn lower(root: &Field, _: &mut Loader) -> Result<(Plan, LoadedJudgements), InputError> {
    Err(root.error("Kolibri's jobs cannot be read yet"))
}
