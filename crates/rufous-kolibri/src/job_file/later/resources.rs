//! A job's `resourceDirectives`: suppliers of values that other fields name by an identifier.

use rufous_formats::Field;
use rufous_model::{InputError, suggest};

pub(super) struct Resources<'a> {
    directives: Vec<Directive<'a>>,
}

struct Directive<'a> {
    kind: &'a str,
    identifier: &'a str,
    supplier: Field<'a>,
}

impl<'a> Resources<'a> {
    /// Lists a job's resources. One that nothing names is never read.
    pub fn of(job: &Field<'a>) -> Result<Self, InputError> {
        let kinds = [
            "JUDGEMENT_PROVIDER",
            "STRING_VALUES",
            "MAP_STRING_TO_STRING_VALUES",
            "MAP_STRING_TO_DOUBLE_VALUE",
        ];
        let mut directives = Vec::new();
        for directive in job.optional("resourceDirectives", Field::items)?.unwrap_or_default() {
            let values = directive.require("values")?;
            directives.push(Directive {
                kind: directive.require("type")?.word(&kinds)?,
                identifier: values.require("resource")?.require("identifier")?.str()?,
                supplier: values.require("supplier")?,
            });
        }
        Ok(Self { directives })
    }

    /// Returns the supplier itself, or the one that it names among the resources of this kind.
    pub fn resolve(&self, supplier: &Field<'a>, kind: &str) -> Result<Field<'a>, InputError> {
        match supplier.require("type")?.str()? {
            "VALUES_FROM_NODE_STORAGE" => self.find(&supplier.require("identifier")?, kind),
            _ => Ok(supplier.clone()),
        }
    }

    /// Returns the supplier of the resource of this kind that a field names.
    pub fn find(&self, identifier: &Field, kind: &str) -> Result<Field<'a>, InputError> {
        let (name, of_kind) =
            (identifier.str()?, || self.directives.iter().filter(|it| it.kind == kind));
        if let Some(directive) = of_kind().find(|it| it.identifier == name) {
            return Ok(directive.supplier.clone());
        }
        let known = Vec::from_iter(of_kind().map(|it| it.identifier));
        let fix = if known.is_empty() {
            "add one to `resourceDirectives`".to_owned()
        } else {
            suggest(name, &known)
        };
        Err(identifier.error(format!("no resource of the type {kind} is named `{name}`")).fix(fix))
    }
}
