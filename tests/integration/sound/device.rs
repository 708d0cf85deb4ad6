//! Real output, through a PulseAudio server that each test starts for itself, with a null sink and nothing else.
//!
//! The server is named by the environment, so the game runs in a child process: this same program, asked for the test
//! `child`.

use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use desk_game::Clock;
use desk_game::prelude::*;
use desk_game::sound::Cue;
use tempfile::TempDir;

use super::band::*;
use crate::support::needs;

const CHILD_FLAGS: &str = "DESK_TEST_SOUND_FLAGS";
const PATIENCE: Duration = Duration::from_secs(60);

/// Plays a burst of three clicks, 7 ms apart, five times a second, until its standard input closes.
#[test]
#[ignore = "the other tests of this file run it"]
fn child() {
    let Ok(flags) = std::env::var(CHILD_FLAGS) else { return };
    let burst = |number| {
        let click =
            move |(delay, pan)| (200.0 * f64::from(number) + delay, Act::Play(Cue::new("click").pan(pan)));
        [(0.0, -1.0), (7.0, 0.0), (14.0, 1.0)].map(click)
    };
    let clock = Clock::real();
    let mut session = game((0..600).flat_map(burst)).start(options(&flags), clock.clone()).unwrap();
    session.open_sound();
    session.open_sound();

    let is_closed = Arc::new(AtomicBool::new(false));
    let for_reader = Arc::clone(&is_closed);
    std::thread::spawn(move || {
        let _ = std::io::stdin().read(&mut [0]);
        for_reader.store(true, Ordering::SeqCst);
    });
    while !is_closed.load(Ordering::SeqCst) {
        drive(&mut session, &clock, clock.now() + ms(100.0)).unwrap();
    }
    // The game has to go on, whatever has happened to its device.
    let before = session.world().now();
    drive(&mut session, &clock, clock.now() + ms(300.0)).unwrap();
    assert!(session.world().now() > before);
    session.finish().unwrap();
}

/// A process that is ended when the test is.
struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// A command that knows of no sound server, and of no home, but those in `folder`.
fn private(program: impl AsRef<std::ffi::OsStr>, folder: &Path) -> Command {
    let mut command = Command::new(program);
    command.env_clear().env("PATH", std::env::var_os("PATH").unwrap_or_default());
    command.env("HOME", folder).env("XDG_RUNTIME_DIR", folder);
    command.env("PULSE_SERVER", format!("unix:{}", socket(folder).display()));
    command
}

fn socket(folder: &Path) -> PathBuf {
    folder.join("socket")
}

struct Server {
    process: Process,
    folder: TempDir,
}

impl Server {
    fn start() -> Option<Self> {
        let folder = tempfile::tempdir().unwrap();
        let found = private("parec", folder.path()).arg("--version").output();
        needs::or_skip(found.map_err(|error| format!("parec: {error}")))?;

        let mut command = private("pulseaudio", folder.path());
        command.args(["-n", "--daemonize=no", "--use-pid-file=no", "--exit-idle-time=-1", "--realtime=no"]);
        command.args([
            "-L",
            "module-null-sink sink_name=null rate=48000 channels=2 format=s16le norewinds=1",
            "-L",
        ]);
        command.arg(format!(
            "module-native-protocol-unix auth-anonymous=1 socket={}",
            socket(folder.path()).display()
        ));
        let child = command.stderr(Stdio::null()).spawn();
        let process = Process(needs::or_skip(child.map_err(|error| format!("pulseaudio: {error}")))?);
        let began = Instant::now();
        while !socket(folder.path()).exists() {
            assert!(began.elapsed() < PATIENCE, "the server did not start");
            std::thread::sleep(ms(10.0));
        }
        Some(Self { process, folder })
    }

