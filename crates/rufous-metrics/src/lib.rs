//! Information retrieval metrics.
