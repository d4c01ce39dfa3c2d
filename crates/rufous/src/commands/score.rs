//! `rufous score`: scores a run file against judgements.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rufous_analysis::machine_warnings;
use rufous_formats::readers::{TrecRun, read_judgements, read_run};
use rufous_formats::{MAX_INPUT_BYTES, read_limited};
use rufous_metrics::{
    IdenticalIds, Judgements, Metric, MetricError, Score, Scorer, Scoring, Scratch, Unjudged,
};
use rufous_model::{Diagnostic, InputError, match_run_queries};
use serde::{Serialize, Serializer};

use super::scoring_flags::{ReaderFlags, ScoringFlags};
use crate::Failure;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Judgements, in any format that Rufous reads
    qrels: PathBuf,
    /// A TREC run (query Q0 document rank score name), an MS MARCO run, a table of hits, or JSON
    run: PathBuf,
    /// Metrics by their ir_measures names, such as nDCG@10 'P(rel=2)@5' AP
    #[arg(long = "metric", short, value_name = "M", num_args = 1.., default_value = "nDCG@10", value_parser = metric)]
    metrics: Vec<(String, Metric)>,
    /// Print each query's scores too (JSON always holds them)
    #[arg(long, short = 'q')]
    per_query: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    scoring: ScoringFlags,
    /// Score only the first N hits of each query
    #[arg(long, short = 'M', value_name = "N")]
    depth: Option<std::num::NonZeroUsize>,
    /// Leave out judged queries that the run lacks, instead of scoring them as empty results
    #[arg(long)]
    skip_missing: bool,
    #[command(flatten)]
    reader: ReaderFlags,
}

/// The name stays as typed, so that a script finds its own spelling in the output.
fn metric(name: &str) -> Result<(String, Metric), MetricError> {
    Ok((name.to_owned(), name.parse()?))
}

pub fn run(args: &Args) -> Result<(), Failure> {
    let (qrels_file, run_file) = (args.qrels.display().to_string(), args.run.display().to_string());
    let read = read_judgements(&qrels_file, &read_file(&args.qrels)?, &args.reader.options())?;
    for warning in &read.warnings {
        eprintln!("warning: {warning}");
    }
    let run = read_run(&run_file, &read_file(&args.run)?)?;
    let run_queries: Vec<&str> = run.rankings().map(|(name, _)| name).collect();
    let links = match_run_queries(&run_queries, &read.judgements);
    let scoring = args.scoring.changes().scoring_over(Scoring::default())?;
    if scoring.unjudged == Unjudged::Estimate {
        let problem = "--unjudged: an estimate rests on how a job's settings rank a hit, and a run file has one ranking";
        return Err(Failure::Usage(
            Diagnostic::new(problem).fix("write zero, skip, mean or a grade"),
        ));
    }
    let linked =
        LinkedRun { file: &run_file, run: &run, links: &links, judgements: &read.judgements };
    let mut warnings = run.warnings.clone();
    warnings.extend(linked.check_overlap()?);
    warnings.extend(linked.spelling_warning());
    if !scoring.ignore_identical_ids {
        warnings.extend(linked.identical_ids_hint());
    }
    warnings.extend(machine_warnings(&read.judgements.kinds()).into_iter().map(|(_, it)| it));
    for warning in warnings {
        eprintln!("warning: {warning}");
    }

    let mut asked: Vec<(String, Metric)> = Vec::new();
    for metric in &args.metrics {
        if !asked.contains(metric) {
            asked.push(metric.clone());
        }
    }
    let (names, metrics) = asked.into_iter().unzip();
    let scorer = Scorer::new(metrics, &scoring, Arc::new(read.judgements))
        .map_err(|error| InputError::new(qrels_file, error.problem).fix(error.fix))?;

    let report = ScoredRun::new(names, &scorer, &scoring, &run, &links, args);
    let mut out = io::BufWriter::new(io::stdout().lock());
    if args.json {
        report.write_json(&mut out)
    } else {
        report.write_text(&mut out, args.per_query)
    }?;
    Ok(out.flush()?)
}

fn read_file(path: &Path) -> Result<Vec<u8>, InputError> {
    read_limited(path, MAX_INPUT_BYTES).map_err(|error| {
        InputError::new(path.display().to_string(), format!("cannot be read: {error}"))
    })
}

