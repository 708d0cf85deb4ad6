//! Reading what is held: actions, axes and buttons.

use std::collections::BTreeSet;

use desk_game::input::{Held, Tilted};
use desk_game::prelude::*;
use desk_game::{Random, Signal};

use super::table::{Go, Table, Walker, bindings, digest, ms, options, walking_game};

#[test]
fn an_axis_follows_its_keys_at_their_exact_times() {
    let mut table = Table::new(walking_game(), "--strict");
    table.wait(3).press(Button::Right).wait(100).press(Button::Key('d')).wait(1).release(Button::Right);
    table
        .wait(150)
        .press(Button::Left)
        .wait(500)
        .release(Button::Key('d'))
        .wait(51)
        .signal(Signal::FocusLost);
    table.wait(100);

    // East for 251 ms, both ways at once, and then west for 51 ms.
    let walker = table.one::<Walker>();
    assert!((walker.x(table.world().now()) - 0.2).abs() < 1e-12);
    assert_eq!(walker.changes, 4);
    assert_eq!(table.world().stats().samples, 0);
}

#[test]
fn what_is_held_matches_a_plain_set_of_keys() {
    let keys = [Button::Left, Button::Right, Button::Key('d'), Button::Up, Button::Shift];
    for seed in 0..10 {
        let mut random = Random::new(seed);
        let mut table = Table::new(walking_game(), "");
        let mut down = BTreeSet::new();
        for _ in 0..60 {
            for _ in 0..random.draw(1..4) {
                let key = keys[random.draw(0..keys.len())];
                if random.draw(Chance(0.5)) {
                    down.insert(key);
                    table.press(key);
                } else {
                    down.remove(&key);
                    table.release(key);
                }
            }
            table.wait(10);
            let has = |key| f64::from(u8::from(down.contains(&key)));
            let east = has(Button::Right).max(has(Button::Key('d')));
            let expected = dvec2(east - has(Button::Left), has(Button::Up)).normalize_or_zero();
            let direction = table.world().direction(Go::West, Go::East, Go::South, Go::North);
            assert!(direction.distance(expected) < 1e-12, "seed {seed}: {direction} with {down:?}");
            assert_eq!(table.one::<Walker>().speed, east - has(Button::Left), "seed {seed}");
            assert_eq!(table.world().is_held(Button::Shift), down.contains(&Button::Shift), "seed {seed}");
            assert_eq!(
                table.world().is_held(Button::Key('D')),
                down.contains(&Button::Key('d')),
                "seed {seed}"
            );
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
struct Witness;

impl Object for Witness {
    fn define(kind: &mut Kind<Self>) {
        kind.parallel().reads::<Held<Go>>().reads::<Held<Button>>();
        kind.on("pressed", |_, _: Pressed<Go>, cx| {
            cx.emit(format!("{} {}", cx.is_held(Go::Jump), cx.is_held(Button::Space)));
        });
    }
}

#[test]
fn a_handler_of_a_press_sees_it_held_even_in_a_parallel_kind_that_was_registered_first() {
    let game = Game::new("first").spawn(Witness).input(bindings());
    let mut table = Table::new(game.world(|world| world.parallel_threshold(Duration::ZERO)), "--threads 2");
    assert_eq!(table.wait(5).tap(Button::Space).lines(), ["true true"]);
}

#[test]
fn reading_the_input_of_a_game_that_has_none_is_an_error_that_names_the_fix() {
    let mut world = Game::new("none").spawn(Walker::default()).into_world(Options::default()).unwrap();
    let error = world.advance_by(ms(1)).unwrap_err().to_string();
    assert!(error.contains("call `Game::input(bindings)`"), "{error}");
}

#[test]
fn a_test_injects_actions_through_the_door() {
    let mut world = walking_game().into_world(Options::default()).unwrap();
    world.door().broadcast(Time::from_secs(1), Pressed::new(Go::East, DVec2::ZERO));
    world.door().broadcast(Time::from_secs(2), Tilted::new(Go::West, 0.25));
    world.door().source(1).broadcast(Time::from_secs(2), Pressed::new(Go::Jump, DVec2::ZERO));
    world.advance_to(Time::from_secs(4)).unwrap();
    assert_eq!(world.single::<Walker>().unwrap().x(world.now()), 1.0 + 2.0 * 0.75);
    assert!(world.player(1).is_held(Go::Jump) && !world.is_held(Go::Jump));
}

/// Holds East from 1 s to 3 s.
#[derive(Clone, Serialize, Deserialize)]
struct Bot;

impl Object for Bot {
    fn define(kind: &mut Kind<Self>) {
        kind.on("turn", |_, is_down: bool, cx| {
            if is_down {
                cx.broadcast(Pressed::new(Go::East, DVec2::ZERO));
            } else {
                cx.broadcast(Released::new(Go::East, DVec2::ZERO, ms(2000)));
            }
        });
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        cx.after(ms(1000), true);
        cx.after(ms(3000), false);
    }
}

#[test]
fn what_a_script_holds_stays_held_across_a_save() {
    let folder = tempfile::tempdir().unwrap();
    let save = folder.path().join("save");
    let play = |flags: String| {
        let game = walking_game().script(Bot).report(|view, report| {
            report.set("x", view.single::<Walker>().map(|walker| walker.x(view.now())));
            Ok(())
        });
        game.play(options(&format!("--headless --strict --check-determinism {flags}"))).unwrap()
    };
    let whole = play("--seconds 5".to_owned());
    assert_eq!(whole.get("x"), Some(2.0));
    play(format!("--seconds 2 --save {}", save.display()));
    assert_eq!(digest(&play(format!("--seconds 5 --load {}", save.display()))), digest(&whole));
}

#[derive(Clone, Serialize, Deserialize)]
struct Stone;

impl Object for Stone {
    fn define(_: &mut Kind<Self>) {}
}

#[test]
fn a_save_from_before_the_game_read_its_input_gains_the_state() {
    let save = Table::new(Game::new("old").spawn(Stone), "").wait(50).session.save().unwrap();
    let mut table = Table::new(Game::new("new").spawn(Stone).input(bindings()), "");
    table.session.load(&save).unwrap();
    table.press(Button::Right).wait(20);
    assert_eq!(table.world().axis(Go::West, Go::East), 1.0);
    assert_eq!(table.world().screen_size(), dvec2(1280.0, 720.0));
}
