//! What the end-to-end tests share: the real binary, scratch folders and a throwaway search service.

mod catalogue;
mod cluster;
mod demo_service;
mod folder;
mod gate;
mod hill;
mod index;
mod judge;
pub mod pipeline;
mod probe;
mod relay;
mod result_file;
mod server;
mod service;
mod shop;
mod tiers;
mod vectors;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

pub use catalogue::{graded, true_grade};
pub use cluster::{Cluster, Process, SECRET};
pub use demo_service::DemoService;
pub use folder::{Finished, Folder};
pub use gate::Gate;
pub use hill::{at_rank, hill};
pub use index::Index;
pub use judge::{asked_pair, completion, grade_reply, truthful};
pub use probe::{probe, probe_until, scrape};
pub use relay::Relay;
pub use result_file::{result_files, result_rows};
pub use server::{Answer, Server};
pub use service::{Reply, Request, Service};
pub use shop::{ranked, scored, undisturbed};
pub use tiers::tiered;
pub use vectors::vector;

/// The `rufous` binary that `cargo test --workspace` built.
pub fn rufous() -> Command {
    static BINARY: OnceLock<PathBuf> = OnceLock::new();
    let binary = BINARY.get_or_init(|| {
        let test = std::env::current_exe().unwrap();
        let binary = test
            .ancestors()
            .nth(2)
            .unwrap()
            .join(format!("rufous{}", std::env::consts::EXE_SUFFIX));
        assert!(
            binary.exists(),
            "{} is not built: run the tests with --workspace",
            binary.display()
        );
        binary
    });
    let mut command = Command::new(binary);
    command.env_remove("RUST_BACKTRACE");
    command
}

/// A path in `../shared`, the outside data of the second suite.
pub fn shared(path: impl AsRef<Path>) -> PathBuf {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared").join(path);
    path.canonicalize().unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}
