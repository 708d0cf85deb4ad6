//! What is held, across loads and seeks.

use desk_game::input::{Stick, TouchPhase};
use desk_game::prelude::*;
use desk_game::{Random, Signal};

use super::devices::{Scribe, scribes_game};
use super::table::{Go, Table, Walker, assert_replays, bindings, ms, walking_game};

/// Knows what is held only from the messages, as a game must that does not call `Game::input`.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Counter {
    buttons: Vec<Button>,
    actions: Vec<Go>,
}

impl Object for Counter {
    fn define(kind: &mut Kind<Self>) {
        kind.on("press", |counter, press: Press, _| counter.buttons.push(press.button));
        kind.on("release", |counter, release: Release, _| {
            counter.buttons.retain(|&down| down != release.button)
        });
        kind.on("pressed", |counter, pressed: Pressed<Go>, _| counter.actions.push(pressed.action));
        kind.on("released", |counter, ended: Released<Go>, _| {
            counter.actions.retain(|&go| go != ended.action)
        });
    }
}

fn counting_game() -> Game {
    Game::new("count").spawn(Counter::default()).actions(bindings())
}

fn is_idle(table: &Table) -> bool {
    let counter = table.one::<Counter>();
    counter.buttons.is_empty() && counter.actions.is_empty()
}

#[test]
fn a_key_that_was_down_in_a_save_is_released_after_the_load_and_the_journal_has_that() {
    let folder = tempfile::tempdir().unwrap();
    let [save, journal] = ["save", "journal"].map(|name| folder.path().join(name));
    let mut table = Table::new(counting_game(), "");
    // The second press is still in the door.
    table.press(Button::Right).wait(107).press(Button::Space);
    table.session.save().unwrap().write(&save).unwrap();

    let mut table =
        Table::new(counting_game(), &format!("--load {} --record {}", save.display(), journal.display()));
    assert_eq!(table.one::<Counter>().actions, [Go::East]);
    assert!(is_idle(table.wait(20)));
    assert_replays(counting_game, &journal, &table.quit().0);
}

#[test]
fn a_key_that_was_down_in_a_replays_save_is_released_after_the_load() {
    let folder = tempfile::tempdir().unwrap();
    let journal = folder.path().join("journal");
    let mut table = Table::new(counting_game(), &format!("--record {}", journal.display()));
    table.tap(Button::Up).press(Button::Right).wait(200).release(Button::Right).wait(100);
    table.quit();

    let mut replay = Table::new(counting_game(), &format!("--replay {}", journal.display()));
    let save = replay.wait(150).session.save().unwrap();
    let mut table = Table::new(counting_game(), "");
    table.session.load(&save).unwrap();
    assert_eq!(table.one::<Counter>().actions, [Go::East]);
    assert!(is_idle(table.wait(20)));
}

#[test]
fn a_load_lets_go_of_sticks_fingers_and_pads_and_keeps_what_the_player_still_holds() {
    let game = || walking_game().spawn(Scribe::default());
    let mut table = Table::new(game(), "");
    table
        .signal(Signal::Plugged(0))
        .signal(Signal::Stick(0, Stick::Left, dvec2(0.3, 0.0)))
        .press(Button::Space);
    table.signal(Signal::Touch(1, TouchPhase::Began, DVec2::ONE)).wait(100);
    let save = table.session.save().unwrap();

    let mut table = Table::new(game(), "");
    table.signal(Signal::Plugged(1)).press(Button::Left).press(Button::Space).wait(500).lines();
    table.session.load(&save).unwrap();
    let mut lines = table.wait(20).lines();
    lines.sort();
    assert_eq!(lines, ["-MouseLeft", "1 Cancelled", "East 0", "plugged 1", "unplugged 0"]);
    assert_eq!(table.one::<Walker>().speed, -1.0, "the key counts as held, though it is not pressed again");
    assert!(table.world().is_held(Go::Jump) && table.world().touches().is_empty());
    assert_eq!(table.world().pads(), [1]);
    assert_eq!(table.release(Button::Left).wait(20).one::<Walker>().speed, 0.0);
}

