//! Runs the examples as processes, in a folder of their own, with no display and no GPU.

use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

use crate::runtime::window::{game, outcome, without_gpu};

pub struct Example {
    name: &'static str,
    own_flags: &'static str,
    folder: TempDir,
}

impl Example {
    pub fn new(name: &'static str, own_flags: &'static str) -> Self {
        Self { name, own_flags, folder: tempfile::tempdir().unwrap() }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// The names of the files in its folder, in order.
    pub fn files(&self) -> Vec<String> {
        let entries = std::fs::read_dir(&self.folder).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    pub fn command(&self, flags: &str) -> Command {
        let mut command = game(self.name, &format!("{} --headless --json {flags}", self.own_flags));
        without_gpu(&mut command).current_dir(&self.folder).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn start(&self, flags: &str) -> Child {
        self.command(flags).spawn().unwrap()
    }

    /// The report of a run that succeeds.
    pub fn run(&self, flags: &str) -> Value {
        report_of(self.start(flags))
    }

    pub fn digest(&self, flags: &str) -> Value {
        self.run(flags)["digest"].clone()
    }

    /// The standard error of a run that fails.
    pub fn refusal(&self, flags: &str) -> String {
        refusal_of(self.start(flags))
    }

    /// Waits until a running example has written more than `bytes` of a file, and returns how much it has.
    pub fn wait_for_file(&self, name: &str, bytes: u64) -> u64 {
        let began = Instant::now();
        loop {
            let length = self.path(name).metadata().map_or(0, |file| file.len());
            if length > bytes {
                return length;
            }
            assert!(began.elapsed() < Duration::from_secs(120), "{name} is not being written");
            std::thread::sleep(Duration::from_millis(10));
        }
    }
}

pub fn report_of(child: Child) -> Value {
    let (report, _) = outcome(child.wait_with_output().unwrap());
    report
}

pub fn refusal_of(child: Child) -> String {
    let output = child.wait_with_output().unwrap();
    let logged = String::from_utf8(output.stderr).unwrap();
    assert!(!output.status.success() && output.stdout.is_empty(), "it did not fail: {logged}");
    assert!(!logged.contains("panicked"), "{logged}");
    logged
}

/// Sends a signal, such as `INT`, to a process that the test started.
#[cfg(unix)]
pub fn signal(child: &Child, name: &str) {
    let sent = Command::new("kill").args([format!("-{name}"), child.id().to_string()]).status();
    assert!(sent.unwrap().success());
}
