//! The menu: a second world, which slides in and answers while the game stands still.

use std::path::PathBuf;

use desk_game::menu::{Outcome, Request};
use desk_game::prelude::*;

use super::{Action, VIEW};
use crate::panel::{FAINT, INK};

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Item {
    Resume,
    Save,
    Load,
    Restart,
    Key(Action),
    Quit,
}

const ITEMS: [(Item, &str); 8] = [
    (Item::Resume, "Resume"),
    (Item::Save, "Save"),
    (Item::Load, "Load"),
    (Item::Restart, "New game"),
    (Item::Key(Action::NextWave), "Next wave"),
    (Item::Key(Action::Pause), "Pause"),
    (Item::Key(Action::Hurry), "Fast-forward"),
    (Item::Quit, "Quit"),
];
/// The middle of the first item, and half an item's size.
const FIRST: DVec2 = dvec2(16.0, 4.0);
const HALF: DVec2 = dvec2(4.0, 0.6);

#[derive(Clone, Serialize, Deserialize)]
struct Menu {
    is_open: bool,
    is_paused: bool,
    is_hurried: bool,
    /// From 0 when it is away to 1.
    shown: Gauge,
    /// It waits for this action's new key.
    asks: Option<Action>,
    note: String,
    slot: PathBuf,
}

struct Rebind(Action, Button);

fn middle(row: usize) -> DVec2 {
    FIRST + 2.0 * HALF.y * row as f64 * DVec2::Y
}

fn item_at(at: DVec2) -> Option<Item> {
    (0..ITEMS.len()).find(|&row| (at - middle(row)).abs().cmplt(HALF).all()).map(|row| ITEMS[row].0)
}

impl Menu {
    fn act(&mut self, Pressed { action, at, .. }: Pressed<Action>, cx: &mut Context<Self>) {
        match (action, item_at(at)) {
            (Action::Menu, _) => self.open(!self.is_open, cx),
            (Action::Use, Some(item)) if self.is_open => self.choose(item, cx),
            (Action::Pause, _) if !self.is_open => self.is_paused ^= true,
            (Action::Hurry, _) if !self.is_open => self.is_hurried ^= true,
            _ => return,
        }
        self.control(cx);
    }

    fn control(&self, cx: &mut Context<Self>) {
        cx.emit(if self.is_open || self.is_paused { Control::Pause } else { Control::Resume });
        cx.emit(Control::Speed(if self.is_hurried { 3.0 } else { 1.0 }));
    }

    fn open(&mut self, is_open: bool, cx: &mut Context<Self>) {
        (self.is_open, self.asks, self.note) = (is_open, None, String::new());
        self.shown.tween(f64::from(u8::from(is_open)), Duration::from_millis(220), Ease::Out, cx);
        cx.emit(Request::TakeInput(is_open));
    }

    fn choose(&mut self, item: Item, cx: &mut Context<Self>) {
        match item {
            Item::Resume => self.open(false, cx),
            Item::Save => cx.emit(Request::Save(self.slot.clone())),
            Item::Load => cx.emit(Request::Load(self.slot.clone())),
            Item::Restart => cx.emit(Request::Restart),
            Item::Key(action) => self.asks = Some(action),
            Item::Quit => cx.emit(Control::Quit),
        }
    }

    fn hear(&mut self, outcome: Outcome, cx: &mut Context<Self>) {
        match (outcome.error, outcome.request) {
            (Some(error), _) => self.note = error,
            (None, Request::Save(path)) => self.note = format!("Saved as {}", path.display()),
            _ => {
                self.open(false, cx);
                self.control(cx);
            }
        }
    }
}

impl Object for Menu {
    fn define(kind: &mut Kind<Self>) {
        kind.on("pressed", Self::act).on("outcome", Self::hear);
        kind.on("press", |menu, Press { button, .. }, cx| {
            if matches!(button, Button::Key('a'..='z') | Button::Space | Button::Enter | Button::Tab) {
                menu.asks.take().into_iter().for_each(|action| cx.emit(Rebind(action, button)));
            }
        });
    }
}

pub fn key_of(action: Action, bindings: &Bindings<Action>) -> String {
    bindings.buttons(&action).first().map_or("no key".to_owned(), Button::to_string)
}

pub fn game(bindings: Bindings<Action>, slot: PathBuf) -> Game {
    let (shown, note, [changed, read]) =
        (Gauge::new(0.0), String::new(), [bindings.clone(), bindings.clone()]);
    Game::new("menu")
        .spawn(Menu { is_open: false, is_paused: false, is_hurried: false, shown, asks: None, note, slot })
        .actions(bindings)
        .on_effect(move |&Rebind(action, button), _| changed.rebind(action, &[button]))
        .draw(move |view, canvas| view.all().for_each(|(_, menu)| draw(menu, view, canvas, &read)))
        .still_when(|view| {
            view.all::<Menu>().all(|(_, menu)| menu.shown.value(view) == f64::from(u8::from(menu.is_open)))
        })
}

fn draw(menu: &Menu, view: &View, canvas: &mut Canvas, bindings: &Bindings<Action>) {
    canvas.look(Camera::showing(VIEW[0], VIEW[1]));
    let (shown, [first, last], unit) = (menu.shown.value(view), canvas.corners(), 1.0 / canvas.point());
    if shown == 0.0 {
        return;
    }
    let (slide, style) = ((shown - 1.0) * 16.0 * DVec2::Y, Text::new(INK).size(0.5 * unit));
    canvas.rect(first, last, Colour::BLACK.faded(0.6 * shown));
    canvas.rounded_rect(dvec2(11.4, 1.6) + slide, dvec2(20.6, 13.5) + slide, 0.4, Colour::hex(0x131b29));
    canvas.text("TOWERS", dvec2(16.0, 2.6) + slide, style.size(0.8 * unit).centred());
    for (row, (item, label)) in ITEMS.into_iter().enumerate() {
        let (at, is_pointed_at) = (middle(row) + slide, view.pointer().and_then(item_at) == Some(item));
        canvas.rounded_rect(
            at - HALF + 0.08,
            at + HALF - 0.08,
            0.2,
            Colour::hex(if is_pointed_at { 0x35507a } else { 0x1f2b40 }),
        );
        canvas.text(label, at - 3.5 * DVec2::X, style.anchor(0.0, 0.5));
        if let Item::Key(action) = item {
            let key =
                if menu.asks == Some(action) { "press a key".to_owned() } else { key_of(action, bindings) };
            canvas.text(key, at + 3.5 * DVec2::X, Text::new(FAINT).size(0.45 * unit).anchor(1.0, 0.5));
        }
    }
    canvas.text(&menu.note, dvec2(16.0, 14.2) + slide, style.size(0.42 * unit).centred());
}
