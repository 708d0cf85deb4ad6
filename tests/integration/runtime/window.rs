//! Real processes: with no display, and in a real window with real clicks.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Output, Stdio};
use std::time::Duration;

use desk_game::draw::Image;
use serde_json::Value;

use crate::support::needs;

/// The command that plays an example with no display and no sound server.
pub fn game(name: &str, flags: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_play"));
    command
        .env("GAME", name)
        .args(flags.split_whitespace())
        .env("PULSE_SERVER", "unix:no-such-server")
        .env_remove("DISPLAY")
        .env_remove("WAYLAND_DISPLAY");
    command
}

/// Hides every Vulkan driver from the command.
pub fn without_gpu(command: &mut Command) -> &mut Command {
    command
        .env("WGPU_BACKEND", "vulkan")
        .env("VK_DRIVER_FILES", "none.json")
        .env("VK_ICD_FILENAMES", "none.json")
}

/// The last line of standard output, and all of standard error.
pub fn outcome(output: Output) -> (Value, String) {
    let [printed, logged] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success(), "{logged}");
    (serde_json::from_str(printed.lines().last().unwrap()).unwrap(), logged)
}

/// An X server of the test's own.
struct Server {
    process: Child,
    display: String,
}

impl Server {
    fn start() -> Option<Self> {
        needs::or_skip(
            Command::new("xdotool").arg("version").output().map_err(|error| format!("xdotool: {error}")),
        )?;
        let flags = "-displayfd 1 -screen 0 1280x720x24 -nolisten tcp -noreset".split(' ');
        let child = Command::new("Xvfb").args(flags).stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
        let mut child = needs::or_skip(child.map_err(|error| format!("Xvfb: {error}")))?;
        let number = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Some(Self { process: child, display: format!(":{number}") })
    }

    fn send(&self, commands: &str) {
        self.ask(commands);
    }

    /// Returns what xdotool printed.
    fn ask(&self, commands: &str) -> String {
        let mut xdotool = Command::new("timeout");
        xdotool.args(["60", "xdotool"]).args(commands.split(' ')).env("DISPLAY", &self.display);
        let output = xdotool.output().unwrap();
        assert!(output.status.success(), "xdotool {commands}");
        String::from_utf8(output.stdout).unwrap()
    }

    /// Sends what a window manager sends when the window's close button is clicked.
    fn click_close_button(&self, title: &str) {
        use x11rb::protocol::xproto::{ClientMessageEvent, ConnectionExt, EventMask};

        let window =
            self.ask(&format!("search --sync --onlyvisible --name ^{title}$")).trim().parse().unwrap();
        let (connection, _) = x11rb::connect(Some(&self.display)).unwrap();
        let atom = |name: &str| connection.intern_atom(false, name.as_bytes()).unwrap().reply().unwrap().atom;
        let message =
            ClientMessageEvent::new(32, window, atom("WM_PROTOCOLS"), [atom("WM_DELETE_WINDOW"), 0, 0, 0, 0]);
        connection.send_event(false, window, EventMask::NO_EVENT, message).unwrap().check().unwrap();
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = Command::new("kill").arg(self.process.id().to_string()).status();
        let _ = self.process.wait();
    }
}

#[test]
fn clicks_throw_grenades_through_resizes_and_hiding_with_a_gpu_and_without() {
    let Some(server) = Server::start() else { return };
    for has_gpu in [true, false].into_iter().filter(|&has_gpu| !has_gpu || needs::gpu().is_some()) {
        let mut command = game("grenade", "--json --seconds 6");
        let command = if has_gpu { &mut command } else { without_gpu(&mut command) };
        let child = command
            .env("DISPLAY", &server.display)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let find = "search --sync --onlyvisible --name ^grenade$";
        // The first key pauses the game, so that a slow machine cannot make the clicks late.
        server.send(&format!(
            "{find} windowfocus --sync mousemove 500 300 key F5 click 1 mousemove 600 200 click 1 click 3"
        ));
        for change in [
            "windowsize 1 1",
            "windowsize 500 300",
            "windowunmap --sync windowmap --sync windowfocus --sync key F5",
        ] {
            std::thread::sleep(Duration::from_millis(200));
            server.send(&format!("{find} {change}"));
        }
        let (report, logged) = outcome(child.wait_with_output().unwrap());
        assert_eq!(report["fuses_ns"], serde_json::json!([1_760_000_000, 1_760_000_000]));
        assert!(report["frames"].as_u64().unwrap() > 2 && report["tardiness"].is_number());
        assert_eq!(logged.matches("drawing on the CPU").count(), usize::from(!has_gpu), "{logged}");
    }
}

