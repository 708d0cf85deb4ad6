//! The object that runs a [`PauseMenu`], and its picture.
//!
//! The layout is in rows, with the origin in the middle of the window and y downwards. A camera scales it to the
//! window, so clicks come back in the same units.

use desk_core::{Context, Kind, Object};
use desk_gpu::draw::{Camera, Canvas, Colour, Text};
use glam::{DVec2, dvec2};
use serde::{Deserialize, Serialize};

use super::pause::Choice;
use super::{Outcome, PauseMenu, Request};
use crate::app::input::{Button, PadButton, PointerMoved, Press, TouchPhase, Touched};
use crate::app::{Control, View};

/// Half the width and height of a button.
const HALF_BUTTON: DVec2 = dvec2(3.0, 0.42);
/// The window shows at least this many rows.
const FEWEST_ROWS: f64 = 11.0;
/// A note is broken into lines of at most this many characters.
const NOTE_WIDTH: usize = 48;
/// The side of the square at the window's top left in which a finger opens the menu, in points.
const CORNER: f64 = 56.0;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Panel {
    /// A menu's world is never saved.
    #[serde(skip, default = "no_menu")]
    menu: PauseMenu,
    pauses: bool,
    is_open: bool,
    /// Whether the player has touched the screen, and so may have no key to open the menu with.
    shows_corner_button: bool,
    selected: usize,
    /// What became of the last save or load.
    note: String,
}

fn no_menu() -> PauseMenu {
    PauseMenu::new("")
}

impl Object for Panel {
    fn define(kind: &mut Kind<Self>) {
        kind.named("desk.pause menu").on("press", Self::press).on("outcome", Self::hear);
        kind.on("touched", Self::touch);
        kind.on("pointer", |panel, PointerMoved { at }, _| {
            panel.selected = panel.row_at(at).unwrap_or(panel.selected);
        });
    }
}

impl Panel {
    pub fn new(menu: PauseMenu, pauses: bool) -> Self {
        Self { menu, pauses, is_open: false, shows_corner_button: false, selected: 0, note: String::new() }
    }

    fn rows(&self) -> usize {
        self.menu.items.len()
    }

    fn middle_of(&self, row: usize) -> DVec2 {
        dvec2(0.0, row as f64 + 1.0 - self.rows() as f64 / 2.0)
    }

    fn row_at(&self, at: DVec2) -> Option<usize> {
        (0..self.rows()).find(|&row| (at - self.middle_of(row)).abs().cmple(HALF_BUTTON).all())
    }

    fn press(&mut self, Press { button, at }: Press, cx: &mut Context<Self>) {
        use PadButton::{Down, East, LeftStickDown, LeftStickUp, South, Up};
        if self.menu.is_opened_by(button) {
            return self.set_open(!self.is_open, cx);
        }
        if !self.is_open {
            return;
        }
        let rows = self.rows().max(1);
        match button {
            Button::Up | Button::Key('w') | Button::Pad(_, Up | LeftStickUp) => {
                self.selected = (self.selected + rows - 1) % rows;
            }
            Button::Down | Button::Key('s') | Button::Tab | Button::Pad(_, Down | LeftStickDown) => {
                self.selected = (self.selected + 1) % rows;
            }
            Button::Enter | Button::Space | Button::Pad(_, South) => self.choose(self.selected, cx),
            Button::Pad(_, East) => self.set_open(false, cx),
            Button::MouseLeft => {
                if let Some(row) = self.row_at(at) {
                    self.choose(row, cx);
                }
            }
            _ => {}
        }
    }

    fn touch(&mut self, touch: Touched, cx: &mut Context<Self>) {
        let is_in_corner = touch.on_screen.max_element() < CORNER;
        if touch.phase == TouchPhase::Began && is_in_corner && self.shows_corner_button {
            self.set_open(!self.is_open, cx);
        }
        self.shows_corner_button |= touch.phase == TouchPhase::Began;
    }

    fn set_open(&mut self, is_open: bool, cx: &mut Context<Self>) {
        self.is_open = is_open;
        self.selected = 0;
        self.note.clear();
        if self.pauses {
            cx.emit(if is_open { Control::Pause } else { Control::Resume });
        }
        cx.emit(Request::TakeInput(is_open));
    }

    fn choose(&mut self, row: usize, cx: &mut Context<Self>) {
        let Some(item) = self.menu.items.get(row) else { return };
        self.selected = row;
        match item.choice.clone() {
            Choice::Resume => self.set_open(false, cx),
            Choice::Control(control) => cx.emit(control),
            Choice::Request(request) => cx.emit(request),
            Choice::Tell(tell) => {
                self.set_open(false, cx);
                cx.emit(tell);
            }
        }
    }

    fn hear(&mut self, outcome: Outcome, cx: &mut Context<Self>) {
        match outcome.error {
            Some(error) => self.note = error,
            None if outcome.request.replaces_world() => self.set_open(false, cx),
            None => self.note = "Saved".to_owned(),
        }
    }
}

pub(super) fn draw(view: &View, canvas: &mut Canvas) {
    let Some(panel) = view.single::<Panel>() else { return };
    let PauseMenu { ink, paper, accent, .. } = panel.menu;
    if panel.shows_corner_button {
        draw_corner_button(ink, paper, canvas);
    }
    let half_panel = dvec2(HALF_BUTTON.x + 0.5, panel.rows() as f64 / 2.0 + 1.0);
    let half_view = dvec2(half_panel.x + 1.0, (half_panel.y + 1.5).max(FEWEST_ROWS / 2.0));
    // Clicks are located by the camera, so it is set even while nothing is drawn.
    canvas.look(Camera::showing(-half_view, half_view));
    if !panel.is_open {
        return;
    }

    let [first_corner, last_corner] = canvas.corners();
    canvas.rect(first_corner, last_corner, Colour::BLACK.faded(0.6));
    canvas.rounded_rect(-half_panel, half_panel, 0.3, paper);
    write(canvas, &panel.menu.title, dvec2(0.0, 0.8 - half_panel.y), 0.6, ink);
    for (row, item) in panel.menu.items.iter().enumerate() {
        let middle = panel.middle_of(row);
        let fill = if row == panel.selected { accent } else { paper.mix(ink, 0.08) };
        canvas.rounded_rect(middle - HALF_BUTTON, middle + HALF_BUTTON, 0.16, fill);
        write(canvas, &item.label, middle, 0.38, ink);
    }

    let note: Vec<char> = panel.note.chars().collect();
    for (line, letters) in note.chunks(NOTE_WIDTH).enumerate() {
        let middle = dvec2(0.0, half_panel.y + 0.35 + 0.3 * line as f64);
        write(canvas, &String::from_iter(letters), middle, 0.24, Colour::WHITE);
    }
}

/// Draws the sign for pause, in points.
fn draw_corner_button(ink: Colour, paper: Colour, canvas: &mut Canvas) {
    let middle = DVec2::splat(CORNER / 2.0);
    canvas.circle(middle, 20.0, paper.faded(0.6));
    for x in [-5.0, 5.0] {
        canvas.line(middle + dvec2(x, -7.0), middle + dvec2(x, 7.0), 5.0, ink);
    }
}

/// Writes text that is `height` rows high, or smaller if it would be wider than a button.
fn write(canvas: &mut Canvas, text: &str, middle: DVec2, height: f64, ink: Colour) {
    let size = height / canvas.point();
    let style = Text::new(ink).size(size).centred();
    let width = style.measure(text).x * canvas.point();
    let shrink = (1.9 * HALF_BUTTON.x / width).min(1.0);
    canvas.text(text, middle, style.size(size * shrink));
}
