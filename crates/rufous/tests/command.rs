//! Having a test here also makes `cargo test --workspace` build the binary for those in `tests/`.

#[path = "command/annotate.rs"]
mod annotate;

use std::process::Command;

#[test]
fn an_unknown_command_is_bad_input() {
    let output = Command::new(env!("CARGO_BIN_EXE_rufous")).arg("exprot").output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("'export'"));
}
