//! End-to-end tests of the rufous command and library.
