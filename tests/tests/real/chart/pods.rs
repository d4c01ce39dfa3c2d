//! Runs a manifest's containers as processes, or in the image. Only mount paths, host names and ports are changed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use base64::Engine;
use rufous_tests::{Folder, rufous};
use serde_json::Value;

use super::image::Image;
use super::tools::free_address;

pub struct Pod {
    pub name: String,
    /// Its `metadata` and `spec`.
    pub manifest: Value,
    /// By container port.
    addresses: BTreeMap<u64, String>,
}

pub struct Pods {
    objects: Vec<Value>,
    pods: Vec<Pod>,
    folder: Folder,
    image: Option<Image>,
}

pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is not text"))
}

pub fn selects(selector: &Value, object: &Value) -> bool {
    selector
        .as_object()
        .unwrap()
        .iter()
        .all(|(key, value)| object["metadata"]["labels"][key] == *value)
}

impl Pod {
    pub fn container(&self) -> &Value {
        &self.manifest["spec"]["containers"][0]
    }

    /// Where the port of this name really is.
    pub fn address(&self, port: &str) -> &str {
        let port = items(&self.container()["ports"]).iter().find(|found| found["name"] == port);
        &self.addresses[&port.unwrap()["containerPort"].as_u64().unwrap()]
    }

    pub fn probe_url(&self, probe: &str) -> String {
        let get = &self.container()[probe]["httpGet"];
        format!("http://{}{}", self.address(text(&get["port"])), text(&get["path"]))
    }
}

impl Pods {
    pub fn of(objects: Vec<Value>, image: Option<Image>) -> Self {
        let mut pods = Vec::new();
        for object in &objects {
            let (manifest, count) = match text(&object["kind"]) {
                "Deployment" => {
                    (&object["spec"]["template"], object["spec"]["replicas"].as_u64().unwrap())
                }
                "Pod" => (object, 1),
                _ => continue,
            };
            let ports = items(&manifest["spec"]["containers"][0]["ports"]);
            pods.extend((0..count).map(|number| {
                Pod {
                    name: format!("{}-{number}", text(&object["metadata"]["name"])),
                    manifest: manifest.clone(),
                    addresses: ports
                        .iter()
                        .map(|port| (port["containerPort"].as_u64().unwrap(), free_address()))
                        .collect(),
                }
            }));
        }
        Self { objects, pods, folder: Folder::default(), image }
    }

    pub fn all(&self, container: &str) -> Vec<&Pod> {
        self.pods.iter().filter(|pod| pod.container()["name"] == container).collect()
    }

    pub fn of_kind(&self, kind: &str) -> Vec<&Value> {
        self.objects.iter().filter(|object| object["kind"] == kind).collect()
    }

    fn object(&self, kind: &str, name: &Value) -> &Value {
        let found =
            self.of_kind(kind).into_iter().find(|object| object["metadata"]["name"] == *name);
        found.unwrap_or_else(|| panic!("there is no {kind} {name}"))
    }

    /// The addresses behind one port of a service.
    pub fn endpoints(&self, service: &Value, port: &Value) -> Vec<&str> {
        let selected =
            self.pods.iter().filter(|pod| selects(&service["spec"]["selector"], &pod.manifest));
        selected.map(|pod| pod.address(text(&port["targetPort"]))).collect()
    }

    pub fn variable(&self, pod: &Pod, name: &str) -> String {
        let variable =
            items(&pod.container()["env"]).iter().find(|found| found["name"] == name).unwrap();
        let (secret, field) =
            (&variable["valueFrom"]["secretKeyRef"], &variable["valueFrom"]["fieldRef"]);
        if field["fieldPath"] == "metadata.name" {
            pod.name.clone()
        } else if secret.is_object() {
            let encoded =
                text(&self.object("Secret", &secret["name"])["data"][text(&secret["key"])]);
            String::from_utf8(base64::prelude::BASE64_STANDARD.decode(encoded).unwrap()).unwrap()
        } else {
            text(&variable["value"]).to_owned()
        }
    }

