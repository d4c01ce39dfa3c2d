//! A program's own policies and score functions.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use rufous::fresh::{
    Cell, Computed, FreshRead, Freshener, Fresheners, Needs, Policy, ScoreFunction, Setup,
};
use rufous::messages::{Await, Submit};
use rufous::{BoxError, Job, Node, SourceHit};
use rufous_tests::{Folder, Index};
use serde_json::{Value, json};
use tokio::sync::Barrier;

#[derive(Clone, Default)]
struct Log(Arc<Mutex<Vec<String>>>);

impl Log {
    fn add(&self, line: impl Into<String>) {
        self.0.lock().unwrap().push(line.into());
    }

    fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.0.lock().unwrap())
    }
}

fn table(value: &str) -> BTreeMap<String, String> {
    [("key".to_owned(), value.to_owned())].into()
}

fn names(param: impl Fn(&str) -> Option<Value>) -> String {
    ["a", "b", "c", "d"].map(|name| param(name).unwrap().as_str().unwrap().to_owned()).join(" ")
}

/// Calls a cell fresh once it is 7, or has the hit `new`.
struct UntilNew {
    log: Log,
    /// Holds the first answers back until this many have been asked for.
    together: Option<Arc<Barrier>>,
}

impl Policy for UntilNew {
    fn needs(&self) -> Needs {
        let needs = Needs::new().own_column().table("shared", table("policy"));
        ["a", "b", "c"].iter().fold(needs, |needs, name| needs.param(name, "policy"))
    }

    async fn setup(&mut self, _: &Setup) -> Result<(), BoxError> {
        self.log.add("policy up");
        Ok(())
    }

    async fn is_fresh(&self, cell: &Cell<'_>) -> Result<bool, BoxError> {
        assert!(cell.stored("P@4").is_err(), "it is not declared");
        let stored = cell.own()?.ok_or("it has no value")?;
        let is_new = stored.value == Some(7.0) || stored.ids == ["new"];
        if let Some(together) = self.together.as_ref().filter(|_| !is_new) {
            together.wait().await;
        }
        Ok(is_new)
    }

    fn cleanup(&mut self) {
        self.log.add("policy down");
    }
}

/// Does what the parameter `act` says.
struct Actor(Log);

impl ScoreFunction for Actor {
    fn needs(&self) -> Needs {
        let needs = Needs::new().table("shared", table("function")).table("own", table("function"));
        ["a", "b", "c", "d"].iter().fold(needs, |needs, name| needs.param(name, "function"))
    }

    async fn setup(&mut self, setup: &Setup) -> Result<(), BoxError> {
        self.0.add(format!("function up: {}", names(|name| setup.param(name).cloned())));
        Ok(())
    }

    async fn compute(&self, cell: &Cell<'_>) -> Result<Computed, BoxError> {
        let tables = json!([cell.lookup("shared", "key")?, cell.lookup("own", "key")?]);
        self.0.add(format!("computed: {} {tables}", names(|name| cell.param(name).cloned())));
        match cell.param("act").and_then(Value::as_str) {
            Some("fail") => Err("the model is away".into()),
            Some("panic") => panic!("as told"),
            Some("hang") => std::future::pending().await,
            Some("nan") => Ok(Computed::Value(f64::NAN)),
            Some("hits") => Ok(Computed::Hits(vec![SourceHit::new("new")])),
            _ => Ok(Computed::Value(7.0)),
        }
    }

    fn cleanup(&mut self) {
        self.0.add("function down");
    }
}

struct Bench {
    index: Index,
    folder: Folder,
    node: Node,
    fresheners: Fresheners,
    log: Log,
}

