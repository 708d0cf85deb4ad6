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

#[test]
fn a_flood_of_lines_waits_in_the_pipe_and_not_in_the_server() {
    let mut server = start("--seconds 1 --walkers 1 --json");
    let mut input = server.stdin.take().unwrap();
    let flood = std::thread::spawn(move || {
        let mut lines = 0;
        while input.write_all("3 3\n".repeat(1000).as_bytes()).is_ok() {
            lines += 1000;
        }
        lines
    });
    let (report, _) = outcome(server.wait_with_output().unwrap());

    // Each line that the world took is at least one event. A pipe and its reader's buffer hold under 20,000.
    let events = report["events"].as_u64().unwrap();
    let lines = flood.join().unwrap();
    assert!(events > 0 && lines < events + 25_000, "{lines} lines were read for {events} events");
}

#[test]
fn a_line_that_is_endless_or_full_of_escapes_is_cut_short_and_escaped() {
    let mut server = start("--seconds 3 --walkers 1 --json");
    let typed = format!("\u{1b}[2J\n3 3{}7\n20 20\n", " ".repeat(3 << 20));
    server.stdin.take().unwrap().write_all(typed.as_bytes()).unwrap();

    let (report, log) = outcome(server.wait_with_output().unwrap());
    assert_eq!(report["places"], json!([[20, 20]]));
    assert_eq!(log.matches("is not a tile").count(), 2, "{log}");
    assert!(log.len() < 1000 && !log.contains('\u{1b}'), "{log:?}");
}
