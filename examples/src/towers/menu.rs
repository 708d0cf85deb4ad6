//! The menu: a second world, which slides in and answers while the game stands still.

use std::path::PathBuf;

use desk_game::menu::{Outcome, Request};
use desk_game::prelude::*;
use desk_game::sound::Cue;

use super::{Action, camera};
use desk_examples::panel::{FAINT, INK};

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
/// The middle of the first item.
const FIRST: DVec2 = dvec2(16.0, 4.0);
/// Half the size of an item.
const HALF: DVec2 = dvec2(4.0, 0.6);

#[derive(Clone, Serialize, Deserialize)]
struct Menu {
    is_open: bool,
    is_paused: bool,
    is_hurried: bool,
    /// How far the menu has slid in, from 0 to 1.
    shown: Gauge,
    /// The action whose new key the menu is waiting for.
    asks: Option<Action>,
    note: String,
    slot: PathBuf,
}

/// An effect that changes the bindings, which are outside the world.
struct Rebind(Action, Button);

fn middle(row: usize) -> DVec2 {
    FIRST + 2.0 * HALF.y * row as f64 * DVec2::Y
}

fn item_at(at: DVec2) -> Option<Item> {
    let row = (0..ITEMS.len()).find(|&row| (at - middle(row)).abs().cmplt(HALF).all())?;
    let (item, _) = ITEMS[row];
    Some(item)
}

impl Menu {
    fn new(slot: PathBuf) -> Self {
        Self {
            is_open: false,
            is_paused: false,
            is_hurried: false,
            shown: Gauge::new(0.0),
            asks: None,
            note: String::new(),
            slot,
        }
    }

    /// Where `shown` is going.
    fn resting_place(&self) -> f64 {
        if self.is_open { 1.0 } else { 0.0 }
    }

    fn act(&mut self, Pressed { action, at, .. }: Pressed<Action>, cx: &mut Context<Self>) {
        match (action, item_at(at)) {
            (Action::Menu, _) => self.open(!self.is_open, cx),
            (Action::Use, Some(item)) if self.is_open => self.choose(item, cx),
            (Action::Pause, _) if !self.is_open => self.is_paused = !self.is_paused,
            (Action::Hurry, _) if !self.is_open => self.is_hurried = !self.is_hurried,
            _ => return,
        }
        Cue::new("click").volume(0.5).play(cx);
        self.control(cx);
    }

    fn control(&self, cx: &mut Context<Self>) {
        cx.emit(if self.is_open || self.is_paused { Control::Pause } else { Control::Resume });
        cx.emit(Control::Speed(if self.is_hurried { 3.0 } else { 1.0 }));
    }

    fn open(&mut self, is_open: bool, cx: &mut Context<Self>) {
        self.is_open = is_open;
        self.asks = None;
        self.note.clear();
        self.shown.tween(self.resting_place(), Duration::from_millis(220), Ease::Out, cx);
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
            let can_be_bound =
                matches!(button, Button::Key('a'..='z') | Button::Space | Button::Enter | Button::Tab);
            if can_be_bound && let Some(action) = menu.asks.take() {
                cx.emit(Rebind(action, button));
            }
        });
    }
}

pub fn key_of(action: Action, bindings: &Bindings<Action>) -> String {
    bindings.buttons(&action).first().map_or("no key".to_owned(), Button::to_string)
}

pub fn game(bindings: Bindings<Action>, slot: PathBuf) -> Game {
    let bindings_to_change = bindings.clone();
    Game::new("menu")
        .spawn(Menu::new(slot))
        .actions(bindings.clone())
        .on_effect(move |&Rebind(action, button), _| bindings_to_change.rebind(action, &[button]))
        .draw(move |view, canvas| draw(view, canvas, &bindings))
        .still_when(|view| {
            view.single::<Menu>().is_none_or(|menu| menu.shown.value(view) == menu.resting_place())
        })
}

fn draw(view: &View, canvas: &mut Canvas, bindings: &Bindings<Action>) {
    let Some(menu) = view.single::<Menu>() else { return };
    // Clicks are located by the camera, so it is set even while nothing is drawn.
    canvas.look(camera());
    let shown = menu.shown.value(view);
    if shown == 0.0 {
        return;
    }

    let [first_corner, last_corner] = canvas.corners();
    let slide = (shown - 1.0) * 16.0 * DVec2::Y;
    let tile = 1.0 / canvas.point();
    let style = Text::new(INK).size(0.5 * tile);
    canvas.rect(first_corner, last_corner, Colour::BLACK.faded(0.6 * shown));
    canvas.rounded_rect(dvec2(11.4, 1.6) + slide, dvec2(20.6, 13.5) + slide, 0.4, Colour::hex(0x131b29));
    canvas.text("TOWERS", dvec2(16.0, 2.6) + slide, style.size(0.8 * tile).centred());

    let pointed_at = view.pointer().and_then(item_at);
    for (row, (item, label)) in ITEMS.into_iter().enumerate() {
        let at = middle(row) + slide;
        let fill = Colour::hex(if pointed_at == Some(item) { 0x35507a } else { 0x1f2b40 });
        canvas.rounded_rect(at - HALF + 0.08, at + HALF - 0.08, 0.2, fill);
        canvas.text(label, at - 3.5 * DVec2::X, style.anchor(0.0, 0.5));
        if let Item::Key(action) = item {
            let key =
                if menu.asks == Some(action) { "press a key".to_owned() } else { key_of(action, bindings) };
            canvas.text(key, at + 3.5 * DVec2::X, Text::new(FAINT).size(0.45 * tile).anchor(1.0, 0.5));
        }
    }
    canvas.text(&menu.note, dvec2(16.0, 14.2) + slide, style.size(0.42 * tile).centred());
}
