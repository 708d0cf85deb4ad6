//! The wave as part of a game.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use desk_all_examples::{flags, shockwave};
use desk_game::acoustics::{Acoustics, Front, Sound};
use desk_game::prelude::*;
use desk_game::wave::{Pulse, Region, Wave};
use desk_game::{IVec2, Options, Report, ivec2};

use crate::runtime::frames::Rig;
use crate::support::needs;

fn play(own: &str, common: &str) -> desk_game::Result<Report> {
    let mut options = Options::parse(common.split_whitespace().chain(["--headless"]))?;
    shockwave::game(flags(own), &mut options)?.play(options)
}

#[test]
fn rates_and_the_domain_fall_under_load_and_recover_after_it() {
    let slowdown = Arc::new(AtomicU32::new(1));
    let factor = Arc::clone(&slowdown);
    let cost = move |part: &str, units: f64| {
        let nanos = match part {
            "wave" => 8.0,
            "spark" | "dust" | "rubble" => 2500.0,
            _ => 0.0,
        };
        Duration::from_nanos((nanos * units) as u64) * factor.load(Relaxed)
    };
    let game =
        shockwave::game(flags("--size 256 --backend cpu --debris 300"), &mut Options::default()).unwrap();
    let mut rig = Rig::costing(game, "--headless --realtime --adapt on --seconds 99", cost);
    let mut settle = |seconds, factor| {
        slowdown.store(factor, Relaxed);
        let view = rig.run_until(Duration::from_secs(seconds)).session.view();
        let stride = view.stats().kinds.iter().map(|kind| kind.stride).max().unwrap();
        assert!(view.tardiness() < 1.0, "{} at {seconds} s", view.tardiness());
        (view.wave().unwrap().domain().width(), stride)
    };
    assert_eq!(settle(5, 1), (256, 1));
    let (side, stride) = settle(10, 6);
    assert!(side == 128 && stride > 1, "{side} cells, stride {stride}");
    assert_eq!(settle(15, 1), (256, 1));
}

#[test]
fn the_digest_is_the_same_at_any_thread_count_and_frame_rate() {
    let own = "--size 256 --backend cpu --debris 9000";
    let game = shockwave::game(flags(own), &mut Options::default()).unwrap();
    let paced = Rig::new(game, "--headless --realtime --refresh 47 --seconds 1").finish();
    assert!(paced.get::<u32>("windows_broken").unwrap() > 0);
    for threads in [1, 2, 7, 32] {
        let report = play(own, &format!("--threads {threads} --seconds 1")).unwrap();
        assert_eq!(report.get::<String>("digest"), paced.get("digest"), "{threads} threads");
        assert!(threads != 2 || report.get::<u64>("parallel_rounds").unwrap() > 0);
    }
}

#[test]
fn a_headless_run_is_on_the_cpu_unless_it_asks_for_the_gpu() {
    if needs::gpu().is_none() {
        return;
    }
    let run = |backend: &str| {
        let report = play(&format!("--size 128 --debris 30 --backend {backend}"), "--seconds 0.8").unwrap();
        assert!(report.get::<u32>("people_felled").unwrap() > 0);
        ["backend", "digest"].map(|key| report.get::<String>(key).unwrap())
    };
    assert_eq!(run("auto"), run("cpu"));
    let [backend, digest] = run("gpu");
    assert_eq!(backend, "gpu");
    assert_eq!(run("gpu"), [backend, digest]);
}

