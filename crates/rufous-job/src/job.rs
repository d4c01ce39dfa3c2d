//! A job file, of either kind, to a checked job.

use std::path::Path;
use std::sync::Arc;

use rufous_metrics::{Formulas, Judgements, Scorer};

use crate::field::Field;
use crate::loader::{LoadedJudgements, Loader};
use crate::readers::KolibriLayout;
use crate::{
    Files, InputError, LocalFiles, Plan, Secrets, decode, hjson, kolibri, read_limited, short,
};

pub const MAX_JOB_FILE_BYTES: u64 = 16 << 20;
/// The most elements that a job may ask for.
pub(crate) const MAX_ELEMENTS: u64 = 1_000_000_000;
/// The most settings of a whole grid. Results hold one query's rows at a time, and a sum for each setting.
const MAX_SETTINGS: u64 = 5_000_000;

/// What the command line may change about a job.
#[derive(Debug, Clone, Default)]
pub struct LoadOptions {
    /// URLs that replace the job's hosts. One with a path replaces the path too.
    pub connections: Vec<String>,
    pub kolibri_formulas: bool,
    pub skip_preflight: bool,
    /// For the judgements of a job in Kolibri's format.
    pub kolibri_layout: Option<KolibriLayout>,
}

/// A job that has been read and checked, with its queries, judgements and secrets.
#[derive(Clone)]
#[non_exhaustive]
pub struct Job {
    #[doc(hidden)]
    pub plan: Arc<Plan>,
    #[doc(hidden)]
    pub judgements: Arc<Judgements>,
    /// The judgement file as it was read, for the store.
    #[doc(hidden)]
    pub judgement_bytes: Arc<Vec<u8>>,
    #[doc(hidden)]
    pub secrets: Secrets,
    /// What is allowed but probably not meant.
    pub warnings: Vec<String>,
}

pub fn read_job_file(path: &Path) -> Result<Vec<u8>, InputError> {
    let fix = "name a job file; `rufous init` writes one to start from";
    read_limited(path, MAX_JOB_FILE_BYTES).map_err(|error| {
        InputError::new(path.to_string_lossy(), format!("cannot read it: {error}")).fix(fix)
    })
}

impl Job {
    /// Reads a short job file, or one of Kolibri's. Its paths start at its folder.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, InputError> {
        let path = path.as_ref();
        Self::load(
            &path.to_string_lossy(),
            &read_job_file(path)?,
            &LocalFiles::beside(path),
            &LoadOptions::default(),
        )
    }

    /// Reads the text of a job file. Its paths start at `folder`.
    pub fn from_text(text: &str, folder: impl AsRef<Path>) -> Result<Self, InputError> {
        let files = LocalFiles { base: folder.as_ref().to_owned(), maps: Vec::new() };
        Self::load("the job", text.as_bytes(), &files, &LoadOptions::default())
    }

    /// `file` names the job in messages.
    #[doc(hidden)]
    pub fn load(
        file: &str,
        bytes: &[u8],
        files: &dyn Files,
        options: &LoadOptions,
    ) -> Result<Self, InputError> {
        let document = parse_document(file, bytes)?;
        let root = Field::root(file, &document);
        if document["job"].is_array() {
            let fix = "run it with `rufous pipeline`, whose --graph only checks it";
            return Err(InputError::new(file, "this is a pipeline, not a job").fix(fix));
        }
        let mut loader = Loader::new(files, options);
        let lower = if kolibri::recognises(&root) { kolibri::lower } else { short::lower };
        let (mut plan, LoadedJudgements { judgements, bytes, .. }) = lower(&root, &mut loader)?;

        check_name(&root, &plan.name)?;
        check_judged(file, &plan, &judgements, &mut loader.warnings)?;
        check_size(&root, &plan)?;
        if options.kolibri_formulas {
            plan.scoring.formulas = Formulas::Kolibri;
        }
        plan.preflight &= !options.skip_preflight;
        plan.secrets = loader.secrets.names().map(str::to_owned).collect();
        plan.inputs = loader.inputs;

        let judgements = Arc::new(judgements);
        Scorer::new(plan.ranked_metrics(), &plan.scoring, judgements.clone())
            .map_err(|error| InputError::new(file, error.to_string()).at("the metrics"))?;
        Ok(Self {
            plan: Arc::new(plan),
            judgements,
            judgement_bytes: Arc::new(bytes),
            secrets: loader.secrets,
            warnings: loader.warnings,
        })
    }
}

/// Parses a job or execution file.
pub fn parse_document(file: &str, bytes: &[u8]) -> Result<serde_json::Value, InputError> {
    if bytes.len() as u64 > MAX_JOB_FILE_BYTES {
        let problem = format!("it is larger than the limit of {} MiB", MAX_JOB_FILE_BYTES >> 20);
        return Err(InputError::new(file, problem)
            .fix("move long lists of queries into a file of their own"));
    }
    hjson::parse(file, &decode(file, bytes)?)
}

pub const FOLDER_NAME_RULE: &str =
    "use up to 100 letters, digits, spaces and -_.+=,@(), with no dot or space at either end";

pub fn can_name_folder(name: &str) -> bool {
    (1..=100).contains(&name.len())
        && !name.starts_with(['.', ' '])
        && !name.ends_with(['.', ' '])
        && name.chars().all(|c| c.is_alphanumeric() || " -_.+=,@()".contains(c))
}

fn check_name(root: &Field, name: &str) -> Result<(), InputError> {
    if can_name_folder(name) {
        return Ok(());
    }
    Err(root.require("jobName")?.error("this cannot name a folder").fix(FOLDER_NAME_RULE))
}

fn check_size(root: &Field, plan: &Plan) -> Result<(), InputError> {
    let settings: f64 = plan.grid.axes.iter().map(|axis| axis.values.len() as f64).product();
    let queries = plan.queries.len();
    let problem = if plan.search.is_some() {
        return Ok(());
    } else if settings * queries as f64 > MAX_ELEMENTS as f64 {
        format!(
            "{queries} queries under {settings:.0} settings make more than {MAX_ELEMENTS} requests"
        )
    } else if settings > MAX_SETTINGS as f64 {
        format!("the grid has {settings:.0} settings, and a whole grid's limit is {MAX_SETTINGS}")
    } else {
        return Ok(());
    };
    let fix = "give the axes fewer values, or try a part of them: search: { strategy: \"adaptive\", budget: 10000 }";
    Err(root.error(problem).fix(fix))
}

fn check_judged(
    file: &str,
    plan: &Plan,
    judgements: &Judgements,
    warnings: &mut Vec<String>,
) -> Result<(), InputError> {
    let Some(warning) = plan.unjudged_queries_warning() else { return Ok(()) };
    if plan.queries.iter().any(|query| query.judged_as.is_some()) {
        warnings.push(warning);
        return Ok(());
    }
    let theirs = judgements.queries().next().unwrap_or_default();
    let problem = format!(
        "no query has judgements: the job has {:?}, and {} has {theirs:?}",
        plan.queries[0].id, plan.judgements.file
    );
    Err(InputError::new(file, problem)
        .at("the queries")
        .fix("name queries by the same id or the same text in both files"))
}
