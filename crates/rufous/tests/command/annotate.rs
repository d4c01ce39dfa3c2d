//! `rufous annotate`, through the binary.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

fn command(arguments: &[&str]) -> (TempDir, Command) {
    let folder = tempfile::tempdir().unwrap();
    let dictionary = "phrase,value,concept\ngroße straße,main street,place\ntv,tv\ntv,telly\n";
    std::fs::write(folder.path().join("words.csv"), dictionary).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_rufous"));
    command.current_dir(&folder).args(["annotate", "words.csv"]).args(arguments);
    (folder, command)
}

/// The exit code, stdout and stderr.
fn annotate(texts: impl AsRef<[u8]>, flags: &[&str]) -> (i32, String, String) {
    let (folder, mut command) = command(&["texts"]);
    std::fs::write(folder.path().join("texts"), texts).unwrap();
    let output = command.args(flags).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
}

const TEXTS: &str = "\u{FEFF}İ GROSSE  Straße\r\n\rtv 64gb";

#[test]
fn matches_are_shown_with_both_kinds_of_offset() {
    let rows = "1\t2-16\t3-18\tGROSSE  Straße\tmain street\tplace\n3\t0-2\t0-2\ttv\ttv | telly\t\n";
    assert_eq!(annotate(TEXTS, &[]), (0, rows.into(), "2 matches in 2 of 3 lines\n".into()));

    let (_, out, _) =
        annotate(TEXTS, &["--json", "--match-case", "--pattern", r"(\d+)gb => $1 gb"]);
    let found: Vec<Value> = out.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let size = json!({
        "line": 3, "start": 3, "end": 7, "byteStart": 3, "byteEnd": 7,
        "text": "64gb", "values": ["64 gb"], "concept": null, "annotator": "pattern",
    });
    assert_eq!(found[1..], [size]);
}

#[test]
fn every_line_is_rewritten() {
    assert_eq!(annotate(TEXTS, &["--rewrite", "preserve"]).1, "İ \"GROSSE  Straße\"\n\ntv 64gb\n");
    assert_eq!(annotate(TEXTS, &["--rewrite", "transform"]).1, "İ main street\n\ntv telly 64gb\n");
}

#[test]
fn bad_input_is_named() {
    for (texts, flags, message) in [
        (b"tv\n\xFF".to_vec(), &[][..], "texts, line 2: this is not UTF-8"),
        (vec![b'a'; 17 << 20], &[], "texts, line 1: the line is longer than 16 MiB"),
        (Vec::new(), &["--pattern", "(a"], "the pattern `(a` is not valid"),
    ] {
        let (code, _, errors) = annotate(texts, flags);
        assert!(code == 2 && errors.contains(message), "{errors}");
    }
}

#[test]
fn a_pipe_gets_each_answer_at_once_and_may_close() {
    let (_folder, mut command) = command(&["-"]);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let (mut input, mut answer) = (child.stdin.take().unwrap(), String::new());
    input.write_all(b"tv\r\n").unwrap();
    BufReader::new(child.stdout.take().unwrap()).read_line(&mut answer).unwrap();
    assert!(answer.starts_with("1\t0-2"));

    // Another test's child can hold the pipe open for a moment.
    while input.write_all(b"tv\n").is_ok() {}
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}
