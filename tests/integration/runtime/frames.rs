//! Frames, pausing and input, on a fake clock.

use std::sync::{Arc, Mutex};

use desk_game::prelude::*;
use desk_game::{Clock, Options, Report, Session, Signal};

pub const fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

/// Notes when its timers fire and its keys come up.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Watch {
    once: Option<Duration>,
    every: Option<Duration>,
    hz: Option<f64>,
    fired: Vec<Time>,
    presses: Vec<(Time, Duration)>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Ring;

impl Object for Watch {
    fn define(kind: &mut Kind<Self>) {
        kind.named("watch").on_sample(|_, _, _| {});
        kind.on("ring", |watch, Ring, cx| watch.fired.push(cx.now()));
        kind.on("release", |watch, release: Release, cx| watch.presses.push((cx.now(), release.held)));
        kind.on("control", |_, control: Control, cx| cx.emit(control));
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        if let Some(delay) = self.once {
            cx.after(delay, Ring);
        }
        if let Some(period) = self.every {
            cx.every(period, Ring);
        }
        if let Some(hz) = self.hz {
            cx.sample_at(Rate::hz(hz));
        }
    }
}

/// Drives a session on a fake clock.
pub struct Rig {
    pub clock: Clock,
    pub session: Session,
    pub turns: u64,
    /// The wall time and the world's time of each frame.
    pub frames: Arc<Mutex<Vec<(Duration, Time)>>>,
    pub takes_pictures: bool,
}

impl Rig {
    /// A session in which no work takes any time.
    pub fn new(game: Game, flags: &str) -> Self {
        Self::costing(game, flags, |_, _| Duration::ZERO)
    }

    /// A session in which work takes as long as `cost` says. See [`Clock::fake`].
    pub fn costing(
        game: Game,
        flags: &str,
        cost: impl Fn(&str, f64) -> Duration + Send + Sync + 'static,
    ) -> Self {
        let clock = Clock::fake(cost);
        let frames = Arc::new(Mutex::new(Vec::new()));
        let wall = clock.clone();
        let log = Arc::clone(&frames);
        let game = game.draw(move |view, _| log.lock().unwrap().push((wall.now(), view.now())));
        let session = game.start(Options::parse(flags.split_whitespace()).unwrap(), clock.clone()).unwrap();
        Self { clock, session, turns: 0, frames, takes_pictures: true }
    }

    /// Takes every turn that begins by `wall`.
    pub fn run_until(&mut self, wall: Duration) -> &mut Self {
        while let Some(time) = self.session.next_turn().filter(|&time| time.max(self.clock.now()) <= wall) {
            self.clock.sleep_until(time);
            self.session.turn().unwrap();
            self.turns += 1;
            if self.takes_pictures {
                self.session.take_picture();
            }
        }
        self.clock.sleep_until(wall);
        self
    }

    pub fn signal(&mut self, signal: Signal) -> &mut Self {
        self.session.signal(self.clock.now(), signal);
        self
    }

    pub fn frames(&self) -> Vec<(Duration, Time)> {
        self.frames.lock().unwrap().clone()
    }

    pub fn finish(mut self) -> Report {
        self.run_until(Duration::from_secs(1 << 20));
        self.session.finish().unwrap()
    }

    fn watch(&self) -> &Watch {
        self.session.world().all().next().unwrap().1
    }
}

fn game(watch: Watch) -> Game {
    Game::new("test").spawn(watch)
}

