//! `rufous demo`: starts the demo service and tunes it with an ordinary job file.

use std::path::{Path, PathBuf};
use std::{fs, io};

use rufous_demo::{Collection, write_catalogue};
use rufous_job::InputError;
use rufous_job::readers::{JudgementOptions, read_judgements, read_queries};
use serde_json::{Value, json};

use super::{engine, run};
use crate::Failure;
use crate::job_file::JobFile;

/// In order of preference.
const JUDGEMENT_FILES: [&str; 6] =
    ["qrels.tsv", "qrels/test.tsv", "qrels/dev.tsv", "qrels/train.tsv", "qrels.trec", "qrels.txt"];
const CATALOGUE_FOLDER: &str = "catalogue";
const JUDGED_QUERIES: &str = "judged-queries.jsonl";

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A folder in BEIR's layout, in place of the synthetic product catalogue
    #[arg(long, value_name = "DIR")]
    collection: Option<PathBuf>,
    /// Where the job file, its data and the results go
    #[arg(long, value_name = "DIR", default_value = "rufous-demo")]
    out: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// What a job file says that depends on the collection.
struct Subject {
    about: &'static str,
    /// Absolute, or relative to the job file.
    folder: PathBuf,
    queries: PathBuf,
    judgements: &'static str,
    knobs: Knobs,
}

struct Knobs {
    params: &'static str,
    grid: &'static str,
    baseline: &'static str,
}

const CATALOGUE_BOOSTS: Knobs = Knobs {
    params: r#"qf: "title^{{title}} brand^{{brand}} category^{{category}} text", tie: "0.3""#,
    grid: "title: [1, 2, 4], brand: [1, 2, 4], category: [0, 1, 2]",
    baseline: "title: 1, brand: 1, category: 1",
};
const TITLE_BOOST: Knobs = Knobs {
    params: r#"qf: "title^{{title}} text", tie: "{{tie}}", k1: "{{k1}}""#,
    grid: "title: [0.5, 1, 2], tie: [0, 0.3, 1], k1: [1.2, 2, 3]",
    baseline: "title: 1, tie: 0, k1: 1.2",
};
const BM25_ONLY: Knobs = Knobs {
    params: r#"k1: "{{k1}}", b: "{{b}}""#,
    grid: "k1: [0.6, 0.9, 1.2, 2, 3], b: [0.2, 0.4, 0.75, 1]",
    baseline: "k1: 1.2, b: 0.75",
};

pub async fn run(args: &Args) -> Result<(), Failure> {
    let cannot_write = |error: io::Error| {
        let problem = format!("cannot write there: {error}");
        InputError::new(args.out.display().to_string(), problem)
            .fix("name another folder with --out")
    };
    fs::create_dir_all(&args.out).map_err(cannot_write)?;
    let (collection, subject) = match &args.collection {
        Some(folder) => {
            let (collection, subject) = own_collection(folder)?;
            let queries = judged_queries(folder, subject.judgements)?;
            fs::write(args.out.join(JUDGED_QUERIES), queries).map_err(cannot_write)?;
            (collection, subject)
        }
        None => {
            write_catalogue(args.out.join(CATALOGUE_FOLDER)).map_err(cannot_write)?;
            let about =
                "The catalogue is synthetic: its products, queries and grades are generated.";
            let folder = PathBuf::from(CATALOGUE_FOLDER);
            let queries = folder.join("queries.jsonl");
            (
                Collection::catalogue(),
                Subject {
                    about,
                    folder,
                    queries,
                    judgements: "qrels.tsv",
                    knobs: CATALOGUE_BOOSTS,
                },
            )
        }
    };
    let path = args.out.join("demo.hjson");
    fs::write(&path, subject.job_text()).map_err(cannot_write)?;

    let (listener, url) = engine::listen("127.0.0.1:0").await?;
    tokio::spawn(rufous_demo::serve(engine::index(&collection)?, listener));
    drop(collection);
    eprintln!("{}\nRunning {} against the demo service", subject.about, path.display());
    let job = JobFile { path, connections: vec![url], ..JobFile::default() };
    let out = args.out.join("results").to_string_lossy().into_owned();
    run::run(&run::Args { job, out, json: args.json, ..run::Args::default() }).await
}

fn own_collection(folder: &Path) -> Result<(Collection, Subject), InputError> {
    let collection = Collection::from_folder(folder)?;
    let error = |problem: String| InputError::new(folder.display().to_string(), problem);
    let judgements =
        JUDGEMENT_FILES.into_iter().find(|name| folder.join(name).is_file()).ok_or_else(|| {
            error("it holds no judgements".to_owned())
                .fix(format!("add one of {}", JUDGEMENT_FILES.join(", ")))
        })?;
    let has_two_fields = collection.has_text_in("title") && collection.has_text_in("text");
    let subject = Subject {
        about: "The queries and judgements are the collection's own.",
        folder: std::path::absolute(folder)
            .map_err(|cause| error(format!("cannot find it: {cause}")))?,
        queries: JUDGED_QUERIES.into(),
        judgements,
        knobs: if has_two_fields { TITLE_BOOST } else { BM25_ONLY },
    };
    Ok((collection, subject))
}

/// BEIR keeps the queries of all splits in one file; only those that the judgements name are wanted.
fn judged_queries(folder: &Path, judgements: &str) -> Result<String, InputError> {
    let read = |name: &str| {
        let path = folder.join(name);
        let file = path.display().to_string();
        let bytes = fs::read(path)
            .map_err(|error| InputError::new(&file, format!("cannot read it: {error}")))?;
        Ok::<_, InputError>((file, bytes))
    };
    let (file, bytes) = read(judgements)?;
    let judged = read_judgements(&file, &bytes, &JudgementOptions::default())?.judgements;
    let (file, bytes) = read("queries.jsonl")?;
    let mut lines = String::new();
    for query in read_queries(&file, &bytes)?.rows {
        if let Some(id) = query.id.filter(|id| judged.query(id).is_some()) {
            lines += &format!("{}\n", json!({"_id": id, "text": query.text}));
        }
    }
    if lines.is_empty() {
        return Err(InputError::new(file, format!("no query's `_id` occurs in {judgements}")));
    }
    Ok(lines)
}

impl Subject {
    fn job_text(&self) -> String {
        let quoted = |path: &Path| Value::from(path.to_string_lossy()).to_string();
        let fills = [
            ("<ABOUT>", self.about.to_owned()),
            ("<PARAMS>", self.knobs.params.to_owned()),
            ("<GRID>", self.knobs.grid.to_owned()),
            ("<BASELINE>", self.knobs.baseline.to_owned()),
            ("<FOLDER>", quoted(&self.folder)),
            ("<QUERIES>", quoted(&self.queries)),
            ("<JUDGEMENTS>", quoted(&self.folder.join(self.judgements))),
        ];
        fills.iter().fold(include_str!("demo.hjson").to_owned(), |text, (name, fill)| {
            text.replace(name, fill)
        })
    }
}