impl Bench {
    /// With a finished run of 3 queries under 2 settings.
    async fn start(together: Option<usize>) -> Self {
        let (index, log) = (Index::start(), Log::default());
        let folder =
            Folder::with_job(&index.url(), 3, 2, json!({ "timeouts": { "element": "3s" } }));
        let (of_policy, of_function) = (log.clone(), log.clone());
        let together = together.map(|count| Arc::new(Barrier::new(count)));
        let node = Node::builder(folder.path().join("out").to_string_lossy())
            .policy("until-new", move || UntilNew {
                log: of_policy.clone(),
                together: together.clone(),
            })
            .score_function("actor", move || Actor(of_function.clone()));
        let node = node.start().await.unwrap();
        let bench = Self { fresheners: node.fresheners("shop"), index, folder, node, log };
        bench.run_job().await;
        bench
    }

    async fn run_job(&self) -> usize {
        let job = Job::from_file(self.folder.path().join("job.json")).unwrap();
        self.node.ask(Await(self.node.ask(Submit::new(job)).await.unwrap())).await.unwrap();
        self.index.new_searches()
    }
}

fn own(column: &str) -> Freshener {
    Freshener::new(column, "custom:until-new").function("custom:actor")
}

fn one_cell() -> FreshRead {
    FreshRead::new().query("q1").axis("w", "2")
}

#[tokio::test]
async fn parameters_have_their_order_and_the_policys_table_wins_a_clash() {
    let Bench { fresheners, log, folder, .. } = &Bench::start(None).await;
    let before = folder.export("out");
    let freshener = own("nDCG@10").param("a", "registered").param("b", "registered");
    fresheners.register(freshener).await.unwrap();
    let reader = fresheners.reader();
    let found = reader.read(one_cell().param("a", "read")).await.unwrap();
    assert_eq!(
        log.take(),
        [
            "policy up",
            "function up: registered registered policy function",
            r#"computed: read registered policy function ["policy","function"]"#
        ]
    );
    assert_eq!((found.recomputed, found.run_id()), (1, "0002"));
    assert_eq!(found.rows().await.unwrap()[0].metrics["nDCG@10"], 7.0);
    let mut expected = before;
    expected[3]["metrics"]["nDCG@10"] = 7.0.into();
    assert_eq!(folder.export("out"), expected);
}

#[tokio::test]
async fn each_reader_sets_up_once_and_cleans_up_on_a_change_a_removal_or_closing() {
    let Bench { fresheners, log, folder, .. } = &Bench::start(None).await;
    let life = || {
        let lines = log.take().into_iter().filter(|line| !line.starts_with("computed"));
        Vec::from_iter(lines.map(|line| line.split(':').next().unwrap().to_owned())).join(", ")
    };
    let (up, down) = ("policy up, function up", "policy down, function down");
    let reader = fresheners.reader();
    let read = async || reader.read(FreshRead::new()).await.unwrap().recomputed;
    fresheners.register(own("nDCG@10")).await.unwrap();
    assert_eq!((read().await, read().await, life()), (6, 0, up.to_owned()));

    fresheners.register(own("nDCG@10")).await.unwrap();
    assert_eq!(life(), down);
    assert_eq!((read().await, life()), (0, up.to_owned()));

    let by_command = [
        "fresh",
        "add",
        "out",
        "nDCG@10",
        "--policy",
        "custom:until-new",
        "--function",
        "custom:actor",
    ];
    folder.run(&by_command).expect(0);
    assert_eq!((read().await, life()), (0, format!("{down}, {up}")));
    folder.run(&["best", "out", "--fresh"]).expect(2).says("this program has no");

    let other = fresheners.reader();
    other.read(FreshRead::new()).await.unwrap();
    other.close();
    assert_eq!(life(), format!("{up}, {down}"));
    assert!(fresheners.remove("nDCG@10").await.unwrap());
    assert_eq!((life(), read().await, life()), (down.to_owned(), 0, String::new()));
}