#[test]
fn frames_follow_refreshes_when_they_fit_and_their_own_cost_when_they_do_not() {
    for (hz, simulating, rendering) in
        [(60, 0, 0), (60, 6, 10), (144, 3, 3), (60, 10, 10), (60, 2, 40), (144, 90, 1), (5, 99, 99)]
    {
        let cost = move |part: &str, _| ms(if part == "draw" { rendering } else { simulating });
        let mut rig = Rig::costing(
            game(Watch { hz: Some(1000.0), ..Watch::default() }),
            &format!("--refresh {hz}"),
            cost,
        );
        let frames = rig.run_until(ms(10_000)).frames();
        let frame_cost = ms(simulating + rendering);
        if frame_cost * hz <= ms(1000) {
            assert_eq!(frames.len() as u32, 10 * hz);
        } else {
            assert!(frames.len() < 10 * hz as usize);
        }
        for (&(last_wall, last_time), &(wall, time)) in frames.iter().zip(&frames[1..]) {
            if frame_cost * hz > ms(1000) {
                assert_eq!(wall - last_wall, frame_cost);
            }
            assert!(time > last_time, "the world moves before each frame");
        }
        for (_, time) in frames {
            let just_before = Time::from_nanos(time.as_nanos() - 1);
            assert_eq!(Rate::hz(hz).next_after(just_before), time, "each frame shows the time of a refresh");
        }
    }
}

#[test]
fn no_frame_is_drawn_while_one_waits_and_the_world_goes_on() {
    let mut rig = Rig::new(game(Watch { every: Some(ms(10)), ..Watch::default() }), "--seconds 2");
    rig.takes_pictures = false;
    assert_eq!(rig.run_until(ms(1000)).frames().len(), 1);
    assert_eq!(rig.watch().fired.len(), 100);
    rig.takes_pictures = true;
    rig.session.take_picture().unwrap();
    let report = rig.finish();
    assert_eq!(report.get("frames"), Some(61));
    assert_eq!(report.get("frames_skipped"), Some(59));
}

#[test]
fn rule_11_a_timer_fires_alike_and_the_digest_is_the_same_at_any_frame_rate_or_none() {
    let digests = ["--refresh 5", "--refresh 144", "--refresh 60000/1001", "--headless"].map(|flags| {
        let mut rig = Rig::new(
            game(Watch { every: Some(ms(10)), hz: Some(7.0), ..Watch::default() }),
            &format!("{flags} --seconds 5"),
        );
        assert_eq!(rig.run_until(ms(6000)).watch().fired.len(), 500, "{flags}");
        rig.finish().get::<String>("digest").unwrap()
    });
    assert!(digests.iter().all(|digest| *digest == digests[0]));
}

#[test]
fn a_fuse_that_is_paused_and_resumed_at_half_speed_blows_at_12_52_s() {
    let mut rig = Rig::new(game(Watch { once: Some(ms(1760)), ..Watch::default() }), "--refresh 1000");
    rig.run_until(ms(1000)).signal(Signal::Control(Control::Pause)).run_until(ms(11_000));
    assert_eq!(rig.turns, 1001, "a paused game draws once and sleeps");
    rig.signal(Signal::Press(Button::Function(7))).signal(Signal::Press(Button::Function(5)));
    assert_eq!(rig.run_until(ms(12_519)).watch().fired, []);
    assert_eq!(rig.run_until(ms(12_520)).watch().fired, [Time::from_millis(1760)]);
}

#[test]
fn a_single_step_goes_to_the_next_event_and_no_further() {
    let mut rig = Rig::new(game(Watch { every: Some(ms(700)), ..Watch::default() }), "");
    for steps in 1..=3 {
        rig.run_until(ms(100 * steps)).signal(Signal::Control(Control::Step)).run_until(ms(100 * steps + 50));
        assert_eq!(rig.session.world().now(), Time::from_millis(700 * steps));
        assert_eq!(rig.watch().fired.len(), steps as usize);
    }
}

#[test]
fn after_eight_hours_asleep_the_world_makes_up_250_ms_and_skips_nothing() {
    let mut rig = Rig::new(game(Watch { hz: Some(60.0), ..Watch::default() }), "");
    rig.run_until(ms(1000)).clock.sleep_until(Duration::from_secs(1 + 8 * 3600));
    rig.session.turn().unwrap();
    assert_eq!(rig.session.world().stats().samples, 60 + 15);
    assert_eq!(rig.session.finish().unwrap().get("dropped_seconds"), Some(28_799.75));
}

