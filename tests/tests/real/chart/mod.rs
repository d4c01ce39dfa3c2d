//! The Helm chart: its refusals, its life on a real API server, and its pods as real processes.

mod image;
mod pods;
mod tools;

use base64::Engine;
use rufous_tests::{Finished, Folder, Process, Service, probe, probe_until, ranked, scrape};
use serde_json::{Value, json};

use self::image::Image;
use self::pods::{Pods, items, selects, text};
use self::tools::{RELEASE, Tools};
use crate::cranfield::provided;

fn everything() -> Value {
    let node = json!({
        "env": [{ "name": "RUST_BACKTRACE", "value": "1" }],
        "envFrom": [{ "secretRef": { "name": "search-keys" } }],
        "volumes": [{ "name": "labels", "configMap": { "name": "labels" } }],
        "volumeMounts": [{ "name": "labels", "mountPath": "/labels" }],
        "podAnnotations": { "note": "a: b" },
        "podLabels": { "team": "search" },
        "nodeSelector": { "pool": "batch" },
        "tolerations": [{ "key": "batch", "operator": "Exists" }],
        "affinity": { "podAntiAffinity": {} },
    });
    let mut workers = node.clone();
    workers["autoscaling"] = json!({ "enabled": true });
    workers["disruptionBudget"] = json!({ "maxUnavailable": "25%" });
    json!({
        "image": { "pullSecrets": ["registry"] },
        "store": { "volume": { "storageClass": "nfs" } },
        "allow": { "hosts": ["*.search.test"], "env": ["SEARCH_KEY"], "files": ["/labels"] },
        "coordinator": node,
        "workers": workers,
        "service": { "annotations": { "note": "1" } },
        "serviceAccount": { "annotations": { "note": "1" } },
        "ingress": { "enabled": true, "host": "rufous.test", "className": "web", "tlsSecret": "tls", "annotations": { "note": "1" } },
        "networkPolicy": {
            "httpFrom": [{ "namespaceSelector": { "matchLabels": { "role": "ingress" } } }],
            "egress": [{ "ports": [{ "port": 8983 }] }],
        },
        "serviceMonitor": { "enabled": true, "labels": { "release": "prometheus" } },
        "demo": { "enabled": true },
    })
}

#[test]
#[ignore = "needs helm: run tests/real-services"]
fn the_chart_lints_and_refuses_values_that_cannot_work() {
    let tools = Tools::default();
    let bucket = json!({ "store": { "type": "s3", "s3": { "url": "s3://results" } } });
    for values in [json!({}), everything(), bucket] {
        tools.helm("lint --strict", &values).expect(0);
    }
    let unshared = json!({ "volume": { "accessMode": "ReadWriteOnce" } });
    for (values, words) in [
        (json!({ "store": unshared }), "workers cannot share a ReadWriteOnce volume"),
        (
            json!({ "store": unshared, "workers": { "replicas": 0, "autoscaling": { "enabled": true } } }),
            "workers cannot share",
        ),
        (json!({ "store": { "type": "s3" } }), "store.s3.url is empty"),
        (json!({ "store": { "type": "emptyDir" } }), "/store/type"),
        (json!({ "workers": { "replica": 3 } }), "'replica' not allowed"),
        (json!({ "coordinator": { "replicas": 2 } }), "'replicas' not allowed"),
        (json!({ "workers": { "replicas": -1 } }), "/workers/replicas"),
        (
            json!({ "workers": { "terminationGracePeriodSeconds": 10 } }),
            "terminationGracePeriodSeconds",
        ),
        (
            json!({ "workers": { "autoscaling": { "enabled": true, "minReplicas": 9 } } }),
            "above maxReplicas",
        ),
        (json!({ "service": { "port": 99999 } }), "/service/port"),
        (json!({ "ingress": { "enabled": true } }), "needs ingress.host"),
        (json!({ "allow": { "hosts": ["http://solr.test/"] } }), "/allow/hosts/0"),
        (json!({ "allow": { "env": ["SEARCH_KEY"] } }), "without allow.hosts"),
    ] {
        tools.helm("template", &values).expect(1).says(words);
    }
}

/// Only the fields that the chart uses, so that the API server refuses any other.
fn service_monitor_definition() -> Value {
    let (string, object) =
        (json!({ "type": "string" }), |fields| json!({ "type": "object", "properties": fields }));
    let endpoint = object(json!({ "port": string, "path": string, "interval": string }));
    let selector =
        object(json!({ "matchLabels": { "type": "object", "additionalProperties": string } }));
    let spec = object(
        json!({ "selector": selector, "endpoints": { "type": "array", "items": endpoint } }),
    );
    let schema = json!({ "openAPIV3Schema": object(json!({ "spec": spec })) });
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": { "name": "servicemonitors.monitoring.coreos.com" },
        "spec": {
            "group": "monitoring.coreos.com",
            "scope": "Namespaced",
            "names": { "kind": "ServiceMonitor", "plural": "servicemonitors" },
            "versions": [{ "name": "v1", "served": true, "storage": true, "schema": schema }],
        },
    })
}