#[test]
fn a_save_that_no_runner_made_is_let_go_of_too() {
    let mut world = walking_game().into_world(Options::default()).unwrap();
    world.door().broadcast(Time::ZERO, Pressed::new(Go::East, DVec2::ZERO));
    world.advance_by(ms(100)).unwrap();
    let mut table = Table::new(walking_game(), "");
    table.session.load(&world.save().unwrap()).unwrap();
    assert_eq!(table.wait(20).lines(), ["-East"]);
}

#[test]
fn a_key_that_was_down_at_the_time_sought_is_released_when_the_game_goes_on() {
    let mut table = Table::new(counting_game(), "--check-determinism");
    table.wait(100).press(Button::Right).wait(100).release(Button::Right).wait(105).press(Button::Up);
    for millis in [50, 250, 150] {
        table.session.seek(Time::from_millis(millis)).unwrap();
        table.wait(30);
    }
    assert_eq!(table.one::<Counter>().actions, [Go::East], "the past is shown as it was");
    table.release(Button::Up).signal(Signal::Control(Control::Resume));
    assert!(is_idle(table.wait(20)));
    assert!(is_idle(table.wait(500)), "the last press must not land at its old time");
}

#[test]
fn what_is_done_during_a_seek_arrives_when_the_game_goes_on() {
    let mut table = Table::new(scribes_game(), "--check-determinism");
    table.wait(200).session.seek(Time::from_millis(150)).unwrap();
    table.tap(Button::Space).session.seek(Time::from_millis(50)).unwrap();
    assert_eq!(table.signal(Signal::Control(Control::Resume)).wait(20).lines(), ["+Space", "-Space"]);
}

#[test]
fn after_any_saves_loads_and_seeks_the_world_holds_what_the_player_holds_and_the_journal_replays() {
    let keys = [Button::Left, Button::Right, Button::Space];
    let folder = tempfile::tempdir().unwrap();
    let journal = folder.path().join("journal");
    let game = || walking_game().spawn(Counter::default()).dead_zone(0.0);
    for seed in 0..30 {
        let mut random = Random::new(seed);
        let mut table = Table::new(game(), &format!("--check-determinism --record {}", journal.display()));
        let mut down = [false; 3];
        let mut stick = 0.0;
        let mut save = table.session.save().unwrap();
        for _ in 0..40 {
            table.wait(random.draw(0..25));
            match random.draw(0..9) {
                0 => save = table.session.save().unwrap(),
                1 => table.session.load(&save).unwrap(),
                2 => {
                    let (times, _) = table.world().history().unwrap();
                    let nanos = random.draw(times.start().as_nanos()..=times.end().as_nanos());
                    table.session.seek(Time::from_nanos(nanos)).unwrap();
                }
                3 => drop(table.signal(Signal::Control(Control::Resume))),
                4 => {
                    stick = 0.25 * f64::from(random.draw(0..4));
                    table.signal(Signal::Stick(0, Stick::Left, dvec2(0.0, stick)));
                }
                _ => {
                    let key = random.draw(0..keys.len());
                    down[key] = !down[key];
                    table.signal(if down[key] {
                        Signal::Press(keys[key])
                    } else {
                        Signal::Release(keys[key])
                    });
                }
            }
        }
        table.signal(Signal::Control(Control::Resume)).wait(50);
        assert_eq!(keys.map(|key| table.world().is_held(key)), down, "seed {seed}");
        assert_eq!([Go::West, Go::East, Go::Jump].map(|go| table.world().is_held(go)), down, "seed {seed}");
        assert_eq!(table.world().strength(Go::North), stick, "seed {seed}");
        assert!(is_idle(table.signal(Signal::FocusLost).wait(20)), "seed {seed}");
        assert_replays(game, &journal, &table.quit().0);
    }
}
