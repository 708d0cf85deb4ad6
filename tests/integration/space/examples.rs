//! The examples `billiards` and `grenade`, against answers that are known.

use std::f64::consts::PI;
use std::sync::{Arc, Mutex};

use desk_all_examples::{billiards, flags, grenade};
use desk_game::Report;
use desk_game::prelude::*;

use super::oracle::near;
use crate::runtime::frames::Rig;
use crate::support::things::Thing;

fn play(scene: &str, common: &str) -> Report {
    let mut options = Options::parse(common.split_whitespace().chain(["--headless"])).unwrap();
    billiards::game(flags(scene), &mut options).unwrap().play(options).unwrap()
}

fn number(report: &Report, name: &str) -> f64 {
    report.get(name).unwrap_or_else(|| panic!("no {name} in {report}"))
}

#[test]
fn a_body_moves_by_equal_steps_in_every_frame() {
    for (refresh, step) in [("144", 0.069444), ("60000/1001", 0.166833)] {
        let places = Arc::new(Mutex::new(Vec::new()));
        let log = Arc::clone(&places);
        let game = Game::new("test")
            .spawn(Space::new())
            .spawn(Thing::from(Disc::new(DVec2::ZERO, 0.1).velocity(10.0 * DVec2::X)))
            .draw(move |view, _| log.lock().unwrap().extend(Space::of(view).bodies().map(|body| body.at.x)));
        Rig::costing(game, &format!("--refresh {refresh}"), |_, _| Duration::from_millis(2))
            .run_until(Duration::from_secs(2));
        let places = places.lock().unwrap();
        assert!(places.len() > 100);
        for pair in places.windows(2) {
            near(pair[1] - pair[0], step);
        }
    }
}

#[test]
fn bullets_meet_once_at_any_speed_and_empty_ground_is_cheap() {
    for (scene, time) in [("", 0.0333), ("--speed 1e8 --radius 1e-6 --gap 1e8", 0.5)] {
        let report = play(&format!("bullets --pairs 3 {scene}"), "");
        assert!(number(&report, "hits") == 3.0 && number(&report, "events") < 600.0, "{report}");
        near(number(&report, "first_hit_s"), time);
    }
}

#[test]
fn a_dropped_ball_bounces_on_time_and_then_costs_nothing() {
    let report = play("drop --height 1 --restitution 0.5", "");
    let bounces: Vec<f64> = report.get("bounces_s").unwrap();
    for (time, falls) in bounces.iter().zip([1.0, 2.0, 2.5, 2.75]) {
        near(*time, 0.451_523_641 * falls);
    }
    assert!(bounces.len() >= 4 && number(&report, "rest_s") <= 1.354_571);
    assert_eq!(number(&play("drop", "--seconds 1000000"), "events"), number(&report, "events"));
}

#[test]
fn two_bodies_and_a_wall_count_the_digits_of_pi() {
    for digits in 1..=7 {
        let report = play(&format!("pi --digits {digits}"), "");
        assert_eq!(number(&report, "collisions"), (PI * 10_f64.powi(digits - 1)).floor());
    }
}

#[test]
fn a_gas_collides_at_enskogs_rate_and_keeps_its_energy() {
    let [early, late] = ["--seconds 3", "--seconds 11"].map(|seconds| play("gas --discs 10000", seconds));
    let density = 0.2 * 4.0 / PI;
    let temperature = 12.5;
    let side = (10_000.0 * PI / 0.8).sqrt();
    let crowding = (1.0 - 7.0 * 0.2 / 16.0) / 0.64;
    // The walls' share follows from the pressure.
    let on_walls = 4.0 * side * density * (1.0 + 0.4 * crowding) * (temperature / (2.0 * PI)).sqrt();
    let per_second = (number(&late, "collisions") - number(&early, "collisions")) / 8.0;
    let rate = 2.0 * (per_second - on_walls) / 10_000.0;
    let theory = 2.0 * density * crowding * (PI * temperature).sqrt();
    assert!((rate / theory - 1.0).abs() < 0.01, "{rate} against {theory}");
    assert!((number(&late, "energy_end") / number(&late, "energy_start") - 1.0).abs() < 1e-9);
    assert!(number(&late, "escaped") == 0.0 && number(&late, "worst_overlap") < 1e-6);
}

/// A gas is chaotic, so one bit that differed in one contact would change the count.
#[test]
fn an_exact_gas_goes_as_in_the_first_release() {
    let report = play("gas --discs 600", "--seconds 20");
    assert_eq!(number(&report, "collisions"), 29_654.0);
}

#[test]
fn every_fuse_lasts_1_76_s_on_day_30_at_any_thread_count() {
    let [one, seven] = ["--threads=1", "--threads=7"].map(|threads| {
        let mut options = Options::parse(["--headless", threads]).unwrap();
        grenade::game(flags("--grenades 200 --start-days 30"), &mut options).unwrap().play(options).unwrap()
    });
    assert_eq!(one.get("fuses_ns"), Some(vec![1_760_000_000_u64; 200]));
    assert_eq!(one.get::<String>("digest"), seven.get("digest"));
    assert_eq!(number(&one, "sim_seconds"), 4.0);
}

#[test]
fn the_governor_slows_the_islands_when_they_cost_too_much() {
    let pusher = Disc::new(DVec2::ZERO, 0.5).acceleration(DVec2::X);
    let game = Game::new("test")
        .spawn(Space::new().island_rate(480.0))
        .spawn(Thing::from(pusher))
        .spawn(Thing::from(Disc::new(DVec2::X, 0.5)))
        .dial(Dial::islands(480.0, 30.0));
    let cost =
        |part: &str, calls: f64| Duration::from_secs_f64(if part == "space" { 0.004 * calls } else { 0.0 });
    let mut rig = Rig::costing(game, "--adapt on", cost);
    rig.run_until(Duration::from_secs(10));
    let hz = rig.session.world().single::<Space>().unwrap().island_hz();
    assert!((30.0..=240.0).contains(&hz), "{hz}");
}
