//! Real windows on a Wayland compositor of the test's own: sway, with no screen.

use std::os::unix::fs::{MetadataExt, chown};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde_json::Value;
use tempfile::TempDir;

use crate::runtime::window::{game, outcome, without_gpu};
use crate::support::needs;

/// A floating window keeps its size, so no resize tells the game of its monitor.
const SETTINGS: &str =
    "xwayland disable\noutput * mode 1400x800@144Hz\nfor_window [title=.] floating enable\n";
const NOBODY: u32 = 65_534;

/// Waits for up to two minutes.
fn wait_for<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let found = (0..1200).find_map(|_| {
        std::thread::sleep(Duration::from_millis(100));
        look()
    });
    found.unwrap_or_else(|| panic!("{what} never came"))
}

struct Sway {
    process: Child,
    folder: TempDir,
}

impl Sway {
    fn start() -> Option<Self> {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("settings"), SETTINGS).unwrap();
        let mut command = Command::new("sway");
        command.args(["--config", "settings"]).current_dir(&folder).stderr(Stdio::null());
        command
            .env("XDG_RUNTIME_DIR", folder.path())
            .env("WLR_BACKENDS", "headless")
            .env("WLR_RENDERER", "pixman");
        // sway is not made to be run by root.
        if folder.path().metadata().unwrap().uid() == 0 {
            chown(&folder, Some(NOBODY), Some(NOBODY)).unwrap();
            command.uid(NOBODY).gid(NOBODY);
        }
        let process = needs::or_skip(command.spawn().map_err(|error| format!("sway: {error}")))?;
        let sway = Self { process, folder };
        wait_for("sway", || sway.socket());
        Some(sway)
    }

    fn socket(&self) -> Option<PathBuf> {
        let mut paths = std::fs::read_dir(&self.folder).unwrap().map(|entry| entry.unwrap().path());
        paths.find(|path| path.extension().is_some_and(|extension| extension == "sock"))
    }

    fn ask(&self, request: &str) -> String {
        let mut command = Command::new("swaymsg");
        let output =
            command.arg("--socket").arg(self.socket().unwrap()).args(request.split(' ')).output().unwrap();
        assert!(output.status.success(), "swaymsg {request}");
        String::from_utf8(output.stdout).unwrap()
    }

    fn shows(&self, title: &str) -> bool {
        self.ask("--type get_tree").contains(&format!("\"name\": \"{title}\""))
    }

    /// Starts a game, and waits for its window.
    fn play(&self, command: &mut Command, title: &str) -> Child {
        command.env("XDG_RUNTIME_DIR", self.folder.path()).env("WAYLAND_DISPLAY", "wayland-1");
        let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        wait_for(title, || self.shows(title).then_some(()));
        child
    }
}

impl Drop for Sway {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

fn report_of(mut child: Child) -> (Value, String) {
    wait_for("the end of the game", || child.try_wait().unwrap());
    outcome(child.wait_with_output().unwrap())
}

#[test]
fn frames_follow_a_monitor_of_144_hertz_without_a_resize() {
    let Some(sway) = Sway::start() else { return };
    let child = sway.play(without_gpu(&mut game("hello", "--json")), "hello");
    std::thread::sleep(Duration::from_secs(4));
    sway.ask("kill");
    let (report, _) = report_of(child);
    let number = |name: &str| report[name].as_f64().unwrap();
    // Refreshes are counted whether or not they get a frame. The first few are at 60 Hz.
    let hertz = (number("frames") + number("frames_skipped")) / number("wall_seconds");
    assert!((70.0..145.0).contains(&hertz), "{report}");
}

#[test]
fn a_hidden_window_holds_up_neither_a_wave_on_the_gpu_nor_the_end_of_the_run() {
    let Some(sway) = Sway::start() else { return };
    let Some(_) = needs::gpu() else { return };
    let flags = "--json --seconds 1.5 --size 128 --map empty --backend gpu --adapt off --refresh 20";
    let child = sway.play(&mut game("shockwave", flags), "shockwave");
    sway.ask("workspace 2");
    let (report, logged) = report_of(child);
    assert_eq!(report["sim_seconds"], 1.5);
    assert_eq!(report["backend"], "gpu");
    assert!(!logged.contains("on the CPU"), "{logged}");
}

#[test]
fn a_second_game_gets_a_window_after_the_first_has_closed_its_own() {
    let Some(sway) = Sway::start() else { return };
    let child = sway.play(without_gpu(&mut game("twice", "--json")), "grenade");
    sway.ask("kill");
    wait_for("the second window alone", || (sway.shows("hello") && !sway.shows("grenade")).then_some(()));
    sway.ask("kill");
    let (report, logged) = report_of(child);
    assert!(report["frames"].as_u64().unwrap() > 0 && !logged.contains("no display"), "{logged}");
}