#[test]
#[ignore = "needs helm and a Kubernetes API server: run tests/real-services"]
fn the_chart_installs_upgrades_and_uninstalls() {
    let mut tools = Tools::default();
    tools.start_api_server();
    let labels = json!({ "pod-security.kubernetes.io/enforce": "restricted", "pod-security.kubernetes.io/warn": "restricted" });
    tools.create(&json!({ "apiVersion": "v1", "kind": "Namespace", "metadata": { "name": "search", "labels": labels } }));
    tools.create(&service_monitor_definition());
    tools.run("kubectl wait --for condition=established crd --all").expect(0);
    let kinds = || {
        let all = tools.get("deploy,svc,cm,secret,sa,pvc,pdb,hpa,ing,netpol,servicemonitor -l app.kubernetes.io/name=rufous");
        items(&all["items"])
            .iter()
            .map(|object| text(&object["kind"]))
            .collect::<Vec<_>>()
            .join(" ")
    };

    let mut values = everything();
    let installed = tools.helm(&format!("install {RELEASE}"), &values).expect(0);
    assert!(!installed.stderr.contains("PodSecurity"), "{}", installed.stderr);
    assert_eq!(
        kinds(),
        "Deployment Deployment Deployment Service Service Service Service ConfigMap Secret ServiceAccount \
         PersistentVolumeClaim PodDisruptionBudget HorizontalPodAutoscaler Ingress NetworkPolicy ServiceMonitor"
    );
    tools
        .folder
        .write("test.yaml", tools.run(&format!("helm get hooks {RELEASE}")).expect(0).stdout);
    tools.run("kubectl create --dry-run=server -f test.yaml").expect(0);
    let spec = |name| tools.get(&format!("deployment team-rufous-{name}"))["spec"].clone();
    let secrets = || tools.get("secret team-rufous")["data"].clone();
    let (secrets_before, coordinator, worker) = (secrets(), spec("coordinator"), spec("worker"));
    assert_ne!(text(&secrets_before["api-token"]), text(&secrets_before["cluster-secret"]));
    assert_eq!(
        [&coordinator["replicas"], &coordinator["strategy"]],
        [&json!(1), &json!({ "type": "Recreate" })]
    );

    // Scaling restarts no pod, and a change of settings only those that have them.
    values["workers"]["autoscaling"]["enabled"] = json!(false);
    values["workers"]["replicas"] = json!(5);
    tools.helm(&format!("upgrade {RELEASE}"), &values).expect(0);
    assert_eq!(
        [&spec("worker")["replicas"], &spec("worker")["template"]],
        [&json!(5), &worker["template"]]
    );
    values["workers"]["slots"] = json!(4);
    tools.helm(&format!("upgrade {RELEASE}"), &values).expect(0);
    assert_ne!(spec("worker")["template"], worker["template"]);
    assert_eq!((spec("coordinator"), secrets()), (coordinator, secrets_before));

    // A claim that exists is judged by its own access modes, whatever the values say.
    let claim = json!({ "accessModes": ["ReadWriteOnce"], "resources": { "requests": { "storage": "1Gi" } } });
    tools.create(&json!({ "apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": { "name": "disk" }, "spec": claim }));
    let on_disk = json!({ "store": { "volume": { "existingClaim": "disk" } } });
    tools
        .helm("install other", &on_disk)
        .expect(1)
        .says("workers cannot share a ReadWriteOnce volume");

    tools.run(&format!("helm uninstall {RELEASE}")).expect(0);
    assert_eq!(kinds(), "PersistentVolumeClaim");
    tools.helm(&format!("install {RELEASE}"), &json!({ "store": values["store"] })).expect(0);
}

