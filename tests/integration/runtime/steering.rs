//! What the player gets when a stage of the frame is slow, or the world cannot keep up. All on a fake clock.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use desk_all_examples::{flags, shockwave};
use desk_game::governor::Knob;
use desk_game::prelude::*;
use desk_game::{Session, Signal};

use super::frames::{Rig, ms};

/// A screen that takes time over each picture, as a window's thread does.
struct Screen<F> {
    cost: F,
    /// Whether it tells the session how long it took.
    is_timed: bool,
    free_at: Duration,
    showing: Option<Duration>,
}

impl<F: Fn(&Session) -> Duration> Screen<F> {
    fn new(is_timed: bool, cost: F) -> Self {
        Self { cost, is_timed, free_at: Duration::ZERO, showing: None }
    }

    fn run_until(&mut self, rig: &mut Rig, wall: Duration) {
        rig.takes_pictures = false;
        while rig.clock.now() < wall && !rig.session.is_over() {
            rig.run_until(rig.clock.now() + ms(1));
            if rig.clock.now() < self.free_at {
                continue;
            }
            if let Some(took) = self.showing.take().filter(|_| self.is_timed) {
                rig.signal(Signal::Shown(took));
            }
            if rig.session.take_picture().is_some() {
                let took = (self.cost)(&rig.session);
                self.free_at = rig.clock.now() + took;
                self.showing = Some(took);
            }
        }
    }
}

/// An object that is sampled 1,000 times a second, and notes the player's keys.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Gas {
    is_key_down: bool,
    releases: u32,
}

impl Object for Gas {
    fn define(kind: &mut Kind<Self>) {
        kind.named("gas").rate(Rate::hz(1000)).on_sample(|_, _, _| {});
        kind.on("press", |gas, _: Press, _| gas.is_key_down = true);
        kind.on("release", |gas, _: Release, _| {
            gas.is_key_down = false;
            gas.releases += 1;
        });
    }
}

fn gas() -> Game {
    Game::new("gas").spawn(Gas::default())
}

/// The gas, on a machine where each millisecond of the world takes `micros`.
fn gas_costing(game: Game, flags: &str, micros: u64) -> Rig {
    Rig::costing(game, flags, move |part, samples| match part {
        "gas" => Duration::from_micros(micros).mul_f64(samples),
        _ => Duration::ZERO,
    })
}

fn state_of(rig: &Rig) -> &Gas {
    rig.session.world().all().next().unwrap().1
}

/// A dial outside the world, which starts at `start`, and the value that it stands at.
fn outside_dial(name: &'static str, start: u32) -> (Dial, Arc<AtomicU32>) {
    let value = Arc::new(AtomicU32::new(start));
    let turned = Arc::clone(&value);
    let knob = Knob::new(name, [1.0, 2.0, 4.0, 8.0, 16.0]).scales(name).starting_at(start.into());
    (Dial::outside(knob, move |value| turned.store(value as u32, Relaxed)), value)
}

fn side(session: &Session) -> u32 {
    session.view().wave().unwrap().domain().width()
}

#[test]
fn the_wave_goes_down_and_never_up_when_drawing_it_is_slow_and_the_run_replays() {
    let folder = tempfile::tempdir().unwrap();
    let journal = folder.path().join("journal").display().to_string();
    let game =
        || shockwave::game(flags("--size 256 --backend cpu --debris 30"), &mut Options::default()).unwrap();
    let mut rig = Rig::new(game(), &format!("--seconds 2.5 --threads 2 --record {journal}"));
    // At 12 frames a second, and at 24 with the smallest wave.
    let mut screen = Screen::new(true, |session: &Session| {
        assert!(side(session) <= 256);
        ms(28) + ms(14) * (side(session) / 128).pow(2)
    });
    rig.signal(Signal::Pointer(dvec2(640.0, 300.0))).signal(Signal::Press(Button::MouseLeft));
    screen.run_until(&mut rig, ms(2400));
    assert_eq!(side(&rig.session), 128);

    let digest = rig.finish().get::<String>("digest");
    let replayed = Rig::new(game(), &format!("--headless --threads 1 --replay {journal}")).finish();
    assert_eq!(replayed.get("digest"), digest);
}

