//! Reads `parsingConfig`: the selectors that pick values out of a response.

use rufous_formats::Field;
use rufous_model::response::{NamedValue, ResponseSpec, SelectedKind, Selector, Step};
use rufous_model::{InputError, suggest};

const CAST_TYPES: &[&str] = &[
    "STRING",
    "DOUBLE",
    "FLOAT",
    "BOOLEAN",
    "SEQ_STRING",
    "SEQ_DOUBLE",
    "SEQ_FLOAT",
    "SEQ_BOOLEAN",
];

/// Reads the selectors of the first dialect, each of which names its kind.
pub(super) fn typed(parsing_config: &Field) -> Result<Vec<NamedValue>, InputError> {
    let mut values = Vec::new();
    for entry in parsing_config.require("singleSelectors")?.items()? {
        add(&mut values, &entry, single_steps(&entry.require("selector")?)?)?;
    }
    for entry in parsing_config.require("seqSelectors")?.items()? {
        add(&mut values, &entry, sequence_steps(&entry.require("selector")?)?)?;
    }
    Ok(values)
}

/// Reads a list of the later dialects' selectors, each of which is only a path.
pub(super) fn by_path(list: &Field) -> Result<Vec<NamedValue>, InputError> {
    let mut values = Vec::new();
    for entry in list.items()? {
        add(&mut values, &entry, path_steps(&entry.require("selector")?)?)?;
    }
    Ok(values)
}

pub(super) fn path_steps(field: &Field) -> Result<Vec<Step>, InputError> {
    let path = field.str()?;
    parse_path(path).filter(|steps| !steps.is_empty()).ok_or_else(|| {
        field.error(format!("`{path}` is not a selector's path")).fix(PathKind::Recursive.advice())
    })
}

/// Describes a response by its selectors. `ids_key` names the one that holds the ranked ids.
pub(super) fn response(
    mut values: Vec<NamedValue>,
    ids_key: &Field,
) -> Result<ResponseSpec, InputError> {
    let ids_name = ids_key.str()?;
    let names: Vec<_> = values.iter().map(|value| value.name.as_str()).collect();
    let Some(position) = names.iter().position(|name| *name == ids_name) else {
        let fix = if names.is_empty() {
            "add one to `parsingConfig`".to_owned()
        } else {
            suggest(ids_name, &names)
        };
        return Err(ids_key.error(format!("no selector is named `{ids_name}`")).fix(fix));
    };
    let ids = values.remove(position);
    if ids.kind != SelectedKind::Texts {
        return Err(ids_key
            .error(format!("the selector `{ids_name}` does not give a list of strings"))
            .fix("use `castType` STRING with a path that finds many values, or SEQ_STRING with one that finds a list"));
    }
    Ok(with_ids(ids.name, ids.steps, values))
}

/// Describes a response by the selector of its ranked ids, and its other selectors.
pub(super) fn with_ids(name: String, steps: Vec<Step>, values: Vec<NamedValue>) -> ResponseSpec {
    ResponseSpec {
        refuses_null_ids: true,
        ids_name: Some(name),
        values,
        ..ResponseSpec::new(Selector::Steps(steps).into_list(), None)
    }
}

fn add(values: &mut Vec<NamedValue>, entry: &Field, steps: Vec<Step>) -> Result<(), InputError> {
    use SelectedKind::*;

    let name_field = entry.require("name")?;
    let name = name_field.str()?;
    if values.iter().any(|value| value.name == name) {
        return Err(name_field
            .error(format!("two selectors are named `{name}`"))
            .fix("rename one"));
    }
    let cast = entry.require("castType")?.word(CAST_TYPES)?;
    let by_depth = match cast.trim_start_matches("SEQ_") {
        "STRING" => [Text, Texts, TextLists],
        "BOOLEAN" => [Flag, Flags, FlagLists],
        _ => [Number, Numbers, NumberLists],
    };
    let depth =
        usize::from(cast.starts_with("SEQ_")) + usize::from(!steps.iter().all(Step::is_fixed));
    values.push(NamedValue { name: name.to_owned(), steps, kind: by_depth[depth] });
    Ok(())
}

fn single_steps(selector: &Field) -> Result<Vec<Step>, InputError> {
    let keys = match selector.require("type")?.word(&["SINGLE_KEY", "PLAIN_PATH"])? {
        "SINGLE_KEY" => vec![selector.require("key")?.str()?.to_owned()],
        _ => selector.require("keys")?.strings()?,
    };
    Ok(keys.into_iter().map(Step::Key).collect())
}

