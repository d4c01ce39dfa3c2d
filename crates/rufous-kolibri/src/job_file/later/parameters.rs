//! Reads `requestParameters` into axes.

use rufous_formats::Field;
use rufous_job::Loader;
use rufous_model::InputError;

use super::resources::Resources;
use super::value_type::request_part;
use super::{mapping, suppliers};
use crate::job_file::axes::one_value_each;
use crate::job_file::keyed_lists;
use crate::job_file::permutation::Permutation;

pub(super) fn read<'a>(
    list: &Field<'a>,
    query_param: &str,
    resources: &Resources<'a>,
    loader: &mut Loader,
) -> Result<Permutation, InputError> {
    let mut permutation = Permutation::default();
    for entry in list.items()? {
        let (kind, field) =
            (entry.require("type")?.word(&["STANDALONE", "MAPPING"])?, entry.require("values")?);
        if kind == "STANDALONE" {
            let (values, kind) = suppliers::list(&field.require("values")?, resources, loader)?;
            permutation.add(
                &field,
                request_part(&field)?.axis(&field, one_value_each(values), kind, loader)?,
            )?;
        } else {
            let keys = mapping::read(&field, resources, loader)?;
            permutation.add_keyed(&field, keyed_lists::axes(&field, keys, query_param)?)?;
        }
    }
    Ok(permutation)
}
