//! A coordinator and workers as real processes.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::thread::JoinHandle;
use std::time::Duration;

use serde_json::Value;

use crate::{Finished, Folder};

pub const SECRET: &str = "a cluster secret for tests";
const PATIENCE: Duration = Duration::from_secs(180);

/// Killed when dropped.
pub struct Process {
    child: Child,
    log: Receiver<String>,
    seen: String,
    stdout: Receiver<String>,
    readers: Vec<JoinHandle<()>>,
}

impl Process {
    pub fn spawn(command: &mut Command) -> Self {
        fn lines(from: impl std::io::Read + Send + 'static) -> (Receiver<String>, JoinHandle<()>) {
            let (send, receive) = channel();
            (
                receive,
                std::thread::spawn(move || {
                    BufReader::new(from)
                        .lines()
                        .map_while(Result::ok)
                        .for_each(|line| _ = send.send(line + "\n"))
                }),
            )
        }
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let ((log, a), (stdout, b)) =
            (lines(child.stderr.take().unwrap()), lines(child.stdout.take().unwrap()));
        Self { child, log, seen: String::new(), stdout, readers: vec![a, b] }
    }

    /// Reads stderr up to the next line with these words, and returns that line.
    #[track_caller]
    pub fn wait_for(&mut self, words: &str) -> String {
        loop {
            let line = self
                .log
                .recv_timeout(PATIENCE)
                .unwrap_or_else(|_| panic!("no {words:?} after:\n{}", self.seen));
            self.seen += &line;
            if line.contains(words) {
                return line;
            }
        }
    }

    /// Its user and system time so far, which Linux counts in hundredths of a second.
    pub fn cpu(&self) -> Duration {
        let stat = std::fs::read_to_string(format!("/proc/{}/stat", self.child.id())).unwrap();
        let ticks = stat.rsplit_once(") ").unwrap().1.split(' ').skip(11).take(2);
        Duration::from_millis(10 * ticks.map(|ticks| ticks.parse::<u64>().unwrap()).sum::<u64>())
    }

    /// The line of JSON that a node prints when it starts.
    pub fn addresses(&mut self) -> Value {
        let line = self.stdout.recv_timeout(PATIENCE);
        line.unwrap_or_else(|_| self.wait_for("its addresses")).parse().unwrap()
    }

    /// `KILL`, `STOP`, `CONT` or `TERM`
    pub fn signal(&self, name: &str) {
        send_signal(name, &self.child.id().to_string());
    }

    /// Signals the program that this one has started, such as a container's, or else this one.
    pub fn signal_innermost(&self, name: &str) {
        let child_of = |id: &String| {
            let found = Command::new("pgrep").args(["--newest", "--parent", id]).output().unwrap();
            found.status.success().then(|| String::from_utf8_lossy(&found.stdout).trim().to_owned())
        };
        let innermost = std::iter::successors(Some(self.child.id().to_string()), child_of).last();
        send_signal(name, &innermost.unwrap());
    }

    pub fn finish(mut self) -> Finished {
        loop {
            match self.log.recv_timeout(PATIENCE) {
                Ok(line) => self.seen += &line,
                Err(std::sync::mpsc::RecvTimeoutError::Disconnected) => break,
                Err(_) => panic!("it does not end:\n{}", self.seen),
            }
        }
        self.readers.drain(..).for_each(|reader| reader.join().unwrap());
        Finished {
            code: self.child.wait().unwrap().code(),
            stdout: self.stdout.try_iter().collect(),
            stderr: std::mem::take(&mut self.seen),
        }
    }
}

fn send_signal(name: &str, process_id: &str) {
    assert!(Command::new("kill").args(["-s", name, process_id]).status().unwrap().success());
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

/// Its nodes run in the folder `nodes`, away from the job's files; the store is `out` unless `env` names another.
pub struct Cluster<'a> {
    folder: &'a Folder,
    env: Vec<(String, String)>,
    pub coordinator: Process,
    pub workers: Vec<Process>,
    pub listen: String,
    pub api: String,
}

fn node(folder: &Folder, env: &[(String, String)], arguments: &[&str]) -> Command {
    let home = folder.path().join("nodes");
    std::fs::create_dir_all(&home).unwrap();
    let mut command = crate::rufous();
    command
        .current_dir(home)
        .env("RUFOUS_CLUSTER_SECRET", SECRET)
        .envs(env.iter().cloned())
        .arg("node")
        .args(arguments);
    command
}

impl<'a> Cluster<'a> {
    pub fn start(folder: &'a Folder, workers: usize) -> Self {
        Self::with_env(folder, workers, &[])
    }

    /// `env` is set for every node.
    pub fn with_env(folder: &'a Folder, workers: usize, env: &[(&str, &str)]) -> Self {
        let env: Vec<_> =
            env.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect();
        let (coordinator, listen, api) =
            Self::coordinate(folder, &env, "127.0.0.1:0", "127.0.0.1:0");
        let mut cluster = Self { folder, env, coordinator, workers: Vec::new(), listen, api };
        (0..workers).for_each(|_| cluster.add_worker());
        cluster
    }

    fn coordinate(
        folder: &Folder,
        env: &[(String, String)],
        listen: &str,
        api: &str,
    ) -> (Process, String, String) {
        let env = [&[("RUFOUS_OUT".to_owned(), "../out".to_owned())], env].concat();
        let mut process = Process::spawn(&mut node(
            folder,
            &env,
            &["--role", "coordinator", "--listen", listen, "--api", api],
        ));
        let addresses = process.addresses();
        let address = |name: &str| addresses[name].as_str().unwrap().to_owned();
        (process, address("listen"), address("api"))
    }

    /// Kills the coordinator, calls `meanwhile`, and starts another on its addresses.
    pub fn restart_coordinator(&mut self, meanwhile: impl FnOnce()) {
        self.coordinator.child.kill().unwrap();
        self.coordinator.child.wait().unwrap();
        meanwhile();
        self.coordinator = Self::coordinate(
            self.folder,
            &self.env,
            &self.listen,
            self.api.trim_start_matches("http://"),
        )
        .0;
    }

    pub fn worker_command(&self, join: &str) -> Command {
        node(
            self.folder,
            &self.env,
            &["--role", "worker", "--join", join, "--name", &format!("w{}", self.workers.len())],
        )
    }

    pub fn add_worker(&mut self) {
        self.add_worker_through(&self.listen.clone());
    }

    pub fn add_worker_through(&mut self, join: &str) {
        self.workers.push(Process::spawn(&mut self.worker_command(join)));
        self.coordinator.wait_for("a worker has joined");
    }

    /// `rufous run FILE --server ... --json`
    pub fn run_command(&self, file: &str) -> Command {
        self.folder.command(&["run", file, "--server", &self.api, "--json"])
    }

    pub fn submit(&self) -> Process {
        Process::spawn(&mut self.run_command("job.json"))
    }

    /// `rufous jobs ... --json`
    pub fn jobs(&self, arguments: &[&str]) -> Value {
        self.folder
            .run(&[&["jobs", "--server", &self.api, "--json"], arguments].concat())
            .expect(0)
            .json()
    }
}