fn sequence_steps(selector: &Field) -> Result<Vec<Step>, InputError> {
    let paths: &[(&str, PathKind)] =
        match selector.require("type")?.word(&["SINGLEREC", "PLAINREC", "RECPLAIN", "RECREC"])? {
            "SINGLEREC" => &[("path", PathKind::OneSearch)],
            "PLAINREC" => &[("path", PathKind::Recursive)],
            "RECPLAIN" => &[("recPath", PathKind::Recursive), ("plainPath", PathKind::Plain)],
            _ => &[("recPath1", PathKind::Recursive), ("recPath2", PathKind::Recursive)],
        };
    let mut steps = Vec::new();
    for (name, kind) in paths {
        let field = selector.require(name)?;
        let path = field.str()?;
        let Some(path_steps) = parse_path(path).filter(|steps| kind.fits(steps)) else {
            let problem = format!("`{path}` is not a path of the kind that this selector takes");
            return Err(field.error(problem).fix(kind.advice()));
        };
        steps.extend(path_steps);
    }
    Ok(steps)
}

/// The kinds of path that a sequence selector takes.
enum PathKind {
    OneSearch,
    Recursive,
    Plain,
}

impl PathKind {
    fn fits(&self, steps: &[Step]) -> bool {
        match (self, steps) {
            (Self::OneSearch, [Step::Search(_)]) => true,
            (Self::Recursive, [before @ .., Step::Search(_)]) => before.iter().all(Step::is_fixed),
            (Self::Plain, [_, ..]) => steps.iter().all(Step::is_fixed),
            _ => false,
        }
    }

    /// Says how to write one, with an example as it stands in a JSON file.
    fn advice(&self) -> String {
        let example = match self {
            Self::OneSearch => r#""\\\\ id""#,
            Self::Recursive => r#""\\ response \\ docs \\\\ id""#,
            Self::Plain => r#""\\ brand \\ id""#,
        };
        format!(
            "write one like {example}, with a space after each operator, none at the end, and keys of letters, digits and `_`"
        )
    }
}

/// Parses a path in which `\ key` steps into a member, and `\\ key` searches at any depth.
fn parse_path(mut path: &str) -> Option<Vec<Step>> {
    let mut steps = Vec::new();
    while !path.is_empty() {
        let rest = path.trim_start().strip_prefix('\\')?;
        let searches = rest.starts_with('\\');
        let rest = rest[usize::from(searches)..].strip_prefix(char::is_whitespace)?.trim_start();
        path = rest.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
        let key = Some(&rest[..rest.len() - path.len()]).filter(|key| !key.is_empty())?.to_owned();
        steps.push(if searches { Step::Search(key) } else { Step::Key(key) });
    }
    Some(steps)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn read(
        singles: Value,
        ids_selector: Value,
        ids_key: &str,
    ) -> Result<ResponseSpec, InputError> {
        let ids = json!({"name": "ids", "castType": "STRING", "selector": ids_selector});
        let config = json!({"singleSelectors": singles, "seqSelectors": [ids]});
        response(typed(&Field::root("job", &config))?, &Field::root("job", &json!(ids_key)))
    }

    #[test]
    fn each_sequence_selector_becomes_steps() {
        for (selector, described) in [
            (json!({"type": "SINGLEREC", "path": r"\\ id"}), "$..id"),
            (json!({"type": "PLAINREC", "path": r"\ a \ b \\ id"}), "$.a.b..id"),
            (
                json!({"type": "RECPLAIN", "recPath": r"\\ doc", "plainPath": r"\ a \ id"}),
                "$..doc.a.id",
            ),
            (
                json!({"type": "RECREC", "recPath1": r"\ a \\ b", "recPath2": r"\\ id"}),
                "$.a..b..id",
            ),
        ] {
            assert_eq!(read(json!([]), selector, "ids").unwrap().describe_ids(), described);
        }
    }

    #[test]
    fn paths_outside_the_grammar_are_refused() {
        for path in ["", r"\ a", r"\\id", r"\\ id ", r"\\ a \\ b", r"\\ a \ b", r"\\ a-b", r"\\\ a"]
        {
            let error =
                read(json!([]), json!({"type": "PLAINREC", "path": path}), "ids").unwrap_err();
            assert_eq!(
                error.place.as_deref(),
                Some("field `seqSelectors[0].selector.path`"),
                "{path}"
            );
        }
    }

    #[test]
    fn every_selector_is_known_by_its_name() {
        let singles = json!([
            {"name": "total", "castType": "DOUBLE", "selector": {"type": "SINGLE_KEY", "key": "n"}},
            {"name": "list", "castType": "SEQ_STRING", "selector": {"type": "PLAIN_PATH", "keys": ["a", "b"]}},
        ]);
        let read = |key| read(singles.clone(), json!({"type": "SINGLEREC", "path": r"\\ id"}), key);
        let spec = read("ids").unwrap();
        assert_eq!(spec.value("ids"), Some((0, SelectedKind::Texts)));
        assert_eq!(spec.value("total"), Some((1, SelectedKind::Number)));
        assert_eq!(spec.value("list"), Some((2, SelectedKind::Texts)));
        assert_eq!(read("list").unwrap().describe_ids(), "$.a.b[*]");
        assert!(read("total").unwrap_err().problem.contains("list of strings"));
        assert_eq!(read("idss").unwrap_err().fix.as_deref(), Some("did you mean `ids`?"));
    }
}
