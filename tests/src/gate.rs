//! Holds a service's answers back, so that a fault can strike in the middle of a job.

use std::sync::{Arc, Condvar, Mutex};

use crate::{Reply, Request};

#[derive(Clone)]
pub struct Gate(Arc<(Mutex<usize>, Condvar)>);

impl Gate {
    /// Lets this many requests through.
    pub fn at(limit: usize) -> Self {
        Self(Arc::new((Mutex::new(limit), Condvar::new())))
    }

    pub fn move_to(&self, limit: usize) {
        *self.0.0.lock().unwrap() = limit;
        self.0.1.notify_all();
    }

    pub fn open(&self) {
        self.move_to(usize::MAX);
    }

    pub fn before(
        &self,
        handler: fn(&Request) -> Reply,
    ) -> impl Fn(&Request) -> Reply + Send + Sync + 'static {
        let gate = self.0.clone();
        move |request| {
            drop(gate.1.wait_while(gate.0.lock().unwrap(), |limit| request.number >= *limit));
            handler(request)
        }
    }
}
