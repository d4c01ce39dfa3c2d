//! Reads an execution: a file of its own, or a job's `wrapUpFunction`.

use std::collections::BTreeMap;

use rufous_formats::readers::{WeightColumns, read_weights};
use rufous_formats::{Field, Files, parse_document};
use rufous_job::{LoadOptions, Loader};
use rufous_model::kolibri::{Execution, FileAnalysis, FileSelection, FileWeights, RowKey};
use rufous_model::{InputError, is_reserved_folder};

use super::dialect::is_later;
use super::regexes::{file_name_regex, separator_regex};

/// Reads an execution file, and returns it with its warnings.
pub fn load_execution(
    file: &str,
    bytes: &[u8],
    files: &dyn Files,
) -> Result<(Execution, Vec<String>), InputError> {
    let document = parse_document(file, bytes)?;
    let root = Field::root(file, &document);
    if is_later(&root) || (root.get("jobName")?.is_some() && root.get("type")?.is_none()) {
        return Err(root
            .error("this is a job, not an execution")
            .fix("give it to `rufous run`")
            .console_fix("start it as a job"));
    }
    let options = LoadOptions::default();
    let mut loader = Loader::new(files, &options);
    Ok((read(&root, &mut loader)?, loader.warnings))
}

pub(super) fn read(field: &Field, loader: &mut Loader) -> Result<Execution, InputError> {
    let kind = field.require("type")?.word(&[
        "AGGREGATE_FROM_DIR_BY_REGEX",
        "AGGREGATE_FILES",
        "AGGREGATE_GROUPS",
        "ANALYZE_BEST_WORST_REGEX",
        "ANALYZE_BEST_WORST_FILES",
        "ANALYZE_QUERY_METRIC_VARIANCE",
        "DO_NOTHING",
    ])?;
    let files = |folder_key| {
        if kind.ends_with("_FILES") {
            listed(&field.require("files")?)
        } else {
            matching(&field.require(folder_key)?, &field.require("regex")?)
        }
    };
    let analysis = || {
        Ok::<_, InputError>(FileAnalysis {
            files: files("directory")?,
            metric: field.require("metricName")?.str()?.to_owned(),
            query_param: field.require("queryParamName")?.str()?.to_owned(),
        })
    };
    let count = |name| Ok(field.require(name)?.whole(0, u32::MAX.into())? as usize);
    Ok(match kind {
        "AGGREGATE_FROM_DIR_BY_REGEX" | "AGGREGATE_FILES" => Execution::Aggregate {
            files: files("readSubDir")?,
            weights: weights(&field.require("weightProvider")?, loader)?,
            write_folder: folder(&field.require("writeSubDir")?)?,
            title: title(&field.require("outputFilename")?)?,
        },
        "AGGREGATE_GROUPS" => Execution::AggregateGroups {
            read_folder: folder(&field.require("readSubDir")?)?,
            groups: group_supplier(&field.require("groupSupplier")?, loader)?,
            weights: weights(&field.require("weightProvider")?, loader)?,
            write_folder: folder(&field.require("writeSubDir")?)?,
        },
        "ANALYZE_BEST_WORST_REGEX" | "ANALYZE_BEST_WORST_FILES" => Execution::BestWorst {
            analysis: analysis()?,
            current: row_key(&field.require("currentParams")?)?,
            compared: non_empty_list(&field.require("compareParams")?, row_key)?,
            best: count("n_best")?,
            worst: count("n_worst")?,
        },
        "ANALYZE_QUERY_METRIC_VARIANCE" => Execution::Variance(analysis()?),
        _ => Execution::DoNothing,
    })
}

fn matching(folder_field: &Field, field: &Field) -> Result<FileSelection, InputError> {
    let regex = file_name_regex(field)?;
    Ok(FileSelection::Matching { folder: folder(folder_field)?, regex: regex.to_owned() })
}

fn listed(field: &Field) -> Result<FileSelection, InputError> {
    non_empty_list(field, folder_and_title).map(FileSelection::Listed)
}

/// Splits a result file's path. A title in brackets may hold slashes of its own.
fn folder_and_title(field: &Field) -> Result<(String, String), InputError> {
    let path = field.str()?;
    let slash = if path.starts_with('(') {
        None
    } else {
        path.find("/(").filter(|_| path.ends_with(')')).or(path.rfind('/'))
    };
    let (folder, title) = slash.map_or(("", path), |at| (&path[..at], &path[at + 1..]));
    Ok((within_store(field, folder)?, title.to_owned()))
}

