//! The least that a reqwest client can do: `bare-requests URL REQUESTS CONCURRENCY` reads and drops each body.

use std::error::Error;

// One thread is the cheapest way to run it.
#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [url, requests, concurrency] = &arguments[..] else {
        return Err("usage: bare-requests URL REQUESTS CONCURRENCY".into());
    };
    let (requests, concurrency): (usize, usize) = (requests.parse()?, concurrency.parse()?);
    let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).build()?;
    let mut loops = tokio::task::JoinSet::new();
    for first in 0..concurrency {
        let (client, url) = (client.clone(), url.clone());
        loops.spawn(async move {
            for request in (first..requests).step_by(concurrency) {
                let response = client.get(format!("{url}&tie={request}")).send().await?;
                let mut response = response.error_for_status()?;
                while response.chunk().await?.is_some() {}
            }
            Ok::<_, reqwest::Error>(())
        });
    }
    Ok(loops.join_all().await.into_iter().collect::<Result<(), _>>()?)
}