#[test]
fn a_key_that_is_down_from_3_to_7_ms_is_one_press_of_4_ms_at_any_frame_rate() {
    for hz in [20, 60, 240] {
        let mut rig = Rig::new(game(Watch::default()), &format!("--refresh {hz}"));
        rig.run_until(ms(3))
            .signal(Signal::Press(Button::Space))
            .run_until(ms(5))
            .signal(Signal::Press(Button::Space));
        rig.run_until(ms(7)).signal(Signal::Release(Button::Space)).signal(Signal::Release(Button::Space));
        assert_eq!(rig.run_until(ms(200)).watch().presses, [(Time::from_millis(7), ms(4))], "{hz} Hz");
    }
}

#[test]
fn losing_the_focus_releases_what_is_held() {
    let mut rig = Rig::new(game(Watch::default()), "");
    rig.run_until(ms(10)).signal(Signal::Press(Button::Key('w'))).run_until(ms(90)).signal(Signal::FocusLost);
    assert_eq!(rig.run_until(ms(200)).watch().presses, [(Time::from_millis(90), ms(80))]);
}

#[test]
fn a_hidden_or_empty_window_draws_nothing_and_wakes_only_for_events() {
    for (hide, show) in [
        (Signal::Visible(false), Signal::Visible(true)),
        (Signal::Resized(0, 0, 1.0), Signal::Resized(9, 9, 1.0)),
    ] {
        let mut rig = Rig::new(game(Watch { every: Some(ms(2000)), ..Watch::default() }), "");
        rig.signal(hide).run_until(ms(10_000));
        assert_eq!(rig.frames().len(), 0);
        assert_eq!(rig.watch().fired.len(), 5);
        assert_eq!(rig.turns, 6);
        assert_eq!(rig.signal(show).run_until(ms(11_000)).frames().len(), 60);
        assert_eq!(rig.session.finish().unwrap().get("dropped_seconds"), Some(0.0));
    }
}

#[test]
fn a_still_game_draws_only_when_something_happens() {
    let mut rig = Rig::new(game(Watch { once: Some(ms(3000)), ..Watch::default() }).still_when(|_| true), "");
    rig.run_until(ms(60_000))
        .signal(Signal::Press(Button::Space))
        .run_until(ms(60_500))
        .signal(Signal::Release(Button::Space));
    assert_eq!(rig.run_until(ms(99_000)).frames().len(), 4);
    assert_eq!(rig.turns, 4);
    assert_eq!(rig.watch().presses, [(Time::from_millis(60_500), ms(500))]);
}

#[test]
fn the_pacer_takes_the_monitors_rate_and_holds_60_hz_if_it_has_none() {
    for (reported, flags, frames) in
        [(0.0, "", 60), (f64::NAN, "", 60), (75.0, "", 75), (75.0, "--refresh 30", 30)]
    {
        let mut rig = Rig::new(game(Watch::default()), flags);
        assert_eq!(
            rig.signal(Signal::Refresh(Rate::hz(reported))).run_until(ms(1000)).frames().len(),
            frames
        );
    }
}

#[test]
fn a_handler_that_quits_ends_the_run_in_the_same_state_at_any_frame_rate() {
    let digests = ["--refresh 3", "--refresh 144", "--headless"].map(|flags| {
        let rig = Rig::new(game(Watch { hz: Some(500.0), ..Watch::default() }), flags);
        rig.session.world().door().broadcast(Time::from_millis(1234), Control::Quit);
        let report = rig.finish();
        assert_eq!(report.get("sim_seconds"), Some(1.284), "{flags}");
        report.get::<String>("digest").unwrap()
    });
    assert!(digests.iter().all(|digest| *digest == digests[0]), "{digests:?}");
}

#[test]
fn bad_flags_are_refused_by_name() {
    for flags in [
        "--refresh=0",
        "--refresh=60/0",
        "--refresh=nan",
        "--seconds=-1",
        "--seconds=1e30",
        "--threads=0",
        "--adapt=maybe",
    ] {
        let error = Options::parse([flags]).unwrap_err().to_string();
        assert!(flags.split('=').all(|part| error.contains(part)), "{error}");
    }
}
