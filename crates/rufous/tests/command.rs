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

#[test]
fn bash_completes_commands_and_flags() {
    let script = r#"source <("$0" completions bash)
        complete_last() { COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _rufous rufous "${!#}" ""; echo "${COMPREPLY[@]}"; }
        complete_last rufous unj
        complete_last rufous run --resu"#;
    let output =
        Command::new("bash").args(["-c", script, env!("CARGO_BIN_EXE_rufous")]).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stdout), "unjudged\n--resume\n");
}
