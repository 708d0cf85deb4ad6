//! The `server` example, as a process.

use std::io::Write;
use std::process::{Child, Stdio};

use serde_json::json;

use crate::runtime::window::{game, outcome};

fn start(flags: &str) -> Child {
    game("server", flags).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

#[test]
fn a_server_walks_where_it_is_told_and_wakes_only_for_events() {
    let mut server = start("--seconds 3 --json");
    let typed = "\u{feff}4 4\r\n\r\nnorth\r\n20,\t20\r\n";
    server.stdin.take().unwrap().write_all(typed.as_bytes()).unwrap();

    let (report, log) = outcome(server.wait_with_output().unwrap());
    assert_eq!(report["places"], json!([[20, 20], [20, 20], [20, 20]]));
    assert!(report["wakes"].as_u64() < report["events"].as_u64(), "{report}");
    assert!(log.contains("no way to [4, 4]"), "{log}");
    assert!(log.contains("`north` is not a tile"), "{log}");
}