#[test]
fn the_csv_file_matches_the_analytic_one_row_for_row() {
    let Some(theory) = needs::data("waves/ricker_2d_analytic.csv") else { return };
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("probes.csv");
    let scene = "--size 256 --map empty --source 128,128 --probe 158,128 --steps 300";
    play(&format!("{scene} --csv {}", path.display()), "").unwrap();
    let ours = std::fs::read_to_string(path).unwrap();
    let theory = std::fs::read_to_string(theory).unwrap();
    assert_eq!(ours.lines().next(), Some("step,t,u_158_128"));
    assert_eq!(ours.lines().count(), 302);

    let numbers = |row: &str| -> Vec<f64> { row.split(',').map(|cell| cell.parse().unwrap()).collect() };
    let theory_rows = theory.lines().filter(|line| !line.starts_with('#'));
    for (our_row, theory_row) in ours.lines().zip(theory_rows).skip(1) {
        let ours = numbers(our_row);
        let theory = numbers(theory_row);
        assert_eq!(ours[..2], theory[..2]);
        assert!((ours[2] - theory[2]).abs() < 0.001, "{our_row}");
    }
}

#[test]
fn a_real_street_map_loads_and_a_source_in_one_of_its_buildings_is_refused() {
    let Some(map) = needs::data("maps/Berlin_0_256.map") else { return };
    let report = play(&format!("--map {} --backend cpu", map.display()), "--seconds 1").unwrap();
    assert_eq!(report.get("size"), Some(256));
    assert!(report.get::<u32>("people_felled").unwrap() > 0);
    let solid = desk_game::paths::TileMap::load(&map).unwrap().blocked().next().unwrap().corner();
    let error = play(&format!("--map {} --source {},{}", map.display(), solid.x, solid.y), "").unwrap_err();
    assert!(error.to_string().contains("inside a wall"), "{error}");
}

/// When a front arrived, and when its listener was told.
#[derive(Clone, Serialize, Deserialize)]
struct Heard {
    arrived: Time,
    told: Time,
}

#[derive(Clone, Serialize, Deserialize)]
struct Ear {
    at: IVec2,
    heard: Vec<Heard>,
}

/// Fires once a second. A wall stands beside it for the first shot only.
#[derive(Clone, Serialize, Deserialize)]
struct Gun {
    sheltered: bool,
}

impl Object for Ear {
    fn define(kind: &mut Kind<Self>) {
        kind.on("front", |ear, front: Front, cx| {
            ear.heard.push(Heard { arrived: front.arrived, told: cx.now() })
        });
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        cx.emit(Sound::Listen(self.at, 0.02));
    }
}

impl Object for Gun {
    fn define(kind: &mut Kind<Self>) {
        kind.on("fire", |gun, (): (), cx| {
            let wall = Region::new(ivec2(80, 20), 6, 90);
            cx.emit(if gun.sheltered { Sound::Build(wall) } else { Sound::Demolish(wall) });
            gun.sheltered = false;
            cx.emit(Sound::Pulse(Pulse::ricker(ivec2(64, 64), cx.now(), 20.0)));
        });
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        cx.every(Duration::from_nanos(1_000_000_777), ());
    }
}

#[test]
fn a_front_comes_a_fixed_lag_after_it_arrives_and_a_building_shelters_until_it_falls() {
    let game = Game::new("test")
        .spawn(Gun { sheltered: true })
        .spawn(Ear { at: ivec2(64, 104), heard: Vec::new() })
        .spawn(Ear { at: ivec2(104, 64), heard: Vec::new() })
        .acoustics(Acoustics::new(Wave::builder(Region::square(128))).lag(Duration::from_millis(30)));
    let mut rig = Rig::new(game, "--refresh 7 --seconds 2.9");
    let world = rig.run_until(Duration::from_secs(3)).session.world();
    let heard: Vec<_> = world.all::<Ear>().map(|(_, ear)| &ear.heard[..]).collect();
    let [[first, second], [behind_the_wall]] = heard[..] else { panic!("the wrong fronts were heard") };
    for front in [first, second] {
        assert_eq!(front.told - front.arrived, Duration::from_millis(30));
    }
    // The pulse peaks 75 ms after it starts, and passes the threshold a little before its peak.
    let flight = 40.0 / 343.0;
    let delay = second.arrived.as_secs_f64() - 2.0;
    assert!((flight + 0.04..flight + 0.075).contains(&delay), "{delay}");
    assert!((behind_the_wall.arrived.as_secs_f64() - second.arrived.as_secs_f64()).abs() < 1e-4);
}
