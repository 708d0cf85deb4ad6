//! The debug keys, the window's controls and the player's saves.

use desk_game::prelude::*;
use desk_game::{Cursor, Saves, Signal};

use super::devices::scribes_game;
use super::table::Table;

#[test]
fn with_the_debug_keys_off_they_reach_the_game_and_do_nothing_else() {
    let mut table = Table::new(scribes_game().debug_keys(false), "");
    for key in [1, 5, 6, 7, 8] {
        table.press(Button::Function(key));
    }
    assert_eq!(table.wait(100).lines(), ["+F1", "+F5", "+F6", "+F7", "+F8"]);
    assert_eq!(table.world().now(), Time::from_millis(100));
    assert!(table.world().history().is_none(), "the inspector is closed");
}

#[test]
fn the_windows_controls_are_handed_over_once_and_do_not_pile_up() {
    let mut table = Table::new(scribes_game().cursor(Cursor::Hidden), "");
    table.signal(Signal::Control(Control::FullScreen(true)));
    assert_eq!(
        table.session.take_window_controls(),
        [Control::Cursor(Cursor::Hidden), Control::FullScreen(true)]
    );
    assert_eq!(table.session.take_window_controls(), []);
    for _ in 0..1000 {
        table.signal(Signal::Control(Control::Cursor(Cursor::Hand)));
    }
    assert_eq!(table.session.take_window_controls().len(), 64);
}

#[test]
fn a_games_folder_is_named_after_it_whatever_its_title() {
    let folder_of = |title: &str| Saves::of(title).unwrap().folder().to_owned();
    let place = folder_of("plain").parent().unwrap().to_owned();
    let long = "語".repeat(99);
    for (title, name) in
        [("Zoë: II", "Zoë_ II"), ("../up", "_up"), ("..", "_"), ("nul", "_nul"), (&long, &long[..99])]
    {
        assert_eq!(folder_of(title), place.join(name));
    }
}

#[test]
fn settings_are_read_back_and_a_name_cannot_leave_the_folder() {
    let folder = tempfile::tempdir().unwrap();
    let saves = Saves::at(folder.path().join("game"));
    assert_eq!(saves.read("keys.json").unwrap(), None);
    saves.write("keys.json", b"old").unwrap();
    saves.write("keys.json", b"new").unwrap();
    assert_eq!(saves.read("keys.json").unwrap().unwrap(), b"new");

    for name in ["", "..", "../out", "a/b", "a\\b", "C:", "COM1.txt", "end.", "line\n", &"x".repeat(101)] {
        let error = saves.write(name, b"").unwrap_err().to_string();
        assert!(error.contains("cannot name a save"), "{name}: {error}");
        assert!(saves.slot(name).is_err() && !saves.has_slot(name));
    }
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn a_file_past_the_limit_is_neither_written_nor_read() {
    let folder = tempfile::tempdir().unwrap();
    let saves = Saves::at(folder.path());
    saves.write("keys", b"old").unwrap();
    let too_much = vec![0; (64 << 20) + 1];
    assert!(saves.write("keys", &too_much).unwrap_err().to_string().contains("64 MiB"));
    assert_eq!(saves.read("keys").unwrap().unwrap(), b"old");

    std::fs::write(folder.path().join("keys"), too_much).unwrap();
    assert!(saves.read("keys").unwrap_err().to_string().contains("64 MiB"));
}
