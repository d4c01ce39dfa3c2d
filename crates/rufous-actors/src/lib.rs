//! The supervision tree that runs jobs.