/// A run, and the judged query that each of its rankings belongs to.
struct LinkedRun<'a> {
    file: &'a str,
    run: &'a TrecRun,
    links: &'a [Option<usize>],
    judgements: &'a Judgements,
}

impl LinkedRun<'_> {
    /// Lists the judged rankings: the query's name in the run, its index in the judgements, and the ids.
    fn judged(&self) -> impl Iterator<Item = (&str, usize, impl Iterator<Item = &str>)> {
        let rankings = self.run.rankings().zip(self.links);
        rankings.filter_map(|((name, ids), link)| Some((name, (*link)?, ids)))
    }

    /// Refuses a run whose queries are all unjudged, and warns of one whose ids are. Two files that
    /// spell them differently would score 0 without a word.
    fn check_overlap(&self) -> Result<Option<String>, InputError> {
        let Self { file, run, judgements, .. } = self;
        let Some((_, query, mut ids)) = self.judged().next() else {
            let in_run = run.rankings().next().map_or("", |(name, _)| name);
            let judged = judgements.queries().next().unwrap_or("");
            let problem = format!(
                "none of its queries is judged: it has `{in_run}`, the judgements have `{judged}`"
            );
            return Err(InputError::new(*file, problem).fix("name the queries alike in both files"));
        };
        if self
            .judged()
            .any(|(_, query, mut ids)| ids.any(|id| judgements.grade(query, id).is_some()))
        {
            return Ok(None);
        }
        let in_run = ids.next().unwrap_or("");
        let judged = judgements.judged(query).next().map_or("", |(id, _)| id);
        Ok(Some(format!(
            "{file}: none of its ids is judged: it has `{in_run}`, the judgements have `{judged}`"
        )))
    }

    /// Warns where a query is matched by another spelling, which trec_eval would not do.
    fn spelling_warning(&self) -> Option<String> {
        let names: Vec<&str> = self.judgements.queries().collect();
        let is_respelt = |name: &str, query: usize| {
            let details = self.judgements.details(query);
            let mut others = details.into_iter().flat_map(|it| [&it.id, &it.text]).flatten();
            name != names[query] && !others.any(|other| other == name)
        };
        let (name, query, _) = self.judged().find(|(name, query, _)| is_respelt(name, *query))?;
        Some(format!(
            "{}: queries are matched although they are spelt differently, such as {name:?} with {:?}",
            self.file, names[query]
        ))
    }

    fn identical_ids_hint(&self) -> Option<String> {
        let mut identical = IdenticalIds::default();
        for (name, query, ids) in self.judged() {
            identical.add(name, self.judgements.grade(query, name), ids);
        }
        Some(format!("{}: {}", self.file, identical.hint("--ignore-identical-ids")?))
    }
}

/// A TREC run's score for each query and metric.
struct ScoredRun<'a> {
    names: Vec<String>,
    scorer: &'a Scorer,
    /// In the order of the judgements.
    queries: Vec<&'a str>,
    /// By query, then by metric.
    scores: Vec<Score>,
    /// Judged queries that the run lacks.
    missing: Vec<&'a str>,
    missing_are_scored: bool,
    /// The run's queries that have no judgements.
    unjudged: Vec<&'a str>,
}

impl<'a> ScoredRun<'a> {
    fn new(
        names: Vec<String>,
        scorer: &'a Scorer,
        scoring: &Scoring,
        run: &'a TrecRun,
        links: &[Option<usize>],
        args: &Args,
    ) -> Self {
        let judgements = scorer.judgements();
        let mut rankings = vec![None; judgements.queries().len()];
        let mut unjudged = Vec::new();
        for ((name, ids), link) in run.rankings().zip(links) {
            match *link {
                Some(query) => {
                    rankings[query] = Some(ids.filter(move |id| scoring.keeps_hit(name, id)))
                }
                None => unjudged.push(name),
            }
        }
        let (mut queries, mut scores, mut missing) = (Vec::new(), Vec::new(), Vec::new());
        let mut scratch = Scratch::default();
        let depth = args.depth.map_or(usize::MAX, usize::from);
        for (query, (name, ranking)) in judgements.queries().zip(rankings).enumerate() {
            if ranking.is_none() {
                missing.push(name);
            }
            if ranking.is_some() || !args.skip_missing {
                queries.push(name);
                scorer.score(
                    Some(query),
                    ranking.into_iter().flatten().take(depth),
                    &mut scratch,
                    &mut scores,
                );
            }
        }
        Self {
            names,
            scorer,
            queries,
            scores,
            missing,
            missing_are_scored: !args.skip_missing,
            unjudged,
        }
    }

