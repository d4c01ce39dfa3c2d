//! What the operator lets submitted jobs reach.

use std::borrow::Cow;
use std::io;
use std::path::{Path, PathBuf};

use rufous_formats::{Bundle, Files, LocalFiles};
use rufous_model::freshness::called_origins;
use rufous_model::{Diagnostic, InputError, Plan};

use crate::error::THE_JOB;
use crate::inputs::Inputs;
use crate::kolibri::KolibriSetup;

#[derive(Debug, Clone, Default)]
pub struct Policy {
    /// Folders of the server that jobs may read. Relative paths start at each in turn.
    pub folders: Vec<PathBuf>,
    /// Variables of the server's environment that jobs may use.
    pub variables: Vec<String>,
    /// `host`, `host:port` or `*.domain`. Jobs may call any host while it is empty.
    pub hosts: Vec<String>,
    pub kolibri: KolibriSetup,
}

impl Policy {
    /// Returns a variable of the server's environment, if jobs may use it.
    pub fn variable(&self, name: &str) -> Option<String> {
        self.variables.iter().any(|allowed| allowed == name).then(|| std::env::var(name).ok())?
    }

    /// Returns the files of a job or an execution that brings none of its own.
    pub(crate) fn files(&self) -> SubmittedFiles<'_> {
        SubmittedFiles { sent: Cow::default(), policy: self }
    }

    fn bucket(&self) -> Option<&Inputs> {
        self.kolibri.inputs.as_ref().filter(|inputs| inputs.folder().is_none())
    }

    /// Refuses a plan that calls an origin which jobs may not call. Redirects never leave an origin.
    pub(crate) fn check_origins(&self, plan: &Plan) -> Result<(), ForbiddenOrigin> {
        if self.hosts.is_empty() {
            return Ok(());
        }
        match called_origins(plan).into_iter().find(|origin| !self.allows(origin)) {
            Some(origin) => Err(ForbiddenOrigin(origin)),
            None => Ok(()),
        }
    }

    fn allows(&self, origin: &str) -> bool {
        let Ok(url) = url::Url::parse(origin) else { return false };
        let host = url.host_str().unwrap_or_default();
        let names =
            [host.to_owned(), format!("{host}:{}", url.port_or_known_default().unwrap_or(0))];
        self.hosts.iter().map(|allowed| allowed.to_lowercase()).any(|allowed| {
            let domain = allowed.strip_prefix('*').filter(|domain| domain.starts_with('.'));
            names
                .iter()
                .any(|name| *name == allowed || domain.is_some_and(|domain| name.ends_with(domain)))
        })
    }

    /// Finds a path in the folders that jobs may read.
    /// Links and `..` are resolved first. The error is the same whether or not the path exists.
    fn find_on_server(&self, path: &str) -> io::Result<String> {
        let within = |folder: &Path, path: &str| {
            let folder = folder.canonicalize().ok()?;
            let found = folder.join(path).canonicalize().ok()?;
            found.to_str().filter(|_| found.starts_with(&folder)).map(str::to_owned)
        };
        let found = self.folders.iter().find_map(|folder| within(folder, path)).or_else(|| {
            // Kolibri puts an absolute path under its base too, unless it begins with it.
            let base = self.kolibri.inputs.as_ref()?.folder()?;
            within(&base, path).or_else(|| within(&base, path.trim_start_matches('/')))
        });
        found.ok_or_else(|| {
            io::Error::other(format!(
                "{path}: it was not sent with the job, nor is it in a folder that the server allows"
            ))
        })
    }
}

/// An origin that a job would call, and that the policy does not allow.
pub(crate) struct ForbiddenOrigin(pub String);

impl ForbiddenOrigin {
    pub fn refusal(&self) -> Diagnostic {
        Diagnostic::new(format!("this server does not let jobs call {}", self.0))
            .fix("its operator can add it with --allow-host")
            .console_fix("use another host, or ask the server's operator to allow this one")
    }
}

impl From<ForbiddenOrigin> for InputError {
    fn from(forbidden: ForbiddenOrigin) -> Self {
        Self::in_file(THE_JOB, forbidden.refusal())
    }
}

/// Reads the files and variables that were sent with a job, or else those that the policy allows.
pub(crate) struct SubmittedFiles<'a> {
    pub sent: Cow<'a, Bundle>,
    pub policy: &'a Policy,
}

impl Files for SubmittedFiles<'_> {
    fn advice(&self) -> &'static str {
        "upload it with the job, or ask the server's operator for --allow-files"
    }

    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        self.sent.read(path).or_else(|_| match self.policy.find_on_server(path) {
            Ok(path) => LocalFiles::default().read(&path),
            Err(error) => self.policy.bucket().ok_or(error)?.read_from_bucket(path),
        })
    }

    fn list(&self, folder: &str) -> io::Result<Vec<String>> {
        self.sent.list(folder).or_else(|_| match self.policy.find_on_server(folder) {
            Ok(folder) => LocalFiles::default().list(&folder),
            Err(error) => self.policy.bucket().ok_or(error)?.list_in_bucket(folder),
        })
    }

    fn variable(&self, name: &str) -> Option<String> {
        self.sent.variable(name).or_else(|| self.policy.variable(name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hosts_match_whole_names_and_ports() {
        let hosts = ["Solr.test:8983", "*.search.test", "[::1]"].map(str::to_owned).to_vec();
        let policy = Policy { hosts, ..Policy::default() };
        for origin in ["http://solr.test:8983", "https://a.b.search.test", "http://[::1]:9200"] {
            assert!(policy.allows(origin), "{origin}");
        }
        for origin in [
            "http://solr.test",
            "http://research.test",
            "http://search.test.other.test",
            "http://xsolr.test:8983",
        ] {
            assert!(!policy.allows(origin), "{origin}");
        }
    }
}
