//! The unjudged pairs of query and document whose labels could most change which setting wins.

use std::collections::BTreeMap;
use std::io::{self, Write};

use foldhash::HashMap;
use rufous_formats::export::write_records;
use rufous_judging::JudgementSet;
use rufous_model::{JudgementKey, Plan, Row, ShownField};
use rufous_store::{Detail, ResultsError, Run};

use crate::judgements::stored_judgements;
use crate::leaders::shortlist;
use crate::pass::Pass;

/// How many of the best settings contend, besides the baseline.
const LEADERS: usize = 5;
/// A hit that all contenders rank alike lifts them alike, so it counts for little.
const AGREEMENT_WEIGHT: f64 = 0.05;

/// A query and a document that leading settings returned for it, which has no grade yet.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct UnjudgedPair {
    /// The query as the judgements name it.
    pub query: String,
    /// The query's text.
    pub text: String,
    /// The document's id.
    pub id: String,
    /// The highest rank that one of the leading settings or the baseline gives it, from 1.
    pub best_rank: usize,
    /// How much its label could change which setting wins. It only orders the pairs of one list.
    pub priority: f64,
    /// What the job's `show` has of the document, by name.
    pub fields: BTreeMap<String, String>,
}

#[doc(hidden)]
impl UnjudgedPair {
    pub fn new(query: &str, text: &str, id: &str, best_rank: usize, priority: f64) -> Self {
        let [query, text, id] = [query, text, id].map(str::to_owned);
        Self { query, text, id, best_rank, priority, fields: BTreeMap::new() }
    }
}

/// The unjudged pairs with the highest priority.
#[derive(Debug, Default)]
pub struct UnjudgedList {
    /// The highest priority comes first, and equals are in the order of query and id.
    pub pairs: Vec<UnjudgedPair>,
    /// How many pairs there are, listed or not.
    pub total: u64,
}

impl UnjudgedList {
    /// Adds pairs, and holds no more than twice the `top` that are wanted.
    fn add(&mut self, pairs: PairsById, top: usize) {
        self.total += pairs.len() as u64;
        self.pairs.extend(pairs.into_values());
        if self.pairs.len() > top.saturating_mul(2) {
            self.keep_top(top);
        }
    }

    fn keep_top(&mut self, top: usize) {
        self.pairs.sort_unstable_by(|a, b| {
            let by_name = || (&a.query, &a.id).cmp(&(&b.query, &b.id));
            b.priority.total_cmp(&a.priority).then_with(by_name)
        });
        self.pairs.truncate(top);
    }
}

/// One judged query's pairs.
type PairsById = HashMap<String, UnjudgedPair>;

/// Lists the `top` unjudged hits of the baseline and of the settings that lead by the metric with the
/// index `target`, by their ranks alone. Those that the `set` has are left out.
pub fn unjudged_pairs<'a>(
    run: &'a Run,
    set: Option<&'a JudgementSet>,
    target: usize,
    depth: usize,
    top: usize,
) -> Pass<'a, UnjudgedList> {
    Box::pin(read_pairs(run, set, target, depth, top))
}

async fn read_pairs(
    run: &Run,
    set: Option<&JudgementSet>,
    target: usize,
    depth: usize,
    top: usize,
) -> Result<UnjudgedList, ResultsError> {
    let plan = &run.plan;
    let keys = match set.filter(|set| set.version() > 0) {
        Some(_) => run.loaded_plan().await?.query_keys(),
        None => Vec::new(),
    };
    let mut contenders =
        Vec::from_iter(shortlist(run, target).await?.contenders().iter().copied().take(LEADERS));
    contenders.extend(plan.grid.baseline());
    let judgements = stored_judgements(run).await?;
    let naming = JudgementKey::of(&plan.queries, &judgements);
    let name_of = |index: usize| {
        let query = &plan.queries[index];
        query.judged_as.as_deref().unwrap_or(naming.name(query))
    };
    // Queries of one text may share their judgements, and then one label serves them all. So their
    // pairs stay open until the last of them has been read.
    let last_with_name: HashMap<_, _> =
        (0..plan.queries.len()).map(|index| (name_of(index), index)).collect();
    let mut open: HashMap<&str, PairsById> = HashMap::default();

    let mut list = UnjudgedList::default();
    let mut scan = run.scan(Detail::Rankings).keeping_rankings_of(contenders);
    while let Some(rows) = scan.next().await? {
        let index = rows[0].element.query as usize;
        let (query, name) = (&plan.queries[index], name_of(index));
        if query.weight <= 0.0 {
            continue;
        }
        let judged_query = judgements.query(name);
        let mut pairs = open.remove(name).unwrap_or_default();
        for (id, ranks) in ranks_by_id(plan, &rows, depth) {
            let in_set = set.zip(keys.get(index)).and_then(|(set, key)| set.pair(key, id));
            let in_run = judged_query.and_then(|query| judgements.given_grade(query, id));
            if in_set.is_some() || in_run.is_some() {
                continue;
            }
            let pair = pairs
                .entry(id.to_owned())
                .or_insert_with(|| UnjudgedPair::new(name, &query.text, id, usize::MAX, 0.0));
            pair.best_rank = ranks.iter().flatten().copied().fold(pair.best_rank, usize::min);
            pair.priority += query.weight * label_impact(&ranks);
        }
        if last_with_name[name] == index {
            list.add(pairs, top);
        } else {
            open.insert(name, pairs);
        }
    }
    for pairs in open.into_values() {
        list.add(pairs, top);
    }
    list.keep_top(top);
    Ok(list)
}

