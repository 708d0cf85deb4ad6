//! The ready-made pause menu.

use desk_game::input::{Stick, TouchPhase};
use desk_game::prelude::*;
use desk_game::{Saves, Signal};

use super::scenes::{Level, Retry, levels_game};
use super::table::{Table, Walker, assert_replays};

fn game(saves: &Saves) -> Game {
    let menu = PauseMenu::new("Paused").resume("Go on").button("Retry", Retry).restart("New game");
    let menu = menu.save("Save", "slot").load("Load", "slot").full_screen("Full screen").quit("Quit");
    levels_game().saves(saves.clone()).pause_menu(menu)
}

/// The pixel in the middle of a row of those seven. The window shows twelve rows in its 720 pixels.
fn row(number: u8) -> DVec2 {
    dvec2(640.0, 360.0 + 60.0 * (f64::from(number) - 2.5))
}

fn click(table: &mut Table, number: u8) {
    table.signal(Signal::Pointer(row(number))).tap(Button::MouseLeft);
}

#[test]
fn it_stops_the_game_keeps_its_input_and_draws_only_when_something_changes() {
    let mut table = Table::new(game(&Saves::at("unused")), "");
    table.press(Button::Right).wait(100).tap(Button::Escape).lines();
    let (time, frames) = (table.world().now(), table.session.view().frames());
    table.wait(1000);
    assert_eq!((table.world().now(), table.session.view().frames()), (time, frames));
    let image = table.session.draw().render(None).unwrap();
    assert_eq!(image.pixel(480, row(0).y as u32), Some(Colour::hex(0x3b6fd4)), "the first button is chosen");

    // Space closes the menu, and is no jump. The arrow that is down by then counts.
    table
        .release(Button::Right)
        .press(Button::Left)
        .press(Button::Space)
        .wait(100)
        .release(Button::Space)
        .wait(20);
    assert_eq!(table.lines(), ["-East", "+West"]);
    assert_eq!((table.one::<Level>().number, table.one::<Walker>().speed), (1, -1.0));
}

#[test]
fn its_buttons_retry_restart_save_and_load_while_the_game_is_recorded() {
    let folder = tempfile::tempdir().unwrap();
    let journal = folder.path().join("journal");
    let saves = Saves::at(folder.path());
    let mut table = Table::new(game(&saves), &format!("--record {}", journal.display()));
    table.tap(Button::Space).wait(500).tap(Button::Escape);
    let paused_at = table.world().now();
    click(&mut table, 4);
    assert_eq!(table.wait(100).world().now(), paused_at, "a load that fails leaves the menu open");
    click(&mut table, 3);
    click(&mut table, 1);
    assert_eq!((table.one::<Level>().number, table.one::<Level>().ticks), (2, 0));

    table.tap(Button::Escape).tap(Button::Down).tap(Button::Down).tap(Button::Enter);
    assert_eq!(table.one::<Level>().number, 1);
    assert!((1..50_000_000).contains(&table.world().now().as_nanos()), "it has restarted, and runs");

    table.tap(Button::Escape);
    table.signal(Signal::Touch(0, TouchPhase::Began, row(4))).signal(Signal::Touch(
        0,
        TouchPhase::Ended,
        row(4),
    ));
    assert_eq!((table.wait(30).one::<Level>().number, table.one::<Level>().ticks), (2, 5));

    let (report, lines) = table.quit();
    assert_eq!(assert_replays(|| game(&saves), &journal, &report), lines);
    let levels: Vec<_> = lines.iter().filter(|line| line.starts_with("level")).collect();
    assert_eq!(levels, ["level 1", "level 2", "level 2", "level 1"]);
}

#[test]
fn a_finger_opens_it_with_a_button_that_appears_at_the_first_touch() {
    let corner = dvec2(33.0, 28.0);
    let touch = |table: &mut Table, at| {
        table.signal(Signal::Touch(0, TouchPhase::Began, at)).wait(20);
        table.signal(Signal::Touch(0, TouchPhase::Ended, at)).wait(30).session.view().speed()
    };
    let colour = |table: &mut Table| table.session.draw().render(None).unwrap().pixel(33, 28);
    let mut table = Table::new(game(&Saves::at("unused")), "");
    assert_eq!(colour(&mut table), Some(Colour::BLACK));

    assert_eq!(touch(&mut table, corner), 1.0, "a button that was not seen is not pressed");
    assert_eq!(colour(&mut table), Some(Colour::hex(0xf1f3f5)));
    assert_eq!(touch(&mut table, dvec2(33.0, 90.0)), 1.0);
    assert_eq!(touch(&mut table, corner), 0.0);
    assert_eq!(touch(&mut table, row(0)), 1.0);
}

#[test]
fn any_gamepad_works_it() {
    let mut table = Table::new(game(&Saves::at("unused")), "");
    table.tap(Button::Pad(1, PadButton::Start)).tap(Button::Pad(1, PadButton::Up));
    table.signal(Signal::Stick(1, Stick::Left, DVec2::Y)).tap(Button::Pad(1, PadButton::South));
    assert_eq!(table.session.take_window_controls(), [Control::ToggleFullScreen]);
    table.signal(Signal::Stick(1, Stick::Left, -DVec2::Y)).tap(Button::Pad(1, PadButton::South));
    assert!(table.session.is_over());
}

#[test]
fn a_button_whose_message_nothing_handles_is_an_error() {
    let game = levels_game().pause_menu(PauseMenu::new("").button("Lost", 7_u8));
    let error = game.start(Options::default(), desk_game::Clock::real()).unwrap_err().to_string();
    assert!(error.contains("`u8`, which no kind of the game handles"), "{error}");
}

#[test]
fn another_key_can_open_the_menu() {
    let menu = PauseMenu::new("").resume("Go on").opened_by([Button::Key('P')]);
    let mut table = Table::new(levels_game().pause_menu(menu), "");
    assert_eq!(table.tap(Button::Escape).session.view().speed(), 1.0);
    assert_eq!(table.tap(Button::Key('p')).session.view().speed(), 0.0);
}
