//! `rufous clicks`: judgements from click logs.

use std::path::PathBuf;

use clap::ValueEnum;
use rufous_formats::export::write_records;
use rufous_formats::readers::{ClickOptions, read_clicks};
use rufous_judging::clicks::{ClickGrade, ClickGrades, ClickModel, ClickRules};
use rufous_model::LabelKind;
use rufous_model::clicks::ClickLog;
use rufous_report::words::{count, grouped};
use rufous_report::{render, views};
use serde_json::json;

use crate::{Failure, output};

const PLACES_SHOWN: usize = 10;
const HIGHEST_NUMBER: f64 = 1e6;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// UBI's query records and events, or a table with session, query, docid, position and clicked
    #[arg(required = true, value_name = "LOG")]
    logs: Vec<PathBuf>,
    #[arg(long, value_enum, default_value_t = Model::Pbm)]
    model: Model,
    /// A pair that was shown less often stays unjudged
    #[arg(long, value_name = "N", default_value_t = 5)]
    min_impressions: u64,
    /// Each pair starts with this many clicks at the log's average rate
    #[arg(long, value_name = "CLICKS", default_value_t = 1.0, value_parser = amount)]
    prior: f64,
    /// What an action or a column counts for [default: click=1, add_to_cart=1, purchase=1]
    #[arg(long = "weight", value_name = "ACTION=WEIGHT", value_parser = weight, value_delimiter = ',')]
    weights: Vec<(String, f64)>,
    /// Read only this application's events
    #[arg(long, value_name = "NAME")]
    application: Option<String>,
    /// Print the counts and the judgements as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
enum Model {
    /// The position-based model, which needs pairs that were shown at several positions
    Pbm,
    /// Clicks over expected clicks
    Coec,
}

fn amount(text: &str) -> Result<f64, String> {
    let number = text.trim().parse().ok().filter(|it| (0.0..=HIGHEST_NUMBER).contains(it));
    number.ok_or_else(|| format!("write a number from 0 to {HIGHEST_NUMBER}"))
}

fn weight(text: &str) -> Result<(String, f64), String> {
    let (action, weight) = text.split_once('=').ok_or("write it like purchase=3")?;
    Ok((action.trim().to_owned(), amount(weight)?))
}

pub fn run(args: Args) -> Result<(), Failure> {
    let options = ClickOptions { weights: args.weights, application: args.application };
    let mut log = read_clicks(&args.logs, &options)?;
    eprintln!("{}", render::terminal(&views::clicks::summary(&log.summary)));
    output::warn(&log.summary.warnings);
    let model = match args.model {
        Model::Pbm => ClickModel::PositionBased,
        Model::Coec => ClickModel::ClicksOverExpected,
    };
    let rules = ClickRules { model, prior: args.prior, least_impressions: args.min_impressions };
    let found = grade(&log, rules)?;
    if !found.tell_position_from_appeal() {
        let warning = format!(
            "this log cannot tell position from appeal: {:.1}% of its impressions are away from \
             their document's usual position. A grade then compares a document only with others at \
             its position; shuffle the top hits for some searches",
            100.0 * found.moved_share
        );
        output::warn([&warning]);
        log.summary.warnings.push(warning);
    }
    if args.json {
        print_json(&log, &found)?;
    } else {
        print_csv(&log, &found.grades)?;
    }
    let visibility = found.visibility.iter().take(PLACES_SHOWN).map(|it| format!("{it:.2}"));
    eprintln!("The chance of being seen, from the top: {}", Vec::from_iter(visibility).join(", "));
    eprintln!(
        "Wrote {}. Left unjudged are {} with fewer than {} impressions, and all that were never shown.",
        count(found.grades.len() as u64, "judgement", "judgements"),
        count((log.pairs.len() - found.grades.len()) as u64, "pair", "pairs"),
        grouped(args.min_impressions),
    );
    Ok(())
}

fn grade(log: &ClickLog, rules: ClickRules) -> Result<ClickGrades, Failure> {
    if log.pairs.is_empty() {
        return Err(Failure::usage(
            "the logs hold no impression with a query, a document and a position",
            "see above what was dropped; UBI's events may need their query records beside them",
        ));
    }
    let found = ClickGrades::of(log, rules).ok_or_else(|| {
        Failure::usage(
            "no impression in the logs has a click",
            "if a click has another name there, give it a weight: --weight item_click=1",
        )
    })?;
    if found.grades.is_empty() {
        let problem = format!("no pair was shown {} times", rules.least_impressions);
        return Err(Failure::usage(&problem, "lower --min-impressions, or name a longer log"));
    }
    Ok(found)
}

fn print_csv(log: &ClickLog, grades: &[ClickGrade]) -> std::io::Result<()> {
    let header = ["query", "docid", "rating", "kind", "impressions", "clicks"].map(str::to_owned);
    let record = |ClickGrade { pair, grade, impressions, clicks }: &ClickGrade| {
        let ((query, id), kind) = (log.pairs[*pair].clone(), LabelKind::Clicks.name().to_owned());
        vec![query, id, grade.to_string(), kind, impressions.to_string(), clicks.to_string()]
    };
    let records = [header.to_vec()].into_iter().chain(grades.iter().map(record));
    write_records(records, &mut std::io::stdout().lock())
}

fn print_json(log: &ClickLog, found: &ClickGrades) -> std::io::Result<()> {
    let judgement = |ClickGrade { pair, grade, impressions, clicks }: &ClickGrade| {
        let (query, id) = &log.pairs[*pair];
        json!({
            "query": query, "docid": id, "rating": grade, "kind": LabelKind::Clicks,
            "impressions": impressions, "clicks": clicks,
        })
    };
    let mut all = json!(log.summary);
    all["visibility"] = json!(found.visibility);
    all["judgements"] = found.grades.iter().map(judgement).collect();
    output::print_json(&all)
}