#[test]
fn a_window_that_is_far_too_slow_for_its_speed_still_takes_keys_and_closes() {
    let Some(server) = Server::start() else { return };
    // With this many discs, no machine comes near the speed that is asked for.
    let mut command = game("billiards", "gas --discs 10000 --json");
    command.env("DISPLAY", &server.display).stdout(Stdio::piped()).stderr(Stdio::piped());
    let child = without_gpu(&mut command).spawn().unwrap();
    let find = "search --sync --onlyvisible --name ^billiards";
    server.send(&format!("{find} windowfocus --sync key --repeat 10 F8"));
    std::thread::sleep(Duration::from_millis(1500));
    server.send(&format!("{find} windowclose"));

    let (report, _) = outcome(child.wait_with_output().unwrap());
    // A turn that made up its 250 ms at this speed would run the world for 256 s.
    assert!(report["sim_seconds"].as_f64().unwrap() < 250.0, "{report}");
    assert!(report["dropped_seconds"].as_f64().unwrap() > 0.0, "{report}");
}

#[test]
fn the_close_button_ends_the_run_and_writes_its_save() {
    let Some(server) = Server::start() else { return };
    let folder = tempfile::tempdir().unwrap();
    let mut command = game("grenade", "--json --seconds 120 --save save");
    command
        .env("DISPLAY", &server.display)
        .current_dir(&folder)
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let child = without_gpu(&mut command).spawn().unwrap();
    server.click_close_button("grenade");

    let (report, _) = outcome(child.wait_with_output().unwrap());
    let saved_at = desk_game::Save::read(folder.path().join("save")).unwrap().time();
    assert!(report["sim_seconds"].as_f64().unwrap() < 120.0, "{report}");
    assert_eq!(report["sim_seconds"], (saved_at - desk_game::Time::ZERO).as_secs_f64());
}

#[test]
fn shift_is_held_until_both_keys_are_up_and_the_pad_and_the_paging_keys_have_names() {
    let Some(server) = Server::start() else { return };
    let mut command = game("keys", "--json --seconds 60");
    command.env("DISPLAY", &server.display).stdout(Stdio::piped()).stderr(Stdio::piped());
    let child = without_gpu(&mut command).spawn().unwrap();
    server.send("search --sync --onlyvisible --name ^keys$ windowfocus --sync mousemove 50 50");
    // Keys are given by their codes, so that xdotool adds no Shift. 50 and 62 are the Shift keys, 25 is W, and 87 is
    // the pad's 1.
    server.send("keydown 50 keydown 62 keyup 50 key 25 keyup 62");
    server.send("key 25 25 BackSpace 87 Home End Prior Next");
    server.send("click 4 key Escape");

    let (report, _) = outcome(child.wait_with_output().unwrap());
    let buttons = report["buttons"].as_str().unwrap();
    let expected = "+Shift +W -Shift +W +W +Backspace +Numpad 1 +Home +End +PageUp +PageDown +WheelUp";
    assert!(buttons.starts_with(expected), "{buttons}");
    assert_eq!(report["text"], "Ww");
}

#[test]
fn a_second_game_is_played_in_a_window_too() {
    let Some(server) = Server::start() else { return };
    let mut command = game("twice", "--json --seconds 0.5");
    let (report, logged) =
        outcome(without_gpu(&mut command).env("DISPLAY", &server.display).output().unwrap());
    assert!(report["frames"].as_u64().unwrap() > 0 && !logged.contains("no display"), "{logged}");
}

#[test]
fn with_no_display_and_no_gpu_a_game_runs_headless_and_writes_its_picture() {
    let folder = tempfile::tempdir().unwrap();
    let mut command = game("shockwave", "--json --seconds 0.6 --size 128 --screenshot last.png");
    let (report, logged) = outcome(without_gpu(&mut command).current_dir(&folder).output().unwrap());
    assert_eq!(logged.lines().count(), 1, "{logged}");
    assert_eq!(report["backend"], "cpu");
    assert_eq!(report["sim_seconds"], 0.6);
    let colours: std::collections::HashSet<_> =
        Image::load(folder.path().join("last.png")).unwrap().pixels().collect();
    assert!(colours.len() > 1000);
}

#[test]
fn a_bad_flag_or_file_ends_with_one_message_and_a_failing_status() {
    for (name, flags, words) in [
        ("grenade", "--refresh 0", "--refresh"),
        ("grenade", "--start-days nan", "--start-days"),
        ("grenade", "--screenshot no/such/folder.png", "no/such/folder.png: "),
        ("shockwave", "--map missing.map", "missing.map: "),
        ("shockwave", "--size 5000", "4096"),
        ("shockwave", "--map empty --probe 9000,0", "outside the largest domain"),
        ("shockwave", "--map empty --source 5,5 --frequency NaN", "frequency is NaN"),
        ("shockwave", "--backend gpu", "no usable GPU"),
        ("billiards", "gas --fill 0.8", "0.7"),
    ] {
        let output = without_gpu(&mut game(name, &format!("{flags} --headless"))).output().unwrap();
        let logged = String::from_utf8(output.stderr).unwrap();
        assert!(!output.status.success() && output.stdout.is_empty(), "{flags}");
        assert!(
            logged.starts_with("error: ") && logged.contains(words) && !logged.contains("panicked"),
            "{logged}"
        );
    }
}
