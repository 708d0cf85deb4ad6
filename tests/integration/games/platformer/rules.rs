//! How the hero moves, as a player meets it. The oracle is the arithmetic of free fall.

use desk_all_examples::platformer::{Enemy, Hero, Score, Stage};
use desk_game::Signal;
use desk_game::input::{Stick, TouchPhase};
use desk_game::prelude::*;

use super::{block, game_with, map, point, route};
use crate::input::table::Table;

const GRAVITY: f64 = 50.0;
const FULL_JUMP: f64 = 18.5 * 18.5 / (2.0 * GRAVITY);

/// A floor at a height of 5 that ends at x = 20, the hero at `start`, and the `others`.
fn table(start: DVec2, others: &[String]) -> Table {
    let basics = [block("solid", 0.0, 20.0, 5.0), point("start", start.x, start.y), point("goal", 1.0, 5.0)];
    Table::new(game_with(&map(&[&basics, others].concat())).unwrap(), "--strict")
}

fn standing_at(x: f64, others: &[String]) -> Table {
    let mut table = table(dvec2(x, 5.0), others);
    table.wait(100);
    table
}

fn feet(table: &Table) -> DVec2 {
    table.one::<Hero>().feet(table.world())
}

fn score(table: &Table) -> Score {
    table.one::<Stage>().score
}

/// The greatest height above the floor in the next 0.6 s.
fn peak(table: &mut Table) -> f64 {
    (0..60).map(|_| feet(table.wait(10)).y - 5.0).fold(f64::MIN, f64::max)
}

#[track_caller]
fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance, "{found} is not {expected}");
}

#[test]
fn a_jump_is_as_high_as_the_button_is_held_and_there_is_no_second_one_in_the_air() {
    let mut table = standing_at(10.0, &[]);
    assert_near(peak(table.press(Button::Space)), FULL_JUMP, 0.01);

    table.release(Button::Space).wait(500).press(Button::Space).wait(50).release(Button::Space);
    let while_held = 18.5 * 0.05 - GRAVITY / 2.0 * 0.05 * 0.05;
    table.wait(30).press(Button::Space);
    assert_near(peak(&mut table), while_held + 8.0 * 8.0 / (2.0 * GRAVITY), 0.01);
}

#[test]
fn a_jump_works_just_after_an_edge_and_not_later() {
    for (late, jumps) in [(70, true), (130, false)] {
        let mut table = standing_at(18.0, &[]);
        table.press(Button::Right);
        while table.one::<Hero>().body.ground(table.world()).is_some() {
            table.wait(10);
        }
        let height = peak(table.wait(late).press(Button::Space));
        assert_eq!(height > 3.0, jumps, "{late} ms late: {height}");
    }
}

#[test]
fn a_jump_that_is_pressed_just_before_landing_is_made_and_an_earlier_one_is_not() {
    // The fall of 4 tiles takes 400 ms.
    for (early, expected) in [(100, FULL_JUMP), (150, 0.0)] {
        let mut table = table(dvec2(10.0, 9.0), &[]);
        table.wait(400 - early).press(Button::Space).wait(early + 10);
        assert_near(peak(&mut table), expected, 0.01);
    }
}

#[test]
fn a_beetle_is_stomped_from_above_and_hurts_from_the_side_and_a_hedgehog_always_hurts() {
    for (class, start, enemies_left) in [("beetle", 9.0, 0), ("beetle", 5.0, 1), ("hedgehog", 9.0, 1)] {
        let mut table = table(dvec2(10.0, start), &[route(class, 9.3, 5.0, 5.0)]);
        assert_eq!(score(table.wait(800)).deaths, enemies_left as u32, "{class} from {start}");
        assert_eq!(table.wait(1000).world().population::<Enemy>(), enemies_left);
    }
}

#[test]
fn a_fall_leads_back_to_the_checkpoint_and_a_retry_to_the_start_without_the_coin() {
    let mut table = standing_at(10.0, &[point("coin", 13.0, 5.0), point("checkpoint", 16.0, 5.0)]);
    table.press(Button::Right).wait(2000).release(Button::Right).wait(1500);
    assert_eq!((score(&table).coins, score(&table).deaths), (1, 1));
    assert_near(feet(&table).distance(dvec2(16.0, 5.0)), 0.0, 0.001);

    table.tap(Button::Escape).tap(Button::Down).tap(Button::Enter);
    assert_eq!((score(&table).coins, score(&table).deaths, feet(&table).x), (0, 1, 10.0));
    table.press(Button::Right).wait(500);
    assert_eq!(score(&table).coins, 1);
}

#[test]
fn a_shelf_is_jumped_through_and_dropped_through_and_a_lift_carries_its_rider() {
    let mut table = standing_at(10.0, &[block("one_way", 9.0, 11.0, 7.0)]);
    assert_near(feet(table.press(Button::Space).wait(900)).y, 7.0, 0.001);
    assert_near(feet(table.tap(Button::Down).wait(500)).y, 5.0, 0.001);

    // The lift takes 2 s for its 7 tiles, and then waits.
    let mut table = self::table(dvec2(10.0, 8.0), &[route("lift", 10.0, 8.0, 7.0)]);
    table.wait(500).tap(Button::Down).wait(1800);
    assert_near(feet(&table).distance(dvec2(17.0, 8.0)), 0.0, 0.05);
}

#[test]
fn the_goal_of_the_last_level_finishes_the_game_and_a_jump_then_starts_it_again() {
    let mut table = standing_at(3.0, &[point("coin", 2.0, 5.0)]);
    table.press(Button::Left).wait(500).release(Button::Left).tap(Button::Space);
    assert!(table.one::<Stage>().has_won_game);
    table.wait(2500).tap(Button::Space);
    assert_eq!((table.one::<Stage>().has_won_game, score(&table)), (false, Score::default()));
}

#[test]
fn a_gamepad_and_two_fingers_do_what_the_keys_do() {
    let finger = |number, phase, x| Signal::Touch(number, phase, dvec2(x, 610.0));
    let run_and_jump = |down: [Signal; 2], up: [Signal; 2]| {
        let mut table = standing_at(5.0, &[]);
        table.signal(down[0]).wait(200).signal(down[1]).wait(100).signal(up[1]).wait(100).signal(up[0]);
        feet(table.wait(50))
    };
    let keys = [Button::Key('d'), Button::Space];
    let by_keys = run_and_jump(keys.map(Signal::Press), keys.map(Signal::Release));
    assert_near(by_keys.x, 5.0 + 4.5 * 0.07 + 8.0 * 0.33, 1e-6);
    assert!(by_keys.y > 6.0);

    let south = Button::Pad(0, PadButton::South);
    let by_pad = run_and_jump(
        [Signal::Stick(0, Stick::Left, DVec2::X), Signal::Press(south)],
        [Signal::Stick(0, Stick::Left, DVec2::ZERO), Signal::Release(south)],
    );
    let by_fingers = run_and_jump(
        [finger(0, TouchPhase::Began, 300.0), finger(1, TouchPhase::Began, 1170.0)],
        [finger(0, TouchPhase::Ended, 300.0), finger(1, TouchPhase::Ended, 1170.0)],
    );
    assert_near(by_pad.distance(by_keys), 0.0, 1e-6);
    assert_near(by_fingers.distance(by_keys), 0.0, 1e-6);
}
