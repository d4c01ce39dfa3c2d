//! The preflight: picks a job's first elements, and checks from their results whether the rest is
//! worth running.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use rufous_metrics::Judgements;
use rufous_model::{
    Diagnostic, DriftCheck, Element, FailureKind, Plan, Ranking, Row, Search, SearchBudget, Service,
};
use rufous_search::{Restriction, Rng};
use rufous_store::Tally;

/// The number of elements in the first round, which shows whether the service answers at all.
pub(crate) const CONTACT_ELEMENTS: usize = 8;
const SAMPLE_QUERIES: usize = 100;
const COMPARISONS_PER_AXIS: usize = 12;
/// If this many queries return no judged hit, that is too many to be chance.
const ENOUGH_QUERIES: usize = 20;

/// Picks evenly spaced queries, each under its own setting. Uses only judged queries if there are
/// any.
fn spread_sample(plan: &Plan) -> Vec<Element> {
    if let Some(search) = &plan.search {
        return search_sample(plan, search);
    }
    let mut queries: Vec<u32> = (0..)
        .zip(&plan.queries)
        .filter(|(_, query)| query.judged_as.is_some())
        .map(|(index, _)| index)
        .collect();
    if queries.is_empty() {
        queries.extend(0..plan.queries.len() as u32);
    }
    let distinct = queries.len().min(SAMPLE_QUERIES);
    let element = |turn: usize| {
        let scattered = (turn as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        let place = (u128::from(scattered) * u128::from(plan.grid.allowed_points())) >> 64;
        let setting = plan.grid.nth_setting(place as u64);
        Element { query: queries[turn % distinct * queries.len() / distinct], setting }
    };
    (0..distinct.max(COMPARISONS_PER_AXIS)).map(element).collect()
}

/// Picks a smaller sample for a search: training queries only, under settings drawn from the seed.
fn search_sample(plan: &Plan, search: &Search) -> Vec<Element> {
    let (mut rng, mut queries) = (Rng::new(search.seed, u64::MAX), search.training.clone());
    rng.shuffle(&mut queries);
    let queries = queries.into_iter().cycle().take(SearchBudget::LEAST_PREFLIGHT as usize);
    queries.map(|query| Element { query, setting: plan.grid.draw(&mut rng) }).collect()
}

/// Lists pairs of elements that differ only in `axis`, and there by half its length or more.
fn comparisons(plan: &Plan, axis: usize) -> Vec<(Element, Element)> {
    let count = plan.grid.axes[axis].values.len();
    let pair = |element: Element| {
        let far = if plan.grid.position(element.setting, axis) < count / 2 { count - 1 } else { 0 };
        let other = Element { setting: plan.grid.step(element.setting, axis, far)?, ..element };
        Some((element.min(other), element.max(other)))
    };
    let mut pairs: Vec<_> = spread_sample(plan)
        .into_iter()
        .filter_map(pair)
        .take(COMPARISONS_PER_AXIS)
        .filter(|(a, b)| a != b)
        .collect();
    pairs.sort();
    pairs.dedup();
    pairs
}

/// Lists the elements of both preflight rounds, each once. The drift check's are among them.
pub(crate) fn sample(plan: &Plan) -> Vec<Element> {
    let compared = (0..plan.grid.axes.len())
        .flat_map(|axis| comparisons(plan, axis))
        .flat_map(|(a, b)| [a, b]);
    let most =
        plan.search.as_ref().map_or(usize::MAX, |it| SearchBudget::of(plan, it).preflight as usize);
    let mut seen = HashSet::new();
    let mut is_new = |element: &Element| seen.insert(*element);
    let mut sample: Vec<_> =
        spread_sample(plan).into_iter().chain(compared).filter(&mut is_new).take(most).collect();
    sample.extend(plan.drift_check.iter().flat_map(DriftCheck::elements).filter(is_new));
    sample
}

fn failure_kinds(tally: &Tally) -> impl Iterator<Item = FailureKind> {
    tally.failures.keys().filter_map(|code| code.parse().ok())
}

fn describe_ids(plan: &Plan) -> String {
    let selectors = plan.sources.iter().filter_map(Service::selectors);
    let described: BTreeSet<_> = selectors.map(|spec| spec.describe_ids()).collect();
    Vec::from_iter(described).join(" or ")
}

/// Returns a reason to stop the job if no element was answered, or if a target is unreachable. In
/// the first round, HTTP 400 and 422 are tolerated, since other settings may be accepted.
pub(crate) fn check_answers(plan: &Plan, rows: &[Row], is_first_round: bool) -> Option<Diagnostic> {
    let mut by_target: BTreeMap<Vec<usize>, Vec<Row>> = BTreeMap::new();
    for row in rows {
        let targets =
            plan.sources_of(row.element).map(|source| plan.target(source, row.element.setting).0);
        by_target.entry(targets.collect()).or_default().push(row.clone());
    }
    let is_unreachable = |tally: &Tally| {
        tally.scored == 0
            && failure_kinds(tally)
                .all(|kind| matches!(kind, FailureKind::Connect | FailureKind::Tls))
    };
    let tally = by_target
        .values()
        .map(|rows| Tally::of(rows))
        .find(is_unreachable)
        .unwrap_or_else(|| Tally::of(rows));
    let (reason, failure) = tally
        .failures
        .iter()
        .max_by_key(|(_, failure)| failure.count)
        .filter(|_| tally.scored == 0)?;
    if is_first_round
        && failure_kinds(&tally).any(|kind| matches!(kind, FailureKind::Http(400 | 422)))
    {
        return None;
    }
    let ids = describe_ids(plan);
    let mut console_fix = None;
    let (cause, fix) = match reason.parse() {
        Ok(FailureKind::Connect) => {
            console_fix = Some("start it, or correct its address");
            let fix = "start it, or correct its address (--connection replaces the job's)";
            ("the service cannot be reached".to_owned(), fix)
        }
        Ok(FailureKind::Tls) => (
            "no trusted connection could be made".to_owned(),
            "for a private CA, name its certificate in `caFile` or SSL_CERT_FILE; if the service wants a certificate of yours, check `clientCert`",
        ),
        Ok(FailureKind::Timeout) => (
            "the service does not answer in time".to_owned(),
            "check that it is healthy, or allow an element more time",
        ),
        Ok(FailureKind::Http(401 | 403)) => (
            "the service refuses the credentials".to_owned(),
            "check `auth`, or the Authorization header",
        ),
        Ok(FailureKind::NoHitList | FailureKind::NoIds) => (
            format!("the selector {ids} matches nothing"),
            "correct `engine`, `idField` or `ids`, and let the request return that field (`_source`, `fl`)",
        ),
        _ => {
            console_fix = Some("edit the job, and press Try one request to see the answer");
            let fix = "`rufous check JOB --probe` shows one request and its answer";
            ("the service gives no usable answer".to_owned(), fix)
        }
    };
    let (count, example) = (tally.failed(), &failure.example);
    let problem =
        format!("{cause}: all of the first {count} elements failed, with {reason}\n  {example}");
    Some(match console_fix {
        Some(wording) => Diagnostic::new(problem).fix(fix).console_fix(wording),
        None => Diagnostic::new(problem).fix(fix),
    })
}

/// Checks that the returned ids match the judgements. `Ok(Some(_))` is a warning, and an error
/// stops the job.
pub(crate) fn check_hits(
    plan: &Plan,
    rows: &[Row],
    judgements: &Judgements,
) -> Result<Option<String>, Diagnostic> {
    let rankings =
        || rows.iter().filter_map(|row| Some((row.element.query, &row.fetched.as_ref()?.ranking)));
    if rankings().next().is_none()
        || !plan.metrics.iter().any(|metric| metric.formula.needs_judgements())
    {
        return Ok(None);
    }
    if rankings().all(|(_, ranking)| ranking.is_empty()) {
        let (count, ids) = (rankings().count(), describe_ids(plan));
        let problem = format!("none of the first {count} responses has a hit at {ids}");
        // Where the sample was the whole job there is no request left to save.
        return if rows.len() as u64 == plan.elements() {
            Ok(Some(problem))
        } else {
            Err(Diagnostic::new(problem)
                .fix("check the selector, the index and the query parameter"))
        };
    }

    // A few labels need not be among the first hits, and are for ids that the service has returned.
    if !plan.judgement_file().exists() {
        return Ok(None);
    }
    let judged = || {
        rankings().filter_map(|(query, ranking)| {
            Some((
                query,
                judgements.query(plan.queries[query as usize].judged_as.as_ref()?)?,
                ranking,
            ))
        })
    };
    if judged()
        .any(|(_, query, ranking)| ranking.ids().any(|id| judgements.grade(query, id).is_some()))
    {
        return Ok(None);
    }
    let first_id = |ranking: &Ranking| ranking.ids().find(|id| !id.is_empty()).map(str::to_owned);
    let example = judged().find_map(|(query, at, ranking)| {
        Some((query, first_id(ranking)?, judgements.judged(at).next()?.0))
    });
    let Some((query, served, wanted)) = example else { return Ok(None) };
    let problem = format!(
        "no id in the first {} responses is judged for its query: for {:?} the service returns {served:?}, and {} has {wanted:?}",
        rankings().count(),
        plan.queries[query as usize].text,
        plan.judgements.file,
    );
    let served: HashSet<&str> = rankings().flat_map(|(_, ranking)| ranking.ids()).collect();
    if !(0..judgements.queries().len())
        .any(|query| judgements.judged(query).any(|(id, _)| served.contains(id)))
    {
        return Err(Diagnostic::new(problem)
            .fix("select the field that holds the judged ids, with `idField` or `ids`"));
    }
    if judged().map(|(query, ..)| query).collect::<HashSet<_>>().len() >= ENOUGH_QUERIES {
        return Err(Diagnostic::new(problem)
            .fix("check that the queries and the judgements use the same query ids"));
    }
    Ok(Some(problem))
}

/// Returns a warning for each source that cannot contribute properly to the merge.
pub(crate) fn check_sources(plan: &Plan, rows: &[Row], judgements: &Judgements) -> Vec<String> {
    let Some(merge) = &plan.merge else { return Vec::new() };
    let judged: HashSet<_> = (0..judgements.queries().len())
        .flat_map(|query| judgements.judged(query).map(|(id, _)| id))
        .collect();
    let mut warnings = Vec::new();
    for (source, service) in plan.sources.iter().enumerate() {
        if let Some(problem) = source_problem(rows, source, &judged, merge.uses_scores()) {
            warnings.push(format!("the source `{}` {problem}", service.name));
        }
    }
    warnings
}

/// Says what is wrong with one source's answers, as a phrase that follows the source's name.
fn source_problem(
    rows: &[Row],
    source: usize,
    judged_ids: &HashSet<&str>,
    needs_scores: bool,
) -> Option<String> {
    let source_rows: Vec<_> =
        rows.iter().flat_map(|row| &row.sources).filter(|row| row.source == source).collect();
    let first = source_rows.first()?;
    let rankings: Vec<&Ranking> =
        source_rows.iter().filter_map(|row| Some(&row.fetched.as_ref()?.ranking)).collect();
    if rankings.is_empty() {
        let detail = &first.failure.as_ref()?.detail;
        return Some(format!("answered none of its first requests: {detail}"));
    }
    let Some(with_hits) = rankings.iter().find(|ranking| !ranking.is_empty()) else {
        return Some("has no hit in its first responses".to_owned());
    };
    if !judged_ids.is_empty()
        && !rankings.iter().copied().flat_map(Ranking::ids).any(|id| judged_ids.contains(id))
    {
        let id = with_hits.ids().next()?;
        return Some(format!(
            "returns no judged id, but ones like {id:?}; hits are merged by their ids"
        ));
    }
    if needs_scores && rankings.iter().all(|ranking| ranking.scores().is_empty()) {
        return Some("gives no scores, so its ranks stand in; ask for them (Solr: fl=id,score), or name them with `scores`".to_owned());
    }
    None
}

/// Returns a warning for each axis that changed no ranking.
pub(crate) fn check_axes(plan: &Plan, rows: &[Row]) -> Vec<String> {
    (0..plan.grid.axes.len()).filter_map(|axis| axis_warning(plan, rows, axis)).collect()
}

/// Returns whether [`check_axes`] warns of this axis.
pub(crate) fn changed_no_ranking(plan: &Plan, rows: &[Row], axis: usize) -> bool {
    axis_warning(plan, rows, axis).is_some()
}

fn axis_warning(plan: &Plan, rows: &[Row], axis: usize) -> Option<String> {
    let mut count = 0_usize;
    for (a, b) in comparisons(plan, axis) {
        if plan.rewrites_alike(axis, a, b) {
            continue;
        }
        // A small budget may not reach every axis, and a few of its comparisons prove nothing.
        let (a, b) = (find_row(rows, a)?, find_row(rows, b)?);
        let (Some(a), Some(b)) = (&a.fetched, &b.fetched) else { continue };
        if !a.ranking.ids().eq(b.ranking.ids()) {
            return None;
        }
        if !a.ranking.is_empty() {
            count += 1;
        }
    }
    if count == 0 {
        return None;
    }
    let name = &plan.grid.axes[axis].name;
    Some(format!(
        "the axis `{name}` changed no ranking in {count} comparisons of distant values; check that the service reads it"
    ))
}

/// Finds an element's row in `rows`, which must be sorted by element.
fn find_row(rows: &[Row], element: Element) -> Option<&Row> {
    let index = rows.binary_search_by_key(&element, |row| row.element).ok()?;
    Some(&rows[index])
}
