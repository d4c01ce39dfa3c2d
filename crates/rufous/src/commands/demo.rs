//! `rufous demo`: starts the demo service and tunes it with an ordinary job file.

use std::path::{Path, PathBuf};
use std::{fs, io};

use rufous::Node;
use rufous::messages::Submit;
use rufous_demo::{Collection, write_catalogue};
use rufous_formats::plain_or_packed;
use rufous_model::InputError;
use rufous_server::Policy;
use rufous_store::{Definition, DefinitionPlace, FileContents};
use serde_json::Value;

use super::run_args::RunArgs;
use super::{engine, run, serve};
use crate::Failure;
use crate::api_client::TOKEN_VARIABLE;
use crate::job_file::JobFile;
use crate::node_config::secret;

/// In order of preference.
const JUDGEMENT_FILES: [&str; 6] =
    ["qrels.tsv", "qrels/test.tsv", "qrels/dev.tsv", "qrels/train.tsv", "qrels.trec", "qrels.txt"];
const USUAL_ADDRESS: &str = "http://127.0.0.1:8983/select";
const UNJUDGED_JOB: &str = "judge-it-yourself";
const CATALOGUE_FOLDER: &str = "catalogue";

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
    /// Run the job in the web console, and keep serving it
    #[arg(long, conflicts_with = "json")]
    serve: bool,
    /// Where --serve listens
    #[arg(long, value_name = "ADDR", default_value = serve::DEFAULT_API, requires = "serve")]
    api: String,
}

/// The parts of the job file that depend on the collection.
struct DemoJob {
    about: &'static str,
    /// Absolute, or relative to the job file.
    folder: PathBuf,
    judgements: &'static str,
    show: &'static str,
    tuning: Tuning,
}

/// The parameters that are tuned, as they stand in the job file.
struct Tuning {
    params: &'static str,
    grid: &'static str,
    baseline: &'static str,
}

const CATALOGUE_FIELDS: &str = r#"["title", "text", "brand", "category"]"#;
const CATALOGUE_BOOSTS: Tuning = Tuning {
    params: r#"qf: "title^{{title}} brand^{{brand}} category^{{category}} text", tie: "0.3""#,
    grid: "title: [1, 2, 4], brand: [1, 2, 4], category: [0, 1, 2]",
    baseline: "title: 1, brand: 1, category: 1",
};
const TITLE_BOOST: Tuning = Tuning {
    params: r#"qf: "title^{{title}} text", tie: "{{tie}}", k1: "{{k1}}""#,
    grid: "title: [0.5, 1, 2], tie: [0, 0.3, 1], k1: [1.2, 2, 3]",
    baseline: "title: 1, tie: 0, k1: 1.2",
};
const BM25_ONLY: Tuning = Tuning {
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
    let (collection, demo_job) = match &args.collection {
        Some(folder) => own_collection(folder)?,
        None => {
            write_catalogue(args.out.join(CATALOGUE_FOLDER)).map_err(cannot_write)?;
            let about =
                "The catalogue is synthetic: its products, queries and grades are generated.";
            let folder = PathBuf::from(CATALOGUE_FOLDER);
            (
                Collection::catalogue(),
                DemoJob {
                    about,
                    folder,
                    judgements: "qrels.tsv",
                    show: CATALOGUE_FIELDS,
                    tuning: CATALOGUE_BOOSTS,
                },
            )
        }
    };
    let path = args.out.join("demo.hjson");
    fs::write(&path, demo_job.job_text()).map_err(cannot_write)?;

    let (listener, url) = engine::listen("127.0.0.1:0").await?;
    tokio::spawn(rufous_demo::serve(engine::index(&collection)?, listener));
    drop(collection);
    eprintln!("{}\nRunning {} against the demo service", demo_job.about, path.display());
    let job = JobFile { path, connections: vec![url.clone()], ..JobFile::default() };
    let out = args.out.join("results").to_string_lossy().into_owned();
    if args.serve {
        let unjudged = args.out.join(format!("{UNJUDGED_JOB}.hjson"));
        fs::write(unjudged, without_judgements(&demo_job.job_text())).map_err(cannot_write)?;
        let template = demo_job.job_text().replace(USUAL_ADDRESS, &url);
        let folders = vec![args.out.clone(), args.out.join(&demo_job.folder)];
        return show_in_console(
            args,
            &job,
            &out,
            &template,
            Policy { folders, ..Policy::default() },
        )
        .await;
    }
    run::run(&RunArgs { job, out, json: args.json, ..RunArgs::default() }).await
}

