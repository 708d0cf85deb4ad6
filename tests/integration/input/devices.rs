//! The pointer, the wheel, text, touch and gamepads, injected as a window would send them.

use desk_game::Signal;
use desk_game::input::{Plugged, Scrolled, Stick, TouchPhase, Touched, Typed, Unplugged};
use desk_game::prelude::*;

use super::table::{Go, Table, Walker, assert_replays, bindings, walking_game};

/// Emits a line for each message of the devices.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Scribe {
    pub text: String,
    aim: DVec2,
}

impl Object for Scribe {
    fn define(kind: &mut Kind<Self>) {
        kind.on("press", |_, press: Press, cx| cx.emit(format!("+{}", press.button)));
        kind.on("release", |_, release: Release, cx| cx.emit(format!("-{}", release.button)));
        kind.on("pointer", |scribe, moved: PointerMoved, _| scribe.aim = moved.at);
        kind.on("scrolled", |_, scrolled: Scrolled, cx| cx.emit(format!("scrolled {}", scrolled.by)));
        kind.on("typed", |scribe, typed: Typed, _| typed.edit(&mut scribe.text));
        kind.on("touched", |_, touch: Touched, cx| cx.emit(format!("{} {:?}", touch.finger, touch.phase)));
        kind.on("plugged", |_, plugged: Plugged, cx| cx.emit(format!("plugged {}", plugged.pad)));
        kind.on("unplugged", |_, unplugged: Unplugged, cx| cx.emit(format!("unplugged {}", unplugged.pad)));
    }
}

pub fn scribes_game() -> Game {
    Game::new("scribe").spawn(Scribe::default())
}

/// A unit is ten pixels, and the camera's left edge moves right at 100 units a second.
fn pan(view: &View, canvas: &mut Canvas) {
    let corner = dvec2(100.0 * view.now().as_secs_f64(), 0.0);
    canvas.look(Camera::showing(corner, corner + dvec2(128.0, 72.0)));
}

#[test]
fn a_still_pointer_follows_the_camera_in_the_world_and_stays_on_the_screen() {
    let folder = tempfile::tempdir().unwrap();
    let journal = folder.path().join("journal");
    let game = || scribes_game().input(Bindings::none()).draw(pan);
    let mut table = Table::new(game(), &format!("--record {}", journal.display()));
    assert_eq!(table.wait(10).world().pointer(), None);

    table.signal(Signal::Resized(1280, 720, 2.0)).signal(Signal::Pointer(dvec2(200.0, 100.0))).wait(1000);
    // The last frame that the world has heard of showed the time of 1 s.
    assert!(table.world().pointer().unwrap().distance(dvec2(120.0, 10.0)) < 1e-9);
    assert_eq!(table.world().screen_pointer(), Some(dvec2(100.0, 50.0)));
    assert_eq!(table.world().screen_size(), dvec2(640.0, 360.0));
    assert_replays(game, &journal, &table.quit().0);
}

#[test]
fn pointer_moved_follows_the_camera_and_is_silent_while_both_are_still() {
    let mut table = Table::new(scribes_game().draw(pan), "");
    table.signal(Signal::Pointer(dvec2(200.0, 100.0))).wait(1010);
    assert!(table.one::<Scribe>().aim.distance(dvec2(120.0, 10.0)) < 1e-9);

    let mut table = Table::new(scribes_game(), "");
    table.signal(Signal::Pointer(dvec2(200.0, 100.0))).wait(1000);
    assert_eq!(table.world().stats().events, 1);
}

#[test]
fn the_wheel_scrolls_smoothly_and_presses_once_for_each_notch() {
    let mut table = Table::new(scribes_game(), "");
    for by in [dvec2(1.0, 0.75), dvec2(0.0, 0.5), dvec2(0.0, f64::NAN), dvec2(0.0, -1.25)] {
        table.signal(Signal::Scroll(by)).wait(10);
    }
    let expected = [
        "scrolled [1, 0.75]",
        "scrolled [0, 0.5]",
        "+WheelUp",
        "-WheelUp",
        "scrolled [0, -1.25]",
        "+WheelDown",
        "-WheelDown",
    ];
    assert_eq!(table.lines(), expected);
}

#[test]
fn typed_text_has_any_letters_and_backspace_but_no_other_control_character() {
    let mut table = Table::new(scribes_game(), "");
    for character in "\u{8}Zoe\u{8}ë\r\u{1b} 語".chars() {
        table.signal(Signal::Typed(character));
    }
    assert_eq!(table.wait(10).one::<Scribe>().text, "Zoë 語");
}

#[test]
fn each_finger_is_followed_and_the_first_is_also_the_mouse() {
    let mut table = Table::new(scribes_game().input(Bindings::none()), "");
    table.signal(Signal::Touch(7, TouchPhase::Began, dvec2(10.0, 20.0)));
    table.signal(Signal::Touch(3, TouchPhase::Began, dvec2(500.0, 20.0)));
    table.signal(Signal::Touch(7, TouchPhase::Moved, dvec2(15.0, 25.0))).wait(10);
    let fingers: Vec<_> =
        table.world().touches().iter().map(|touch| (touch.finger, touch.on_screen)).collect();
    assert_eq!(fingers, [(7, dvec2(15.0, 25.0)), (3, dvec2(500.0, 20.0))]);
    assert_eq!(table.world().pointer(), Some(dvec2(15.0, 25.0)));

    table.signal(Signal::Touch(7, TouchPhase::Ended, dvec2(15.0, 25.0))).signal(Signal::FocusLost).wait(10);
    assert_eq!(table.world().touches(), []);
    let expected = ["7 Began", "+MouseLeft", "3 Began", "7 Moved", "7 Ended", "-MouseLeft", "3 Cancelled"];
    assert_eq!(table.lines(), expected);
}