/// Finds each document's rank in each row that has a ranking, where that is within `depth`.
fn ranks_by_id<'a>(
    plan: &'a Plan,
    rows: &'a [Row],
    depth: usize,
) -> HashMap<&'a str, Vec<Option<usize>>> {
    let ranked = Vec::from_iter(rows.iter().filter(|row| row.fetched.is_some()));
    let mut ranks = HashMap::default();
    for (index, row) in ranked.iter().enumerate() {
        for (rank, id) in (1..=depth).zip(row.scored_ids(plan)).filter(|(_, id)| !id.is_empty()) {
            ranks.entry(id).or_insert_with(|| vec![None; ranked.len()])[index].get_or_insert(rank);
        }
    }
    ranks
}

/// Estimates how much a document's label matters, from its rank under each contender. A label moves
/// the gap between two settings by the difference of their discounts for its document.
fn label_impact(ranks: &[Option<usize>]) -> f64 {
    let discount = |rank: &Option<usize>| rank.map_or(0.0, |rank| 1.0 / (rank as f64 + 1.0).log2());
    let mut discounts: Vec<_> = ranks.iter().map(discount).collect();
    // The same ranks in another order must tie to the last digit.
    discounts.sort_by(f64::total_cmp);
    let count = discounts.len() as f64;
    let gaps: f64 =
        discounts.iter().flat_map(|a| discounts.iter().map(move |b| (a - b).abs())).sum();
    let disagreement = gaps / (count * (count - 1.0)).max(1.0);
    let prominence = AGREEMENT_WEIGHT * discounts.iter().sum::<f64>() / count;
    disagreement + prominence
}

/// Writes the pairs as a table of judgements without grades, with a column for each shown field.
pub fn write_unjudged(
    pairs: &[UnjudgedPair],
    show: &[ShownField],
    out: &mut impl Write,
) -> io::Result<()> {
    let own = ["query", "docid", "rating", "search_text", "best_rank", "priority"];
    let heading = |ShownField { name, .. }: &ShownField| {
        let is_taken = own.iter().any(|own| own.eq_ignore_ascii_case(name));
        if is_taken { format!("show.{name}") } else { name.clone() }
    };
    let header = own.map(str::to_owned).into_iter().chain(show.iter().map(heading)).collect();
    let record = |pair: &UnjudgedPair| {
        let (rank, priority) = (pair.best_rank.to_string(), format!("{:.4}", pair.priority));
        let own =
            [pair.query.clone(), pair.id.clone(), String::new(), pair.text.clone(), rank, priority];
        let shown =
            show.iter().map(|field| pair.fields.get(&field.name).cloned().unwrap_or_default());
        own.into_iter().chain(shown).collect()
    };
    write_records([header].into_iter().chain(pairs.iter().map(record)), out)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn disagreement_counts_first_and_then_height() {
        let falling = [[Some(1), None], [Some(9), None], [Some(1), Some(1)], [Some(9), Some(9)]];
        assert!(falling.windows(2).all(|pair| label_impact(&pair[0]) > label_impact(&pair[1])));
        assert!(label_impact(&[Some(1)]) > label_impact(&[Some(2)]));
    }
}
