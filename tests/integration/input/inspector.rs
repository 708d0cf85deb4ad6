//! The inspector's outlines, and which of the player's clicks and keys it keeps from the game.

use desk_game::Signal;
use desk_game::draw::Image;
use desk_game::input::TouchPhase;
use desk_game::prelude::*;
use desk_game::space::{Area, Shape};

use super::devices::{Scribe, scribes_game};
use super::table::{Table, digest, ms};

const BODY: Colour = Colour::hex(0x00ff80);
const WALL: Colour = Colour::hex(0x00c0ff);
const ZONE: Colour = Colour::hex(0xffd000);
const SELECTED: Colour = Colour::hex(0xff00ff);

/// Where the panel's controls are, in pixels.
const OUTLINES_BOX: DVec2 = dvec2(416.0, 63.0);
const FILTER_FIELD: DVec2 = dvec2(700.0, 190.0);

#[derive(Clone, Serialize, Deserialize)]
enum Thing {
    Body(Body, Option<Area>),
    Wall(Wall),
    Zone(Area),
}

impl Object for Thing {
    fn define(_: &mut Kind<Self>) {}

    fn spawned(&mut self, cx: &mut Context<Self>) {
        match self {
            Self::Body(body, area) => {
                body.enter(cx);
                area.iter().for_each(|area| area.enter(cx));
            }
            Self::Wall(wall) => wall.enter(cx),
            Self::Zone(area) => area.enter(cx),
        }
    }
}

/// The game draws nothing, but has a camera with y up and ten pixels to a unit. The panel covers all from x = 40.
fn table() -> Table {
    let drifting = Disc::new(dvec2(5.0, 25.0), 1.0).velocity(dvec2(10.0, 0.0));
    let lift = Wall::rect(dvec2(30.0, 2.0), dvec2(36.0, 6.0));
    let things = [
        Thing::Body(Body::new(drifting), Some(Zone::new(DVec2::ZERO, 3.0).riding())),
        Thing::Body(Body::new(Shape::rect(4.0, 2.0).at(dvec2(5.0, 15.0))), None),
        Thing::Body(Body::new(Shape::capsule(dvec2(0.0, 4.0), 1.0).at(dvec2(15.0, 15.0))), None),
        Thing::Wall(lift.patrol([(dvec2(0.0, 10.0), ms(1000)), (DVec2::ZERO, ms(1000))])),
        Thing::Zone(Area::polygon([dvec2(2.0, 2.0), dvec2(12.0, 2.0), dvec2(2.0, 12.0)])),
    ];
    let game = scribes_game().size(780, 300).spawn(Space::new()).spawn_all(things);
    let game = game.pause_menu(PauseMenu::new("").resume("Go on")).draw(|_, canvas| {
        // This puts the middles of pixels on whole units.
        canvas.look(Camera::showing(dvec2(-0.05, 30.05), dvec2(77.95, 0.05)));
        canvas.overlay();
    });
    let mut table = Table::new(game, "");
    table.wait(450).tap(Button::Function(1));
    table
}

fn pixel(x: f64, y: f64) -> DVec2 {
    dvec2(10.0 * x, 300.0 - 10.0 * y)
}

fn picture(table: &mut Table) -> Image {
    table.session.draw().render(None).unwrap()
}

fn colour(image: &Image, x: f64, y: f64) -> Colour {
    let at = pixel(x, y).round().as_uvec2();
    image.pixel(at.x, at.y).unwrap()
}

/// Returns whether the game got the click.
fn click(table: &mut Table, at: DVec2) -> bool {
    table.signal(Signal::Pointer(at)).tap(Button::MouseLeft);
    table.lines() == ["+MouseLeft", "-MouseLeft"]
}

