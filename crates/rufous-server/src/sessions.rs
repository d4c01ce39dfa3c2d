//! The API token, and the console's sessions, which it signs.
//!
//! A session is a cookie with its end, a random number and their signature. So it outlives a
//! restart, and ends when the token changes. Only those that are signed out early are stored.

use std::collections::HashSet;
use std::sync::RwLock;
use std::time::{Duration, SystemTime};

use axum::http::{HeaderMap, header};
use rufous_store::{EndedSessions, Store, StoreError};

const COOKIE: &str = "rufous_session";
const LIFETIME: Duration = Duration::from_secs(7 * 24 * 3600);

pub(crate) struct Sessions {
    /// The token's hash, which compares in constant time.
    token: blake3::Hash,
    ended: RwLock<HashSet<String>>,
}

/// Returns the seconds since 1970.
pub(crate) fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}

fn has_expired(name: &str, now: u64) -> bool {
    name.split('-').next().and_then(|end| end.parse::<u64>().ok()).is_none_or(|end| end <= now)
}

impl Sessions {
    fn new(token: &str) -> Self {
        Self { token: blake3::hash(token.trim().as_bytes()), ended: RwLock::default() }
    }

    /// Reads which sessions have been signed out, and forgets those whose time is over anyway.
    pub async fn open(token: &str, store: &Store) -> Result<Self, StoreError> {
        let mut ended = HashSet::new();
        for name in EndedSessions(store).names().await? {
            if has_expired(&name, now()) {
                EndedSessions(store).forget(&name).await?;
            } else {
                ended.insert(name);
            }
        }
        Ok(Self { ended: ended.into(), ..Self::new(token) })
    }

    pub fn is_token(&self, given: &str) -> bool {
        blake3::hash(given.trim().as_bytes()) == self.token
    }

    fn signature(&self, name: &str) -> blake3::Hash {
        blake3::keyed_hash(self.token.as_bytes(), name.as_bytes())
    }

    /// Returns the `Set-Cookie` value of a new session.
    pub fn begin(&self, headers: &HeaderMap) -> String {
        let max_age = LIFETIME.as_secs();
        let name = format!("{}-{:x}", now() + max_age, rufous_results::random_seed());
        // TLS ends at a proxy, so only the page's own origin tells of it.
        let is_https = headers
            .get(header::ORIGIN)
            .is_some_and(|origin| origin.as_bytes().starts_with(b"https:"));
        let secure = if is_https { "; Secure" } else { "" };
        format!(
            "{COOKIE}={name}.{}; Path=/; Max-Age={max_age}; HttpOnly; SameSite=Lax{secure}",
            self.signature(&name)
        )
    }

    /// Returns the name of a request's session, if it has one that holds.
    pub fn find<'a>(&self, headers: &'a HeaderMap, now: u64) -> Option<&'a str> {
        let valid_name = |cookie: &'a str| {
            let (name, signed) =
                cookie.trim().strip_prefix(COOKIE)?.strip_prefix('=')?.split_once('.')?;
            let is_signed = blake3::Hash::from_hex(signed).ok()? == self.signature(name);
            (is_signed && !has_expired(name, now) && !self.ended.read().unwrap().contains(name))
                .then_some(name)
        };
        let lines = headers.get_all(header::COOKIE).iter().filter_map(|line| line.to_str().ok());
        lines.flat_map(|line| line.split(';')).find_map(valid_name)
    }

    /// Ends a request's session, for every copy of its cookie.
    pub async fn end(&self, headers: &HeaderMap, store: &Store) -> Result<(), StoreError> {
        let Some(name) = self.find(headers, now()) else { return Ok(()) };
        self.ended.write().unwrap().insert(name.to_owned());
        EndedSessions(store).add(name).await
    }
}

pub(crate) fn cleared_cookie() -> String {
    format!("{COOKIE}=; Path=/; Max-Age=0")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_session_ends_in_time_and_with_its_token() {
        let sessions = Sessions::new("right");
        let set = sessions.begin(&HeaderMap::new());
        let sent = |cookie: &str| {
            HeaderMap::from_iter([(header::COOKIE, format!("a=b; {cookie}").parse().unwrap())])
        };
        let cookie = set.split(';').next().unwrap();
        assert!(sessions.find(&sent(cookie), now()).is_some());
        assert!(sessions.find(&sent(cookie), now() + LIFETIME.as_secs()).is_none());
        assert!(sessions.find(&sent(&cookie.replace('=', "=9")), now()).is_none());
        assert!(Sessions::new("new").find(&sent(cookie), now()).is_none());
        assert!(sessions.is_token(" right\n") && !sessions.is_token("wrong"));
    }
}
