//! Holds every job's schedule and gates.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};

use rufous_store::{JobWatch, Store, StoreError};
use tokio::sync::Mutex;

/// The jobs' watches. Only this process writes them, so they are read once.
pub(crate) struct Watches {
    store: Store,
    by_job: Mutex<BTreeMap<String, JobWatch>>,
    are_gates_due: AtomicBool,
}

impl Watches {
    pub async fn read(store: &Store) -> Result<Self, StoreError> {
        let mut by_job = BTreeMap::new();
        for name in store.kept_jobs().await? {
            let watch = match JobWatch::read(store, &name).await {
                Ok(Some(watch)) => watch,
                Ok(None) => continue,
                Err(error) => {
                    let trouble = format!(
                        "Its schedule and gates cannot be read: {error}\nFix: save them again"
                    );
                    JobWatch { trouble: Some(trouble), ..JobWatch::default() }
                }
            };
            by_job.insert(name, watch);
        }
        Ok(Self {
            store: store.clone(),
            by_job: Mutex::new(by_job),
            are_gates_due: AtomicBool::new(true),
        })
    }

    pub async fn of(&self, name: &str) -> JobWatch {
        self.by_job.lock().await.get(name).cloned().unwrap_or_default()
    }

    pub async fn all(&self) -> BTreeMap<String, JobWatch> {
        self.by_job.lock().await.clone()
    }

    /// Changes a job's watch. A change that cannot be stored is not made.
    pub async fn change(
        &self,
        name: &str,
        change: impl FnOnce(&mut JobWatch),
    ) -> Result<(), StoreError> {
        let mut by_job = self.by_job.lock().await;
        let earlier = by_job.get(name).cloned().unwrap_or_default();
        let mut watch = earlier.clone();
        change(&mut watch);
        if watch != earlier {
            watch.write(&self.store, name).await?;
            by_job.insert(name.to_owned(), watch);
        }
        Ok(())
    }

    /// Has every job's latest run held against its gates soon.
    pub fn call_for_gates(&self) {
        self.are_gates_due.store(true, Ordering::SeqCst);
    }

    /// Returns whether that was called for since the last time.
    pub fn take_call_for_gates(&self) -> bool {
        self.are_gates_due.swap(false, Ordering::SeqCst)
    }
}
