//! Plays an example in a real window under Xvfb, while xdotool clicks, presses keys and closes it.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::sync::mpsc::channel;
use std::time::{Instant, SystemTime};

use desk_game::prelude::*;

use crate::{Example, Helper, Result, start_busy_processes};

/// How often the player presses a key.
const KEY_PERIOD: Duration = Duration::from_millis(500);
/// Frames are counted over this much of the end.
const LAST_STRETCH: Duration = Duration::from_secs(3);
const KEY: char = 'k';

#[derive(clap::Args)]
pub struct Trial {
    example: Example,
    /// The example's own flags
    #[arg(long, default_value = "", allow_hyphen_values = true)]
    flags: String,
    /// The flags that every game has
    #[arg(long, default_value = "", allow_hyphen_values = true)]
    options: String,
    /// The window's width. Its shape is 16 to 9
    #[arg(long, default_value_t = 1280)]
    width: u32,
    /// How long the player plays
    #[arg(long, default_value_t = 7, value_parser = clap::value_parser!(u64).range(4..=25))]
    seconds: u64,
    /// Run two busy processes meanwhile
    #[arg(long)]
    busy: bool,
}

/// What the game's process saw.
#[derive(Serialize, Deserialize)]
struct Log {
    frames: Vec<Frame>,
    /// When each press of the key was handled by an object.
    keys: Vec<SystemTime>,
}

#[derive(Serialize, Deserialize)]
struct Frame {
    drawn: SystemTime,
    world: Time,
    quality: f64,
}

/// Reports each press of the key.
#[derive(Clone, Serialize, Deserialize)]
struct KeyWatcher;

struct KeyHandled;

impl Object for KeyWatcher {
    fn define(kind: &mut Kind<Self>) {
        kind.on("press", |_, press: Press, cx| {
            if press.button == Button::Key(KEY) {
                cx.emit(KeyHandled);
            }
        });
    }
}

struct Display {
    _server: Helper,
    name: String,
}

impl Display {
    fn start() -> Result<Self> {
        let flags = "-displayfd 1 -screen 0 1280x720x24 -nolisten tcp -noreset".split(' ');
        let child = Command::new("Xvfb").args(flags).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let mut server = Helper { child };
        let output = server.child.stdout.take().ok_or("Xvfb has no output")?;
        let number = BufReader::new(output).lines().next().ok_or("Xvfb has not started")??;
        Ok(Self { _server: server, name: format!(":{number}") })
    }

    fn xdotool(&self, commands: &str) -> Result {
        let mut xdotool = Command::new("timeout");
        let output =
            xdotool.args(["20", "xdotool"]).args(commands.split(' ')).env("DISPLAY", &self.name).output()?;
        if output.status.success() { Ok(()) } else { Err(format!("xdotool {commands} has failed").into()) }
    }
}

impl Trial {
    /// Runs in the game's process, and prints its log.
    pub fn play(self) -> Result {
        let mut options = Options::parse(self.options.split_whitespace())?;
        let (frame_sender, frames) = channel();
        let (key_sender, keys) = channel();
        let example = self.example;
        let game = example
            .game(&self.flags, &mut options)?
            .size(self.width, self.width * 9 / 16)
            .spawn(KeyWatcher)
            .on_effect(move |KeyHandled, _| {
                let _ = key_sender.send(SystemTime::now());
            })
            .draw(move |view, _| {
                let frame =
                    Frame { drawn: SystemTime::now(), world: view.now(), quality: example.quality(view) };
                let _ = frame_sender.send(frame);
            });
        game.play(options)?;
        let log = Log { frames: frames.try_iter().collect(), keys: keys.try_iter().collect() };
        println!("{}", serde_json::to_string(&log)?);
        Ok(())
    }

    /// Starts the game's process, plays the player's part, and prints the figures.
    pub fn conduct(self) -> Result {
        let display = Display::start()?;
        let _busy = if self.busy { Some(start_busy_processes()?) } else { None };
        let game = Command::new(std::env::current_exe()?)
            .arg("play")
            .args(std::env::args().skip(2))
            .env("DISPLAY", &display.name)
            .env_remove("WAYLAND_DISPLAY")
            .stdout(Stdio::piped())
            .spawn()?;

        let find = "search --sync --onlyvisible --name ^(ghosts|shockwave)$";
        display.xdotool(&format!(
            "{find} windowfocus --sync mousemove {} {}",
            self.width * 3 / 5,
            self.width / 4
        ))?;
        let start = Instant::now();
        let mut pressed = Vec::new();
        while start.elapsed() < Duration::from_secs(self.seconds) {
            // In `shockwave`, a click throws a grenade.
            if pressed.len().is_multiple_of(4) {
                display.xdotool("click --delay 0 1")?;
            }
            pressed.push(SystemTime::now());
            display.xdotool(&format!("key {KEY}"))?;
            std::thread::sleep(KEY_PERIOD);
        }

        let closed = Instant::now();
        display.xdotool(&format!("{find} windowclose"))?;
        let output = game.wait_with_output()?;
        let closing = closed.elapsed();
        print_figures(&serde_json::from_slice(&output.stdout)?, &pressed, closing)
    }
}

fn print_figures(log: &Log, pressed: &[SystemTime], closing: Duration) -> Result {
    let last = log.frames.last().ok_or("no frame was drawn")?;
    let first_recent = log.frames.partition_point(|frame| frame.drawn + LAST_STRETCH < last.drawn);
    let recent = &log.frames[first_recent.min(log.frames.len().saturating_sub(2))..];
    let seconds = last.drawn.duration_since(recent[0].drawn)?.as_secs_f64();
    let frame_rate = (recent.len() - 1) as f64 / seconds;
    let speed = (last.world - recent[0].world).as_secs_f64() / seconds;

    let mut qualities = Vec::new();
    for stretch in log.frames.chunk_by(|a, b| a.quality == b.quality) {
        let since = stretch[0].drawn.duration_since(log.frames[0].drawn)?;
        qualities.push(format!("{} at {since:.1?}", stretch[0].quality));
    }
    let mut delays = Vec::new();
    for (pressed, handled) in pressed.iter().zip(&log.keys) {
        delays.push(handled.duration_since(*pressed)?);
    }
    delays.sort();
    let usual_delay = delays.get(delays.len() / 2).ok_or("no key was handled")?;
    let longest_delay = delays[delays.len() - 1];

    println!("dial: {}", qualities.join(", "));
    println!("at the end: {frame_rate:.0} frames a second, and the world runs at {speed:.2} of real time");
    println!(
        "keys: {} of {} handled; median {usual_delay:.0?}, longest {longest_delay:.0?}",
        delays.len(),
        pressed.len()
    );
    println!("from closing the window to the end of the process: {closing:.0?}");
    Ok(())
}
