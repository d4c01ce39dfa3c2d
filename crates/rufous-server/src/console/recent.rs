//! Keeps the few values that were used last, each of which is worked out once however many ask for it.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use tokio::sync::OnceCell;

use crate::error::ApiError;

/// An error is kept this long, so that a page which asks again learns of it.
const ERROR_LIFETIME: Duration = Duration::from_secs(3);

type Cell<V> = Arc<OnceCell<(Result<Arc<V>, ApiError>, Instant)>>;

pub(super) struct Recent<V> {
    most: usize,
    /// The one that was used last comes first.
    kept: Mutex<VecDeque<(String, Cell<V>)>>,
}

impl<V: Send + Sync> Recent<V> {
    pub fn new(most: usize) -> Self {
        Self { most, kept: Mutex::default() }
    }

    /// Returns the value with this key. `work` is awaited only if there is none.
    pub fn get<'a>(
        &'a self,
        key: String,
        work: impl Future<Output = Result<V, ApiError>> + Send + 'a,
    ) -> BoxFuture<'a, Result<Arc<V>, ApiError>> {
        // An unoptimised build copies a future into each one that awaits it, and the stack is small.
        let (cell, work) = (self.cell(key), work.boxed());
        async move {
            cell.get_or_init(|| async { (work.await.map(Arc::new), Instant::now()) })
                .await
                .0
                .clone()
        }
        .boxed()
    }

    fn cell(&self, key: String) -> Cell<V> {
        let mut kept = self.kept.lock().unwrap();
        let index = kept.iter().position(|(other, _)| *other == key);
        let has_old_error = |cell: &Cell<V>| {
            cell.get().is_some_and(|(it, at)| it.is_err() && at.elapsed() > ERROR_LIFETIME)
        };
        let found = index.and_then(|index| kept.remove(index)).map(|(_, cell)| cell);
        let cell = found.filter(|cell| !has_old_error(cell)).unwrap_or_default();
        kept.push_front((key, cell.clone()));
        kept.truncate(self.most);
        cell
    }

    pub fn clear(&self) {
        self.kept.lock().unwrap().clear();
    }
}