fn non_empty_list<T>(
    field: &Field,
    read: impl Fn(&Field) -> Result<T, InputError>,
) -> Result<Vec<T>, InputError> {
    let items = field.items()?;
    if items.is_empty() {
        return Err(field.error("the list is empty").fix("add an entry"));
    }
    items.iter().map(read).collect()
}

fn folder(field: &Field) -> Result<String, InputError> {
    within_store(field, field.str()?)
}

/// Turns a folder into a key of the store. A leading `/` is the store's root.
fn within_store(field: &Field, path: &str) -> Result<String, InputError> {
    let steps: Vec<_> = path.split(['/', '\\']).filter(|step| !matches!(*step, "" | ".")).collect();
    if steps.contains(&"..") || path.contains(|c: char| c == ':' || c.is_control()) {
        let fix = "name a folder below --out, without `..`, `:` or control characters";
        return Err(field
            .error("this is not a path within the results")
            .fix(fix)
            .console_fix("name a folder of the results, without `..`, `:` or control characters"));
    }
    let folder = steps.join("/");
    if is_reserved_folder(&folder) {
        return Err(field.error("Rufous keeps its own files there").fix("name another folder"));
    }
    Ok(folder)
}

fn title(field: &Field) -> Result<String, InputError> {
    match field.str()? {
        "" => Err(field.error("the name is empty").fix("write one, such as \"(ALL1)\"")),
        title => Ok(title.to_owned()),
    }
}

fn row_key(field: &Field) -> Result<RowKey, InputError> {
    let mut key = RowKey::new();
    for (name, values) in field.members()? {
        key.insert(name.to_owned(), values.strings()?);
    }
    key.retain(|_, values| !values.is_empty());
    Ok(key)
}

fn weights(provider: &Field, loader: &mut Loader) -> Result<FileWeights, InputError> {
    let weight = |name| {
        let field = provider.require(name)?;
        match field.number()? {
            weight if (0.0..=1e15).contains(&weight) => Ok(weight),
            weight => Err(field
                .error(format!("{weight} is out of range"))
                .fix("write a number from 0 to 1e15")),
        }
    };
    if provider.require("type")?.word(&["CONSTANT", "FROM_PER_QUERY_FILE"])? == "CONSTANT" {
        return Ok(FileWeights { default: weight("weight")?, ..FileWeights::default() });
    }
    let column = |name| Ok(provider.require(name)?.whole(0, u32::MAX.into())? as usize);
    let columns = WeightColumns {
        delimiter: separator_regex(&provider.require("columnDelimiter")?)?,
        key: column("keyColumn")?,
        weight: column("weightColumn")?,
    };
    let file = provider.require("filePath")?;
    let bytes = loader.read(&file)?;
    Ok(FileWeights {
        default: weight("defaultValue")?,
        by_key: read_weights(file.str()?, &bytes, &columns, &mut loader.warnings)?,
        prefix: provider.require("removePrefix")?.str()?.to_owned(),
        suffix: provider.require("removeSuffix")?.str()?.to_owned(),
    })
}

fn group_supplier(
    supplier: &Field,
    loader: &mut Loader,
) -> Result<BTreeMap<String, Vec<String>>, InputError> {
    if supplier.require("type")?.word(&["FROM_JSON", "FROM_JSON_FILE"])? == "FROM_JSON" {
        return groups(&supplier.require("value")?);
    }
    let file = supplier.require("file")?;
    let document = parse_document(file.str()?, &loader.read(&file)?)?;
    groups(&Field::root(file.str()?, &document))
}

fn groups(field: &Field) -> Result<BTreeMap<String, Vec<String>>, InputError> {
    let mut groups = BTreeMap::new();
    for (name, titles) in field.members()? {
        groups.insert(name.to_owned(), non_empty_list(&titles, title)?);
    }
    if groups.is_empty() || groups.contains_key("") {
        let fix = r#"write them like {"shoes": ["(q=boots)", "(q=sandals)"]}"#;
        return Err(field.error("there must be groups, each with a name").fix(fix));
    }
    Ok(groups)
}
