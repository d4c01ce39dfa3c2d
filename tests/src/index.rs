//! A service whose index has a version, which its rankings depend on.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::json;

use crate::{Reply, Service, scored};

pub struct Index {
    pub service: Service,
    version: Arc<AtomicUsize>,
    counted: AtomicUsize,
}

impl Index {
    /// `/version` reports the version, beside a number that always changes.
    pub fn start() -> Self {
        let version = Arc::new(AtomicUsize::new(1));
        let current = version.clone();
        let service = Service::start(move |request| {
            let (version, mut request) = (current.load(Ordering::SeqCst), request.clone());
            if request.path == "/version" {
                return Reply::json(json!({ "version": version, "calls": request.number }));
            }
            request.params.push(("version".to_owned(), version.to_string()));
            scored(&request)
        });
        Self { service, version, counted: AtomicUsize::new(0) }
    }

    pub fn url(&self) -> String {
        self.service.url()
    }

    pub fn rebuild(&self) {
        self.version.fetch_add(1, Ordering::SeqCst);
    }

    /// How many searches have arrived since the last call.
    pub fn new_searches(&self) -> usize {
        let all = self.service.requests().iter().filter(|it| it.path != "/version").count();
        all - self.counted.swap(all, Ordering::SeqCst)
    }

    /// Asserts what each of a day's reruns costs. `run` runs `job.json` and gives its report.
    pub fn assert_reruns_pay_for_changes_only(
        &self,
        folder: &crate::Folder,
        run: impl Fn() -> serde_json::Value,
    ) {
        let costs = |searches: usize, reused: usize| {
            let report = run();
            assert_eq!((self.new_searches(), &report["reused"]), (searches, &json!(reused)));
            folder.results()
        };
        let freshness = json!({
            "policy": ["shelf-life", "index-version"],
            "maxAge": "12h",
            "versionUrl": "/version",
            "versionPath": "$.version",
        });
        folder.change_job(json!({ "grid": { "w": [1, 2, 4] }, "freshness": freshness }));
        let first = costs(150, 0);
        assert!(costs(0, 150) == first, "an unchanged rerun differs");

        folder.change_job(json!({ "grid": { "w": [1, 2, 3, 4] } }));
        let wider = costs(50, 150);
        let searches = self.service.requests().into_iter().filter(|it| it.path != "/version");
        assert!(searches.skip(150).all(|request| request.param("w") == "3"));

        self.rebuild();
        let rebuilt = costs(200, 0);
        assert!(rebuilt != wider, "the new index changed nothing");

        folder.write("qrels.txt", folder.read("qrels.txt").replace("d19", "d18"));
        let rejudged = costs(0, 200);
        assert!(rejudged != rebuilt, "the new judgements changed nothing");

        folder.change_job(json!({ "freshness": null }));
        assert!(costs(200, 0) == rejudged, "reuse changed the results");
    }
}