/// The jobs are kept for the console, and one as a template too, without the comment on running it by hand.
async fn show_in_console(
    args: &Args,
    job: &JobFile,
    out: &str,
    text: &str,
    policy: Policy,
) -> Result<(), Failure> {
    let listener = serve::listen(&args.api, secret(TOKEN_VARIABLE).is_some()).await?;
    let node = Node::builder(out).start().await?;
    let template =
        text.lines().skip_while(|line| line.starts_with("//")).map(|line| format!("{line}\n"));
    let (template, files) = (String::from_iter(template), FileContents::new());
    let definition = Definition::new(template.clone(), &files);
    DefinitionPlace::of_template(node.store(), "demo").put(&definition, &files).await?;
    DefinitionPlace::of_job(node.store(), "demo").put(&definition, &files).await?;
    let unjudged = Definition::new(without_judgements(&template), &files);
    DefinitionPlace::of_job(node.store(), UNJUDGED_JOB).put(&unjudged, &files).await?;
    node.ask(Submit::new(job.load()?)).await?;
    let path = args.out.join(format!("{UNJUDGED_JOB}.hjson"));
    node.ask(Submit::new(JobFile { path, ..job.clone() }.load()?)).await?;
    eprintln!(
        "The job {UNJUDGED_JOB} has no judgements. Open it, and find its best setting on the Judge page."
    );
    serve::serve_until_stopped(node, listener, policy).await
}

/// Turns the demo's job into one that begins without judgements.
fn without_judgements(job: &str) -> String {
    let kept = job.lines().filter(|line| !line.trim_start().starts_with("judgements:"));
    let text = String::from_iter(kept.map(|line| format!("{line}\n")));
    let renamed = text.replace("jobName: \"demo\"", &format!("jobName: \"{UNJUDGED_JOB}\""));
    renamed.replace("demo.hjson", &format!("{UNJUDGED_JOB}.hjson"))
}

fn own_collection(folder: &Path) -> Result<(Collection, DemoJob), InputError> {
    let collection = Collection::from_folder(folder)?;
    let error = |problem: String| InputError::new(folder.display().to_string(), problem);
    let judgements = JUDGEMENT_FILES
        .into_iter()
        .find(|name| plain_or_packed(folder.join(name)).is_file())
        .ok_or_else(|| {
            error("it holds no judgements".to_owned())
                .fix(format!("add one of {}", JUDGEMENT_FILES.join(", ")))
        })?;
    let has_two_fields = collection.has_text_in("title") && collection.has_text_in("text");
    let demo_job = DemoJob {
        about: "The queries and judgements are the collection's own.",
        folder: std::path::absolute(folder)
            .map_err(|cause| error(format!("cannot find it: {cause}")))?,
        judgements,
        show: if has_two_fields {
            r#"["title", "text"]"#
        } else if collection.has_text_in("text") {
            r#"["text"]"#
        } else {
            "[]"
        },
        tuning: if has_two_fields { TITLE_BOOST } else { BM25_ONLY },
    };
    Ok((collection, demo_job))
}

impl DemoJob {
    fn job_text(&self) -> String {
        let quoted = |path: &Path| Value::from(path.to_string_lossy()).to_string();
        let fills = [
            ("<ABOUT>", self.about.to_owned()),
            ("<SHOW>", self.show.to_owned()),
            ("<PARAMS>", self.tuning.params.to_owned()),
            ("<GRID>", self.tuning.grid.to_owned()),
            ("<BASELINE>", self.tuning.baseline.to_owned()),
            ("<FOLDER>", quoted(&self.folder)),
            ("<QUERIES>", quoted(&plain_or_packed(self.folder.join("queries.jsonl")))),
            ("<JUDGEMENTS>", quoted(&plain_or_packed(self.folder.join(self.judgements)))),
        ];
        fills.iter().fold(include_str!("demo.hjson").to_owned(), |text, (name, fill)| {
            text.replace(name, fill)
        })
    }
}
