//! Reads an entry's `name` and `values_type`, which say what its values change in a request.

use rufous_formats::Field;
use rufous_model::{InputError, ReplacedPart};

use crate::job_file::axes::RequestPart;
use crate::job_file::mapped::JSON;

pub(super) fn request_part<'a>(entry: &Field<'a>) -> Result<RequestPart<'a>, InputError> {
    let kinds = [
        "URL_PARAMETER",
        "HEADER",
        "BODY",
        "URL_PARAMETER_REPLACE",
        "HEADER_REPLACE",
        "BODY_REPLACE",
    ];
    let (kind, field) = (entry.require("values_type")?.word(&kinds)?, entry.require("name")?);
    let name = field.str()?;
    if name.is_empty() && kind != "BODY" {
        return Err(field.error("the name is empty").fix("name what the values are for"));
    }
    Ok(match kind {
        "URL_PARAMETER" => RequestPart::Param { name, replace: false },
        "HEADER" => RequestPart::Header(name),
        "BODY" => RequestPart::Body { content_type: JSON },
        "URL_PARAMETER_REPLACE" => RequestPart::Token { token: name, within: ReplacedPart::Params },
        "HEADER_REPLACE" => RequestPart::Token { token: name, within: ReplacedPart::Headers },
        _ => RequestPart::Token { token: name, within: ReplacedPart::Body },
    })
}
