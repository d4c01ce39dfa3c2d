//! Sends one search request and reads the ranking out of its response.