#[tokio::test(flavor = "multi_thread")]
async fn fifty_readers_of_a_stale_cell_cause_one_recomputation() {
    let Bench { fresheners, log, .. } = &Bench::start(Some(50)).await;
    fresheners.register(own("nDCG@10")).await.unwrap();
    let shared = Arc::new(fresheners.reader());
    let mut reads = tokio::task::JoinSet::new();
    for number in 0..50 {
        let reader = if number < 25 { shared.clone() } else { Arc::new(fresheners.reader()) };
        reads.spawn(async move { reader.read(one_cell()).await.unwrap().rows().await.unwrap() });
    }
    for rows in reads.join_all().await {
        assert_eq!((&rows[0].metrics["nDCG@10"], rows[0].stale), (&json!(7.0), false));
    }
    let log = log.take();
    let count = |start: &str| log.iter().filter(|line| line.starts_with(start)).count();
    assert_eq!((count("computed"), count("policy up")), (1, 26));
}

#[tokio::test(flavor = "multi_thread")]
async fn readers_that_wait_share_a_recomputation_that_times_out() {
    let Bench { fresheners, log, .. } = &Bench::start(None).await;
    fresheners.register(own("nDCG@10").param("act", "hang")).await.unwrap();
    let reader = fresheners.reader();
    let (first, second) = tokio::join!(reader.read(one_cell()), reader.read(one_cell()));
    for found in [first.unwrap(), second.unwrap()] {
        assert!(found.stale == 1 && found.warnings[0].ends_with("no answer within 3s"));
    }
    assert_eq!(log.take().iter().filter(|line| line.starts_with("computed")).count(), 1);
}

#[tokio::test]
async fn a_function_that_goes_wrong_leaves_the_old_value_marked_as_stale() {
    let Bench { fresheners, folder, .. } = &Bench::start(None).await;
    fresheners.register(own("nDCG@10")).await.unwrap();
    let (reader, before) = (fresheners.reader(), folder.export("out"));
    for (act, reason) in [
        ("fail", "the model is away"),
        ("panic", "panicked"),
        ("nan", "no finite value"),
        ("hits", "no finite value"),
    ] {
        let found = reader.read(one_cell().param("act", act)).await.unwrap();
        let row = found.rows().await.unwrap().remove(0);
        assert!(row.stale && found.warnings[0].ends_with(reason), "{:?}", found.warnings);
        assert_eq!((found.run_id(), &json!(row.metrics)), ("0001", &before[3]["metrics"]));
    }
}

#[tokio::test]
async fn a_programs_own_ranking_is_scored_but_no_job_takes_it_for_the_services() {
    let bench = Bench::start(None).await;
    bench.fresheners.register(own("rankings").param("act", "hits")).await.unwrap();
    let rows = bench.fresheners.reader().read(one_cell()).await.unwrap().rows().await.unwrap();
    assert_eq!(
        (&rows[0].ids, &rows[0].metrics["P@4"]),
        (&Some(vec!["new".to_owned()]), &json!(0.0))
    );

    bench.log.take();
    bench.folder.change_job(json!({ "freshness": { "policy": "custom:until-new" } }));
    assert_eq!(bench.run_job().await, 6);
    assert_eq!(bench.log.take(), ["policy up", "policy down"]);
}

#[tokio::test]
async fn a_policy_that_declares_no_rankings_does_not_read_them() {
    let Bench { fresheners, folder, .. } = &Bench::start(None).await;
    // Rankings are the end of a part.
    for (name, mut bytes) in folder.files("out/shop/runs/0001/parts") {
        bytes.pop();
        folder.write(&format!("out/shop/runs/0001/parts/{name}"), bytes);
    }
    let reader = fresheners.reader();
    fresheners.register(Freshener::new("rankings", "never")).await.unwrap();
    assert_eq!(reader.read(FreshRead::new()).await.unwrap().stale, 0);
    let shelf_life = Freshener::new("rankings", "shelf-life").param("maxAge", "1h");
    fresheners.register(shelf_life).await.unwrap();
    assert!(reader.read(FreshRead::new()).await.err().unwrap().to_string().contains("damaged"));
}
