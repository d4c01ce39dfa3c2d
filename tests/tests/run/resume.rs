//! `--resume` and `--retry-failed` on one machine.

use std::collections::HashSet;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rufous_tests::{Folder, Reply, Service, ranked, undisturbed};
use serde_json::json;

/// A service that is broken until the flag is cleared.
fn mendable(
    broken: impl Fn(&rufous_tests::Request) -> Option<Reply> + Send + Sync + 'static,
) -> (Service, Arc<AtomicBool>) {
    let is_broken = Arc::new(AtomicBool::new(true));
    let flag = is_broken.clone();
    (
        Service::start(move |request| {
            broken(request)
                .filter(|_| flag.load(Ordering::SeqCst))
                .unwrap_or_else(|| ranked(request))
        }),
        is_broken,
    )
}

#[cfg(unix)]
#[test]
fn a_run_goes_on_after_ctrl_c_or_a_kill_without_asking_again() {
    let fields = json!({
        "resultFiles": true,
        "expectResultsFromBatchCalculations": true,
        "limits": { "concurrency": 8, "adaptive": false },
    });
    let expected = undisturbed(10, 100, fields.clone());
    for signal in ["-INT", "-KILL"] {
        let (service, is_broken) =
            mendable(|request| (request.number >= 600).then_some(Reply::Hang));
        let folder = Folder::with_job(&service.url(), 10, 100, fields.clone());
        let mut child = folder
            .command(&["run", "job.json", "--out", "out"])
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        service.wait_for(608);
        assert!(
            Command::new("kill")
                .args([signal, &child.id().to_string()])
                .status()
                .unwrap()
                .success()
        );
        assert!(!child.wait().unwrap().success());

        let kept: HashSet<_> = folder
            .export("out/shop")
            .iter()
            .map(|row| format!("{} {}", row["query"], row["params"]["w"]))
            .collect();
        assert!(!kept.is_empty());
        // Batches are cancelled one by one, so another may still get the first one's permits.
        let before = service.count();
        is_broken.store(false, Ordering::SeqCst);
        let summary = folder.run_job(&["--resume"]).expect(0).json();
        assert_eq!(summary["rows"].as_array().unwrap().len(), 1000);
        assert_eq!(
            summary["requests"].as_u64().unwrap() - summary["repeats"].as_u64().unwrap(),
            1000
        );
        let again = &service.requests()[before..];
        assert_eq!(again.len(), 1000 - kept.len());
        assert!(again.iter().all(|request| !kept.contains(&format!(
            "{:?} {:?}",
            request.param("q"),
            request.param("w")
        ))));
        assert_eq!(folder.results(), expected);
    }
}

#[test]
fn retry_failed_asks_for_the_failed_elements_only() {
    let (service, is_broken) =
        mendable(|request| (request.param("w") == "3").then(|| Reply::status(400, "no")));
    let folder = Folder::with_job(&service.url(), 10, 5, json!({}));
    folder.run_job(&[]).expect(3);
    is_broken.store(false, Ordering::SeqCst);
    folder.run_job(&["--resume"]).expect(3);
    assert_eq!(service.count(), 50);
    folder.run_job(&["--retry-failed"]).expect(0);
    assert_eq!(service.count(), 60);
    assert_eq!(folder.results(), undisturbed(10, 5, json!({})));
}

#[test]
fn a_changed_job_or_input_is_not_resumed() {
    let service = Service::start(ranked);
    let folder = Folder::with_job(&service.url(), 2, 2, json!({}));
    folder.run_job(&["--resume"]).expect(2).says("no run to resume");
    folder.run_job(&[]).expect(0);
    let job = folder.read("job.json");
    folder.write("job.json", job.replace("\"end\":2", "\"end\":3"));
    folder.run_job(&["--resume"]).expect(2).says("grid has changed");
    folder.write("job.json", job);
    folder.write("qrels.txt", folder.read("qrels.txt") + "q0 0 d18 1\n");
    folder.run_job(&["--resume"]).expect(2).says("qrels.txt has changed");
    assert_eq!(service.count(), 4);
}