/// Starts the pods, workers first, and runs the chart's test and a job on them.
fn run_the_pods(mut values: Value, own_objects: Vec<Value>, workers: usize, image: Option<Image>) {
    let (tools, service) = (Tools::default(), Service::start(ranked));
    values["serviceMonitor"] = json!({ "enabled": true });
    values["allow"] = json!({ "hosts": [format!("127.0.0.1:{}", service.port())] });
    let pods = Pods::of([tools.render(&values), own_objects].concat(), image);
    let coordinator = pods.all("coordinator")[0];
    assert_eq!((pods.all("coordinator").len(), pods.all("worker").len()), (1, workers));

    let mut nodes = Vec::new();
    for pod in pods.all("worker").into_iter().chain([coordinator]) {
        let mut node = Process::spawn(&mut pods.command(pod));
        node.addresses();
        nodes.push((pod, node));
        probe_until(&pod.probe_url("startupProbe"), 200);
        assert_eq!(probe(&pod.probe_url("livenessProbe")).unwrap().0, 200);
        let readiness = if pod.name == coordinator.name { 200 } else { 503 };
        assert_eq!(probe(&pod.probe_url("readinessProbe")).unwrap().0, readiness);
    }
    let _demo: Vec<_> =
        pods.all("demo").iter().map(|pod| Process::spawn(&mut pods.command(pod))).collect();
    for pod in [pods.all("worker"), pods.all("demo")].concat() {
        probe_until(&pod.probe_url("readinessProbe"), 200);
    }
    Finished::from(pods.command(pods.all("test")[0]).output().unwrap()).expect(0);

    let api = format!("http://{}", coordinator.address("http"));
    let token = pods.variable(coordinator, "RUFOUS_API_TOKEN");
    let folder = Folder::with_job(&service.url(), 10, 20, json!({}));
    let mut run = folder.command(&["run", "job.json", "--server", &api, "--json"]);
    Process::spawn(&mut run).finish().expect(2).says("the API token is wrong");
    let summary = Process::spawn(run.env("RUFOUS_API_TOKEN", &token)).finish().expect(0).json();
    assert_eq!(summary["scored"], 200);
    assert_eq!(summary["leaderboard"], folder.run_job(&[]).expect(0).json()["leaderboard"]);
    assert_eq!(scrape(&api)["rufous_jobs{status=\"done\"}"], 1.0 + pods.all("demo").len() as f64);

    // Scrapes what Prometheus would find by the monitor.
    let monitor = &pods.of_kind("ServiceMonitor")[0]["spec"];
    let (endpoint, mut scraped) = (&monitor["endpoints"][0], 0);
    for service in pods
        .of_kind("Service")
        .into_iter()
        .filter(|service| selects(&monitor["selector"]["matchLabels"], service))
    {
        let ports =
            items(&service["spec"]["ports"]).iter().filter(|port| port["name"] == endpoint["port"]);
        for address in ports.flat_map(|port| pods.endpoints(service, port)) {
            let (status, page) =
                probe(&format!("http://{address}{}", text(&endpoint["path"]))).unwrap();
            assert!(status == 200 && page.contains("requests_total"), "{page}");
            tools.check_metrics(&page);
            scraped += 1;
        }
    }
    assert_eq!(scraped, nodes.len());

    for (pod, node) in nodes {
        node.signal_innermost("TERM");
        let log = node.finish().expect(0).stderr;
        assert!(!log.is_empty() && !log.contains(&token));
        log.lines()
            .for_each(|line| assert_eq!(line.parse::<Value>().expect(line)["node"], pod.name));
    }
}

#[test]
#[ignore = "needs helm and promtool: run tests/real-services"]
fn the_charts_pods_run_jobs_on_a_shared_volume() {
    run_the_pods(
        json!({ "demo": { "enabled": true }, "service": { "port": 80 } }),
        Vec::new(),
        2,
        None,
    );
}

#[test]
#[ignore = "needs helm and promtool: run tests/real-services"]
fn the_charts_coordinator_runs_jobs_without_workers() {
    let store = json!({ "volume": { "accessMode": "ReadWriteOnce" } });
    run_the_pods(json!({ "store": store, "workers": { "replicas": 0 } }), Vec::new(), 0, None);
}

#[test]
#[ignore = "needs helm, promtool and MinIO: run tests/real-services"]
fn the_charts_pods_run_jobs_on_s3_with_the_users_own_secrets() {
    let encoded = |value| base64::prelude::BASE64_STANDARD.encode(value);
    let data = json!({
        "cluster-secret": encoded(rufous_tests::SECRET),
        "api-token": encoded("a-token-of-our-own"),
        "AWS_ACCESS_KEY_ID": encoded("rufous"),
        "AWS_SECRET_ACCESS_KEY": encoded("rufous-test-secret"),
    });
    let s3 = json!({ "url": "s3://results/chart", "endpoint": provided("RUFOUS_TEST_MINIO"), "existingSecret": "ours" });
    let values = json!({ "existingSecret": "ours", "store": { "type": "s3", "s3": s3 }, "workers": { "replicas": 1 } });
    run_the_pods(
        values,
        vec![json!({ "kind": "Secret", "metadata": { "name": "ours" }, "data": data })],
        1,
        None,
    );
}

#[test]
#[ignore = "needs helm, promtool and buildah: run tests/real-services"]
fn the_image_runs_the_charts_pods_as_the_charts_user() {
    let image = Image::build();
    assert_eq!(image.config()["Entrypoint"], json!(["rufous"]));
    assert_eq!(image.shell("touch written; id -u; pwd"), "65532\n/data");
    assert!(image.shell("ls /etc/ssl/certs").contains("ca-certificates.crt"));
    run_the_pods(json!({ "demo": { "enabled": true } }), Vec::new(), 2, Some(image));
}
