//! Asks a node what Kubernetes and Prometheus ask it.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

const PATIENCE: Duration = Duration::from_secs(180);

/// The status and body of a GET without a token, if anything answers.
pub fn probe(url: &str) -> Option<(u16, String)> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    runtime.block_on(async {
        let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).timeout(PATIENCE);
        let response = client.build().unwrap().get(url).send().await.ok()?;
        Some((response.status().as_u16(), response.text().await.ok()?))
    })
}

#[track_caller]
pub fn probe_until(url: &str, status: u16) {
    let start = Instant::now();
    loop {
        let answer = probe(url);
        if answer.as_ref().is_some_and(|answer| answer.0 == status) {
            return;
        }
        assert!(start.elapsed() < PATIENCE, "{url} gives {answer:?}, not {status}");
        std::thread::sleep(Duration::from_millis(50));
    }
}

/// Each sample of a node's `/metrics`, by its name with its labels.
pub fn scrape(api: &str) -> BTreeMap<String, f64> {
    let (status, page) = probe(&format!("{api}/metrics")).unwrap();
    assert_eq!(status, 200, "{page}");
    let samples = page.lines().filter(|line| !line.starts_with('#'));
    samples
        .map(|line| line.rsplit_once(' ').unwrap())
        .map(|(name, value)| (name.to_owned(), value.parse().unwrap()))
        .collect()
}
