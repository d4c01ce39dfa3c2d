//! Builds the Dockerfile's image around the tests' binary, and runs commands in it with buildah.

use std::path::Path;
use std::process::Command;

use rufous_tests::{Finished, Folder, rufous};
use serde_json::Value;

const TAG: &str = "localhost/rufous-test";

pub struct Image {
    container: String,
}

fn output_of(command: &mut Command) -> String {
    Finished::from(command.output().unwrap()).expect(0).stdout.trim().to_owned()
}

impl Image {
    pub fn build() -> Self {
        // Only the script's own store has a base image that needs no registry.
        crate::cranfield::provided("CONTAINERS_STORAGE_CONF");
        let (folder, project) =
            (Folder::default(), Path::new(env!("CARGO_MANIFEST_DIR")).join(".."));
        let binary = folder.path().join("rufous");
        output_of(Command::new("strip").arg("-o").arg(&binary).arg(rufous().get_program()));
        output_of(Command::new(project.join("packaging/image")).arg(binary).arg(TAG));
        Self { container: output_of(Command::new("buildah").args(["from", "--pull-never", TAG])) }
    }

    /// Returns what the Dockerfile has set, such as `User` and `Entrypoint`.
    pub fn config(&self) -> Value {
        let inspected = output_of(Command::new("buildah").args(["inspect", &self.container]));
        inspected.parse::<Value>().unwrap()["OCIv1"]["config"].take()
    }

    /// Runs a shell's line as the image's own user, in its own working folder.
    pub fn shell(&self, line: &str) -> String {
        output_of(Command::new("buildah").args(["run", &self.container, "--", "sh", "-ec", line]))
    }

    /// Returns a command that runs `inner` in the image, as the user of a pod's `securityContext`.
    pub fn running(&self, inner: &Command, security: &Value, volumes: &Path) -> Command {
        let user = format!("{}:{}", security["runAsUser"], security["runAsGroup"]);
        // On Kubernetes, `fsGroup` opens the volumes to that user.
        output_of(Command::new("chown").args(["-R", &user]).arg(volumes));
        // Killing buildah alone would leave the container's process running.
        let mut command = Command::new("unshare");
        command.args(["--pid", "--mount-proc", "--kill-child", "buildah"]);
        command.args(["run", "--user", &user, "--volume", &format!("{0}:{0}", volumes.display())]);
        command.arg("--workingdir").arg(inner.get_current_dir().unwrap());
        for (name, value) in inner.get_envs().filter(|(name, _)| *name != "PATH") {
            command.arg(format!("--env={}={}", name.display(), value.unwrap().display()));
        }
        command.args([&self.container, "--"]).arg(inner.get_program()).args(inner.get_args());
        command
    }
}
