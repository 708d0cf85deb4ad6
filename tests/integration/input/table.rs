//! A player at a game on a fake clock, and a small game that reads its input.

use std::path::Path;
use std::sync::mpsc::{Receiver, channel};

use desk_game::input::Tilted;
use desk_game::prelude::*;
use desk_game::{Clock, Report, Session, Signal};

pub const fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

pub fn options(flags: &str) -> Options {
    Options::parse(flags.split_whitespace()).unwrap()
}

/// Drives a session at 100 frames a second, and collects the lines that the game emits.
pub struct Table {
    pub clock: Clock,
    pub session: Session,
    lines: Receiver<String>,
}

impl Table {
    pub fn new(game: Game, flags: &str) -> Self {
        let clock = Clock::fake(|_, _| Duration::ZERO);
        let (sender, lines) = channel();
        let game = game.on_effect(move |line: &String, _| drop(sender.send(line.clone())));
        let session = game.start(options(&format!("--refresh 100 {flags}")), clock.clone()).unwrap();
        Self { clock, session, lines }
    }

    pub fn wait(&mut self, millis: u64) -> &mut Self {
        let until = self.clock.now() + ms(millis);
        while let Some(time) = self.session.next_turn().filter(|&time| time <= until) {
            self.clock.sleep_until(time);
            self.session.turn().unwrap();
            self.session.take_picture();
        }
        self.clock.sleep_until(until);
        self
    }

    pub fn signal(&mut self, signal: Signal) -> &mut Self {
        self.session.signal(self.clock.now(), signal);
        self
    }

    pub fn press(&mut self, button: Button) -> &mut Self {
        self.signal(Signal::Press(button))
    }

    pub fn release(&mut self, button: Button) -> &mut Self {
        self.signal(Signal::Release(button))
    }

    pub fn tap(&mut self, button: Button) -> &mut Self {
        self.press(button).wait(20).release(button).wait(30)
    }

    pub fn world(&self) -> &World {
        self.session.world()
    }

    pub fn one<T: Object>(&self) -> &T {
        self.world().single().unwrap()
    }

    /// The lines since the last call.
    pub fn lines(&mut self) -> Vec<String> {
        self.lines.try_iter().collect()
    }

    /// Ends the run where it stands. Returns its report, and the lines that were not yet taken.
    pub fn quit(mut self) -> (Report, Vec<String>) {
        self.signal(Signal::Control(Control::Quit));
        (self.session.finish().unwrap(), self.lines.try_iter().collect())
    }

    /// Plays to the run's own end.
    pub fn finish(mut self) -> (Report, Vec<String>) {
        self.wait(1_000_000);
        assert!(self.session.is_over());
        self.quit()
    }
}

pub fn digest(report: &Report) -> String {
    report.get("digest").unwrap()
}

/// Replays a journal in real time and at full speed, and checks that both end as `recorded` did. Returns the lines.
pub fn assert_replays(game: impl Fn() -> Game, journal: &Path, recorded: &Report) -> Vec<String> {
    let [with_frames, headless] =
        ["--threads 1", "--headless --threads 3 --check-determinism"].map(|flags| {
            let (report, lines) =
                Table::new(game(), &format!("{flags} --replay {}", journal.display())).finish();
            assert_eq!(digest(&report), digest(recorded), "{flags}");
            lines
        });
    assert_eq!(with_frames, headless);
    headless
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Go {
    West,
    East,
    South,
    North,
    Jump,
}

pub fn bindings() -> Bindings<Go> {
    Bindings::new([
        (Go::West, Button::Left),
        (Go::East, Button::Right),
        (Go::East, Button::Key('D')),
        (Go::North, Button::Up),
        (Go::Jump, Button::Space),
        (Go::Jump, Button::Pad(0, PadButton::South)),
        (Go::West, Button::Pad(0, PadButton::LeftStickLeft)),
        (Go::East, Button::Pad(0, PadButton::LeftStickRight)),
        (Go::South, Button::Pad(0, PadButton::LeftStickDown)),
        (Go::North, Button::Pad(0, PadButton::LeftStickUp)),
    ])
}

/// Walks at one unit a second times its axis, with no samples. It emits a line for each action.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Walker {
    pub player: u16,
    pub speed: f64,
    x: f64,
    since: Time,
    pub changes: u32,
}

impl Walker {
    pub fn of(player: u16) -> Self {
        Self { player, ..Self::default() }
    }

    pub fn x(&self, now: Time) -> f64 {
        self.x + self.speed * (now - self.since).as_secs_f64()
    }

    fn steer(&mut self, cx: &mut Context<Self>) {
        self.x = self.x(cx.now());
        self.since = cx.now();
        self.speed = cx.player(self.player).axis(Go::West, Go::East);
    }
}

impl Object for Walker {
    fn define(kind: &mut Kind<Self>) {
        kind.on("changed", |walker, _: InputChanged<Go>, cx| {
            walker.changes += 1;
            walker.steer(cx);
        });
        kind.on("pressed", |_, pressed: Pressed<Go>, cx| cx.emit(format!("+{:?}", pressed.action)));
        kind.on("released", |_, released: Released<Go>, cx| cx.emit(format!("-{:?}", released.action)));
        kind.on("tilted", |_, tilted: Tilted<Go>, cx| {
            cx.emit(format!("{:?} {}", tilted.action, tilted.strength))
        });
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        self.steer(cx);
    }
}

pub fn walking_game() -> Game {
    Game::new("walk").spawn(Walker::default()).input(bindings())
}