    fn path(&self, pod: &Pod, path: &str) -> PathBuf {
        let spec = &pod.manifest["spec"];
        for mount in items(&pod.container()["volumeMounts"]) {
            let Ok(rest) = Path::new(path).strip_prefix(text(&mount["mountPath"])) else {
                continue;
            };
            let volume =
                items(&spec["volumes"]).iter().find(|volume| volume["name"] == mount["name"]);
            let owner = match &volume.unwrap()["persistentVolumeClaim"]["claimName"] {
                Value::Null => &pod.name,
                claim => text(&self.object("PersistentVolumeClaim", claim)["metadata"]["name"]),
            };
            // A claim is the same folder for all pods that mount it at the same path.
            let folder = self.folder.path().join(owner).join(&text(&mount["mountPath"])[1..]);
            return folder.join(rest);
        }
        panic!("{path} is on no volume of {}", pod.name)
    }

    /// An argument or a file, with this machine's paths and addresses.
    fn localise(&self, pod: &Pod, original: &str) -> String {
        let local_path = |piece: &str| match piece.starts_with('/') {
            true => self.path(pod, piece).display().to_string(),
            false => piece.to_owned(),
        };
        let mut local = original.split('"').map(local_path).collect::<Vec<_>>().join("\"");
        for (port, address) in &pod.addresses {
            local = local.replace(&format!("0.0.0.0:{port}"), address);
        }
        for service in self.of_kind("Service") {
            let host = text(&service["metadata"]["name"]);
            for port in items(&service["spec"]["ports"]) {
                local = local
                    .replace(&format!("{host}:{}", port["port"]), self.endpoints(service, port)[0]);
            }
        }
        let is_address = |word: &&str| word.contains(':');
        for address in local.split(['"', '/', ' ', '\n']).filter(is_address) {
            let is_unmapped = address.starts_with("0.0.0.0") || address.starts_with(super::RELEASE);
            assert!(!is_unmapped, "no container or service has the port of {address}");
        }
        local
    }

    fn mount(&self, pod: &Pod, mount: &Value) {
        let volumes = items(&pod.manifest["spec"]["volumes"]);
        let volume = volumes.iter().find(|volume| volume["name"] == mount["name"]).unwrap();
        let path = self.path(pod, text(&mount["mountPath"]));
        std::fs::create_dir_all(&path).unwrap();
        if volume["configMap"].is_object() {
            let files = self.object("ConfigMap", &volume["configMap"]["name"])["data"].as_object();
            for (name, content) in files.unwrap() {
                // Another role's file names ports that this pod does not have.
                if items(&pod.container()["args"])
                    .iter()
                    .any(|argument| text(argument).ends_with(name))
                {
                    std::fs::write(path.join(name), self.localise(pod, text(content))).unwrap();
                }
            }
        }
    }

    pub fn command(&self, pod: &Pod) -> Command {
        let (container, binary) = (pod.container(), PathBuf::from(rufous().get_program()));
        items(&container["volumeMounts"]).iter().for_each(|mount| self.mount(pod, mount));
        // The image's entry point, unless the manifest names another.
        let (program, arguments) = match items(&container["command"]).split_first() {
            Some((program, arguments)) => (text(program), arguments),
            None => ("rufous", &[][..]),
        };
        let mut command = Command::new(program);
        let arguments = arguments.iter().chain(items(&container["args"]));
        command.args(arguments.map(|argument| self.localise(pod, text(argument))));
        command
            .env_clear()
            .env("PATH", format!("{}:/usr/bin:/bin", binary.parent().unwrap().display()));
        for name in items(&container["env"]).iter().map(|variable| text(&variable["name"])) {
            command.env(name, self.variable(pod, name));
        }
        let home = container["workingDir"].as_str().map(|folder| self.path(pod, folder));
        command.current_dir(home.as_deref().unwrap_or(self.folder.path()));
        match &self.image {
            Some(image) => image.running(
                &command,
                &pod.manifest["spec"]["securityContext"],
                self.folder.path(),
            ),
            None => command,
        }
    }
}