#[test]
fn a_knob_finds_its_level_whichever_stage_it_costs_in() {
    for stage in ["gas", "draw", "timed screen", "untimed screen"] {
        for start in [1, 16] {
            let (dial, value) = outside_dial("detail", start);
            // Only values up to 4 fit in 16.7 ms.
            let cost = {
                let value = Arc::clone(&value);
                move || ms(3) * value.load(Relaxed)
            };
            let in_turn = cost.clone();
            let mut rig = Rig::costing(gas().dial(dial), "", move |part, units| match part {
                "gas" if stage == "gas" => in_turn().mul_f64(units * 0.06),
                "draw" if stage == "draw" => in_turn(),
                _ => Duration::ZERO,
            });
            let on_screen = |_: &Session| if stage.ends_with("screen") { cost() } else { ms(1) };
            Screen::new(stage != "untimed screen", on_screen).run_until(&mut rig, ms(6000));
            assert_eq!(value.load(Relaxed), 4, "{stage}, from {start}");
            let report = rig.session.finish().unwrap();
            assert_eq!(report.get("late_frames"), Some(0.0), "{stage}, from {start}");
        }
    }
}

#[test]
fn skipped_frames_are_late_for_the_report_and_for_the_governor() {
    for is_timed in [true, false] {
        let mut rig = Rig::new(gas(), "--refresh 144 --seconds 10");
        // The screen shows one frame in three.
        Screen::new(is_timed, |_: &Session| ms(21)).run_until(&mut rig, ms(9990));
        assert!(rig.session.view().governor().unwrap().is_exhausted());
        let report = rig.finish();
        assert!((950..=970).contains(&report.get::<u32>("frames_skipped").unwrap()), "{report}");
        assert!((0.65..0.68).contains(&report.get::<f64>("late_frames").unwrap()), "{report}");
        assert_eq!(report.get::<f64>("tardiness").unwrap() > 3.0, is_timed, "{report}");
    }
}

#[test]
fn no_frame_is_late_while_none_is_due() {
    let late_frames = |rig: Rig| rig.session.finish().unwrap().get::<f64>("late_frames").unwrap();

    let mut paused = Rig::new(gas(), "");
    paused.run_until(ms(500)).signal(Signal::Control(Control::Pause)).run_until(ms(9000));
    paused.signal(Signal::Control(Control::Resume)).run_until(ms(9050));
    assert_eq!(late_frames(paused), 0.0);

    let mut hidden = Rig::new(Game::new("empty"), "");
    hidden.run_until(ms(500)).signal(Signal::Visible(false)).run_until(ms(9000));
    hidden.signal(Signal::Visible(true)).run_until(ms(9050));
    assert_eq!(late_frames(hidden), 0.0);

    // This game asks for a frame only at every second refresh.
    let mut modest = Rig::new(gas().budget(2 * Rate::hz(60).period()), "");
    Screen::new(true, |_: &Session| ms(25)).run_until(&mut modest, ms(3000));
    assert_eq!(late_frames(modest), 0.0);
}

#[test]
fn quality_is_given_back_when_turning_it_down_gains_nothing() {
    let (dial, value) = outside_dial("detail", 8);
    let mut rig = Rig::new(gas().dial(dial), "");
    Screen::new(true, |_: &Session| ms(50)).run_until(&mut rig, ms(20_000));
    let turns: Vec<_> = rig.session.view().governor().unwrap().turns().map(|turn| turn.to).collect();
    assert_eq!(turns, [1.0, 8.0]);
    assert_eq!(value.load(Relaxed), 8);
}

#[test]
fn a_cut_that_makes_frames_slower_is_taken_back_and_another_knob_gives_way() {
    // Turning `resting` down puts more workers on the cores, which slows the screen.
    let (resting_dial, resting) = outside_dial("resting", 16);
    let (detail_dial, detail) = outside_dial("detail", 16);
    let mut rig = Rig::new(gas().dial(resting_dial).dial(detail_dial), "");
    let cost = |_: &Session| {
        let crowding = if resting.load(Relaxed) < 16 { ms(60) } else { ms(0) };
        crowding + ms(2) * detail.load(Relaxed)
    };
    Screen::new(true, cost).run_until(&mut rig, ms(10_000));
    assert_eq!([resting.load(Relaxed), detail.load(Relaxed)], [16, 4]);
}

