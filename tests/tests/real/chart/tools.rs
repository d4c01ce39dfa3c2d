//! helm, kubectl and promtool, and a Kubernetes API server without a kubelet.

use std::net::TcpListener;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use rufous_tests::{Finished, Folder, Process};
use serde_json::{Value, json};

use crate::cranfield::provided;

pub const CHART: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../helm");
pub const RELEASE: &str = "team";

/// The tools know no cluster but the one that `start_api_server` starts.
#[derive(Default)]
pub struct Tools {
    servers: Vec<Process>,
    pub folder: Folder,
}

pub fn free_address() -> String {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string()
}

impl Tools {
    /// `line` is a program and its arguments, separated by spaces.
    fn command(&self, line: &str) -> Command {
        let mut words = line.split_whitespace();
        let program = Path::new(&provided("RUFOUS_TEST_KUBERNETES")).join(words.next().unwrap());
        let (mut command, home) = (Command::new(program), self.folder.path());
        command.args(words).current_dir(home).env_clear();
        command.env("HOME", home).env("KUBECONFIG", home.join("kubeconfig"));
        command
    }

    pub fn run(&self, line: &str) -> Finished {
        self.command(line).output().unwrap().into()
    }

    /// Runs `helm ARGUMENTS` on the chart, with these values.
    pub fn helm(&self, arguments: &str, values: &Value) -> Finished {
        self.folder.write("values.json", values.to_string());
        let mut helm = self.command(&format!("helm {arguments}"));
        helm.args([CHART, "--values", "values.json"]).output().unwrap().into()
    }

    /// The objects of `helm template`.
    pub fn render(&self, values: &Value) -> Vec<Value> {
        self.folder
            .write("all.yaml", self.helm(&format!("template {RELEASE}"), values).expect(0).stdout);
        let json =
            self.run("kubectl annotate --local -f all.yaml -o json absent-").expect(0).stdout;
        serde_json::Deserializer::from_str(&json).into_iter().map(Result::unwrap).collect()
    }

    pub fn get(&self, what: &str) -> Value {
        self.run(&format!("kubectl get -o json {what}")).expect(0).json()
    }

    pub fn create(&self, object: &Value) {
        self.folder.write("object.json", object.to_string());
        self.run("kubectl create -f object.json").expect(0);
    }

    pub fn start_api_server(&mut self) {
        let (etcd, peer, api) = (free_address(), free_address(), free_address());
        let key = rcgen::KeyPair::generate().unwrap();
        let token: String = key.public_key_raw().iter().map(|byte| format!("{byte:02x}")).collect();
        self.folder.write("accounts.key", key.serialize_pem());
        self.folder.write("accounts.pub", key.public_key_pem());
        self.folder.write("tokens.csv", format!("{token},admin,1,system:masters\n"));
        let cluster = json!({ "server": format!("https://{api}"), "certificate-authority": "certs/apiserver.crt" });
        let config = json!({
            "clusters": [{ "name": "test", "cluster": cluster }],
            "users": [{ "name": "test", "user": { "token": token } }],
            "contexts": [{ "name": "test", "context": { "cluster": "test", "user": "test", "namespace": "search" } }],
            "current-context": "test",
        });
        self.folder.write("kubeconfig", config.to_string());
        let port = api.rsplit_once(':').unwrap().1;
        for line in [
            format!(
                "etcd --data-dir etcd --listen-client-urls http://{etcd} --advertise-client-urls http://{etcd}
                 --listen-peer-urls http://{peer} --initial-advertise-peer-urls http://{peer} --initial-cluster default=http://{peer}"
            ),
            format!(
                "kube-apiserver --etcd-servers http://{etcd} --bind-address 127.0.0.1 --advertise-address 127.0.0.1
                 --secure-port {port} --watch-cache=false --endpoint-reconciler-type none --cert-dir certs
                 --token-auth-file tokens.csv --authorization-mode RBAC --service-cluster-ip-range 10.96.0.0/24
                 --service-account-issuer https://{api} --service-account-key-file accounts.pub
                 --service-account-signing-key-file accounts.key"
            ),
        ] {
            self.servers.push(Process::spawn(&mut self.command(&line)));
        }
        self.servers[1].wait_for("Serving securely");
        let start = Instant::now();
        while let Finished { code: Some(1..), stderr, .. } = self.run("kubectl get --raw /readyz") {
            assert!(start.elapsed() < Duration::from_secs(180), "{stderr}");
            std::thread::sleep(Duration::from_millis(500));
        }
    }

    pub fn check_metrics(&self, page: &str) {
        let page = std::fs::File::open(self.folder.write("metrics.txt", page)).unwrap();
        let mut promtool = Command::new(provided("RUFOUS_TEST_PROMTOOL"));
        Finished::from(promtool.args(["check", "metrics"]).stdin(page).output().unwrap()).expect(0);
    }
}