    /// Listens to the sink until it has played a whole burst of the child's, sample for sample.
    fn hear_a_burst(&self) {
        let mut command = private("parec", self.folder.path());
        command.args([
            "--device=null.monitor",
            "--raw",
            "--format=s16le",
            "--rate=48000",
            "--channels=2",
            "--latency-msec=20",
        ]);
        let mut recorder = Process(command.stdout(Stdio::piped()).spawn().unwrap());
        let mut burst = vec![[0.0; 2]; frame(20.0)];
        burst[0] = [0.5, 0.0];
        burst[frame(7.0)] = [0.5, 0.5];
        burst[frame(14.0)] = [0.0, 0.5];

        // A busy machine may starve the server in the middle of a burst, so any one will do.
        let began = Instant::now();
        let mut bytes = vec![0; 4 * frame(250.0)];
        loop {
            recorder.0.stdout.as_mut().unwrap().read_exact(&mut bytes).unwrap();
            let frames = from_pcm(&bytes);
            if frames.windows(burst.len()).any(|heard| heard == burst) {
                return;
            }
            assert!(began.elapsed() < PATIENCE, "the last sounds were at {:?}", sounding(&frames));
        }
    }
}

struct Run {
    process: Process,
    log: BufReader<std::process::ChildStderr>,
}

impl Run {
    fn start(folder: &Path, flags: &str) -> Self {
        let (_, module) = module_path!().split_once("::").unwrap();
        let mut command = private(std::env::current_exe().unwrap(), folder);
        command
            .args(["--exact", &format!("{module}::child"), "--ignored", "--nocapture"])
            .env(CHILD_FLAGS, flags);
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        Self { log: BufReader::new(child.stderr.take().unwrap()), process: Process(child) }
    }

    fn next_notice(&mut self) -> String {
        let mut line = String::new();
        self.log.read_line(&mut line).unwrap();
        line
    }

    /// Ends the game, which must have gone well, and returns the rest of its notices.
    fn end(mut self) -> String {
        let Process(child) = &mut self.process;
        drop(child.stdin.take());
        let notices = std::io::read_to_string(self.log).unwrap();
        assert!(
            std::io::read_to_string(child.stdout.take().unwrap()).unwrap().contains("1 passed"),
            "{notices}"
        );
        notices
    }
}

#[test]
fn clicks_reach_a_real_server_7_ms_apart_to_the_sample() {
    let Some(server) = Server::start() else { return };
    let run = Run::start(server.folder.path(), "--refresh 30");
    server.hear_a_burst();
    assert_eq!(run.end(), "");
}

#[test]
fn a_game_goes_on_after_one_notice_when_its_server_goes_away() {
    let Some(server) = Server::start() else { return };
    let mut run = Run::start(server.folder.path(), "");
    server.hear_a_burst();
    drop(server.process);
    assert!(run.next_notice().starts_with("The sound device has gone"));
    assert_eq!(run.end(), "");
}

#[test]
fn a_game_goes_on_after_one_notice_when_its_sink_goes_away() {
    let Some(server) = Server::start() else { return };
    let mut run = Run::start(server.folder.path(), "");
    server.hear_a_burst();
    assert!(
        private("pactl", server.folder.path())
            .args(["unload-module", "module-null-sink"])
            .status()
            .unwrap()
            .success()
    );
    assert!(run.next_notice().contains("the server has ended the stream"));
    assert_eq!(run.end(), "");
}

#[test]
fn a_game_goes_on_after_one_notice_with_no_server_or_a_broken_one() {
    let folder = tempfile::tempdir().unwrap();
    let mut run = Run::start(folder.path(), "");
    assert!(run.next_notice().starts_with("There is no sound device"));
    assert_eq!(run.end(), "");

    let broken = std::os::unix::net::UnixListener::bind(socket(folder.path())).unwrap();
    let mut run = Run::start(folder.path(), "");
    broken.accept().unwrap().0.write_all(&[0; 40]).unwrap();
    assert!(run.next_notice().starts_with("There is no sound device"));
    assert_eq!(run.end(), "");
}

#[test]
fn a_muted_or_headless_run_never_calls_the_server() {
    let folder = tempfile::tempdir().unwrap();
    let server = std::os::unix::net::UnixListener::bind(socket(folder.path())).unwrap();
    server.set_nonblocking(true).unwrap();
    assert_eq!(Run::start(folder.path(), "--mute").end(), "");
    let mut headless = private(env!("CARGO_BIN_EXE_play"), folder.path());
    let output = headless.args(["--headless", "--realtime", "--seconds", "0.2"]).output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty());
    assert_eq!(server.accept().unwrap_err().kind(), std::io::ErrorKind::WouldBlock);
}
