//! Jobs on real coordinator and worker processes.
#![cfg(unix)]

mod access;
mod console;
mod faults;
mod operations;
mod search;
mod traffic;