fn push(table: &mut Table, x: f64, y: f64) -> DVec2 {
    table.signal(Signal::Stick(0, Stick::Left, dvec2(x, y))).wait(10);
    table.world().direction(Go::West, Go::East, Go::South, Go::North)
}

#[test]
fn a_stick_has_a_round_dead_zone_and_keeps_its_direction_beyond_it() {
    let mut table = Table::new(walking_game().dead_zone(0.2), "");
    assert_eq!(push(&mut table, 0.14, -0.14), DVec2::ZERO);
    assert_eq!(table.world().stats().events, 0, "a stick that drifts costs nothing");
    for step in 0..100 {
        let way = DVec2::from_angle(0.7 * f64::from(step));
        let travel = 0.012 * f64::from(step);
        let expected = way * ((travel - 0.2) / 0.8).clamp(0.0, 1.0);
        let position = way * travel;
        assert!(push(&mut table, position.x, position.y).distance(expected) < 0.01, "at {position}");
    }

    let error = walking_game().dead_zone(1.0).into_world(Options::default()).unwrap_err();
    assert!(error.to_string().contains("dead zone is 1"), "{error}");
}

#[test]
fn a_stick_presses_once_however_it_shakes_and_a_key_beside_it_counts_in_full() {
    let mut table = Table::new(walking_game().dead_zone(0.0), "");
    for x in [0.25, 0.5, 0.4375, 0.5, 0.25] {
        push(&mut table, x, 0.0);
    }
    assert_eq!(
        table.lines(),
        ["East 0.25", "East 0.5", "+East", "East 0.4375", "East 0.5", "-East", "East 0.25"]
    );
    assert_eq!(table.press(Button::Right).wait(10).one::<Walker>().speed, 1.0);
    assert_eq!(table.release(Button::Right).wait(10).one::<Walker>().speed, 0.25);
    assert_eq!(push(&mut table, 0.0, 0.0), DVec2::ZERO);
    assert_eq!(table.one::<Walker>().speed, 0.0);
}

#[test]
fn each_pad_drives_its_own_player_and_unplugging_lets_go_of_everything() {
    let folder = tempfile::tempdir().unwrap();
    let journal = folder.path().join("journal");
    let game = || {
        let of_pad = |pad| [((pad, 'j'), PadButton::South), ((pad, 'g'), PadButton::RightTrigger)];
        let pairs = [0_u8, 1].into_iter().flat_map(of_pad);
        let bindings =
            Bindings::new(pairs.map(|((pad, action), button)| ((pad, action), Button::Pad(pad, button))));
        scribes_game().input(bindings).dead_zone(0.0)
    };
    let mut table = Table::new(game(), &format!("--record {}", journal.display()));
    table.signal(Signal::Plugged(0)).signal(Signal::Plugged(1));
    table.press(Button::Pad(0, PadButton::South)).press(Button::Pad(1, PadButton::South));
    table.signal(Signal::Tilt(Button::Pad(1, PadButton::RightTrigger), 0.25)).wait(10);
    let state =
        |world: &World| [(0_u8, 'j'), (0, 'g'), (1, 'j'), (1, 'g')].map(|action| world.strength(action));
    assert_eq!(state(table.world()), [1.0, 0.0, 1.0, 0.25]);
    assert_eq!(table.world().pads(), [0, 1]);

    table.lines();
    table.signal(Signal::Unplugged(1)).wait(10);
    assert_eq!(state(table.world()), [1.0, 0.0, 0.0, 0.0]);
    assert_eq!(table.world().pads(), [0]);
    assert_eq!(table.lines(), ["-Pad 2 South", "unplugged 1"]);
    assert_replays(game, &journal, &table.quit().0);
}

#[derive(Clone, Serialize, Deserialize)]
struct Bot;

impl Object for Bot {
    fn define(_: &mut Kind<Self>) {}

    fn spawned(&mut self, cx: &mut Context<Self>) {
        cx.broadcast(Press::new(Button::Shift, DVec2::ZERO));
        cx.broadcast(PointerMoved::new(DVec2::ONE));
        cx.broadcast(Scrolled::new(DVec2::Y, DVec2::ONE));
        cx.broadcast(Typed::new('é'));
        cx.broadcast(Touched::new(4, TouchPhase::Began, DVec2::X, DVec2::Y));
        cx.broadcast(Plugged::new(2));
    }
}

#[test]
fn a_script_injects_every_device() {
    let mut table =
        Table::new(scribes_game().input(bindings()).script(Bot), "--headless --realtime --strict");
    assert_eq!(table.wait(10).lines(), ["+Shift", "scrolled [0, 1]", "4 Began", "plugged 2"]);
    let world = table.world();
    assert!(world.is_held(Button::Shift));
    assert_eq!((world.pointer(), world.touches().len(), world.pads()), (Some(DVec2::ONE), 1, vec![2]));
    assert_eq!(table.one::<Scribe>().text, "é");
}