    fn rows(&self) -> impl Iterator<Item = (&str, &[Score])> + Clone {
        self.queries.iter().copied().zip(self.scores.chunks(self.names.len()))
    }

    /// Per metric, its mean and the number of queries that have a value.
    fn means(&self) -> impl Iterator<Item = (Option<f64>, usize)> + Clone {
        (0..self.names.len()).map(|metric| {
            let values = self.rows().filter_map(|(_, scores)| scores[metric].ok());
            let count = values.clone().count();
            ((count > 0).then(|| values.sum::<f64>() / count as f64), count)
        })
    }

    fn write_json(&self, out: &mut impl Write) -> io::Result<()> {
        #[derive(Serialize)]
        #[serde(rename_all = "camelCase")]
        struct Json<'a, Means, Queries, Descriptions> {
            mean: Means,
            queries: Queries,
            metrics: Descriptions,
            max_grade: f64,
            missing_queries: &'a [&'a str],
            missing_queries_scored: bool,
            unjudged_queries: &'a [&'a str],
        }
        let descriptions: Vec<String> = self.scorer.describe().collect();
        let names = || self.names.iter();
        let rows = self.rows().map(|(query, scores)| {
            (query, Object(names().zip(scores.iter().map(|score| score.ok()))))
        });
        let json = Json {
            mean: Object(names().zip(self.means().map(|(mean, _)| mean))),
            queries: Object(rows),
            metrics: Object(names().zip(&descriptions)),
            max_grade: self.scorer.max_grade(),
            missing_queries: &self.missing,
            missing_queries_scored: self.missing_are_scored,
            unjudged_queries: &self.unjudged,
        };
        serde_json::to_writer(&mut *out, &json)?;
        writeln!(out)
    }

    fn write_text(&self, out: &mut impl Write, per_query: bool) -> io::Result<()> {
        let figure =
            |value: Option<f64>| value.map_or("-".to_owned(), |value| format!("{value:.4}"));
        if per_query {
            writeln!(out, "query\t{}", self.names.join("\t"))?;
            for (query, scores) in self.rows() {
                let figures: Vec<String> = scores.iter().map(|score| figure(score.ok())).collect();
                writeln!(out, "{query}\t{}", figures.join("\t"))?;
            }
            writeln!(out)?;
        }
        let width = self.names.iter().map(String::len).max().unwrap_or(0).min(60);
        for ((name, (mean, count)), description) in
            self.names.iter().zip(self.means()).zip(self.scorer.describe())
        {
            let gap = if count < self.queries.len() {
                format!("; has a value for only {count}")
            } else {
                String::new()
            };
            writeln!(out, "{name:width$}  {:>6}  {description}{gap}", figure(mean))?;
        }
        writeln!(out, "\nMean over {}.", counted(&self.queries))?;
        if let Some(first) = self.missing.first() {
            let fate = if self.missing_are_scored { "Scored as empty results" } else { "Left out" };
            writeln!(
                out,
                "{fate}: {} judged but missing from the run, such as `{first}`.",
                counted(&self.missing)
            )?;
        }
        if let Some(first) = self.unjudged.first() {
            writeln!(
                out,
                "Left out: {} without judgements, such as `{first}`.",
                counted(&self.unjudged)
            )?;
        }
        Ok(())
    }
}

fn counted(queries: &[&str]) -> String {
    if queries.len() == 1 { "1 query".to_owned() } else { format!("{} queries", queries.len()) }
}

/// Pairs written as a JSON object, without building one first.
struct Object<Pairs>(Pairs);

impl<K: Serialize, V: Serialize, Pairs: Iterator<Item = (K, V)> + Clone> Serialize
    for Object<Pairs>
{
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.clone())
    }
}