#[test]
fn bodies_walls_and_zones_are_outlined_where_they_are_by_the_games_camera() {
    let mut table = table();
    let image = picture(&mut table);
    // By now the disc and the lift have each gone 5 units.
    for (x, y, expected) in [
        (11.0, 25.0, BODY),
        (10.0, 22.0, ZONE),
        (7.0, 15.5, BODY),
        (4.0, 14.0, BODY),
        (16.0, 16.0, BODY),
        (33.0, 11.0, WALL),
        (2.0, 7.0, ZONE),
    ] {
        assert_eq!(colour(&image, x, y), expected, "at {x}, {y}");
    }
    assert_ne!(colour(&image, 15.0, 18.0), Colour::BLACK, "the capsule's end");
    for (x, y) in [(10.0, 25.0), (5.0, 25.0), (15.0, 17.0), (16.0, 18.0), (33.0, 6.0), (4.0, 4.0)] {
        assert_eq!(colour(&image, x, y), Colour::BLACK, "at {x}, {y}");
    }

    assert!(!click(&mut table, OUTLINES_BOX));
    assert_eq!(colour(&picture(&mut table), 7.0, 15.5), Colour::BLACK);
    assert!(click(&mut table, pixel(5.0, 15.0)), "with no outlines, nothing is selected");
}

#[test]
fn a_click_selects_a_body_or_an_outline_and_other_clicks_reach_the_game() {
    let mut table = table();
    let selected = |table: &mut Table| {
        let image = picture(table);
        [(7.0, 15.5), (16.0, 16.0), (2.0, 7.0)].map(|(x, y)| colour(&image, x, y) == SELECTED)
    };
    assert!(!click(&mut table, pixel(5.5, 15.5)));
    assert_eq!(selected(&mut table), [true, false, false]);
    assert!(!click(&mut table, pixel(15.0, 18.3)));
    assert!(click(&mut table, pixel(15.0, 19.0)) && click(&mut table, pixel(4.0, 4.0)));
    assert_eq!(selected(&mut table), [false, true, false]);
    assert!(!click(&mut table, pixel(7.2, 7.2)));
    assert_eq!(selected(&mut table), [false, false, true]);

    // In a pause the inside of a zone counts too.
    click(&mut table, pixel(5.0, 15.0));
    click(table.tap(Button::Function(5)), pixel(4.0, 4.0));
    assert_eq!(selected(&mut table), [false, false, true]);
    assert!(table.tap(Button::Function(5)).lines().is_empty());
}

#[test]
fn looking_changes_nothing_and_a_menu_keeps_its_clicks() {
    let [looked_at, left_alone] = [true, false].map(|looks| {
        let mut table = table();
        table.signal(Signal::Pointer(pixel(5.0, 15.0)));
        if looks {
            table.press(Button::MouseLeft).release(Button::MouseLeft);
        }
        table.wait(50);
        digest(&table.quit().0)
    });
    assert_eq!(looked_at, left_alone);

    let mut table = table();
    table.tap(Button::Escape);
    assert_eq!(colour(&picture(&mut table), 7.0, 15.5), Colour::BLACK);
    // The menu's button lies over the lift.
    click(&mut table, pixel(36.0, 11.0) - dvec2(0.0, 27.0));
    assert_eq!(table.session.view().speed(), 1.0);
}

#[test]
fn the_panel_keeps_its_scrolls_and_touches_and_the_filter_keeps_the_keys_until_enter() {
    let mut table = table();
    table.signal(Signal::Pointer(OUTLINES_BOX)).signal(Signal::Scroll(DVec2::Y));
    for phase in [TouchPhase::Began, TouchPhase::Ended] {
        table.signal(Signal::Touch(0, phase, dvec2(760.0, 15.0))).wait(20);
    }
    assert!(table.lines().is_empty());

    let press_a = |table: &mut Table| table.signal(Signal::Typed('a')).tap(Button::Key('a')).lines();
    click(&mut table, FILTER_FIELD);
    assert!(press_a(&mut table).is_empty());
    table.tap(Button::Enter);
    assert_eq!(press_a(&mut table), ["+A", "-A"]);
    assert_eq!(table.one::<Scribe>().text, "a");
}