#[test]
fn input_is_obeyed_within_a_quarter_of_a_second_at_any_speed_and_the_run_replays() {
    let folder = tempfile::tempdir().unwrap();
    let journal = folder.path().join("journal").display().to_string();
    // From a world that takes a third of real time to one that takes twenty times as long.
    for micros in [300, 20_000] {
        for doublings in [0, 3, 10] {
            let mut rig = gas_costing(gas(), &format!("--record {journal}"), micros);
            rig.run_until(ms(500));
            for _ in 0..doublings {
                rig.signal(Signal::Press(Button::Function(8)));
            }
            for tap in 1..=5 {
                // The key is tapped during a turn, so the session hears of it only afterwards.
                let tapped = rig.clock.now() + ms(1);
                rig.run_until(tapped);
                rig.session.signal(tapped, Signal::Press(Button::Space));
                rig.session.signal(tapped, Signal::Release(Button::Space));
                while state_of(&rig).releases < tap {
                    rig.run_until(rig.clock.now() + ms(1));
                }
                let delay = rig.clock.now() - tapped;
                assert!(delay <= ms(250), "{delay:?} at {micros} µs and {doublings} doublings");
                assert!(!state_of(&rig).is_key_down);
            }
            assert!(rig.signal(Signal::Control(Control::Quit)).session.is_over());

            let digest = rig.finish().get::<String>("digest");
            let replayed = Rig::new(gas(), &format!("--headless --replay {journal}")).finish();
            assert_eq!(replayed.get("digest"), digest);
        }
    }
}

#[test]
fn a_world_that_cannot_keep_up_drops_the_time_that_it_does_not_run() {
    let mut rig = gas_costing(gas(), "", 4000);
    rig.run_until(ms(10_000));
    let wall = rig.clock.now().as_secs_f64();
    let report = rig.session.finish().unwrap();
    let simulated: f64 = report.get("sim_seconds").unwrap();
    let dropped: f64 = report.get("dropped_seconds").unwrap();
    assert!((simulated - wall / 4.0).abs() < 0.05, "{report}");
    // The rest is the 250 ms that the world still hopes to make up.
    assert!((wall - simulated - dropped - 0.25).abs() < 0.02, "{report}");
    assert_eq!(report.get("late_frames"), Some(1.0));
}

#[test]
fn a_backlog_within_the_limit_is_made_up_over_several_short_turns() {
    let mut rig = gas_costing(gas().catch_up(Duration::from_secs(60)), "", 500);
    rig.run_until(ms(1000)).clock.sleep_until(ms(5000));
    let frames = rig.run_until(ms(12_000)).frames();
    assert!(frames.windows(2).skip(61).all(|pair| pair[1].0 - pair[0].0 < ms(150)));
    assert_eq!(rig.session.world().now(), Time::from_secs(12));
    assert_eq!(rig.session.finish().unwrap().get("dropped_seconds"), Some(0.0));
}

#[test]
fn a_headless_turn_is_short_too_and_how_a_run_is_cut_changes_nothing() {
    let flags = "--headless --seconds 3";
    let mut slow = gas_costing(gas(), flags, 1000);
    slow.session.turn().unwrap();
    assert!(slow.clock.now() <= ms(160), "{:?}", slow.clock.now());
    let free = Rig::new(gas(), flags).finish();
    assert_eq!(slow.finish().get::<String>("digest"), free.get("digest"));
}

/// An object whose every sample takes a second.
#[derive(Clone, Serialize, Deserialize)]
struct Crowd {
    samples: u32,
}

impl Object for Crowd {
    fn define(kind: &mut Kind<Self>) {
        kind.named("gas").rate(Rate::hz(60)).on_sample(|crowd, _, _| crowd.samples += 1);
    }
}

#[test]
fn from_an_absurd_start_no_turn_keeps_the_player_waiting_for_more_than_one_instant() {
    let mut rig = gas_costing(Game::new("crowd").spawn(Crowd { samples: 0 }), "", 1_000_000);
    // Setting up such a world takes a while, so the first turn has several instants to make up.
    rig.clock.sleep_until(ms(100));
    for turns in 1..=4 {
        rig.session.turn().unwrap();
        assert_eq!(rig.session.world().single::<Crowd>().unwrap().samples, turns);
    }
}
