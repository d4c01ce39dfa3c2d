//! Finds phrases and patterns in a text, and rewrites it.
