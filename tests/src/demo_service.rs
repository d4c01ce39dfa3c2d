//! `rufous engine` as a child process.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use crate::rufous;

/// Stopped when dropped.
pub struct DemoService {
    process: Child,
    url: String,
}

impl DemoService {
    /// On the synthetic catalogue.
    pub fn start() -> Self {
        Self::spawn(rufous().arg("engine"))
    }

    /// On a folder in BEIR's layout.
    pub fn on(collection: &Path) -> Self {
        Self::spawn(rufous().args(["engine", "--collection"]).arg(collection))
    }

    fn spawn(command: &mut Command) -> Self {
        let process =
            command.args(["--listen", "127.0.0.1:0"]).stdout(Stdio::piped()).spawn().unwrap();
        let mut service = Self { process, url: String::new() };
        let first_line = BufReader::new(service.process.stdout.take().unwrap()).lines().next();
        service.url = first_line.expect("the service prints its URL").unwrap();
        service
    }

    /// Where searches go, with the path.
    pub fn url(&self) -> &str {
        &self.url
    }
}

impl Drop for DemoService {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
