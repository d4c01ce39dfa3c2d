//! A small BM25 search service to try Rufous against.
