//! Tunes search relevance against any HTTP search service.
