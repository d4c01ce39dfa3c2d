//! Federated jobs on several workers, and the route that fans one query out.

use std::sync::Barrier;
use std::time::Duration;

use rufous_tests::{Cluster, Folder, Gate, Reply, Server, Service, scored};
use serde_json::{Value, json};

#[test]
fn three_workers_send_each_request_once_and_lose_nothing_when_one_dies() {
    let job = |service: &Service| {
        Folder::with_sources(&service.url(), 60, 30, json!({ "batchSize": 12 }))
    };
    let calm = Service::start(scored);
    let expected = job(&calm);
    Cluster::start(&expected, 3).submit().finish().expect(0);
    assert_eq!(calm.count(), 120);

    let gate = Gate::at(70);
    let service = Service::start(gate.before(scored));
    let folder = job(&service);
    let cluster = Cluster::start(&folder, 3);
    let run = cluster.submit();
    service.wait_for(71);
    cluster.workers[0].signal("KILL");
    gate.open();
    run.finish().expect(0);
    assert!(folder.results() == expected.results(), "the results differ");
}

fn search(service: &Service, sources: Value) -> Value {
    let params = json!({ "q": "{{query}}" });
    let job =
        json!({ "url": service.url(), "engine": "solr", "params": params, "sources": sources });
    json!({ "job": job, "query": "red & \"blue\"" })
}

fn serve(folder: &Folder, more: &[&str]) -> Server {
    Server::start(&mut folder.command(&[&["serve", "--api", "127.0.0.1:0"], more].concat()))
}

#[test]
fn the_route_has_all_sources_in_flight_together_and_a_hung_one_only_times_out() {
    // None is answered before all have arrived.
    let together = Barrier::new(4);
    let service = Service::start(move |request| {
        together.wait();
        std::thread::sleep(Duration::from_millis(200));
        if request.path == "/hung" { Reply::Hang } else { Reply::solr(["d1", &request.path[1..]]) }
    });
    let at = |path: &str| format!("{}/{path}", service.url());
    let sources = json!({
        "a": { "url": at("a") },
        "hung": { "url": at("hung"), "timeout": "2s" },
        "b": { "url": at("b") },
        "c": { "url": at("c") },
    });
    let folder = Folder::default();
    let found =
        serve(&folder, &[]).call("POST /api/v1/search", search(&service, sources)).json(200);

    let ids: Vec<_> = found["merged"].as_array().unwrap().iter().map(|hit| &hit["id"]).collect();
    assert_eq!(ids, ["d1", "a", "b", "c"]);
    assert_eq!(found["sources"]["b"]["hits"][1], json!({ "id": "b", "score": null }));
    assert!(found["sources"]["c"]["millis"].as_f64().unwrap() >= 200.0);
    assert_eq!(found["sources"]["hung"]["failure"]["reason"], "TIMEOUT");
    assert_eq!((&found["complete"], service.most_in_flight()), (&json!(false), 4));
    assert!(service.requests().iter().all(|request| request.param("q") == "red & \"blue\""));
}

#[test]
fn the_route_takes_values_for_axes_and_keeps_to_the_allowed_hosts() {
    let (service, other, folder) =
        (Service::start(scored), Service::start(scored), Folder::default());
    let server = serve(&folder, &["--allow-host", &format!("127.0.0.1:{}", service.port())]);
    let mut body =
        search(&service, json!({ "a": { "params": { "q": "{{query}}", "w": "{{w}}" } } }));
    body["job"]["grid"] = json!({ "w": [1, 2] });
    body["params"] = json!({ "w": 7 });
    assert_eq!(server.call("POST /api/v1/search", &body).json(200)["params"]["w"], "7");
    assert_eq!(service.requests()[0].param("w"), "7");

    body["job"]["sources"]["b"] = json!({ "url": other.url() });
    assert_eq!(server.call("POST /api/v1/search", &body).json(400)["field"], "sources");
    body["params"] = json!({ "v": 7 });
    assert_eq!(server.call("POST /api/v1/search", &body).json(400)["field"], "v");
    assert_eq!((service.count(), other.count()), (1, 0));
}
