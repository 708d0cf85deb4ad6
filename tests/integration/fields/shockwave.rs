//! The wave as part of a game.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use desk_examples::{flags, shockwave};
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
    let reports = ["--threads 1", "--threads 2", "--threads 7", "--threads 32"].map(|common| {
        play("--size 256 --backend cpu --debris 9000", &format!("{common} --seconds 1")).unwrap()
    });
    assert!(
        reports[1].get::<u64>("parallel_rounds").unwrap() > 0
            && reports[0].get::<u32>("windows_broken").unwrap() > 0
    );
    let game =
        shockwave::game(flags("--size 256 --backend cpu --debris 9000"), &mut Options::default()).unwrap();
    let paced = Rig::new(game, "--headless --realtime --refresh 47 --seconds 1").finish();
    assert!(reports.iter().all(|report| report.get::<String>("digest") == paced.get("digest")));
}

#[test]
fn the_csv_file_matches_the_analytic_one_row_for_row() {
    let Some(theory) = needs::data("waves/ricker_2d_analytic.csv") else { return };
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("probes.csv");
    play(
        &format!(
            "--size 256 --map empty --source 128,128 --probe 158,128 --steps 300 --csv {}",
            path.display()
        ),
        "",
    )
    .unwrap();
    let [ours, theory] = [path, theory].map(|path| std::fs::read_to_string(path).unwrap());
    assert_eq!((ours.lines().next(), ours.lines().count()), (Some("step,t,u_158_128"), 302));
    for (ours, theory) in ours.lines().zip(theory.lines().filter(|line| !line.starts_with('#'))).skip(1) {
        let [ours, theory] =
            [ours, theory].map(|row| row.split(',').map(|cell| cell.parse().unwrap()).collect::<Vec<f64>>());
        assert!(ours[..2] == theory[..2] && (ours[2] - theory[2]).abs() < 0.001, "{ours:?}");
    }
}

#[test]
fn a_real_street_map_loads_and_a_source_in_one_of_its_buildings_is_refused() {
    let Some(map) = needs::data("maps/Berlin_0_256.map") else { return };
    let report = play(&format!("--map {} --backend cpu", map.display()), "--seconds 1").unwrap();
    assert!(report.get("size") == Some(256) && report.get::<u32>("people_felled").unwrap() > 0);
    let solid = desk_game::paths::TileMap::load(&map).unwrap().blocked().next().unwrap().corner();
    let error = play(&format!("--map {} --source {},{}", map.display(), solid.x, solid.y), "").unwrap_err();
    assert!(error.to_string().contains("inside a wall"), "{error}");
}

/// Notes when each front arrived, and when it was told.
#[derive(Clone, Serialize, Deserialize)]
struct Ear {
    at: IVec2,
    heard: Vec<(Time, Time)>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Gun {
    sheltered: bool,
}

impl Object for Ear {
    fn define(kind: &mut Kind<Self>) {
        kind.on("front", |ear, front: Front, cx| ear.heard.push((front.arrived, cx.now())));
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        cx.emit(Sound::Listen(self.at, 0.02));
    }
}

impl Object for Gun {
    fn define(kind: &mut Kind<Self>) {
        kind.on("fire", |gun, (): (), cx| {
            let wall = Region::new(ivec2(80, 20), 6, 90);
            cx.emit(if std::mem::take(&mut gun.sheltered) {
                Sound::Build(wall)
            } else {
                Sound::Demolish(wall)
            });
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
    let [open, behind] = [0, 1].map(|index| world.all::<Ear>().nth(index).unwrap().1.heard.clone());
    assert_eq!((open.len(), behind.len()), (2, 1));
    assert!(open.iter().all(|(arrived, told)| *told - *arrived == Duration::from_millis(30)));
    // The pulse peaks 75 ms after it starts, and passes the threshold a little before its peak.
    let (second, flight) = (open[1].0.as_secs_f64() - 2.0, 40.0 / 343.0);
    assert!((flight + 0.04..flight + 0.075).contains(&second), "{second}");
    assert!((behind[0].0.as_secs_f64() - open[1].0.as_secs_f64()).abs() < 1e-4);
}
