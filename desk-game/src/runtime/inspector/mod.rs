//! The inspector, on F1. It runs on the world's thread and draws into the frame's canvas like anything else,
//! so it needs no renderer of its own. While the inspector is closed, it does not exist and costs nothing.
//!
//! This file feeds input to egui, and `paint` turns egui's output into triangles. `panels` lays out the
//! side panel. `past` is its filtered list of calls, `threads` its section on look-ahead, and `tasks` its chart of the
//! last task graph. `outlines` draws the space over the game, and finds what a click there means.
//!
//! Invariant: the inspector only reads the world. What the player asks for is returned as a [`Wish`].

mod outlines;
mod paint;
mod panels;
mod past;
mod tasks;
mod threads;

use std::time::Duration;

use desk_core::Time;
use desk_gpu::draw::Canvas;
use egui::{Event, Key, Modifiers, PointerButton, Pos2, Rect, pos2};
use glam::{DVec2, dvec2};
pub(crate) use outlines::Sight;
use paint::Painter;
use panels::Panels;

use crate::app::View;
use crate::app::input::{Button, TouchPhase, Typed};
use crate::runtime::{Control, Signal};

/// What the player asked for.
#[derive(Clone, Copy)]
pub(crate) enum Wish {
    Control(Control),
    Seek(Time),
    /// Look-ahead windows cannot run while causes are kept, so the player can turn causes off.
    KeepCauses(bool),
}

#[derive(Default)]
pub(crate) struct Inspector {
    context: egui::Context,
    painter: Painter,
    panels: Panels,
    /// The input since the last frame.
    events: Vec<Event>,
    pointer: Pos2,
    /// The game's camera, if the last frame had outlines.
    outlined: Option<Sight>,
}

impl Inspector {
    /// Takes note of a signal, and says whether it was meant for the inspector alone. It never keeps a release, so
    /// nothing stays held in the game.
    pub fn take(&mut self, signal: Signal, density: f64, view: &View) -> bool {
        let in_points = |pixel: DVec2| pos2((pixel.x / density) as f32, (pixel.y / density) as f32);
        match signal {
            Signal::Pointer(pixel) => {
                self.pointer = in_points(pixel);
                self.events.push(Event::PointerMoved(self.pointer));
                false
            }
            Signal::Press(Button::MouseLeft) => {
                self.events.push(click(self.pointer, true));
                self.panels.covers(self.pointer) || self.select_under_pointer(view)
            }
            Signal::Release(Button::MouseLeft) => {
                self.events.push(click(self.pointer, false));
                false
            }
            Signal::Press(Button::WheelUp) => self.scroll(1.0),
            Signal::Press(Button::WheelDown) => self.scroll(-1.0),
            Signal::Scroll(_) | Signal::Press(Button::MouseMiddle | Button::MouseRight) => {
                self.panels.covers(self.pointer)
            }
            Signal::Touch(_, TouchPhase::Began, pixel) => self.panels.covers(in_points(pixel)),
            Signal::Press(Button::Function(_) | Button::Pad(..)) => false,
            Signal::Press(_) | Signal::Typed(_) if self.context.text_edit_focused() => {
                self.events.extend(typing(signal));
                true
            }
            _ => false,
        }
    }

    /// Returns whether there was anything to select.
    fn select_under_pointer(&mut self, view: &View) -> bool {
        let pointer = dvec2(self.pointer.x.into(), self.pointer.y.into());
        let picked = self.outlined.and_then(|sight| outlines::pick(view, sight, pointer));
        self.panels.selected = picked.or(self.panels.selected);
        picked.is_some()
    }

    /// Returns whether the pointer is over the panel.
    fn scroll(&mut self, lines: f32) -> bool {
        self.events.push(Event::MouseWheel {
            unit: egui::MouseWheelUnit::Line,
            delta: egui::vec2(0.0, lines),
            source: egui::MouseWheelSource::Unknown,
            phase: egui::TouchPhase::Move,
            modifiers: Modifiers::NONE,
        });
        self.panels.covers(self.pointer)
    }

    /// Draws one frame. `sight` is the game's camera, unless a menu has taken the game's place. `wall` is the
    /// wall-clock time since the game began, which drives egui's animations.
    pub fn draw(
        &mut self,
        view: &View,
        sight: Option<Sight>,
        canvas: &mut Canvas,
        wall: Duration,
    ) -> Vec<Wish> {
        canvas.layer(i32::MAX);
        self.outlined = sight.filter(|_| self.panels.shows_outlines);
        if let Some(sight) = self.outlined {
            outlines::draw(view, sight, self.panels.selected, canvas);
        }

        let size = canvas.size();
        let mut input = egui::RawInput {
            screen_rect: Some(Rect::from_min_max(Pos2::ZERO, pos2(size.x as f32, size.y as f32))),
            time: Some(wall.as_secs_f64()),
            events: std::mem::take(&mut self.events),
            ..Default::default()
        };
        let viewport = input.viewports.entry(input.viewport_id).or_default();
        viewport.native_pixels_per_point = Some(canvas.density() as f32);

        let mut wishes = Vec::new();
        let mut output = self.context.run_ui(input, |ui| self.panels.show(ui, view, &mut wishes));
        let meshes = self.context.tessellate(std::mem::take(&mut output.shapes), output.pixels_per_point);
        self.painter.paint(&mut output.textures_delta, &meshes, canvas);
        wishes
    }
}

fn click(pos: Pos2, pressed: bool) -> Event {
    Event::PointerButton { pos, button: PointerButton::Primary, pressed, modifiers: Modifiers::NONE }
}

/// What a key does to a field of text.
fn typing(signal: Signal) -> Vec<Event> {
    let key = match signal {
        Signal::Typed(Typed::BACKSPACE) => Key::Backspace,
        Signal::Typed(character) => return vec![Event::Text(character.into())],
        Signal::Press(Button::Delete) => Key::Delete,
        Signal::Press(Button::Left) => Key::ArrowLeft,
        Signal::Press(Button::Right) => Key::ArrowRight,
        Signal::Press(Button::Home) => Key::Home,
        Signal::Press(Button::End) => Key::End,
        Signal::Press(Button::Enter | Button::Escape) => Key::Enter,
        _ => return Vec::new(),
    };
    let stroke =
        |pressed| Event::Key { key, physical_key: None, pressed, repeat: false, modifiers: Modifiers::NONE };
    vec![stroke(true), stroke(false)]
}
